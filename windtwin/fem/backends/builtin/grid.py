"""The section mesh: a structured grid through all layers, and its geometry at given points."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.common.compiled import compiled
from windtwin.fem.backends.builtin.element import NODES, Basis
from windtwin.fem.backends.builtin.sweep import Sweep
from windtwin.fem.section import Section

# Element edges along a layer at mesh level 2, crowded towards the free edges. Other levels divide
# the same spans evenly: a mesh that chases the bonded corners only finds creases there.
BOTH_EDGES_FREE = (0, 0.067, 0.25, 0.5, 0.75, 0.933, 1)
ONE_EDGE_FREE = (0, 0.86, 1)


@dataclass(frozen=True)
class Grid:
    level: int
    along: int
    through: int
    mirrored: bool
    nodes: Floats  # (2, node, element): r and z in mm
    is_rubber: np.ndarray  # (element,)


def build_grid(section: Section, level: int) -> Grid:
    """`level` elements through each rubber layer, one through a sheet, and 3 x `level` along.

    A mirrored half has `level` elements along.
    """
    spans = ONE_EDGE_FREE if section.mirrored else BOTH_EDGES_FREE
    count = (len(spans) - 1) * level // 2
    edges = np.interp(np.linspace(0, 1, count + 1), np.linspace(0, 1, len(spans)), spans)
    strips, is_rubber = [], []
    for layer in section.layers:
        through = level if layer.kind == "rubber" else 1
        strips.append(layer.place(*_element_nodes(tuple(edges), through)))
        is_rubber += [layer.kind == "rubber"] * through
    nodes = np.concatenate(strips, axis=3).reshape(2, len(NODES) ** 2, -1)
    return Grid(level, count, len(is_rubber), section.mirrored, nodes, np.tile(is_rubber, count))


@cache
def _element_nodes(edges: tuple[float, ...], through: int) -> Floats:
    """`along` and `through` of a layer's nodes: (2, node, element along, element through)."""
    along = edges[:-1] + np.diff(edges) * NODES[:, None]
    across = (np.arange(through) + NODES[:, None]) / through
    grids = np.broadcast_arrays(along[:, None, :, None], across[None, :, None, :])
    return np.reshape(grids, (2, len(NODES) ** 2, len(edges) - 1, through))


class Points:
    """The unloaded geometry at n points, ordered (angle, section point, element).

    The coordinates are along, through and the angle; components are in (r, hoop, z).
    """

    def __init__(self, grid: Grid, basis: Basis, sweep: Sweep) -> None:
        self.basis, self.sweep = basis, sweep
        angles = len(sweep.weights)
        section = (basis.shape @ grid.nodes[:, None]).reshape(2, 3, -1)
        # Base vectors and inverse metric are (3, 3, n), the normal to the layers (3, n).
        self.base, self.metric, self.normal, self.jacobian = _geometry(section, angles)
        weights = np.outer(sweep.weights * (1 + grid.mirrored), basis.weights)
        self.volume = np.repeat(weights, len(grid.is_rubber)) * abs(self.jacobian)
        self.is_rubber = np.tile(grid.is_rubber, weights.size)

    def change_of_base(self, nodal: Floats) -> Floats:
        """What displacements (function, node, element) add to the base vectors."""
        slopes = self.basis.shape.reshape(-1, nodal.shape[1]) @ nodal
        slopes = slopes.reshape(len(nodal), 3, -1).swapaxes(0, 1)
        return (self.sweep.gains.swapaxes(1, 2) @ slopes).reshape(self.base.shape)


@compiled
def _geometry(section: Floats, angles: int) -> tuple[Floats, Floats, Floats, Floats]:
    """From r and z with their derivatives along and through, repeated for each angle."""
    count = section.shape[2]
    n = angles * count
    base, metric = np.zeros((3, 3, n)), np.zeros((3, 3, n))
    normal, jacobian = np.zeros((3, n)), np.empty(n)
    for p in range(n):
        r_a, r_t, r = section[0, 0, p % count], section[0, 1, p % count], section[0, 2, p % count]
        z_a, z_t = section[1, 0, p % count], section[1, 1, p % count]
        area = r_t * z_a - r_a * z_t
        base[0, 0, p], base[0, 2, p], base[1, 0, p], base[1, 2, p] = r_a, z_a, r_t, z_t
        metric[0, 0, p] = (r_t * r_t + z_t * z_t) / area**2
        metric[1, 1, p] = (r_a * r_a + z_a * z_a) / area**2
        metric[0, 1, p] = metric[1, 0, p] = -(r_a * r_t + z_a * z_t) / area**2
        base[2, 1, p], metric[2, 2, p] = r, 1 / r**2
        normal[0, p], normal[2, p], jacobian[p] = z_a / area, -r_a / area, r * area
    return base, metric, normal, jacobian
