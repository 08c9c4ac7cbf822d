"""What a stored surrogate says about itself."""

from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from windtwin.common.errors import WindtwinError
from windtwin.common.formats import Stored
from windtwin.data.space import DesignSpace, Parameter
from windtwin.models.settings import ModelSettings

Scores = dict[str, dict[str, float | None]]  # by output, then by measure


class Input(BaseModel):
    """A number and the range that training covered, or a category and its known values."""

    low: float = 0.0
    high: float = 0.0
    choices: list[float] = []  # the only numbers that a study sampled
    categories: list[str] = []

    @classmethod
    def covering(cls, column: pd.Series) -> Self:
        if column.dtype.kind in "iuf":
            return cls(low=column.min(), high=column.max())
        return cls(categories=sorted(set(column)))

    @property
    def is_constant(self) -> bool:
        return len(self.categories) < 2 and self.low == self.high


class Card(Stored):
    inputs: dict[str, Input]
    outputs: list[str]
    settings: ModelSettings = ModelSettings()
    units: dict[str, str] = {}
    aliases: dict[str, str] = {}  # other names that an input's column may have
    fixed: dict[str, float | str | None] = {}  # by the study; None for what it leaves out
    alternatives: dict[str, list[str]] = {}  # the study's other choices for a fixed category
    derived: dict[str, Parameter] = {}  # by the study's formulas, whose limits constrain it
    constraints: tuple[str, ...] = ()
    mock: bool = False
    provenance: dict[str, Any] = {}

    # Training fills in the rest.
    recipe: str = ""  # a hash of all that determines the model
    designs: int = 0  # how many it learnt from
    held_out: int = 0  # how many gave the metrics; with none, cross-validation did
    metrics: Scores = {}
    candidates: dict[str, Scores] = {}  # by learner

    @classmethod
    def covering(
        cls, rows: pd.DataFrame, inputs: list[str], outputs: list[str], **more: Any
    ) -> Self:
        """The card for a table, whose inputs range as far as its rows do."""
        ranges = {name: Input.covering(rows[name]) for name in inputs}
        return cls(inputs=ranges, outputs=outputs, **more)

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / "card.json").exists():
            raise WindtwinError(
                f"'{folder.parent.name}' is not a design surrogate; use another name"
            )
        return cls.from_file(folder / "card.json")

    def allows(self, designs: Mapping[str, Any]) -> np.ndarray:
        """Which designs meet the study's constraints and choices. No other was sampled."""
        rules = DesignSpace(self.derived, self.constraints).rules(self.complete(designs))
        chosen = [np.isin(designs[n], s.choices) for n, s in self.inputs.items() if s.choices]
        return reduce(np.logical_and, [*rules.values(), *chosen], np.array(True))

    def complete(self, designs: Mapping[str, Any]) -> dict[str, Any]:
        """With the fixed and derived parameters."""
        return DesignSpace(self.derived).complete({**self.fixed, **designs})

    def with_settings(self, **changes: Any) -> Self:
        return self.model_copy(update={"settings": self.settings.model_copy(update=changes)})
