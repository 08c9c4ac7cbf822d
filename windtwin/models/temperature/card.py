"""What was asked of a temperature model, and what it says about itself once stored."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import Field, field_validator

from windtwin.common.errors import WindtwinError
from windtwin.common.formats import Stored
from windtwin.common.settings import Settings, checked
from windtwin.data.scada.columns import Columns
from windtwin.data.scada.fleet import Needs
from windtwin.models.store import ModelStore

FILE = "temperature.json"


class Training(Settings):
    horizons: list[Annotated[int, Field(ge=1, le=1008)]] = Field([1, 6, 36], min_length=1)
    held_out: float = Field(0.2, ge=0.01, le=0.5)
    compare: bool = False  # also train the five networks that the hybrid's paper compares

    @field_validator("horizons")
    @classmethod
    def _in_order(cls, horizons: list[int]) -> list[int]:
        return sorted(set(horizons))

    @classmethod
    def of(cls, horizons: Sequence[int] | None, held_out: float, compare: bool) -> Self:
        given = {} if horizons is None else {"horizons": horizons}
        return checked(cls, given | {"held_out": held_out, "compare": compare})


class TemperatureCard(Stored):
    columns: Columns
    training: Training
    step_seconds: float
    signals: list[str]  # the columns that a forecast needs
    units: dict[str, str]  # of those whose unit is known
    turbines: dict[str, datetime]  # and the last reading of each that training saw
    synthetic: bool
    thresholds: dict[str, float] = {}  # °C by turbine; empty if the model cannot monitor
    metrics: dict[str, Any] = {}  # on the held-out period: by model, then by horizon

    @property
    def step(self) -> pd.Timedelta:
        return pd.Timedelta(seconds=self.step_seconds)

    def reading(self, **changes: Any) -> Columns:
        """How to read further exports: as those trained on, but for the changes that are set."""
        return self.columns.model_copy(update={"turbine_name": None}).changed(**changes)

    def needs(self, load_only: bool = False) -> Needs:
        signals = list(self.columns.roles.values()) if load_only else self.signals
        return Needs(self.step, signals, self.units)

    def threshold(self, turbine: str) -> float:
        """A turbine with no validation readings of its own gets the fleet's largest."""
        return self.thresholds.get(turbine, max(self.thresholds.values()))

    def require_load(self) -> None:
        if not self.thresholds:
            raise WindtwinError(
                "this model knows no expected temperature; train it with --power or --speed, "
                "and --ambient, on at least two weeks of a running turbine"
            )

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / FILE).exists():
            raise WindtwinError(f"'{folder.parent.name}' is not a temperature model")
        return cls.from_file(folder / FILE)


def require_own_name(store: ModelStore) -> None:
    """Training must not put a temperature model in a surrogate's place."""
    if store.champion and not (store.path() / FILE).exists():
        raise WindtwinError(f"'{store.name}' is another kind of model; choose another --name")
