"""A layer's outline as few lines and arcs. Each becomes a face that the mesh must follow."""

from collections.abc import Callable
from functools import partial

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.section import Layer

MOST_HALVINGS = 8
SAMPLES = 17

# Rows of (r, z) in mm: the ends of a line, or the start, middle and end of an arc.
Curve = Floats
# Each side as (along, through) at its start and end. Neighbours run the same way on a shared face.
SIDES = {
    "before": ((0, 0), (1, 0)),
    "after": ((0, 1), (1, 1)),
    "first_edge": ((0, 0), (0, 1)),
    "last_edge": ((1, 0), (1, 1)),
}


def profile(layer: Layer, tolerance: float) -> dict[str, list[Curve]]:
    """The curves of each side, nowhere more than `tolerance` mm off the true outline."""
    return {side: _fit(partial(_trace, layer, side), 0, 1, tolerance) for side in SIDES}


def thickness(layer: Layer) -> float:
    """The mean distance between the two bonded faces: the area over the length of the midline."""
    r, z = layer.outline(33).T
    area = abs(r @ np.roll(z, -1) - z @ np.roll(r, -1)) / 2
    midline = np.array(layer.place(np.linspace(0, 1, 33), np.full(33, 0.5)))
    return float(area / np.linalg.norm(np.diff(midline), axis=0).sum())


def _trace(layer: Layer, side: str, shares: Floats) -> Floats:
    start, end = np.array(SIDES[side], float)
    return np.column_stack(layer.place(*(start + shares[:, None] * (end - start)).T))


def _fit(
    trace: Callable[[Floats], Floats], low: float, high: float, tolerance: float
) -> list[Curve]:
    points = trace(np.linspace(low, high, SAMPLES))
    line, arc = points[[0, -1]], points[[0, SAMPLES // 2, -1]]
    if _gap_to_line(points) <= tolerance or high - low <= 0.5**MOST_HALVINGS:
        return [line]
    if _gap_to_line(arc) > tolerance / 2 and _gap_to_circle(points, arc) <= tolerance:
        return [arc]
    middle = (low + high) / 2
    return _fit(trace, low, middle, tolerance) + _fit(trace, middle, high, tolerance)


def _gap_to_line(points: Floats) -> float:
    (r, z), (dr, dz) = (points - points[0]).T, points[-1] - points[0]
    return abs(r * dz - z * dr).max() / np.hypot(dr, dz)


def _gap_to_circle(points: Floats, arc: Curve) -> float:
    chords = arc[1:] - arc[0]
    centre = np.linalg.solve(2 * chords, (chords**2).sum(axis=1))
    return abs(np.linalg.norm(points - arc[0] - centre, axis=1) - np.linalg.norm(centre)).max()
