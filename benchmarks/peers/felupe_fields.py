"""The cone's mesh and fields in FElupe, axisymmetric or as a 3D half.

FElupe puts the axis first, so coordinates here are (z, r) and (z, x, y).
"""

from abc import ABC, abstractmethod
from functools import cache

import felupe as fem
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from windtwin.common.arrays import Floats

from . import problem
from .felupe_material import MixedMooneyRivlin
from .problem import Grid, Mount
from .stepping import Newton


class TotalDegreeElement:
    """Monomials of total degree below `order`: FElupe's tensor-product pressure would lock."""

    def __init__(self, order: int, dim: int) -> None:
        self.powers = np.array([p for p in np.ndindex(*[order] * dim) if sum(p) < order])

    def function(self, point: Floats) -> Floats:
        return np.prod(point**self.powers, axis=1)

    def gradient(self, point: Floats) -> Floats:
        """A region asks for this, but no form differentiates the pressure."""
        return np.zeros(self.powers.shape)


@cache
def lagrange_element(order: int, dim: int) -> fem.Element:
    """FElupe's element, remembering the values that every new region asks of it."""
    element = fem.ArbitraryOrderLagrangeElement(order, dim, permute=False)
    function, gradient = cache(element.function), cache(element.gradient)
    element.function = lambda point: function(tuple(point))
    element.gradient = lambda point: gradient(tuple(point))
    return element


def box_cells(box: tuple[int, ...], order: int) -> np.ndarray:
    """The node numbers of each cell, for nodes in an array of shape `box`."""
    dim = len(box)
    windows = sliding_window_view(np.arange(np.prod(box)).reshape(box), [order + 1] * dim)
    return windows[(slice(None, None, order),) * dim].reshape(-1, (order + 1) ** dim)


class Fields(ABC):
    """Displacement `u`, pressure `p`, and the material. A subclass solves for them."""

    def __init__(self, mount: Mount, grid: Grid, dim: int) -> None:
        nodes = problem.section_nodes(mount, grid)
        self.nodes = np.roll(problem.revolve(nodes, grid.angles()) if dim == 3 else nodes, 1, -1)
        mesh = fem.Mesh(self.nodes.reshape(-1, dim), box_cells(self.nodes.shape[:-1], grid.order))
        rule = fem.GaussLegendre(grid.order, dim, permute=False)
        self.region = fem.Region(mesh, lagrange_element(grid.order, dim), rule)
        self.u = (fem.FieldAxisymmetric if dim == 2 else fem.Field)(self.region, dim=dim)

        self.pressure_element = TotalDegreeElement(grid.order, dim)
        terms = np.arange(mesh.ncells * len(self.pressure_element.powers))
        apart = fem.Mesh(np.zeros((len(terms), dim)), terms.reshape(mesh.ncells, -1))
        self.p = fem.Field(fem.Region(apart, self.pressure_element, rule, grad=False))
        self.fields = fem.FieldContainer([self.u, self.p])

        depths = grid.depth_edges(mount.kinds)[:-1]
        rubber = [mount.kinds[int(depth)] == "rubber" for depth in depths]
        self.rubber = np.resize(np.repeat(rubber, grid.along), mesh.ncells)
        self.material = MixedMooneyRivlin(
            np.where(self.rubber, mount.law.c10, problem.STEEL_C10),
            np.where(self.rubber, mount.law.c01, 0),
            np.where(self.rubber, problem.RUBBER_BULK, problem.STEEL_BULK),
            grid.stabilisation,
        )

    @abstractmethod
    def unit_force(self, axis: int) -> Floats:
        """A force of 1 N on the moving face; its product with a state is the deflection."""

    @abstractmethod
    def state_of(self, displacements: Floats, pressures: Floats) -> Floats: ...

    @abstractmethod
    def set_state(self, state: Floats) -> None: ...

    @abstractmethod
    def newton(self) -> Newton: ...
