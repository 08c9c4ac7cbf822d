"""The steps from a study to its datasets, which running and optimising share."""

from dataclasses import dataclass

import pandas as pd

from windtwin.fem.batch import Batch
from windtwin.fem.gates import Evidence
from windtwin.models.card import Card
from windtwin.study import Study
from windtwin.study.earlier_results import earlier_results
from windtwin.tasks.dataset import Dataset, sample_designs, solve_designs, store_dataset
from windtwin.tasks.gates import pass_gates
from windtwin.tasks.growth import choose_more
from windtwin.tasks.job import Job
from windtwin.tasks.training import Trained, card_for, train_surrogate

FIRST_DESIGNS_PER_PARAMETER = 6


@dataclass(frozen=True)
class Gathered:
    evidence: Evidence
    dataset: Dataset  # from the solver whose results the study claims
    cheap: Dataset | None  # with a correction, the many results that it corrects
    card: Card
    error: float | None  # in percent, where designs were added until it was small enough

    @property
    def counts(self) -> dict[str, int]:
        more = self.cheap.counts if self.cheap else {}
        return {kind: count + more.get(kind, 0) for kind, count in self.dataset.counts.items()}

    def train(self, job: Job) -> Trained:
        cheap = self.cheap.usable if self.cheap else None
        return train_surrogate(job, self.card, self.dataset.usable, cheap)


def gather(job: Job, study: Study, batch: Batch, tested: Study | None = None) -> Gathered:
    """A study that was widened is compared with its tests as it was `tested`."""
    finest = study.finest
    evidence = pass_gates(job, finest, (tested or study).finest, batch)
    solved, error = (
        _grow(job, study, batch) if study.sampling.is_adaptive else (_fill(job, study, batch), None)
    )
    cheap = None
    if finest is not study and study.correction:
        cheap = store_dataset(job, study, solved, Evidence())
        solved = solve_designs(
            job, finest, sample_designs(job, study, study.correction.count), batch
        )
    dataset = store_dataset(job, finest, solved, evidence)
    lineage = {"cheap_dataset_sha256": cheap.provenance["dataset_sha256"]} if cheap else {}
    gathered = Gathered(
        evidence, dataset, cheap, card_for(study, dataset.provenance | lineage), error
    )
    job.run.metrics({"designs": gathered.counts})
    return gathered


def _fill(job: Job, study: Study, batch: Batch, count: int | None = None) -> pd.DataFrame:
    return solve_designs(
        job, study, sample_designs(job, study, count or study.sampling.count), batch
    )


def _grow(job: Job, study: Study, batch: Batch) -> tuple[pd.DataFrame, float]:
    solved = earlier_results(study).assign(fresh=False)
    first = min(study.sampling.count, FIRST_DESIGNS_PER_PARAMETER * len(study.space.sampled))
    if len(solved) < first:
        solved = pd.concat(
            [_fill(job, study, batch, first - len(solved)), solved], ignore_index=True
        )
    while True:
        more, error = choose_more(job, study, solved)
        if more.empty:
            return solved, error
        solved = pd.concat([solved, solve_designs(job, study, more, batch)], ignore_index=True)
