"""A trained surrogate together with the evidence for its scores, as the store keeps them."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from windtwin.models.intervals import Misses
from windtwin.models.learners.base import Learner
from windtwin.models.surrogate import Surrogate


@dataclass(frozen=True)
class Fit:
    surrogate: Surrogate  # the one to serve
    trial: Surrogate  # as it was before it learnt from the held-out rows
    scored: pd.DataFrame  # the held-out rows, or all rows if cross-validation gave the scores
    predicted: pd.DataFrame  # of those rows, by models that had not seen them
    # These are not stored.
    candidates: dict[str, Learner] = field(default_factory=dict)
    evidence: list[Misses] = field(default_factory=list)  # of each fold, then of the trial

    def save(self, folder: Path) -> None:
        self.surrogate.save(folder)
        if self.trial is not self.surrogate:
            self.trial.save(folder / "trial")
        self.scored.to_parquet(folder / "scored.parquet")
        self.predicted.to_parquet(folder / "predicted.parquet")

    @classmethod
    def load(cls, folder: Path) -> "Fit":
        surrogate = Surrogate.load(folder)
        trial = Surrogate.load(folder / "trial") if (folder / "trial").exists() else surrogate
        tables = [pd.read_parquet(folder / f"{name}.parquet") for name in ("scored", "predicted")]
        return cls(surrogate, trial, tables[0], tables[1])
