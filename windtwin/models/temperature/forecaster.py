"""The forecaster of one horizon: a blend of candidates, chosen on the validation period.

forecast = last reading + sum of weight * predicted change, with weights >= 0 that sum to 1.
The interval is forecast + quantile * spread, where trees predict the spread from the same inputs.
It is widened as far as it would have taken to cover 90% of the last 432 readings, because a new
season brings errors that the validation period never showed.
"""

from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from windtwin.common.arrays import Floats
from windtwin.models.temperature.features import Features
from windtwin.models.temperature.learners import EPOCHS, Networks, Ridge, Trees
from windtwin.models.temperature.published import HYBRID
from windtwin.models.temperature.stored import Array, Stored
from windtwin.models.temperature.track import Period, Track, thinned

LEAST_WEIGHT = 0.05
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


def fit_forecaster(
    tracks: list[Track], named: list[str], horizon: int, hybrid: list[Floats]
) -> Forecaster:
    """Train the candidates, weigh them on the validation period, then train those kept on both.

    `hybrid` has the published network's forecasts from each track's validation rows.
    """
    features = Features.fit(tracks, named, horizon)
    changes = [track.change(horizon) for track in tracks]
    wanted = [
        np.isfinite(change) & (track.period < Period.HELD_OUT)
        for track, change in zip(tracks, changes, strict=True)
    ]
    inputs, answers, checked, hybrid_changes = [], [], [], []
    for track, change, own, at in zip(tracks, changes, hybrid, thinned(wanted), strict=True):
        inputs.append(features(track, training=True)[at])
        answers.append(change[at])
        checked.append(track.period[at] == Period.VALIDATION)
        later = at[checked[-1]]
        hybrid_changes.append(own[later - np.sum(track.period == 0)] - track.values[later])
    x, y, check = map(np.concatenate, (inputs, answers, checked))
    del inputs

    # Far ahead, neighbouring rows share one outcome, so there is less to learn than it seems.
    epochs = max(round(EPOCHS / horizon**0.5), 6)
    leaves = {"min_data_in_leaf": max(20, min(4 * horizon, len(y) // 20))}
    plain = x[:, : x.shape[1] - features.further]
    trees = Trees.fit(x[~check], y[~check], 700, (x[check], y[check]), **leaves)
    candidates: dict[str, Ridge | Trees | Networks] = {
        "plain-ridge": Ridge.fit(plain[~check], y[~check]),
        "ridge": Ridge.fit(x[~check], y[~check]),
        "lightgbm": trees,
        "network": Networks.fit(x[~check], y[~check], 1, epochs),
    }
    predicted = pd.DataFrame(
        {"persistence": 0.0, HYBRID: np.concatenate(hybrid_changes)}
        | {name: learner.predict(x[check]) for name, learner in candidates.items()}
    )
    weights = blend_weights(predicted, y[check], horizon)
    predicted["default"] = predicted[list(weights)] @ pd.Series(weights)
    errors = predicted.rsub(y[check], axis=0)
    refits = {
        "plain-ridge": lambda: Ridge.fit(plain, y),
        "ridge": lambda: Ridge.fit(x, y),
        "lightgbm": lambda: Trees.fit(x, y, round(1.2 * trees.booster.num_trees()), None, **leaves),
        "network": lambda: Networks.fit(x, y, 3, epochs),
    }
    return Forecaster(
        horizon=horizon,
        features=features,
        learners={name: refit() for name, refit in refits.items() if name in weights},
        weights=weights,
        spread=Spread.fit(x[check], errors["default"].to_numpy(), **leaves),
        validation_rmse=((errors**2).mean() ** 0.5).to_dict(),
    )


def blend_weights(predicted: pd.DataFrame, answers: Floats, horizon: int) -> dict[str, float]:
    """The least-squares weights that are not negative and sum to 1, without the slight ones.

    A short validation period picks winners by luck. With n = rows / horizon independent outcomes,
    a share 30 / (30 + n) goes equally to all candidates that did about as well as persistence.
    """
    errors = predicted.to_numpy() - answers[:, None]
    errors /= np.linalg.norm(errors, axis=0).max() or 1
    # Minimising |errors w|^2 + (sum w - 1)^2 gives the constrained optimum, up to its scale.
    found, _ = nnls(np.vstack([errors, np.ones(errors.shape[1])]), np.r_[0 * answers, 1])
    weights = pd.Series(found / found.sum(), predicted.columns)
    sizes, doubt = np.linalg.norm(errors, axis=0), 30 / (30 + len(answers) / horizon)
    sound = sizes <= 1.05 * sizes[predicted.columns.get_loc("persistence")]
    weights = (1 - doubt) * weights + doubt * sound / sound.sum()
    weights = weights[weights >= LEAST_WEIGHT]
    return {str(name): weight for name, weight in (weights / weights.sum()).items()}
