"""FElupe tuned by hand: our assembly and iteration, with the pressure condensed."""

import felupe as fem
import numpy as np

from windtwin.common.arrays import Floats

from .felupe_fields import Fields
from .felupe_system import shared_system
from .problem import Grid, Mount
from .quasi_newton import QuasiNewton, Solver
from .stepping import Newton


class TunedModel(Fields):
    """A state is the free displacements, the moving face's translations, then the pressures."""

    def __init__(self, mount: Mount, grid: Grid, dim: int) -> None:
        super().__init__(mount, grid, dim)
        self.system = shared_system(self.nodes.shape, grid.order)
        self.volumes = self.region.dV * (dim - 1)  # both halves in 3D
        self.count = self.system.count
        self.displacements = np.arange(self.count + self.p.values.size) < self.count

    def newton(self) -> Newton:
        return QuasiNewton(self)

    def unit_force(self, axis: int) -> Floats:
        return 1.0 * (np.arange(len(self.displacements)) == self.count - 1 - axis)

    def state_of(self, displacements: Floats, pressures: Floats) -> Floats:
        gather = self.system.gather
        return np.concatenate([gather @ displacements / gather.sum(axis=1), pressures])

    def set_state(self, state: Floats) -> None:
        self.u.values.flat = self.system.spread @ state[: self.count]
        self.p.values.flat = state[self.count :]

    def internal_force(self, state: Floats) -> Floats:
        self.set_state(state)
        self.kinematics = self.fields.extract()
        stresses = self.material.gradient(self.kinematics)[:-1]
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
