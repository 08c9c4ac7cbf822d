"""The cone's lateral load case in NGSolve, on a curved 3D half model."""

from collections.abc import Callable
from functools import cache

import ngsolve as ng
import numpy as np

from windtwin.common.arrays import Floats

from . import problem
from .ngsolve_axisymmetric import preload, section_model
from .ngsolve_model import (
    FIXED,
    MOVING,
    Model,
    Route,
    box_mesh,
    deformation_gradient,
    fitter,
    mooney_rivlin,
    pressure_space,
    translating_space,
)
from .problem import Grid, Mount
from .stepping import follow

ENERGY_SCALE = 1.5e5


def lateral(route: Route, mount: Mount, grid: Grid) -> dict[str, float]:
    model, sweep_pressure = _model(route, grid, mount.kinds)
    nodes = problem.section_nodes(mount, grid)
    planar = preload(route, mount, grid)
    moves = ng.CF(planar.state.components[:2])(planar.nodes).reshape(nodes.shape)
    displacements = model.fit(problem.revolve(moves, grid.angles()).reshape(-1, 3))
    start = np.concatenate([*displacements.T, sweep_pressure()])

    model.set_design(problem.revolve(nodes, grid.angles()), mount.law)
    weight = problem.GRAVITY_LOAD * model.unit_force(2, MOVING)
    sideways = model.unit_force(0, MOVING)
    loads = problem.LATERAL_LOADS
    states = follow(model.newton(ENERGY_SCALE), start, sideways, loads, grid.tolerance, weight)
    return {"lateral_stiffness": problem.chord(loads, states, sideways)}


@cache
def _model(route: Route, grid: Grid, kinds: tuple[str, ...]) -> tuple[Model, Callable[[], Floats]]:
    """The half model, and a function that sweeps the section model's pressure round it."""
    mesh = box_mesh(grid, kinds, dim=3)
    translating = translating_space(mesh, grid.order, FIXED, MOVING)
    held = ng.H1(mesh, order=grid.order, dirichlet=f"{FIXED}|{MOVING}|bottom|top")
    pressure = pressure_space(mesh, grid.order)

    planar = section_model(route, grid, kinds)
    planar.mesh.UnsetDeformation()
    points = mesh.MapToAllElements(ng.IntegrationRule(ng.HEX, 2 * grid.order - 1), ng.VOL)
    projected, fit = planar.mesh(*ng.CF((ng.x, ng.y))(points).T.copy()), fitter(pressure, points)
    model = Model([translating, held, translating, pressure], _energy, grid, kinds, route)
    return model, lambda: fit(planar.state.components[2](projected).ravel())


def _energy(ux: ng.CF, uy: ng.CF, uz: ng.CF, pressure: ng.CF) -> ng.CF:
    return 2 * mooney_rivlin(deformation_gradient(ux, uy, uz), pressure)  # both halves
