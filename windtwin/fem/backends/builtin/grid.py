"""The section mesh: a structured grid through all layers, and its geometry at given points."""

from dataclasses import dataclass

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.backends.builtin.element import NODES, Basis
from windtwin.fem.backends.builtin.layout import element_nodes
from windtwin.fem.backends.builtin.sweep import Sweep
from windtwin.fem.section import Section

# Element edges along a layer at mesh level 2, crowded towards the free edges. Other levels divide
# the same spans evenly: a mesh that chases the bonded corners only finds creases there.
BOTH_EDGES_FREE = (0, 0.067, 0.25, 0.5, 0.75, 0.933, 1)
ONE_EDGE_FREE = (0, 0.86, 1)


@dataclass(frozen=True)
class Grid:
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
    along = _nodes(np.interp(np.linspace(0, 1, count + 1), np.linspace(0, 1, len(spans)), spans))
    strips, is_rubber = [], []
    for layer in section.layers:
        through = level if layer.kind == "rubber" else 1
        points = np.broadcast_arrays(along[:, None], _nodes(np.linspace(0, 1, through + 1)))
        strips.append(element_nodes(np.stack(layer.place(*points), axis=-1)))
        is_rubber += [layer.kind == "rubber"] * through
    nodes = np.concatenate(strips, axis=1).reshape(count * len(is_rubber), -1, 2)
    return Grid(count, len(is_rubber), section.mirrored, nodes.T.copy(), np.tile(is_rubber, count))


def _nodes(edges: Floats) -> Floats:
    return np.append(edges[:-1, None] + np.diff(edges)[:, None] * NODES[:-1], edges[-1])


class Points:
    """The unloaded geometry at n points, ordered (angle, section point, element).

    The coordinates are along, through and the angle; components are in (r, hoop, z).
    """

    def __init__(self, grid: Grid, basis: Basis, sweep: Sweep) -> None:
        self.basis, self.sweep = basis, sweep
        (r_a, r_t, r), (z_a, z_t, _) = (basis.shape @ grid.nodes[:, None]).reshape(2, 3, -1)
        area = r_t * z_a - r_a * z_t
        base, metric = np.zeros((2, 3, 3, len(r)))
        base[0, 0], base[0, 2], base[1, 0], base[1, 2], base[2, 1] = r_a, z_a, r_t, z_t, r
        metric[0, 0], metric[1, 1] = (r_t**2 + z_t**2) / area**2, (r_a**2 + z_a**2) / area**2
        metric[0, 1] = metric[1, 0] = -(r_a * r_t + z_a * z_t) / area**2
        metric[2, 2] = 1 / r**2
        angles = len(sweep.weights)
        self.base = np.tile(base, angles)  # (3, 3, n)
        self.metric = np.tile(metric, angles)  # (3, 3, n), inverse
        self.normal = np.tile(metric[1, 0] * base[0] + metric[1, 1] * base[1], angles)  # (3, n)
        self.jacobian = np.tile(r * area, angles)
        weights = np.outer(sweep.weights * (1 + grid.mirrored), basis.weights)
        self.volume = np.repeat(weights, len(grid.is_rubber)) * abs(self.jacobian)
        self.is_rubber = np.tile(grid.is_rubber, weights.size)

    def change_of_base(self, nodal: Floats) -> Floats:
        """What displacements (function, node, element) add to the base vectors."""
        slopes = self.basis.shape.reshape(-1, nodal.shape[1]) @ nodal
        slopes = slopes.reshape(len(nodal), 3, -1).swapaxes(0, 1)
        return (self.sweep.gains.swapaxes(1, 2) @ slopes).reshape(self.base.shape)
