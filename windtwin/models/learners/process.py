"""A Gaussian process for each output, over a linear trend."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from windtwin.common.arrays import Floats, Ints
from windtwin.models.learners.base import Learner, Lesson, detrend
from windtwin.models.learners.exponentials import bell, matern
from windtwin.models.learners.kernel import Kernel, tune

TUNING_ROWS = 400
MOST_CENTRES = 1200
ROWS_AT_ONCE = 2000


@dataclass
class Process(Learner):
    """y = trend(x) + sum over centres c of alpha_c k(x, c).

    Every row is a centre, up to 1,200. Beyond that, all rows fit the alphas of 1,200 centres
    (subset of regressors). Rows come in random order, so the first ones are a fair sample.
    """

    centres: Floats  # (centres, features)
    parameters: Floats  # (tasks, kernel parameters)
    alphas: Floats  # (tasks, centres)
    trends: Floats  # (tasks, features + 1)

    oblique: ClassVar[bool] = False
    steps: ClassVar[int] = 50

    @classmethod
    def fit(cls, lesson: Lesson, subsets: np.ndarray) -> list[Self]:
        tasks = range(lesson.y.shape[1])
        # Tuning sees a small share of a large table, so once serves all folds and hardly flatters.
        tune_once = len(lesson.x) > 2 * TUNING_ROWS
        models: list[Self] = []
        for rows in subsets:
            x, y = lesson.x[rows], lesson.y[rows]
            # A start from another fold would carry what that fold saw.
            within = [m for m, seen in zip(models, subsets, strict=False) if rows[seen].all()]
            if tune_once and models:
                parameters = models[0].parameters
            else:
                parameters = np.array(
                    [cls._tune(x, y[:, k], [m.parameters[k] for m in within]) for k in tasks]
                )
            models.append(cls._condition(x, y, parameters))
        return models

    def refit(self, lesson: Lesson, tasks: Ints) -> Self:
        parameters = self.parameters.copy()
        for k in tasks:
            parameters[k] = self._tune(lesson.x, lesson.y[:, k], [parameters[k]])
        return self._condition(lesson.x, lesson.y, parameters)

    def predict(self, x: Floats, tasks: Ints) -> Floats:
        values = np.empty((len(x), len(tasks)))
        for column, k in enumerate(tasks):
            kernel, alpha, trend, curvature = self._terms[k]
            values[:, column] = (
                kernel.sizes[0] * (matern(kernel.rough(x)) @ alpha)
                + kernel.sizes[1] * (bell(kernel.smooth(x)) @ alpha)
                + ((x @ curvature + trend[:-1]) * x).sum(axis=1)
                + trend[-1]
            )
        return values

    def expected_error(self, lesson: Lesson, task: int) -> float:
        """The geometric mean of the leave-one-out errors (K⁻¹ y)_i / K⁻¹_ii."""
        known = ~np.isnan(lesson.y[:, task])
        x, y = lesson.x[known][:MOST_CENTRES], lesson.y[known, task][:MOST_CENTRES]
        kernel, (_, size, rest) = Kernel(self.parameters[task], x), detrend(x, y)
        precision = np.linalg.inv(kernel(x) + kernel.noise * np.eye(len(x)))
        errors = size * abs(precision @ rest / precision.diagonal())
        return float(np.exp(np.log(errors + 0.01 * errors.mean() + 1e-15).mean()))  # 0 would rule

    @cached_property
    def _terms(self) -> list[tuple[Kernel, Floats, Floats, Floats]]:
        """For each task, with the kernel's polynomial terms summed over the centres beforehand."""
        terms, c = [], self.centres
        for parameters, alpha, trend in zip(self.parameters, self.alphas, self.trends, strict=True):
            kernel = Kernel(parameters, c)
            linear = trend + kernel.sizes[2] * np.append(alpha @ c, alpha.sum())
            terms.append((kernel, alpha, linear, kernel.sizes[3] * (c.T * alpha) @ c))
        return terms

    @classmethod
    def _tune(cls, x: Floats, y: Floats, starts: list[Floats]) -> Floats:
        known = ~np.isnan(y)
        rest = detrend(x[known], y[known])[2]
        return tune(x[known][:TUNING_ROWS], rest[:TUNING_ROWS], cls.oblique, cls.steps, starts)[0]

    @classmethod
    def _condition(cls, x: Floats, y: Floats, parameters: Floats) -> Self:
        # Rows with rare outputs go first, so that every output has centres.
        known = ~np.isnan(y)
        rank = np.where(known, known.cumsum(axis=0), len(x)).min(axis=1)
        chosen = np.argsort(rank, kind="stable")[:MOST_CENTRES]
        alphas, trends = np.zeros((y.shape[1], len(chosen))), []
        for k, rows in enumerate(known.T):
            trend, size, rest = detrend(x[rows], y[rows, k])
            kernel = Kernel(parameters[k], x[chosen][rows[chosen]])
            if len(rest) == len(kernel.centres):
                covariance = kernel(kernel.centres) + kernel.noise * np.eye(len(rest))
                alpha = np.linalg.solve(covariance, rest[rows.cumsum()[chosen[rows[chosen]]] - 1])
            else:
                alpha = _regress(kernel, x[rows], rest)
            alphas[k, rows[chosen]] = size * alpha
            trends.append(trend)
        return cls(x[chosen], parameters, alphas, np.array(trends))


class ObliqueProcess(Process):
    oblique = True
    steps = 100

    @classmethod
    def suits(cls, rows: int, features: int) -> bool:
        return 2 <= features <= 12 and rows >= 5 * features


def _regress(kernel: Kernel, x: Floats, y: Floats) -> Floats:
    """Minimise |K_xc alpha - y|² + noise alpha' K_cc alpha, in coordinates that whiten K_cc."""
    from scipy.linalg import cholesky, solve_triangular

    own, identity = kernel(kernel.centres), np.eye(len(kernel.centres))
    factor = cholesky(own + 1e-11 * own.diagonal().max() * identity, lower=True)
    normal, moment = kernel.noise * identity, np.zeros(len(own))
    for start in range(0, len(x), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        whitened = solve_triangular(factor, kernel(x[rows]).T, lower=True, check_finite=False)
        normal += whitened @ whitened.T
        moment += whitened @ y[rows]
    return solve_triangular(factor.T, np.linalg.solve(normal, moment))
