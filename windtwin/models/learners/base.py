"""What every learner offers."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from windtwin.common.arrays import Floats, Ints
from windtwin.models.settings import ModelSettings


@dataclass(frozen=True)
class Lesson:
    x: Floats  # (rows, features)
    y: Floats  # (rows, tasks), with NaN for gaps
    settings: ModelSettings


@dataclass
class Learner:
    """A fitted model. Its fields are all arrays, which is how it is stored."""

    physical: ClassVar[bool] = False  # whether it takes and gives physical units, not scaled ones
    toll: ClassVar[float] = 0.02  # the share of the error that it must remove to join a blend

    @classmethod
    def suits(cls, rows: int, features: int) -> bool:
        """Whether it is worth trying beside others on a table of this size."""
        return True

    @classmethod
    def fit(cls, lesson: Lesson, subsets: np.ndarray) -> list[Self]:
        """A model for each row of the mask `subsets`, which learns from those rows alone."""
        raise NotImplementedError

    def refit(self, lesson: Lesson, tasks: Ints) -> Self:
        """The same kind of model on more rows. It will only be asked for `tasks`."""
        return self.fit(lesson, np.ones((1, len(lesson.x)), bool))[0]

    def predict(self, x: Floats, tasks: Ints) -> Floats:
        """(rows, len(tasks))."""
        raise NotImplementedError

    def expected_error(self, lesson: Lesson, task: int) -> float | None:
        """How far it would typically miss a row of its lesson without that row, if it can tell."""
        return None


def linear_trend(x: Floats, y: Floats) -> Floats:
    """Slopes and then the intercept of one output, which on logarithms is a power law.

    The ridge penalty is the one with the least generalised cross-validation error.
    """
    centre, level = x.mean(axis=0), y.mean()
    left, singular, right = np.linalg.svd(x - centre, full_matrices=False)
    along = left.T @ (y - level)
    kept = singular**2 / (singular**2 + np.logspace(-8, 3, 23)[:, None])
    squares = np.square(y - level - (kept * along) @ left.T).sum(axis=1)
    freedom = np.maximum(len(y) - 1 - 1.4 * kept.sum(axis=1), 1e-9)  # 1.4 curbs overfitting
    best = kept[np.argmin(squares / freedom**2)]
    slopes = right.T @ (best * along / np.maximum(singular, 1e-12))
    return np.append(slopes, level - centre @ slopes)


def detrend(x: Floats, y: Floats) -> tuple[Floats, float, Floats]:
    """The trend, the size of what it leaves, and that remainder scaled to size 1."""
    trend = linear_trend(x, y)
    rest = y - x @ trend[:-1] - trend[-1]
    size = max(float(np.sqrt(np.mean(rest**2))), 1e-12)
    return trend, size, rest / size
