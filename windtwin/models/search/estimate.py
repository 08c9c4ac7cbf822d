"""What the search believes: the surrogate, corrected by the solves that the search has made."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.interpolate import RBFInterpolator

from windtwin.common.arrays import Floats
from windtwin.data.space import Columns, DesignSpace
from windtwin.models.search.minimax import SLIGHT

Predict = Callable[[Columns], Mapping[str, Floats]]
# Of the Gaussian kernel, in the unit cube: a surrogate's errors vary about this quickly.
SHARPNESS, SMOOTHING = 1.2, 2e-4
KEEP_AWAY = 0.1  # from a design that failed


class Estimate:
    def __init__(self, space: DesignSpace, predict: Predict) -> None:
        self.space, self.predict = space, predict
        self.failed = np.empty((0, len(space.sampled)))
        self._points: list[Floats] = []
        self._misses: list[list[float]] = []
        self._correction: Callable[[Floats], Floats] | None = None

    def __call__(self, unit: Floats) -> Columns:
        """Every parameter and output at rows of the unit cube."""
        columns = self.space.columns(unit)
        outputs = dict(self.predict(columns))
        if self._correction:
            for name, miss in zip(outputs, self._correction(self._apart(unit)).T, strict=True):
                outputs[name] = outputs[name] + miss * abs(outputs[name])
        return {name: np.broadcast_to(v, len(unit)) for name, v in (columns | outputs).items()}

    def learn(self, unit: Floats, results: Sequence[Mapping[str, Any] | None]) -> None:
        """From now on pass through these solved outputs, and keep away from those that are None."""
        predicted = self.predict(self.space.columns(unit))
        for row, (point, solved) in enumerate(zip(unit, results, strict=True)):
            if solved is None:
                self.failed = np.vstack([self.failed, point])
                continue
            self._points.append(point)
            self._misses.append(
                [(solved[n] - v[row]) / (abs(v[row]) + 1e-300) for n, v in predicted.items()]
            )
        if self._points:
            points = self._apart(np.array(self._points))
            self._correction = RBFInterpolator(
                points, self._misses, None, SMOOTHING, "gaussian", SHARPNESS, -1
            )

    def clearance(self, unit: Floats) -> list[Floats]:
        """Columns that are negative where a constraint is broken or a failed design is near."""
        slack = self.space.rules(self.space.columns(unit), slack=True).values()
        columns = [np.broadcast_to(each - 2 * SLIGHT, len(unit)) for each in slack]
        if len(self.failed):
            gaps = np.linalg.norm(self._apart(unit)[:, None] - self._apart(self.failed), axis=2)
            columns.append(gaps.min(axis=1) - KEEP_AWAY)
        return columns

    def _apart(self, unit: Floats) -> Floats:
        """Coordinates in which different choices are too far apart to inform each other."""
        chosen = [bool(self.space.parameters[name].choices) for name in self.space.sampled]
        return self.space.centred(np.minimum(unit, 1 - 1e-9)) * np.where(chosen, 100, 1)
