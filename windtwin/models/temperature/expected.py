"""The temperature that load and ambient explain. It never sees a measured temperature, so a slow
fault shows in full as measured minus expected.
"""

from typing import Any, Self

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats
from windtwin.models.temperature.learners import Networks, Trees
from windtwin.models.temperature.stored import Array, Stored
from windtwin.models.temperature.track import Period, Track, identity, thinned

HALF_LIVES = [pd.Timedelta(minutes=minutes) for minutes in (10, 30, 60, 180, 720)]
LONGEST_GAP = pd.Timedelta("90min")  # after which the gearbox's thermal state is unknown
WARM_UP = pd.Timedelta("3h")  # of known load, before an expectation is given
MEMORY = pd.Timedelta("14D")  # older load has a weight below 1e-8
RUNNING = {"power": 0.01, "speed": 0.3}  # share of the rated value


class Drivers(Stored, frozen=True):
    """Turns power, speed and ambient into the inputs of the expected temperature."""

    columns: dict[str, str]  # by role
    ranges: dict[str, tuple[float, float]]  # by role, in training
    speed_curve: Array  # (2, points): the usual speed at each power
    turbines: list[str]

    @classmethod
    def fit(cls, tracks: list[Track], columns: dict[str, str]) -> Self:
        seen = [t.rows.loc[t.period < Period.HELD_OUT, list(columns.values())] for t in tracks]
        rows = pd.concat(seen).set_axis(list(columns), axis=1).astype(float)
        curve = np.empty((2, 0))
        if {"power", "speed"} <= set(columns):
            both = rows[["power", "speed"]].dropna()
            curve = both.groupby(both.power.rank() * 40 // len(both)).median().to_numpy().T
        return cls(
            columns=columns,
            ranges={role: tuple(rows[role].quantile([0.001, 0.999])) for role in columns},
            speed_curve=curve,
            turbines=[track.turbine for track in tracks],
        )

    def of(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The drivers by role. A missing speed is the usual one at that power."""
        drivers = rows[list(self.columns.values())].set_axis(list(self.columns), axis=1)
        drivers = drivers.astype(float)
        if self.speed_curve.size:
            usual = pd.Series(np.interp(drivers.power, *self.speed_curve), rows.index)
            drivers["speed"] = drivers.speed.fillna(usual)
        return drivers

    def running(self, drivers: pd.DataFrame) -> pd.Series:
        role = "power" if "power" in drivers else "speed"
        return drivers[role] > RUNNING[role] * self.ranges[role][1]

    def in_range(self, drivers: pd.DataFrame) -> pd.Series:
        """Whether training saw such load and ambient, give or take a tenth of their ranges."""
        low, high = pd.DataFrame(self.ranges).to_numpy()
        margin = (high - low) / 10
        return ~((drivers < low - margin) | (drivers > high + margin)).any(axis=1)

    def inputs(
        self, turbine: str, rows: pd.DataFrame, step: pd.Timedelta, training: bool = False
    ) -> tuple[Floats, np.ndarray]:
        """The inputs of the rows that have drivers and enough history, and which those are."""
        drivers = self.of(rows)
        usable = drivers.notna().all(axis=1).to_numpy(copy=True)
        drivers = drivers[usable]
        times = drivers.index.to_series()
        stretch = (times.diff() > max(LONGEST_GAP, step)).cumsum().to_numpy()
        load = drivers.drop(columns="ambient", errors="ignore").assign(on=self.running(drivers))
        if "power" in load:
            load["root"] = load.power.clip(lower=0) ** 0.5
        load = load.astype(float)

        def smoothed(values: pd.DataFrame, half_life: pd.Timedelta) -> Floats:
            return values.groupby(stretch).ewm(halflife=half_life / step).mean().to_numpy()

        parts: list[Any] = [
            load,
            load.groupby(stretch).shift().fillna(load),
            *(smoothed(load, half_life) for half_life in HALF_LIVES),
            identity(turbine, self.turbines, len(load), training),
        ]
        if "ambient" in drivers:
            parts.append(smoothed(drivers[["ambient"]], HALF_LIVES[2]))
        warm = (times - times.groupby(stretch).transform("first") >= WARM_UP).to_numpy()
        usable[usable] = warm
        return np.column_stack(parts)[warm].astype("float32"), usable


class Expectation(Stored, frozen=True):
    """The mean of trees, which follow a thermostat, and networks, which extrapolate."""

    drivers: Drivers
    trees: Trees
    networks: Networks

    def __call__(self, turbine: str, rows: pd.DataFrame, step: pd.Timedelta) -> Floats:
        """°C for each row; NaN where the load is unknown, or was until lately."""
        x, usable = self.drivers.inputs(turbine, rows, step)
        expected = np.full(len(rows), np.nan)
        if len(x):
            expected[usable] = (self.trees.predict(x) + self.networks.predict(x)) / 2
        return expected


def fit_expectation(tracks: list[Track], drivers: Drivers, through: Period) -> Expectation | None:
    """Train on the periods up to `through`. None if too few rows have their drivers."""
    built = [drivers.inputs(t.turbine, t.rows, t.step, training=True) for t in tracks]
    wanted = [t.period[usable] <= through for t, (_, usable) in zip(tracks, built, strict=True)]
    picks = list(zip(tracks, built, thinned(wanted), strict=True))
    x = np.concatenate([inputs[at] for _, (inputs, _), at in picks])
    y = np.concatenate([track.values[usable][at] for track, (_, usable), at in picks])
    if len(y) < 200:
        return None
    trees = Trees.fit(x, y, 300, num_leaves=15, feature_fraction=0.8, min_data_in_leaf=50)
    return Expectation(drivers=drivers, trees=trees, networks=Networks.fit(x, y, 2, epochs=8))
