"""What the two NGSolve peers share: the mixed model and the axisymmetric vertical load case.

The mesh is a box in (along, depth, angle) that a deformation bends onto each design, so spaces,
matrix graphs and compiled integrands outlive the design.
"""

import os
import sysconfig
from collections.abc import Callable, Sequence

import ngsolve as ng
import numpy as np
from netgen.meshing import NgException
from ngsolve.meshes import MakeStructured2DMesh, MakeStructured3DMesh
from scipy import sparse
from scipy.sparse.linalg import splu

from windtwin.common.arrays import Floats

from . import problem
from .newton import Solver
from .problem import Grid

# NGSolve finds its compiler wrapper on PATH, which lacks it unless the environment is activated.
os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
ng.SetNumThreads(1)
ng.ngsglobals.symbolic_integrator_uses_diff = True

C10, C01, STABILISATION = ng.Parameter(0), ng.Parameter(0), ng.Parameter(0)
_integrators: dict[Callable, ng.BFI] = {}


def energy_density(gradient: ng.CF, pressure: ng.CF) -> ng.CF:
    """Mooney-Rivlin with a pressure field. Each list holds the rubber's value, then the steel's."""
    c10, c01, k = ng.CF([C10, problem.STEEL_C10]), ng.CF([C01, 0]), STABILISATION
    compliance = ng.CF([1 / problem.RUBBER_BULK, 1 / problem.STEEL_BULK])
    cofactor, volume = ng.Cof(gradient), ng.Det(gradient)
    scale = ng.exp(-2 / 3 * ng.log(volume))
    first, second = ng.InnerProduct(gradient, gradient), ng.InnerProduct(cofactor, cofactor)
    volumetric = (pressure + k * (volume - 1)) * (volume - 1) - compliance / 2 * pressure * pressure
    return scale * (c10 * first + c01 * scale * second) + volumetric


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
        grid.angles() / np.pi,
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
    ) -> None:
        self.grid, self.mesh = grid, spaces[0].mesh
        self.space = ng.FESpace(spaces)
        self.state = ng.GridFunction(self.space)
        self.shape = ng.GridFunction(ng.VectorH1(self.mesh, order=grid.order))
        self.box = box_nodes(grid, kinds, self.mesh.dim)
        self.nodes = self.mesh(*self.box)
        self.fit = fitter(self.shape.space.components[0], self.nodes)
        # Compiling takes minutes, and the code does not depend on the mesh.
        if energy not in _integrators:
            density = energy(*self.space.TrialFunction()).Compile(realcompile=True, wait=True)
            _integrators[energy] = ng.SymbolicEnergy(density)
        self.integrator = _integrators[energy]
        self.form = ng.BilinearForm(self.space, symmetric=True, condense=True)
        self.form += self.integrator
        self.inverse = None
        # Only vertex values: the higher modes' coefficients are not lengths on the same scale.
        vertices = [0 if isinstance(part, ng.Compress) else self.mesh.nv for part in spaces]
        self.displacements = np.concatenate(
            [np.arange(part.ndof) < count for part, count in zip(spaces, vertices, strict=True)]
        )
        self.given, self.result = self.state.vec.CreateVector(), self.state.vec.CreateVector()

    def set_design(self, positions: Floats, c10: float, c01: float) -> None:
        C10.Set(c10)
        C01.Set(c01)
        STABILISATION.Set(self.grid.stabilisation)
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
