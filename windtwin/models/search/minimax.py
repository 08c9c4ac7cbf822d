"""The one optimisation that every goal reduces to: minimise the worst of several costs."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from windtwin.common.arrays import Floats

# Rows of the unit cube to costs (rows, m) and to limits (rows, k), which must not be negative.
Problem = Callable[[Floats], tuple[Floats, Floats]]
STEP = 1e-4
SLIGHT = 2e-5  # a limit missed by less is met
DISTINCT = 0.3


def rank(costs: Floats, limits: Floats) -> np.ndarray:
    """Rows from best to worst: those within the limits by cost, then the rest by excess."""
    outside = np.maximum(-limits.min(axis=1, initial=0) - SLIGHT, 0)
    return np.lexsort((costs.max(axis=1), outside))


def promising(
    points: Floats, costs: Floats, limits: Floats, free: np.ndarray, count: int
) -> Floats:
    """Good starts that differ: up to `count` for each combination of choices, and 24 in all."""
    merit = costs.max(axis=1) + 3 * np.maximum(-limits, 0).sum(axis=1)
    left = points[np.argsort(merit)]
    starts: list[Floats] = []
    while len(left) and len(starts) < 24:
        starts.append(best := left[0])
        alike = (left[:, ~free] == best[~free]).all(axis=1)
        enough = sum((start[~free] == best[~free]).all() for start in starts) >= count
        left = left[~(alike & (enough | (np.linalg.norm(left - best, axis=1) < DISTINCT)))]
    return np.array(starts)


def descend(problem: Problem, start: Floats, free: np.ndarray) -> Floats:
    """SLSQP on the `free` axes: minimise t such that t >= every cost and every limit holds."""
    count = int(free.sum())

    @lru_cache(maxsize=2)
    def linearised(key: bytes) -> tuple[Floats, Floats, int]:
        """Values and slopes of the negated costs and the limits, from one batch of points."""
        x = np.frombuffer(key)
        steps = np.where(x > 0.5, -STEP, STEP)
        points = np.tile(start, (count + 1, 1))
        points[:, free] = x + np.vstack([np.zeros(count), np.diag(steps)])
        costs, limits = problem(points)
        rows = np.nan_to_num(np.hstack([-costs, limits]), nan=-1)
        return rows[0], ((rows[1:] - rows[0]) / steps[:, None]).T, costs.shape[1]

    values, _, costs = linearised(start[free].tobytes())
    is_cost = np.arange(len(values)) < costs
    found = minimize(
        lambda z: z[-1],
        np.append(start[free], -values[is_cost].min()),
        jac=lambda z: np.eye(count + 1)[-1],
        method="SLSQP",
        bounds=[(0, 1)] * count + [(None, None)],
        constraints={
            "type": "ineq",
            "fun": lambda z: linearised(z[:-1].tobytes())[0] + is_cost * z[-1],
            "jac": lambda z: np.column_stack([linearised(z[:-1].tobytes())[1], is_cost]),
        },
        options={"maxiter": 40, "ftol": 1e-6},
    )
    end = start.copy()
    end[free] = found.x[:-1].clip(0, 1)
    return end
