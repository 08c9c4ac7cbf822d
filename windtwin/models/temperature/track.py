"""One turbine's readings, and the only ways of looking back and ahead: neither crosses a gap."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats, Ints
from windtwin.data.scada.fleet import Fleet

VALIDATION_SHARE = 0.2  # of what is not held out
MOST_EXAMPLES = 500_000  # more are thinned evenly, to bound memory


class Period(IntEnum):
    TRAINING = 0
    VALIDATION = 1
    HELD_OUT = 2


@dataclass(frozen=True, eq=False)
class Track:
    turbine: str
    rows: pd.DataFrame  # indexed by time; each has a value of the target
    target: str
    step: pd.Timedelta
    held_out: float = 0.2

    @cached_property
    def values(self) -> Floats:
        return self.rows[self.target].to_numpy(float)

    @cached_property
    def stretch(self) -> Ints:
        """Numbers the runs of consecutive readings."""
        return np.cumsum(self.rows.index.diff() != self.step)

    @cached_property
    def age(self) -> Ints:
        """How many consecutive readings come before each."""
        return np.arange(len(self.rows)) - np.searchsorted(self.stretch, self.stretch)

    @cached_property
    def period(self) -> Ints:
        ends = len(self.rows) * (1 - self.held_out) * np.array([1 - VALIDATION_SHARE, 1])
        return np.searchsorted(ends.astype(int), np.arange(len(self.rows)), side="right")

    @property
    def held_out_from(self) -> int:
        return int(np.searchsorted(self.period, Period.HELD_OUT))

    def back(self, values: Floats, steps: int) -> Floats:
        """Each row's value `steps` earlier, or else the first since the last gap."""
        return values[np.arange(len(values)) - np.minimum(steps, self.age)]

    def windows(self, length: int) -> Floats:
        """The target's last values, oldest first: (rows, length)."""
        return np.column_stack([self.back(self.values, k) for k in reversed(range(length))])

    def smoothed(self, values: Floats, half_life: float) -> Floats:
        """The exponentially weighted mean since the last gap. The half-life is in steps."""
        means = pd.DataFrame(values).groupby(self.stretch).ewm(halflife=half_life).mean()
        return means.to_numpy().reshape(values.shape)

    def ahead(self, values: Floats, steps: int) -> Floats:
        """Each row's value `steps` later; NaN if a gap or the end of its period comes first."""
        return np.asarray(pd.Series(values).groupby(self.stretch + self.period).shift(-steps))

    def change(self, steps: int) -> Floats:
        return self.ahead(self.values, steps) - self.values


def tracks_of(fleet: Fleet, held_out: float = 0.2) -> list[Track]:
    target = fleet.columns.target
    return [
        Track(name, rows.dropna(subset=target), target, fleet.step, held_out)
        for name, rows in fleet.turbines.items()
    ]


def thinned(wanted: list[np.ndarray], most: int = MOST_EXAMPLES) -> list[Ints]:
    """The positions of the wanted rows in each track, at most `most` in all."""
    stride = max(1, -(-sum(int(rows.sum()) for rows in wanted) // most))
    return [np.flatnonzero(rows)[::stride] for rows in wanted]


def identity(turbine: str, known: list[str], count: int, training: bool = False) -> Floats:
    """One column for each known turbine.

    A tenth of the training rows are anonymous, which teaches a model the turbines it has not met.
    """
    columns = np.tile([float(turbine == name) for name in known], (count, 1))
    if training:
        columns[np.random.default_rng(0).random(count) < 0.1] = 0
    return columns
