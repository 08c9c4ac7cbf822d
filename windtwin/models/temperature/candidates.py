"""Training one horizon's candidates, and weighing them on the validation period."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from windtwin.common.arrays import Floats, Ints
from windtwin.models.temperature.features import Features
from windtwin.models.temperature.forecaster import Forecaster, Spread
from windtwin.models.temperature.learners import EPOCHS, Examples, Networks, Ridge, Trees
from windtwin.models.temperature.published import HYBRID
from windtwin.models.temperature.track import Period, Track, thinned

LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Candidates:
    """All but the published hybrid, which trains meanwhile."""

    horizon: int
    features: Features
    leaf_size: int
    learners: dict[str, Ridge | Trees | Networks]  # from the training and validation periods
    checked: list[Ints]  # each track's validation rows
    predicted: dict[str, Floats]  # their changes, by learners that had not seen them

    @classmethod
    def fit(cls, tracks: list[Track], named: list[str], horizon: int) -> Self:
        features = Features.fit(tracks, named, horizon)
        rows = thinned(
            [np.isfinite(t.change(horizon)) & (t.period < Period.HELD_OUT) for t in tracks]
        )
        later = [t.period[at] == Period.VALIDATION for t, at in zip(tracks, rows, strict=True)]
        (x, y), check = _examples(features, horizon, tracks, rows), np.concatenate(later)
        # Far ahead, neighbouring rows share one outcome, so there is less to learn than it seems.
        epochs = max(round(EPOCHS / horizon**0.5), 6)
        leaf_size = max(20, min(4 * horizon, len(y) // 20))
        plain, watched = x[:, : x.shape[1] - features.further], (x[check], y[check])
        trees = Trees.fit(x[~check], y[~check], 700, watched, min_data_in_leaf=leaf_size)
        trials: dict[str, Ridge | Trees | Networks] = {
            "plain-ridge": Ridge.fit(plain[~check], y[~check]),
            "ridge": Ridge.fit(x[~check], y[~check]),
            "lightgbm": trees,
            "network": Networks.fit(x[~check], y[~check], 1, epochs),
        }
        rounds = round(1.2 * trees.booster.num_trees())
        learners: dict[str, Ridge | Trees | Networks] = {
            "plain-ridge": Ridge.fit(plain, y),
            "ridge": Ridge.fit(x, y),
            "lightgbm": Trees.fit(x, y, rounds, min_data_in_leaf=leaf_size),
            "network": Networks.fit(x, y, 3, epochs),
        }
        checked = [at[mask] for at, mask in zip(rows, later, strict=True)]
        predicted = {name: trial.predict(watched[0]) for name, trial in trials.items()}
        return cls(horizon, features, leaf_size, learners, checked, predicted)

    def blend(self, tracks: list[Track], hybrid: list[Floats]) -> Forecaster:
        """`hybrid` has the published network's forecasts from each track's validation period."""
        x, y = _examples(self.features, self.horizon, tracks, self.checked)
        changes = [
            own[at - np.sum(track.period == Period.TRAINING)] - track.values[at]
            for track, own, at in zip(tracks, hybrid, self.checked, strict=True)
        ]
        predicted = pd.DataFrame(
            {"persistence": 0.0, HYBRID: np.concatenate(changes), **self.predicted}
        )
        weights = blend_weights(predicted, y, self.horizon)
        predicted["default"] = predicted[list(weights)] @ pd.Series(weights)
        errors = predicted.rsub(y, axis=0)
        return Forecaster(
            horizon=self.horizon,
            features=self.features,
            learners={name: own for name, own in self.learners.items() if name in weights},
            weights=weights,
            spread=Spread.fit(x, errors["default"].to_numpy(), self.leaf_size),
            validation_rmse=((errors**2).mean() ** 0.5).to_dict(),
        )


def _examples(features: Features, horizon: int, tracks: list[Track], rows: list[Ints]) -> Examples:
    picks = list(zip(tracks, rows, strict=True))
    return (
        np.concatenate([features(track, training=True)[at] for track, at in picks]),
        np.concatenate([track.change(horizon)[at] for track, at in picks]),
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
