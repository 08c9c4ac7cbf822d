"""Every peer of each study, with its ladders of meshes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from . import (
    felupe_cone,
    ngsolve_3d,
    ngsolve_axisymmetric,
    ngsolve_fourier,
    ngsolve_shells,
    problem,
)
from .felupe_documented import DocumentedModel
from .felupe_fields import Fields
from .felupe_tuned import TunedModel
from .ngsolve_model import Route
from .problem import Grid, Mount

PLAIN = Route(cpp=False, library_newton=True)
COMPILED = Route(cpp=True, library_newton=True)
TUNED = Route(cpp=True, library_newton=False)


@dataclass(frozen=True)
class LoadCase:
    solve: Callable[[Mount, Grid], dict[str, float]]
    outputs: tuple[str, ...]
    ladder: Sequence[Grid]  # cheapest first


@dataclass(frozen=True)
class Peer:
    name: str
    cases: tuple[LoadCase, LoadCase]
    needs_cpp: bool


def _peer(
    name: str,
    route: Route | type[Fields],
    vertical: Callable,
    lateral: Callable,
    ladders: Sequence[Sequence[Grid]] = (problem.VERTICAL_MESHES, problem.HALF_MODEL_MESHES),
) -> Peer:
    cases = (
        LoadCase(partial(vertical, route), ("vertical_stiffness", "rubber_stress"), ladders[0]),
        LoadCase(partial(lateral, route), ("lateral_stiffness",), ladders[1]),
    )
    return Peer(name, cases, needs_cpp=route in (COMPILED, TUNED))


_felupe = felupe_cone.vertical, felupe_cone.lateral
_cone = ngsolve_axisymmetric.vertical, ngsolve_3d.lateral
_fourier = ngsolve_axisymmetric.vertical, ngsolve_fourier.lateral
_shells = ngsolve_shells.vertical, ngsolve_shells.lateral
_fourier_ladders = problem.VERTICAL_MESHES, ngsolve_fourier.MESHES
_shell_ladders = ngsolve_shells.VERTICAL_MESHES, ngsolve_shells.LATERAL_MESHES
# Quasi-Newton steps converge more slowly, so the last must be smaller.
_tuned_shell_ladders = [[replace(g, tolerance=3e-3) for g in ladder] for ladder in _shell_ladders]

PEERS = {
    "generator-mount": (
        _peer("FElupe, documented route", DocumentedModel, *_felupe),
        _peer("NGSolve, documented route", PLAIN, *_cone),
        _peer("NGSolve, documented route, C++", COMPILED, *_cone),
        _peer("FElupe, hand-tuned", TunedModel, *_felupe),
        _peer("NGSolve, hand-tuned, C++", TUNED, *_cone),
        _peer("NGSolve, hand-tuned, C++, our Fourier form", TUNED, *_fourier, _fourier_ladders),
    ),
    "gearbox-mount": (
        _peer("NGSolve, documented route", PLAIN, *_shells, _shell_ladders),
        _peer("NGSolve, documented route, C++", COMPILED, *_shells, _shell_ladders),
        _peer("NGSolve, hand-tuned, C++", TUNED, *_shells, _tuned_shell_ladders),
    ),
}
