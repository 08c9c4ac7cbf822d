"""Optimal Latin hypercubes in the unit cube: a pyDOE3 start, improved by swaps."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from pydantic import Field

from windtwin.common.arrays import Floats
from windtwin.common.errors import WindtwinError
from windtwin.common.settings import Settings

MAX_DESIGNS = 20_000
PARTNERS = 32
# Distances worked out in all, which bounds the time for large samples.
BUDGET = 6e8
Allows = Callable[[Floats], np.ndarray]


class Sampling(Settings):
    count: int = Field(200, ge=1, le=MAX_DESIGNS)
    seed: int = Field(0, ge=0)
    start_from: Path | None = Field(None, description="A table of results that count as solved.")
    target_error: float | None = Field(None, gt=0, description="Percent; `count` is then the most.")

    @property
    def is_adaptive(self) -> bool:
        return bool(self.start_from or self.target_error)


def optimal_latin_hypercube(
    count: int,
    dimensions: int,
    seed: int,
    allows: Allows | None = None,
    existing: Floats | None = None,
) -> Floats:
    """`count` new points, far from each other and from `existing` ones, shaped (count, dimensions).

    Each axis is cut into one stratum per point, and new points take strata that existing ones
    leave empty. Under constraints the strata hold equal shares of the allowed region.
    """
    from pyDOE3 import lhs

    existing = np.empty((0, dimensions)) if existing is None else existing
    rng = np.random.default_rng([seed, len(existing)])
    total = len(existing) + count
    region = (
        np.linspace(np.zeros(dimensions), 1, 2)
        if allows is None
        else _region(allows, dimensions, total, rng)
    )
    start = (
        lhs(dimensions, samples=count, criterion="center", seed=rng)
        if allows is None
        else region[:count]
    )

    points = np.empty((count, dimensions))
    for axis, ranks in enumerate(start.argsort(axis=0).argsort(axis=0).T):
        marks = np.quantile(region[:, axis], np.linspace(0, 1, 2 * total + 1))
        taken = np.searchsorted(marks[::2], existing[:, axis]) - 1
        empty = np.setdiff1d(np.arange(total), taken)
        points[:, axis] = marks[1::2][np.sort(rng.choice(empty, count, replace=False))][ranks]
    if allows is not None:
        points = np.where(allows(points)[:, None], points, start)
    return _spread(np.vstack([existing, points]), len(existing), rng, allows)[len(existing) :]


def best_spread(points: Floats, count: int) -> np.ndarray:
    """Rows of a well-spread subset: each next point is the farthest from those chosen."""
    nearest, chosen = np.full(len(points), np.inf), []
    row = int(((points - 0.5) ** 2).sum(axis=1).argmin())
    for _ in range(count):
        chosen.append(row)
        nearest = np.minimum(nearest, ((points - points[row]) ** 2).sum(axis=1))
        nearest[row] = -1
        row = int(nearest.argmax())
    return np.sort(chosen)


def _region(allows: Allows, dimensions: int, total: int, rng: np.random.Generator) -> Floats:
    """Many random points of the allowed region."""
    found = np.empty((0, dimensions))
    for _ in range(200):
        draws = rng.random((100_000, dimensions))
        found = np.vstack([found, draws[allows(draws)]])
        if len(found) >= max(5 * total, 20_000):
            break
    if len(found) < total:
        raise WindtwinError("the constraints leave almost nothing of the ranges; narrow the ranges")
    return found


def _spread(points: Floats, frozen: int, rng: np.random.Generator, allows: Allows | None) -> Floats:
    """Lower the sum over pairs of distance^-32 by swapping one coordinate between two points.

    A swap keeps the hypercube Latin. Each step draws a point by its share of the sum, and makes
    the best of several swaps if it helps.
    """
    total, dimensions = points.shape
    movable = total - frozen
    if movable < 2 or dimensions < 2:
        return points
    scale = total ** (2 / dimensions)  # keeps the powers in range

    def repulsion(some: Floats, *skipped: np.ndarray) -> Floats:
        squares = (some**2).sum(axis=1)[:, None] + (points**2).sum(axis=1) - 2 * some @ points.T
        force = 1 / np.maximum(scale * squares, 1e-6)
        for _ in range(4):
            force *= force
        for columns in skipped:
            force[np.arange(len(some)), columns] = 0
        return force

    def crowding_of(rows: np.ndarray) -> Floats:
        return repulsion(points[rows], rows).sum(axis=1)

    def all_crowding() -> Floats:
        return np.concatenate(
            [crowding_of(rows) for rows in np.array_split(np.arange(total), total // 256 + 1)]
        )

    crowding = all_crowding()
    for _ in range(int(min(12 * movable + 600, BUDGET / (3 * PARTNERS * total)))):
        shares = np.cumsum(crowding[frozen:])
        row = frozen + int(np.searchsorted(shares, rng.random() * shares[-1]))
        partners = frozen + (row - frozen + rng.integers(1, movable, PARTNERS)) % movable
        axis, rows = rng.integers(dimensions), np.full(PARTNERS, row)
        # A swap leaves the pair's own distance as it was, so that term is skipped on both sides.
        first, second = np.r_[rows, partners], np.r_[partners, rows]
        moved = points[first]
        moved[:, axis] = points[second, axis]
        after = repulsion(moved, first, second)
        pair = (
            np.maximum(scale * ((points[partners] - points[row]) ** 2).sum(axis=1), 1e-6) ** -16.0
        )
        gain = (
            crowding[row]
            + crowding[partners]
            - 2 * pair
            - after.sum(axis=1).reshape(2, -1).sum(axis=0)
        )
        if allows is not None:
            gain[~allows(moved).reshape(2, -1).all(axis=0)] = 0
        best = int(gain.argmax())
        if gain[best] > 0:
            both, trials = np.array([row, partners[best]]), [best, best + PARTNERS]
            before = crowding
            crowding = (
                before - repulsion(points[both], both).sum(axis=0) + after[trials].sum(axis=0)
            )
            points[both] = moved[trials]
            # Where a large term has gone, the subtraction has left only its rounding error.
            stale = np.union1d(np.flatnonzero(crowding < 1e-4 * before), both)
            crowding[stale] = crowding_of(stale)
            crowding = np.maximum(crowding, 1e-300)
    return points
