"""The forecaster of one horizon: a blend of candidates, chosen on the validation period.

forecast = last reading + sum of weight * predicted change, with weights >= 0 that sum to 1.
The interval is forecast + quantile * spread, where trees predict the spread from the same inputs.
It is widened as far as it would have taken to cover 90% of the last 432 readings, because a new
season brings errors that the validation period never showed.
"""

from typing import Self

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats
from windtwin.models.temperature.features import Features
from windtwin.models.temperature.learners import Networks, Ridge, Trees
from windtwin.models.temperature.published import HYBRID
from windtwin.models.temperature.stored import Array, Stored
from windtwin.models.temperature.track import Track

COVERAGE, QUANTILES = 0.9, (0.05, 0.95)
RECORD, MOST_WIDENING = 432, 2


class Spread(Stored, frozen=True):
    """Split conformal intervals on errors divided by their predicted size."""

    halves: list[Trees]
    quantiles: Array

    @classmethod
    def fit(cls, x: Floats, errors: Floats, min_data_in_leaf: int) -> Self:
        """Each half of the errors, in alternate blocks, is scaled by the other half's trees."""
        sizes = np.abs(errors) + 0.05 * np.abs(errors).mean() + 1e-6
        odd = np.arange(len(x)) * 10 // len(x) % 2 == 1
        halves, scaled = [], []
        for half in (odd, ~odd):
            rounds = int(np.clip(half.sum() // 30, 10, 120))
            halves.append(
                Trees.fit(
                    x[half],
                    sizes[half],
                    rounds,
                    objective="gamma",
                    num_leaves=8,
                    min_data_in_leaf=min_data_in_leaf,
                )
            )
            scaled.append(errors[~half] / halves[-1].predict(x[~half]))
        low, high = np.quantile(np.concatenate(scaled), QUANTILES)
        return cls(halves=halves, quantiles=np.array([min(low, -0.1), max(high, 0.1)]))

    def predict(self, x: Floats) -> Floats:
        """What to add to a forecast for its low and high ends: (rows, 2)."""
        return np.outer(np.mean([half.predict(x) for half in self.halves], 0), self.quantiles)


class Forecaster(Stored, frozen=True):
    horizon: int
    features: Features
    learners: dict[str, Ridge | Trees | Networks]
    weights: dict[str, float]  # of the learners, the hybrid and persistence
    spread: Spread
    validation_rmse: dict[str, float]  # of every candidate, and of the blend

    def predict(self, track: Track, start: int, hybrid: Floats | None) -> pd.DataFrame:
        """`forecast`, `low` and `high` from each row from `start` on, given the hybrid's."""
        x, last = self.features(track)[start:], track.values[start:]
        forecast = last + sum(self.weights[n] * own.predict(x) for n, own in self.learners.items())
        if hybrid is not None:
            forecast += self.weights.get(HYBRID, 0) * (hybrid - last)
        ends = pd.DataFrame(self.spread.predict(x), columns=["low", "high"])
        # The errors known by each row, in units of the interval that was given for them.
        errors = (last - pd.Series(forecast).shift(self.horizon)).where(
            track.age[start:] >= self.horizon
        )
        reach = ends.shift(self.horizon).rdiv(errors, axis=0).max(axis=1)
        lately = reach.rolling(RECORD, min_periods=RECORD // 8).quantile(COVERAGE)
        ends = ends.mul(lately.clip(1, MOST_WIDENING).fillna(1), axis=0).add(forecast, axis=0)
        return ends.assign(forecast=forecast)[["forecast", "low", "high"]]
