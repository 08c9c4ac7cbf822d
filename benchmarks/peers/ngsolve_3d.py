"""NGSolve as its users would run it: a curved 3D half model for the lateral load."""

from collections.abc import Callable
from functools import cache

import ngsolve as ng
import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.section import Section

from . import newton, problem
from .ngsolve_axisymmetric import preload, section_model, vertical
from .ngsolve_model import (
    Model,
    box_mesh,
    energy_density,
    fitter,
    pressure_space,
    translating_space,
)
from .problem import Grid

VERTICAL_MESHES = problem.VERTICAL_MESHES
LATERAL_MESHES = problem.HALF_MODEL_MESHES
FINE = problem.HALF_MODEL_FINE

# NGSolve's names for the faces of the box.
FIXED, MOVING, SYMMETRY = "left", "right", "bottom|top"


def solve(section: Section, c10: float, c01: float, mesh: Grid) -> dict[str, float]:
    return vertical(section, c10, c01, mesh) | lateral(section, c10, c01, mesh)


def lateral(section: Section, c10: float, c01: float, mesh: Grid) -> dict[str, float]:
    kinds = problem.layer_kinds(section)
    model, sweep_pressure = _model(mesh, kinds)
    nodes = problem.section_nodes(section, mesh)
    planar = preload(section, c10, c01, mesh)
    moves = ng.CF(planar.state.components[:2])(planar.nodes).reshape(nodes.shape)
    displacements = model.fit(problem.revolve(moves, mesh).reshape(-1, 3))
    start = np.concatenate([*displacements.T, sweep_pressure()])

    model.set_design(problem.revolve(nodes, mesh), c10, c01)
    weight = problem.GRAVITY_LOAD * model.unit_force(2, MOVING)
    sideways = model.unit_force(0, MOVING)
    states = newton.follow(model, start, sideways, problem.LATERAL_LOADS, mesh.tolerance, weight)
    return {"lateral_stiffness": problem.chord(problem.LATERAL_LOADS, states @ sideways)}


@cache
def _model(grid: Grid, kinds: tuple[str, ...]) -> tuple[Model, Callable[[], Floats]]:
    """The half model, and a function that sweeps the section model's pressure round it."""
    mesh = box_mesh(grid, kinds, dim=3)
    translating = translating_space(mesh, grid.order, FIXED, MOVING)
    held = ng.H1(mesh, order=grid.order, dirichlet=f"{FIXED}|{MOVING}|{SYMMETRY}")
    pressure = pressure_space(mesh, grid.order)

    planar = section_model(grid, kinds)
    planar.mesh.UnsetDeformation()
    points = mesh.MapToAllElements(ng.IntegrationRule(ng.HEX, 2 * grid.order - 1), ng.VOL)
    projected, fit = planar.mesh(*ng.CF((ng.x, ng.y))(points).T.copy()), fitter(pressure, points)
    model = Model([translating, held, translating, pressure], _energy, grid, kinds)
    return model, lambda: fit(planar.state.components[2](projected).ravel())


def _energy(ux: ng.CF, uy: ng.CF, uz: ng.CF, pressure: ng.CF) -> ng.CF:
    gradient = ng.Id(3) + ng.CF((ng.grad(ux), ng.grad(uy), ng.grad(uz)), dims=(3, 3))
    return 2 * energy_density(gradient, pressure)  # both halves
