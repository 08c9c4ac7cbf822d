"""What the NGSolve peers share: the mixed model, and the two routes to its solution.

The mesh is a box in (along, depth, angle) that a deformation bends onto each design, so spaces,
matrix graphs and compiled integrands outlive the design.
"""

import os
import sysconfig
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import ngsolve as ng
import numpy as np
from netgen.meshing import NgException
from ngsolve.meshes import MakeStructured2DMesh, MakeStructured3DMesh
from ngsolve.nonlinearsolvers import NewtonSolver
from scipy import sparse
from scipy.sparse.linalg import splu

from windtwin.common.arrays import Floats
from windtwin.fem.materials import Polynomial

from . import problem
from .problem import Grid
from .quasi_newton import QuasiNewton, Solver
from .stepping import Newton

# NGSolve finds its compiler wrapper on PATH, which lacks it unless the environment is activated.
os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
ng.SetNumThreads(1)

C10, C20, C30, C01, HELD_FROM, STABILISATION = (ng.Parameter(0) for _ in range(6))
# NGSolve's names for two faces of the 3D box.
FIXED, MOVING = "left", "right"
MAX_ITERATIONS = 12
_integrators: dict[tuple, ng.BFI] = {}


@dataclass(frozen=True)
class Route:
    """How a model is solved.

    `cpp` compiles the integrands to C++. `library_newton` uses NGSolve's Newton solver in place of
    our quasi-Newton loop.
    """

    cpp: bool
    library_newton: bool


def mooney_rivlin(gradient: ng.CF, pressure: ng.CF) -> ng.CF:
    """The energy density. Each list holds the rubber's value, then the steel's."""
    c10, c01 = ng.CF([C10, problem.STEEL_C10]), ng.CF([C01, 0])
    cofactor, volume = ng.Cof(gradient), ng.Det(gradient)
    scale = ng.exp(-2 / 3 * ng.log(volume))
    first, second = ng.InnerProduct(gradient, gradient), ng.InnerProduct(cofactor, cofactor)
    return scale * (c10 * first + c01 * scale * second) + _volumetric(volume, pressure)


def yeoh(gradient: ng.CF, pressure: ng.CF) -> ng.CF:
    """The energy density. Taking off the cube of `beyond` holds dW/dI1 at its maximum."""
    c10, c20, c30 = ng.CF([C10, problem.STEEL_C10]), ng.CF([C20, 0]), ng.CF([C30, 0])
    volume = ng.Det(gradient)
    excess = ng.exp(-2 / 3 * ng.log(volume)) * ng.InnerProduct(gradient, gradient) - 3
    beyond = ng.IfPos(excess - HELD_FROM, excess - HELD_FROM, 0)
    cubic = excess * (c10 + excess * (c20 + c30 * excess))
    return cubic - c30 * beyond * beyond * beyond + _volumetric(volume, pressure)


def _volumetric(volume: ng.CF, pressure: ng.CF) -> ng.CF:
    compliance, k = ng.CF([1 / problem.RUBBER_BULK, 1 / problem.STEEL_BULK]), STABILISATION
    return (pressure + k * (volume - 1)) * (volume - 1) - compliance / 2 * pressure * pressure


def deformation_gradient(*displacements: ng.CF) -> ng.CF:
    return ng.Id(3) + ng.CF(tuple(ng.grad(part) for part in displacements), dims=(3, 3))


def box_mesh(grid: Grid, kinds: Sequence[str], dim: int) -> ng.Mesh:
    along, depth = grid.along_edges(), grid.depth_edges(kinds)
    nx, ny = len(along) - 1, len(depth) - 1

    def place(x: float, y: float, *z: float) -> tuple[float, ...]:
        return along[round(x * nx)], depth[round(y * ny)], *z

    if dim == 2:
        box = MakeStructured2DMesh(quads=True, nx=nx, ny=ny, mapping=place).ngmesh
        cells = box.Elements2D().NumPy()
    else:
        box = MakeStructured3DMesh(hexes=True, nx=nx, ny=ny, nz=grid.around, mapping=place).ngmesh
        cells = box.Elements3D().NumPy()
    box.SetMaterial(1, "rubber")
    layers = box.Coordinates()[cells["nodes"][:, : 2**dim] - 1, 1].mean(axis=1).astype(int)
    cells["index"][np.array(kinds)[layers] == "sheet"] = box.AddRegion("sheet", dim=dim)
    return ng.Mesh(box)


def box_nodes(grid: Grid, kinds: Sequence[str], dim: int) -> list[Floats]:
    """The box's coordinates at the nodes, in the order of `section_nodes` and `revolve`."""
    axes = [
        np.linspace(0, 1, grid.order * grid.around + 1),
        grid.nodes(grid.depth_edges(kinds)),
        grid.nodes(grid.along_edges()),
    ]
    return [values.ravel() for values in np.meshgrid(*axes[-dim:], indexing="ij")][::-1]


def fitter(space: ng.FESpace, points: np.ndarray) -> Callable[[Floats], Floats]:
    """Map values at mesh `points` to coefficients; `GridFunction.Set` is far slower in 3D."""
    basis = sparse.lil_array((len(points), space.ndof))
    for row, point in enumerate(points):
        element = ng.ElementId(ng.VOL, int(point["nr"]))
        dofs = np.array(space.GetDofNrs(element))
        values = np.array(space.GetFE(element).CalcShape(point["x"], point["y"], point["z"]))
        basis[row, dofs[dofs >= 0]] = values[dofs >= 0]
    transposed = basis.T.tocsr()
    normal = splu((transposed @ basis).tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)
    return lambda values: normal.solve(transposed @ values)


def pressure_space(mesh: ng.Mesh, order: int) -> ng.FESpace:
    """Total degree `order` - 1: the full tensor-product space would lock."""
    full = ng.L2(mesh, order=order - 1, all_dofs_together=True)
    kept = np.indices([order] * mesh.dim).sum(axis=0).ravel() < order
    return ng.Compress(full, ng.BitArray(np.tile(kept, mesh.ne).tolist()))


def translating_space(mesh: ng.Mesh, order: int, fixed: str, moving: str) -> ng.FESpace:
    """A displacement component that is zero on `fixed` and a single unknown on `moving`."""
    return ng.PlateauFESpace(ng.H1(mesh, order=order, dirichlet=fixed), [mesh.Boundaries(moving)])


class Model:
    """The minimum of `energy(*trial_functions)` over the product of `spaces`."""

    def __init__(
        self,
        spaces: list[ng.FESpace],
        energy: Callable[..., ng.CF],
        grid: Grid,
        kinds: Sequence[str],
        route: Route,
    ) -> None:
        self.grid, self.mesh, self.route = grid, spaces[0].mesh, route
        self.space = ng.FESpace(spaces)
        self.state = ng.GridFunction(self.space)
        self.shape = ng.GridFunction(ng.VectorH1(self.mesh, order=grid.order))
        self.box = box_nodes(grid, kinds, self.mesh.dim)
        self.nodes = self.mesh(*self.box)
        self.fit = fitter(self.shape.space.components[0], self.nodes)
        # Compiling to C++ takes minutes, and the code does not depend on the mesh.
        key = energy, route.cpp
        if key not in _integrators:
            # Symbolic derivatives pay only as C++.
            ng.ngsglobals.symbolic_integrator_uses_diff = route.cpp
            density = energy(*self.space.TrialFunction()).Compile(route.cpp, wait=True)
            _integrators[key] = ng.SymbolicEnergy(density)
        self.integrator = _integrators[key]
        self.form = ng.BilinearForm(self.space, symmetric=True, condense=True)
        self.form += self.integrator
        self.inverse = None
        self.load = ng.GridFunction(self.space)
        self.library = NewtonSolver(self.form, self.state, self.load, inverse="sparsecholesky")
        # Only vertex values: the higher modes' coefficients are not lengths on the same scale.
        vertices = [0 if isinstance(part, ng.Compress) else self.mesh.nv for part in spaces]
        self.displacements = np.concatenate(
            [np.arange(part.ndof) < count for part, count in zip(spaces, vertices, strict=True)]
        )
        self.given, self.result = self.state.vec.CreateVector(), self.state.vec.CreateVector()

    def set_design(self, positions: Floats, law: Polynomial) -> None:
        values = *law, problem.held_from(law), self.grid.stabilisation
        for constant, value in zip(
            (C10, C20, C30, C01, HELD_FROM, STABILISATION), values, strict=True
        ):
            constant.Set(value)
        cell = ng.QUAD if self.mesh.dim == 2 else ng.HEX
        self.integrator.SetIntegrationRule(cell, ng.IntegrationRule(cell, 2 * self.grid.order))
        offsets = positions.reshape(-1, self.mesh.dim) - np.transpose(self.box)
        self.shape.vec.FV().NumPy()[:] = self.fit(offsets).ravel(order="F")
        self.mesh.SetDeformation(self.shape)

    def unit_force(self, component: int, moving: str) -> Floats:
        """A force of 1 N on the moving face; its product with a state is the deflection."""
        vertex = next(iter(self.mesh.Boundaries(moving).Elements())).vertices[0]
        (dof,) = self.space.components[component].GetDofNrs(vertex)
        force = np.zeros(self.space.ndof)
        force[self.space.Range(component).start + dof] = 1
        return force

    def newton(self, energy_scale: float) -> Newton:
        """The route's iteration.

        NGSolve's ends on a step whose energy is below the tolerance times `energy_scale` (N mm).
        Each load case has about the largest scale that leaves its results as they are.
        """
        if not self.route.library_newton:
            return QuasiNewton(self)

        def stop_if_lost(iteration: int, error: float) -> None:
            if not np.isfinite(error) or iteration == MAX_ITERATIONS:
                raise FloatingPointError("Newton's method diverged")

        def solve(guess: Floats, force: Floats, start: Floats, tolerance: float) -> Floats:
            self.state.vec.FV().NumPy()[:], self.load.vec.FV().NumPy()[:] = guess, force
            try:
                self.library.Solve(maxerr=np.sqrt(tolerance * energy_scale), callback=stop_if_lost)
            except NgException as error:
                raise np.linalg.LinAlgError(str(error)) from error
            return self.state.vec.FV().NumPy().copy()

        return solve

    def internal_force(self, state: Floats) -> Floats:
        self.given.FV().NumPy()[:] = state
        self.form.Apply(self.given, self.result)
        return self.result.FV().NumPy().copy()

    def factorise(self, state: Floats) -> Solver:
        form = self.form
        self.given.FV().NumPy()[:] = state
        try:
            form.AssembleLinearization(self.given)
        except NgException as error:
            raise np.linalg.LinAlgError(str(error)) from error
        if self.inverse is None:
            self.inverse = form.mat.Inverse(self.space.FreeDofs(True), inverse="sparsecholesky")
        else:
            self.inverse.Update()  # keeps the ordering
        return self._solve

    def _solve(self, residual: Floats) -> Floats:
        form, given, result = self.form, self.given, self.result
        given.FV().NumPy()[:] = residual
        given.data += form.harmonic_extension_trans * given
        result.data = self.inverse * given
        result.data += form.harmonic_extension * result
        result.data += form.inner_solve * given
        return result.FV().NumPy().copy()
