"""NGSolve given windtwin's own formulation: the lateral load as one harmonic on the 2D section.

    u_r = radial + (sway + oval) cos θ      u_θ = (oval - sway) sin θ
    u_z = axial + tilt cos θ                p = pressure + pressure_wave cos θ

A sideways translation is `sway` alone, so the moving face needs no constraint between components.
"""

from functools import cache

import ngsolve as ng
import numpy as np

from . import problem
from .ngsolve_3d import ENERGY_SCALE
from .ngsolve_axisymmetric import preload, section_spaces
from .ngsolve_model import Model, Route, box_mesh, mooney_rivlin
from .problem import Grid, Mount, lateral_grid
from .stepping import follow

MESHES = (
    lateral_grid(order=3, along=2, through=1),
    lateral_grid(order=3, along=3, through=1, grading=2),
    lateral_grid(order=3, along=4, through=1),
    lateral_grid(order=3, along=6, through=2),
)

ANGLES = (np.arange(3) + 0.5) * np.pi / 3


def lateral(route: Route, mount: Mount, grid: Grid) -> dict[str, float]:
    model = _model(route, grid, mount.kinds)
    model.set_design(problem.section_nodes(mount, grid), mount.law)
    # Harmonic 0 comes first and is numbered like the axisymmetric model.
    preloaded = preload(route, mount, grid).state.vec.FV().NumPy()
    start = np.pad(preloaded, (0, model.space.ndof - len(preloaded)))
    weight = problem.GRAVITY_LOAD * model.unit_force(1, "top")
    sideways = model.unit_force(4, "top")
    loads = problem.LATERAL_LOADS
    states = follow(model.newton(ENERGY_SCALE), start, sideways, loads, grid.tolerance, weight)
    return {"lateral_stiffness": problem.chord(loads, states, sideways)}


@cache
def _model(route: Route, grid: Grid, kinds: tuple[str, ...]) -> Model:
    held, translating, pressure = section_spaces(box_mesh(grid, kinds, dim=2), grid.order)
    spaces = [held, translating, pressure, held, translating, held, pressure]
    return Model(spaces, _energy, grid, kinds, route)


def _energy(
    radial: ng.CF,
    axial: ng.CF,
    pressure: ng.CF,
    oval: ng.CF,
    sway: ng.CF,
    tilt: ng.CF,
    pressure_wave: ng.CF,
) -> ng.CF:
    grad, r = ng.grad, ng.x
    total = 0
    for cos, sin in zip(np.cos(ANGLES).tolist(), np.sin(ANGLES).tolist(), strict=True):
        dr = grad(radial) + cos * (grad(sway) + grad(oval))
        dz = grad(axial) + cos * grad(tilt)
        dt = sin * (grad(oval) - grad(sway))
        rows = (
            (1 + dr[0], dr[1], -2 * sin * oval / r),
            (dz[0], 1 + dz[1], -sin * tilt / r),
            (dt[0], dt[1], 1 + (radial + 2 * cos * oval) / r),
        )
        total += mooney_rivlin(ng.CF(sum(rows, ()), dims=(3, 3)), pressure + cos * pressure_wave)
    return 2 * np.pi / len(ANGLES) * r * total
