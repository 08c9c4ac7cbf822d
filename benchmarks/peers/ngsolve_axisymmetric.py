"""The vertical load case in NGSolve, and the preload that both its lateral models start from."""

from functools import cache

import ngsolve as ng
import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.section import Section

from . import newton, problem
from .ngsolve_model import (
    Model,
    box_mesh,
    energy_density,
    pressure_space,
    translating_space,
)
from .problem import Grid


def vertical(section: Section, c10: float, c01: float, mesh: Grid) -> dict[str, float]:
    model = _set_up(section, c10, c01, mesh)
    down = model.unit_force(1, "top")
    states = newton.follow(model, 0 * down, down, problem.VERTICAL_LOADS, mesh.tolerance)
    model.state.vec.FV().NumPy()[:] = states[1]
    return {
        "vertical_stiffness": problem.chord(problem.VERTICAL_LOADS, states @ down),
        "rubber_stress": _rubber_stress(model, c10, c01),
    }


def preload(section: Section, c10: float, c01: float, grid: Grid) -> Model:
    """The model with its state (u_r, u_z, pressure) roughly in equilibrium with gravity."""
    model = _set_up(section, c10, c01, grid)
    down = model.unit_force(1, "top")
    loads = [problem.GRAVITY_LOAD]
    (state,) = newton.follow(model, 0 * down, down, loads, newton.ROUGH_TOLERANCE)
    model.state.vec.FV().NumPy()[:] = state
    return model


def section_spaces(mesh: ng.Mesh, order: int) -> list[ng.FESpace]:
    """Spaces for a component held on both faces, one that translates, and a pressure."""
    return [
        ng.H1(mesh, order=order, dirichlet="bottom|top"),
        translating_space(mesh, order, fixed="bottom", moving="top"),
        pressure_space(mesh, order),
    ]


def _set_up(section: Section, c10: float, c01: float, grid: Grid) -> Model:
    model = section_model(grid, problem.layer_kinds(section))
    model.set_design(problem.section_nodes(section, grid), c10, c01)
    return model


@cache
def section_model(grid: Grid, kinds: tuple[str, ...]) -> Model:
    spaces = section_spaces(box_mesh(grid, kinds, dim=2), grid.order)
    return Model(spaces, _energy, grid, kinds)


def _gradient(radial: ng.CF, axial: ng.CF) -> ng.CF:
    dr, dz = ng.grad(radial), ng.grad(axial)
    return ng.CF((1 + dr[0], dr[1], 0, dz[0], 1 + dz[1], 0, 0, 0, 1 + radial / ng.x), dims=(3, 3))


def _energy(radial: ng.CF, axial: ng.CF, pressure: ng.CF) -> ng.CF:
    return 2 * np.pi * ng.x * energy_density(_gradient(radial, axial), pressure)


def _rubber_stress(model: Model, c10: float, c01: float) -> float:
    points, weights, sampled = _stress_samples(model)
    values = sampled(points)
    gradients, volumes = values[:, :-1].reshape(-1, 3, 3), weights * abs(values[:, -1])
    return problem.rubber_stress(gradients, volumes, c10, c01)


@cache
def _stress_samples(model: Model) -> tuple[np.ndarray, Floats, ng.CF]:
    """Points in the rubber, their weights, and a function giving F and the volume scale there."""
    rule = ng.IntegrationRule(ng.QUAD, 2 * problem.STRESS_POINTS - 1)
    points = model.mesh.MapToAllElements(rule, model.mesh.Materials("rubber"))
    scale = ng.x * ng.Det(ng.specialcf.JacobianMatrix(2))
    sampled = ng.CF((_gradient(*model.state.components[:2]), scale)).Compile()
    return points, np.resize(list(rule.weights), len(points)), sampled
