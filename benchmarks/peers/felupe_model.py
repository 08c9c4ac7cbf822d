"""The mount in FElupe, axisymmetric or as a 3D half, with the pressure condensed per element.

FElupe puts the axis first, so coordinates here are (z, r) and (z, x, y).
"""

from functools import cache

import felupe as fem
import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.section import Section

from . import problem
from .felupe_material import MixedMooneyRivlin
from .felupe_system import shared_system
from .newton import Solver
from .problem import Grid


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


class Model:
    """A state is the free displacements, the moving face's translations, then the pressures."""

    def __init__(self, section: Section, c10: float, c01: float, grid: Grid, dim: int) -> None:
        nodes = problem.section_nodes(section, grid)
        self.nodes = nodes = np.roll(problem.revolve(nodes, grid) if dim == 3 else nodes, 1, -1)
        self.system = shared_system(nodes.shape, grid.order)
        mesh = fem.Mesh(nodes.reshape(-1, dim), self.system.cells)
        rule = fem.GaussLegendre(grid.order, dim, permute=False)
        self.region = fem.Region(mesh, lagrange_element(grid.order, dim), rule)
        self.u = (fem.FieldAxisymmetric if dim == 2 else fem.Field)(self.region, dim=dim)

        self.pressure_element = TotalDegreeElement(grid.order, dim)
        terms = np.arange(mesh.ncells * len(self.pressure_element.powers))
        apart = fem.Mesh(np.zeros((len(terms), dim)), terms.reshape(mesh.ncells, -1))
        self.p = fem.Field(fem.Region(apart, self.pressure_element, rule, grad=False))
        self.fields = fem.FieldContainer([self.u, self.p])

        kinds = problem.layer_kinds(section)
        rubber = [kinds[int(depth)] == "rubber" for depth in grid.depth_edges(kinds)[:-1]]
        self.rubber = np.resize(np.repeat(rubber, grid.along), mesh.ncells)
        self.material = MixedMooneyRivlin(
            np.where(self.rubber, c10, problem.STEEL_C10),
            np.where(self.rubber, c01, 0),
            np.where(self.rubber, problem.RUBBER_BULK, problem.STEEL_BULK),
            grid.stabilisation,
        )
        self.volumes = self.region.dV * (dim - 1)  # both halves in 3D
        self.count = self.system.count
        self.displacements = np.arange(self.count + len(terms)) < self.count

    def unit_force(self, axis: int) -> Floats:
        """A force of 1 N on the moving face; its product with a state is the deflection."""
        return 1.0 * (np.arange(len(self.displacements)) == self.count - 1 - axis)

    def set_state(self, state: Floats) -> None:
        self.u.values.flat = self.system.spread @ state[: self.count]
        self.p.values.flat = state[self.count :]

    def internal_force(self, state: Floats) -> Floats:
        self.set_state(state)
        self.kinematics = self.fields.extract()
        stresses = self.material.gradient(self.kinematics)
        forces, volume_errors = fem.IntegralForm(stresses, self.fields, self.volumes).integrate()
        forces = forces.reshape(-1, len(self.rubber)).T
        return np.concatenate([self._sum(forces), volume_errors.T.ravel()])

    def factorise(self, state: Floats) -> Solver:
        tangents = self.material.hessian(self.kinematics)
        uu, up, pp = fem.IntegralForm(tangents, self.fields, self.volumes, self.fields).integrate()
        cells, terms = self.p.region.mesh.cells.shape
        coupling = np.ascontiguousarray(up.reshape(-1, terms, cells).transpose(2, 0, 1))
        self.inverse = np.linalg.inv(pp.reshape(terms, terms, cells).T)
        self.lift = coupling @ self.inverse
        uu -= (self.lift @ coupling.mT).transpose(1, 2, 0).reshape(uu.shape)
        self.system.factorise(uu)
        return self._solve

    def _solve(self, residual: Floats) -> Floats:
        forces, errors = residual[: self.count], residual[self.count :].reshape(len(self.lift), -1)
        step = self.system.solve(forces - self._sum(np.matvec(self.lift, errors)))
        local = (self.system.spread @ step)[self.u.indices.cai].reshape(len(self.lift), -1)
        pressures = np.matvec(self.inverse, errors) - np.vecmat(local, self.lift)
        return np.concatenate([step, pressures.ravel()])

    def _sum(self, cell_forces: Floats) -> Floats:
        return self.system.gather @ np.bincount(self.u.indices.cai.ravel(), cell_forces.ravel())
