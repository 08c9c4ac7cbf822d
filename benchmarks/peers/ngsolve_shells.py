"""The gearbox mount's half shell in NGSolve: a quarter for vertical load, a half for lateral.

The crown lies on the x axis. The pin presses through a stiff spring, so a travel can be imposed
like a force, and the spring's shortening gives the reaction.
"""

from dataclasses import dataclass, replace
from functools import cache

import ngsolve as ng
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq

from windtwin.common.arrays import Floats

from . import problem
from .ngsolve_model import (
    FIXED,
    MOVING,
    Model,
    Route,
    box_mesh,
    deformation_gradient,
    pressure_space,
    translating_space,
    yeoh,
)
from .ngsolve_stress import rubber_stress
from .problem import Grid, Mount
from .stepping import follow

LOAD = 1650e3  # N on the whole mount, vertical or lateral
SPRING = 1e5  # MPa/mm, some ten thousand times the rubber's
ENERGY_SCALE = 5e5
MAX_TRAVEL = 20  # mm, far beyond the rated load


@dataclass(frozen=True)
class ShellGrid(Grid):
    """`along` counts from the mid-plane and `around` from the crown; both shrink to the free end.

    Vertical travel starts at `first` and rises by `step` mm. The lateral load rises in `shares`.
    """

    grading: float = 2.5
    stabilisation: float = 5
    tolerance: float = 0.05
    first: float = 1.7
    step: float = 1.7
    shares: tuple[float, ...] = (0.5, 1)

    def along_edges(self) -> Floats:
        return self._to_end(self.along)

    def arc_edges(self) -> Floats:
        return self._to_end(self.around)

    def _to_end(self, count: int) -> Floats:
        return 1 - np.linspace(1, 0, count + 1) ** self.grading


# Cheapest first. The coarsest that pass do so by cancellation, and only at their own grading.
VERTICAL_MESHES = (
    ShellGrid(order=2, along=2, through=2, around=2, grading=2),
    ShellGrid(order=2, along=3, through=2, around=1),
    ShellGrid(order=2, along=3, through=2, around=2, grading=2.3),
    ShellGrid(order=2, along=3, through=2, around=3),
    ShellGrid(order=3, along=2, through=2, around=2, grading=2),
    ShellGrid(order=3, along=2, through=2, around=3, first=1, step=1.3),
)
LATERAL_MESHES = (
    ShellGrid(order=2, along=1, through=2, around=1),
    ShellGrid(order=2, along=1, through=2, around=2, grading=1.6),
    ShellGrid(order=2, along=2, through=2, around=2, grading=3),
    ShellGrid(order=3, along=2, through=1, around=1),
    ShellGrid(order=3, along=2, through=1, around=2),
)
FINE = ShellGrid(
    order=3,
    along=3,
    through=2,
    around=3,
    grading=2,
    tolerance=0.01,
    first=0.7,
    step=1,
    shares=(0.15, 0.3, 0.5, 0.75, 1),
)


def vertical(route: Route, mount: Mount, grid: ShellGrid) -> dict[str, float]:
    """Solve 2 [f(p + s) - f(p - s)] = LOAD on a spline through the travels that were solved."""
    model, press = _set_up(route, mount, grid, quarter=True)
    p, down = mount.precompression, model.unit_force(0, MOVING)
    travels, forces, states = [0.0], [0.0], [0 * down]

    def surplus(travel: float) -> float:
        force = CubicSpline(travels, forces)
        return 2 * (force(travel) - force(max(2 * p - travel, 0))) - LOAD

    targets = np.arange(grid.first, MAX_TRAVEL, grid.step)
    solved = follow(model.newton(ENERGY_SCALE), 0 * down, press, targets, grid.tolerance)
    for target, state in zip(targets, solved, strict=True):
        forces.append(4 * (target - state @ down) * (press @ down))
        travels.append(state @ down)
        states.append(state)
        if travels[-1] > p and surplus(travels[-1]) > 0:
            break
    travel = brentq(surplus, p, travels[-1])
    rated = CubicSpline(travels, states)(travel)
    return {
        "vertical_stiffness": LOAD / (travel - p) / 1e3,
        "rubber_stress": rubber_stress(model, rated, deformation_gradient, mount.law),
    }


def lateral(route: Route, mount: Mount, grid: ShellGrid) -> dict[str, float]:
    """Rubber is elastic, so clamping and load can rise together. Four whole shells share it."""
    model, press = _set_up(route, mount, grid, quarter=False)
    sideways = model.unit_force(1, MOVING)
    force = mount.precompression * press + LOAD / 8 * sideways
    *_, state = follow(model.newton(ENERGY_SCALE), 0 * force, force, grid.shares, grid.tolerance)
    return {"lateral_stiffness": LOAD / (state @ sideways) / 1e3}


def _set_up(route: Route, mount: Mount, grid: ShellGrid, quarter: bool) -> tuple[Model, Floats]:
    """The model, and the force that moves the pin 1 mm towards the crown."""
    arc = grid.arc_edges() if quarter else np.union1d(-grid.arc_edges(), grid.arc_edges())
    model, spring = _model(route, replace(grid, around=len(arc) - 1), mount.kinds, quarter)
    angles = np.radians(mount.section.half_angle) * grid.nodes(arc)
    model.set_design(problem.revolve(problem.section_nodes(mount, grid), angles), mount.law)
    model.given.FV().NumPy()[:] = model.unit_force(0, MOVING)
    spring.Apply(model.given, model.result)
    return model, model.result.FV().NumPy().copy()


@cache
def _model(
    route: Route, grid: Grid, kinds: tuple[str, ...], quarter: bool
) -> tuple[Model, ng.BilinearForm]:
    mesh = box_mesh(grid, kinds, dim=3)
    translating = translating_space(mesh, grid.order, FIXED, MOVING)
    across, axial = (
        ng.H1(mesh, order=grid.order, dirichlet=f"{FIXED}|{MOVING}|{symmetry}")
        for symmetry in ("bottom", "back")
    )
    spaces = [translating, across if quarter else translating, axial]
    model = Model([*spaces, pressure_space(mesh, grid.order)], _energy, grid, kinds, route)
    (u, *_), (v, *_) = model.space.TnT()
    spring = SPRING * u * v * ng.ds(MOVING)
    model.form += spring
    return model, ng.BilinearForm(spring)


def _energy(ux: ng.CF, uy: ng.CF, uz: ng.CF, pressure: ng.CF) -> ng.CF:
    return yeoh(deformation_gradient(ux, uy, uz), pressure)
