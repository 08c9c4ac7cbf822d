"""What the search believes: the surrogate, corrected by the solves that the search has made."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from windtwin.common.arrays import Floats
from windtwin.data.space import Columns, DesignSpace
from windtwin.models.search.minimax import SLIGHT
from windtwin.models.search.tolerance import REACH, Spread, relative

Predict = Callable[[Columns], Mapping[str, Floats]]
# Of the Gaussian kernel, in the unit cube: a surrogate's errors vary about this quickly.
SHARPNESS, SMOOTHING = 1.5, 2e-4
KEEP_AWAY = 0.1  # from a design that failed


class Estimate:
    """The surrogate's relative miss on each output is taken as a Gaussian process about zero."""

    def __init__(self, space: DesignSpace, predict: Predict) -> None:
        self.space, self.predict = space, predict
        self._failed = self._solved = np.empty((0, len(space.sampled)))
        self._misses: dict[str, Floats] = {}
        self._precision: np.ndarray = np.empty((0, 0))

    def __call__(self, unit: Floats) -> Columns:
        """Every parameter and output at rows of the unit cube."""
        columns = self.space.columns(unit)
        outputs = dict(self.predict(columns))
        weights = self._kernel(unit) @ self._precision
        for name, misses in self._misses.items():
            outputs[name] = outputs[name] + weights @ misses * abs(outputs[name])
        return {name: np.broadcast_to(v, len(unit)) for name, v in (columns | outputs).items()}

    def doubt(self, unit: Floats) -> dict[str, Floats]:
        """Each output's relative standard deviation: the misses' size, fading near the solves."""
        kernel = self._kernel(unit)
        left = np.sqrt(np.maximum(1 - (kernel @ self._precision * kernel).sum(axis=1), 0))
        return {name: left * np.sqrt(np.mean(misses**2)) for name, misses in self._misses.items()}

    def changes(self, unit: Floats, values: Columns, like: Spread) -> dict[str, Floats]:
        """That spread's `changes` at other designs, with 0 for the parameters not searched."""
        steps = np.zeros((len(like.deviations), 2, unit.shape[1]))
        for row, (name, deviation) in enumerate(like.deviations.items()):
            if name in self.space.sampled and not (own := self.space.parameters[name]).choices:
                step = REACH * deviation / np.ptp(own.limits)
                steps[row, :, self.space.sampled.index(name)] = -step, step
        changes = {name: np.zeros((len(unit), *steps.shape[:2])) for name in like.changes}
        if (moves := steps.any(axis=2)).any():
            beside = self((unit[:, None] + steps[moves]).reshape(-1, unit.shape[1]))
            for name, own_changes in changes.items():
                own_changes[:, moves] = relative(
                    beside[name].reshape(len(unit), -1), values[name][:, None]
                )
        return changes

    def learn(self, unit: Floats, results: Sequence[Mapping[str, Any] | None]) -> None:
        """From now on pass through these solved outputs, and keep away from those that are None."""
        ok = np.array([result is not None for result in results])
        self._failed = np.vstack([self._failed, unit[~ok]])
        if not ok.any():
            return
        self._solved = np.vstack([self._solved, unit[ok]])
        for name, predicted in self.predict(self.space.columns(unit[ok])).items():
            solved = [result[name] for result in results if result is not None]
            misses = (solved - predicted) / (abs(predicted) + 1e-300)
            self._misses[name] = np.append(self._misses.get(name, []), misses)
        noise = SMOOTHING * np.eye(len(self._solved))
        self._precision = np.linalg.inv(self._kernel(self._solved) + noise)

    def clearance(self, unit: Floats) -> list[Floats]:
        """Columns that are negative where a constraint is broken or a failed design is near."""
        slack = self.space.rules(self.space.columns(unit), slack=True).values()
        columns = [np.broadcast_to(each - 2 * SLIGHT, len(unit)) for each in slack]
        if len(self._failed):
            columns.append(self._distances(unit, self._failed).min(axis=1) - KEEP_AWAY)
        return columns

    def _kernel(self, unit: Floats) -> Floats:
        return np.exp(-((SHARPNESS * self._distances(unit, self._solved)) ** 2))

    def _distances(self, some: Floats, others: Floats) -> Floats:
        """Different choices are too far apart to inform each other."""
        chosen = [bool(self.space.parameters[name].choices) for name in self.space.sampled]
        stretch = np.where(chosen, 100, 1)
        return cdist(
            *(self.space.centred(np.minimum(u, 1 - 1e-9)) * stretch for u in (some, others))
        )
