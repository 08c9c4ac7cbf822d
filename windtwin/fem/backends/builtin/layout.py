"""Everything about a swept mesh that does not depend on its dimensions, worked out once."""

from functools import lru_cache

import numpy as np

from windtwin.common.arrays import Ints
from windtwin.fem.backends.builtin.element import ORDER, gauss
from windtwin.fem.backends.builtin.frontal import Plan, side_by_side
from windtwin.fem.backends.builtin.sweep import Sweep

FIXED = -1


class Layout:
    """Numbering, integration tables and elimination plan for along x through elements.

    A state vector holds the pressures, the free displacements, the moving sheet's deflections,
    and last a zero that every fixed displacement points to.
    """

    def __init__(self, along: int, through: int, mirrored: bool, sweep: Sweep) -> None:
        self.mesh, self.sweep, basis = (along, through, mirrored), sweep, gauss()
        functions, _, angles = sweep.value.shape
        elements, nodes = along * through, basis.shape.shape[2]

        pressure = np.einsum("mk,qt->kqmt", sweep.pressure, basis.pressure)
        self.pressure_table = pressure.reshape(angles * len(basis.weights), -1)
        terms = self.pressure_table.shape[1]
        self.pressure_pairs = np.einsum("ps,pt->pst", *[self.pressure_table] * 2).reshape(
            -1, terms**2
        )
        self.pressure_count = terms * elements
        node_unknowns = _number_nodes(along, through, mirrored, sweep, self.pressure_count)
        self.size = int(node_unknowns.max()) + 2
        self.deflections = slice(self.size - 1 - len(sweep.translations), self.size - 1)
        by_element = _by_element(node_unknowns).reshape(elements, nodes, functions)
        self.gather = np.ascontiguousarray(by_element.T % self.size)  # (function, node, element)

        # Products of basis functions, so that each element integral is two matrix products.
        round_axis = sweep.gains.reshape(3, functions, 3, angles)
        self.shape = basis.shape.reshape(-1, nodes)
        first, second = np.triu_indices(functions)
        self.round_pairs = np.einsum(
            "apik,bpjk->abijkp", round_axis[:, first], round_axis[:, second]
        ).reshape(9, 9 * angles, -1)
        self.shape_pairs = np.einsum("aqm,bqn->abqmn", basis.shape, basis.shape).reshape(
            -1, nodes**2
        )
        self.round_coupling = np.einsum("acik,mk->aikmc", round_axis, sweep.pressure).reshape(
            3, 3 * angles, -1
        )
        self.shape_coupling = np.einsum("aqn,qt->aqtn", basis.shape, basis.pressure).reshape(
            len(self.shape), -1
        )

        # Local unknowns: (mode, term) pressures, then (function, node) displacements.
        p = np.arange(terms).reshape(len(sweep.pressure), -1)
        u = terms + np.arange(functions * nodes).reshape(functions, nodes)
        blocks = [
            np.broadcast_arrays(
                u[first, :, None], u[second, None, :], (first != second)[:, None, None]
            ),
            np.broadcast_arrays(p[:, None, :, None], u[None, :, None, :], True),
            np.broadcast_arrays(p.reshape(-1, 1), p.reshape(1, -1), False),
        ]
        rows, columns, one_sided = (
            np.concatenate([b[i].ravel() for b in blocks]) for i in range(3)
        )
        pressures = np.arange(self.pressure_count).reshape(terms, elements).T
        unknowns = np.hstack([pressures, by_element.swapaxes(1, 2).reshape(elements, -1)])
        self.plan = Plan(
            unknowns.reshape(along, through, -1), self.deflections.start, rows, columns, one_sided
        )


layout = lru_cache(maxsize=8)(Layout)


class Split:
    """A sideways layout as its upright part and the rest.

    In an upright state the two do not interact, so their matrices can be factorised apart.
    """

    def __init__(self, whole: Layout, upright: Layout) -> None:
        self.rest = Layout(*whole.mesh, whole.sweep.beyond(upright.sweep))
        self.upright_places = _places(whole, upright, 0, 0)
        places = _places(whole, self.rest, upright.pressure_count, len(upright.gather))
        self.fronts = side_by_side(
            (upright.plan.fronts, self.upright_places), (self.rest.plan.fronts, places)
        )


split = lru_cache(maxsize=4)(Split)


def _places(whole: Layout, part: Layout, first_pressure: int, first_function: int) -> Ints:
    """Where each unknown of the part lies in the whole."""
    places = first_pressure + np.arange(part.size)
    places[part.gather] = whole.gather[first_function:][: len(part.gather)]
    return places


def _by_element(on_grid: np.ndarray) -> np.ndarray:
    """Regroup (node along, node through, ...) as (along, through, 4, 4, ...)."""
    windows = np.lib.stride_tricks.sliding_window_view(on_grid, (ORDER + 1,) * 2, axis=(0, 1))
    return np.moveaxis(windows[::ORDER, ::ORDER], (-2, -1), (2, 3))


def _number_nodes(along: int, through: int, mirrored: bool, sweep: Sweep, start: int) -> Ints:
    free = np.ones((ORDER * along + 1, ORDER * through + 1, len(sweep.value)), bool)
    free[:, [0, -1]] = False
    if mirrored:
        free[0, :, sweep.value[:, 2].any(axis=1)] = False
    numbers = np.full(free.shape, FIXED)
    numbers[free] = start + np.arange(free.sum())
    numbers[:, -1, sweep.translations] = start + free.sum() + np.arange(len(sweep.translations))
    return numbers
