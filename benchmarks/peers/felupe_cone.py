"""The cone's load cases in FElupe: axisymmetric under vertical load, a 3D half under lateral."""

import felupe as fem
import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.materials import Polynomial

from . import problem
from .felupe_fields import Fields
from .problem import Grid, Mount
from .stepping import ROUGH_TOLERANCE, follow


def vertical(route: type[Fields], mount: Mount, grid: Grid) -> dict[str, float]:
    model, loads = route(mount, grid, dim=2), problem.VERTICAL_LOADS
    down = model.unit_force(0)
    states = list(follow(model.newton(), 0 * down, down, loads, grid.tolerance))
    model.set_state(states[1])
    return {
        "vertical_stiffness": problem.chord(loads, states, down),
        "rubber_stress": _rubber_stress(model, mount.law),
    }


def lateral(route: type[Fields], mount: Mount, grid: Grid) -> dict[str, float]:
    planar = route(mount, grid, dim=2)
    down, loads = planar.unit_force(0), [problem.GRAVITY_LOAD]
    (preload,) = follow(planar.newton(), 0 * down, down, loads, ROUGH_TOLERANCE)
    planar.set_state(preload)

    model, loads = route(mount, grid, dim=3), problem.LATERAL_LOADS
    weight, sideways = problem.GRAVITY_LOAD * model.unit_force(0), model.unit_force(1)
    start = _swept_state(planar, model, grid)
    states = follow(model.newton(), start, sideways, loads, grid.tolerance, weight)
    return {"lateral_stiffness": problem.chord(loads, states, sideways)}


def _swept_state(planar: Fields, model: Fields, grid: Grid) -> Floats:
    radial_first = np.roll(planar.u.values.reshape(planar.nodes.shape), 1, -1)
    nodal = np.roll(problem.revolve(radial_first, grid.angles()), 1, -1)
    powers = model.pressure_element.powers
    pressures = np.zeros((grid.around, len(planar.rubber), len(powers)))
    pressures[..., powers[:, 2] == 0] = planar.p.values.reshape(len(planar.rubber), -1)
    return model.state_of(nodal.ravel(), pressures.ravel())


def _rubber_stress(model: Fields, law: Polynomial) -> float:
    rule = fem.GaussLegendre(problem.STRESS_POINTS - 1, dim=2, permute=False)
    region = fem.Region(model.region.mesh, model.region.element, rule)
    field = fem.FieldAxisymmetric(region, dim=2, values=model.u.values)
    gradients = field.extract()[..., model.rubber].reshape(3, 3, -1).transpose(2, 0, 1)
    volumes = (region.dV * field.radius)[..., model.rubber].ravel()
    return problem.rubber_stress(gradients, volumes, law)
