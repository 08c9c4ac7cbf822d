"""FElupe by its documented route: its solid body, constraint, assembly and Newton solver.

Mooney-Rivlin is a user material in closed form, which spares FElupe automatic differentiation.
"""

import felupe as fem
import numpy as np

from windtwin.common.arrays import Floats

from .felupe_fields import Fields
from .problem import Grid, Mount
from .stepping import Newton

RIGID = 1e8  # N/mm between each node of the moving face and the loaded one
# Without its accuracy checks, this is faster here than SciPy's `spsolve` and PARDISO.
SOLVER = fem.solve.SuperLUSolver(refine=False, fallback_pivot_thresh=None)


class DocumentedModel(Fields):
    """A state is all displacements, then the pressures."""

    def __init__(self, mount: Mount, grid: Grid, dim: int) -> None:
        super().__init__(mount, grid, dim)
        numbers = np.arange(self.region.mesh.npoints).reshape(self.nodes.shape[:-1])
        self.loaded, *face = numbers[..., -1, :].ravel()
        self.load = fem.PointLoad(self.fields, [self.loaded])
        self.items = [
            fem.SolidBody(self.material, self.fields, multiplier=dim - 1),  # both halves in 3D
            fem.MultiPointConstraint(self.fields, face, self.loaded, multiplier=RIGID),
            self.load,
        ]

        held = np.zeros(self.nodes.shape, dtype=bool)
        held[..., 0, :, :] = held[..., -1, :, -1] = True
        if dim == 3:
            held[[0, -1], :, :, 2] = True  # the plane of symmetry
        self.unknowns = np.arange(self.u.values.size + self.p.values.size)
        self.held = np.flatnonzero(held)
        self.free = np.delete(self.unknowns, self.held)

    def unit_force(self, axis: int) -> Floats:
        return 1.0 * (self.unknowns == self.u.indices.dof[self.loaded, axis])

    def state_of(self, displacements: Floats, pressures: Floats) -> Floats:
        return np.concatenate([displacements, pressures])

    def set_state(self, state: Floats) -> None:
        self.u.values.flat, self.p.values.flat = np.split(state, self.fields.offsets)

    def newton(self) -> Newton:
        return self._solve

    def _solve(self, guess: Floats, force: Floats, start: Floats, tolerance: float) -> Floats:
        self.set_state(guess)
        self.load.update(force[self.u.indices.dof[self.loaded]])
        try:
            with np.errstate(invalid="raise"):
                result = fem.newtonraphson(
                    items=self.items,
                    dof0=self.held,
                    dof1=self.free,
                    ext0=np.zeros(len(self.held)),
                    tol=tolerance,
                    solver=SOLVER,
                    verbose=0,
                )
        except fem.NewtonConvergenceError as error:
            raise FloatingPointError(str(error)) from error
        return fem.math.values(result.x)
