"""FElupe as its users would run it: axisymmetric under vertical load, a 3D half under lateral."""

import felupe as fem
import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.section import Section

from . import newton, problem
from .felupe_model import Model
from .problem import Grid

VERTICAL_MESHES = problem.VERTICAL_MESHES
LATERAL_MESHES = problem.HALF_MODEL_MESHES
FINE = problem.HALF_MODEL_FINE


def solve(section: Section, c10: float, c01: float, mesh: Grid) -> dict[str, float]:
    return vertical(section, c10, c01, mesh) | lateral(section, c10, c01, mesh)


def vertical(section: Section, c10: float, c01: float, mesh: Grid) -> dict[str, float]:
    model = Model(section, c10, c01, mesh, dim=2)
    down = model.unit_force(0)
    states = newton.follow(model, 0 * down, down, problem.VERTICAL_LOADS, mesh.tolerance)
    model.set_state(states[1])
    return {
        "vertical_stiffness": problem.chord(problem.VERTICAL_LOADS, states @ down),
        "rubber_stress": _rubber_stress(model, c10, c01),
    }


def lateral(section: Section, c10: float, c01: float, mesh: Grid) -> dict[str, float]:
    planar = Model(section, c10, c01, mesh, dim=2)
    down = planar.unit_force(0)
    loads = [problem.GRAVITY_LOAD]
    (preload,) = newton.follow(planar, 0 * down, down, loads, newton.ROUGH_TOLERANCE)
    planar.set_state(preload)

    model = Model(section, c10, c01, mesh, dim=3)
    weight, sideways = problem.GRAVITY_LOAD * model.unit_force(0), model.unit_force(1)
    start = _swept_state(planar, model, mesh)
    states = newton.follow(model, start, sideways, problem.LATERAL_LOADS, mesh.tolerance, weight)
    return {"lateral_stiffness": problem.chord(problem.LATERAL_LOADS, states @ sideways)}


def _swept_state(planar: Model, model: Model, grid: Grid) -> Floats:
    radial_first = np.roll(planar.u.values.reshape(planar.nodes.shape), 1, -1)
    nodal = np.roll(problem.revolve(radial_first, grid), 1, -1).ravel()
    displacements = model.system.gather @ nodal / model.system.gather.sum(axis=1)
    powers = model.pressure_element.powers
    pressures = np.zeros((grid.around, len(planar.rubber), len(powers)))
    pressures[..., powers[:, 2] == 0] = planar.p.values.reshape(len(planar.rubber), -1)
    return np.concatenate([displacements, pressures.ravel()])


def _rubber_stress(model: Model, c10: float, c01: float) -> float:
    rule = fem.GaussLegendre(problem.STRESS_POINTS - 1, dim=2, permute=False)
    region = fem.Region(model.region.mesh, model.region.element, rule)
    field = fem.FieldAxisymmetric(region, dim=2, values=model.u.values)
    gradients = field.extract()[..., model.rubber].reshape(3, 3, -1).transpose(2, 0, 1)
    volumes = (region.dV * field.radius)[..., model.rubber].ravel()
    return problem.rubber_stress(gradients, volumes, c10, c01)
