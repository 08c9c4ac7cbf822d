"""The vertical load case in NGSolve, and the preload that both its lateral models start from."""

from functools import cache

import ngsolve as ng
import numpy as np

from . import problem
from .ngsolve_model import Model, Route, box_mesh, mooney_rivlin, pressure_space, translating_space
from .ngsolve_stress import rubber_stress
from .problem import Grid, Mount
from .stepping import ROUGH_TOLERANCE, follow

ENERGY_SCALE = 3e6


def vertical(route: Route, mount: Mount, grid: Grid) -> dict[str, float]:
    model, loads = _set_up(route, mount, grid), problem.VERTICAL_LOADS
    down = model.unit_force(1, "top")
    states = list(follow(model.newton(ENERGY_SCALE), 0 * down, down, loads, grid.tolerance))
    return {
        "vertical_stiffness": problem.chord(loads, states, down),
        "rubber_stress": rubber_stress(model, states[1], _gradient, mount.law),
    }


def preload(route: Route, mount: Mount, grid: Grid) -> Model:
    """The model with its state (u_r, u_z, pressure) roughly in equilibrium with gravity."""
    model = _set_up(route, mount, grid)
    down = model.unit_force(1, "top")
    (state,) = follow(
        model.newton(ENERGY_SCALE), 0 * down, down, [problem.GRAVITY_LOAD], ROUGH_TOLERANCE
    )
    model.state.vec.FV().NumPy()[:] = state
    return model


def section_spaces(mesh: ng.Mesh, order: int) -> list[ng.FESpace]:
    """Spaces for a component held on both faces, one that translates, and a pressure."""
    return [
        ng.H1(mesh, order=order, dirichlet="bottom|top"),
        translating_space(mesh, order, fixed="bottom", moving="top"),
        pressure_space(mesh, order),
    ]


def _set_up(route: Route, mount: Mount, grid: Grid) -> Model:
    model = section_model(route, grid, mount.kinds)
    model.set_design(problem.section_nodes(mount, grid), mount.law)
    return model


@cache
def section_model(route: Route, grid: Grid, kinds: tuple[str, ...]) -> Model:
    spaces = section_spaces(box_mesh(grid, kinds, dim=2), grid.order)
    return Model(spaces, _energy, grid, kinds, route)


def _gradient(radial: ng.CF, axial: ng.CF) -> ng.CF:
    dr, dz = ng.grad(radial), ng.grad(axial)
    return ng.CF((1 + dr[0], dr[1], 0, dz[0], 1 + dz[1], 0, 0, 0, 1 + radial / ng.x), dims=(3, 3))


def _energy(radial: ng.CF, axial: ng.CF, pressure: ng.CF) -> ng.CF:
    return 2 * np.pi * ng.x * mooney_rivlin(_gradient(radial, axial), pressure)
