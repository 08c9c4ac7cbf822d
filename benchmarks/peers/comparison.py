"""Designs as the peers take them, fine solves to judge by, and errors in percent."""

from collections.abc import Callable, Mapping
from functools import partial

from windtwin.fem.evaluator import Design
from windtwin.study import MountStudy

from . import ngsolve_3d, ngsolve_axisymmetric, ngsolve_shells, problem
from .ngsolve_model import Route
from .problem import Mount

Outputs = Mapping[str, float]


def mount_of(study: MountStudy, design: Design) -> Mount:
    _, specimen = study.evaluator.build(design)
    return Mount(specimen.section, specimen.compound.energy, design.get("precompression", 0.0))


def attempt(solve: Callable[..., Outputs], *arguments: object) -> Outputs:
    """The outputs, or none if the solve does not converge."""
    try:
        return solve(*arguments)
    except RuntimeError:
        return {}


def fine_outputs(mount: Mount, cpp: bool) -> Outputs:
    """NGSolve on a fine mesh: in 3D, but for the cone's axisymmetric vertical load."""
    if mount.section.is_ring:
        grid, cases = problem.HALF_MODEL_FINE, (ngsolve_axisymmetric.vertical, ngsolve_3d.lateral)
    else:
        grid, cases = ngsolve_shells.FINE, (ngsolve_shells.vertical, ngsolve_shells.lateral)
    # Our loop is the faster, but on a fine half shell only full Newton steps converge.
    route = Route(cpp, library_newton=not mount.section.is_ring)
    vertical, lateral = (partial(case, route, mount, grid) for case in cases)
    return attempt(lambda: vertical() | lateral())


def error(outputs: Outputs, expected: Outputs, name: str) -> float:
    """In percent; infinite if there is no result."""
    return 100 * (outputs.get(name, float("inf")) / expected[name] - 1)
