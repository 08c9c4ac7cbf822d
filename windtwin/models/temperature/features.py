"""What a forecast is made from: the signals that help at one horizon, and their recent course."""

from typing import Self

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats
from windtwin.data.scada.columns import means_of_extremes
from windtwin.models.temperature.learners import Scaler, Trees
from windtwin.models.temperature.stored import Array, Stored
from windtwin.models.temperature.track import Period, Track, identity, thinned

MOST_SIGNALS = 40
LEAST_COVERAGE = 0.9  # of the training rows, for a signal that the user did not name
TARGET_LAGS = (3, 4, 5, 6, 8, 11)
HALF_LIVES = (3, 6, 18, 72)  # steps


class Features(Stored, frozen=True):
    signals: list[str]  # the target and the drivers, then the others by usefulness
    named: int  # how many of them are the target and the drivers
    relative: dict[str, str]  # minima and maxima, which count from their sensor's mean
    turbines: list[str]
    scaler: Scaler
    correlation: Array

    @classmethod
    def fit(cls, tracks: list[Track], named: list[str], horizon: int) -> Self:
        """Rank all signals by a quick LightGBM's gain on training rows, and keep the best."""
        changes = [track.change(horizon) for track in tracks]
        wanted = [
            np.isfinite(change) & (track.period == Period.TRAINING)
            for track, change in zip(tracks, changes, strict=True)
        ]
        picks = list(zip(tracks, changes, thinned(wanted, 60_000), strict=True))
        now = pd.concat([track.rows.iloc[at] for track, _, at in picks])
        before = pd.concat([t.rows.iloc[at - np.minimum(t.age[at], 1)] for t, _, at in picks])
        covered = (now.notna().mean() >= LEAST_COVERAGE) | now.columns.isin(named)
        usable = list(now.columns[covered & (now.std() > 0) | (now.columns == named[0])])
        relative = means_of_extremes(usable)
        levels = _levels(now, usable, relative)
        ranker = Trees.fit(
            np.hstack([levels, levels - _levels(before, usable, relative)]),
            np.concatenate([change[at] for _, change, at in picks]),
            100,
            learning_rate=0.15,
            max_bin=31,
            extra_trees=False,
        )
        gain = pd.Series(ranker.booster.feature_importance("gain").reshape(2, -1).sum(0), usable)
        named = [name for name in named if name in usable]
        signals = [
            *named,
            *gain[gain > 0].drop(named, errors="ignore").nlargest(MOST_SIGNALS).index,
        ]
        kept = pd.DataFrame(levels, columns=usable)[signals]
        filled = kept.fillna(kept.mean()).to_numpy()
        scores = (scaler := Scaler.fit(filled))(filled)
        return cls(
            signals=signals,
            named=len(named),
            relative={name: mean for name, mean in relative.items() if name in signals},
            turbines=[track.turbine for track in tracks],
            scaler=scaler,
            correlation=scores.T @ scores / len(scores),
        )

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.signals, *self.relative.values()]))

    @property
    def further(self) -> int:
        """How many of the features, the last, come from signals that the user did not name."""
        others = len(self.signals) - self.named
        return 2 * others + min(others, MOST_SIGNALS // 2)

    def __call__(self, track: Track, training: bool = False) -> Floats:
        """(rows, features). Each row depends on that reading and those before it alone."""
        levels = self._completed(_levels(track.rows, self.signals, self.relative))
        named, others = np.hsplit(levels, [self.named])
        leading = others[:, : MOST_SIGNALS // 2]
        times = pd.DatetimeIndex(track.rows.index)
        day = 2 * np.pi * (times.hour + times.minute / 60).to_numpy() / 24
        parts = [
            named,
            *(named - track.back(named, lag) for lag in (1, 2)),
            *(named - track.smoothed(named, half_life) for half_life in HALF_LIVES),
            *(track.values - track.back(track.values, lag) for lag in TARGET_LAGS),
            np.minimum(track.age, 3),
            np.sin(day),
            np.cos(day),
            identity(track.turbine, self.turbines, len(levels), training),
            others,
            others - track.back(others, 1),
            leading - track.back(leading, 2),
        ]
        return np.column_stack(parts).astype("float32")

    def _completed(self, levels: Floats) -> Floats:
        """Fill each missing signal with its linear estimate from the others at that time.

        In standard scores, z_missing = C_mp (C_pp + 0.01 I)^-1 z_present.
        """
        missing = np.isnan(levels)
        holed = np.flatnonzero(missing.any(1))
        patterns, kinds = np.unique(missing[holed], axis=0, return_inverse=True)
        scores = self.scaler(levels[holed])
        for kind, absent in enumerate(patterns):
            among = self.correlation[~absent][:, ~absent] + 0.01 * np.eye((~absent).sum())
            weights = np.linalg.solve(among, self.correlation[~absent][:, absent])
            estimate = scores[kinds == kind][:, ~absent] @ weights
            levels[np.ix_(holed[kinds == kind], absent)] = (
                self.scaler.mean[absent] + self.scaler.deviation[absent] * estimate
            )
        return levels


def _levels(rows: pd.DataFrame, signals: list[str], relative: dict[str, str]) -> Floats:
    """How far a maximum lies above its mean tells where in the interval the value ended."""
    levels = rows[signals].to_numpy(float, copy=True)
    for name, mean in relative.items():
        levels[:, signals.index(name)] -= rows[mean].to_numpy()
    return levels
