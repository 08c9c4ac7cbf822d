"""Loads as the steps and tables of one analysis, and its answers as states."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from windtwin.fem.backends.ansys.piece import Piece
from windtwin.fem.backends.base import Load, SolveError, State

N_PER_KN = 1000.0
SUBSTEPS = 10  # to begin with, for a step from nothing to the greatest load
AGREEMENT = 0.005  # of the greatest value, between what was asked and what came back


def path_through(loads: Iterable[Load]) -> list[Load]:
    """Small loads first, and each lateral load after its vertical one alone."""
    steps = {step for load in loads for step in (load, replace(load, lateral=0.0))}
    return sorted(
        (step for step in steps if step.vertical or step.lateral),
        key=lambda load: (abs(load.vertical), load.vertical, abs(load.lateral), load.lateral),
    )


def tables(piece: Piece, path: list[Load]) -> dict[str, Any]:
    """Travels in mm and forces in N, by axis. The moving sheet is held where it has no load."""
    vertical, lateral = np.array([(0, 0), *((load.vertical, load.lateral) for load in path)]).T
    newtons = N_PER_KN * piece.share
    forces = {piece.lateral: newtons * lateral} if lateral.any() else {}
    travels = {axis: 0 * vertical for axis in "XYZ" if piece.rigid}
    if path[0].by_travel:
        travels[piece.vertical] = vertical
    else:
        forces[piece.vertical] = newtons * vertical
    change = sum(abs(np.diff(row)) / abs(row).max() for row in (vertical, lateral) if row.any())
    return {
        "travels": {axis: row.tolist() for axis, row in travels.items() if axis not in forces},
        "forces": {axis: row.tolist() for axis, row in forces.items()},
        "substeps": np.ceil(SUBSTEPS * change).clip(1).astype(int).tolist(),
        "axes": piece.vertical + piece.lateral * bool(lateral.any()),
    }


def states(piece: Piece, asked: Mapping[str, Any], answers: list[dict]) -> list[State]:
    """Raises SolveError unless the sheet moved as one, and by the travels and forces asked for."""
    travel, force = {}, {}
    for axis in asked["axes"]:
        reaction, least, most = (
            np.array([step[axis][name] for step in answers])
            for name in ("reaction", "least", "most")
        )
        travel[axis], force[axis] = (least + most) / 2, -reaction
        _require_equal(f"least and greatest {axis} travel of the moving sheet", least, most)
        for kind, found in (("travels", travel), ("forces", force)):
            if any(wanted := asked[kind].get(axis, [])[1:]):
                _require_equal(f"{axis} {kind} asked for and found", np.array(wanted), found[axis])
    kilonewtons = force[piece.vertical] / (N_PER_KN * piece.share)
    sway = travel.get(piece.lateral, 0 * kilonewtons)
    return [State(*row) for row in np.array([kilonewtons, travel[piece.vertical], sway]).T.tolist()]


def load_at(path: list[Load], time: float) -> float:
    """The force in kN that was rising at this time, or NaN if a travel was."""
    rising = path[min(int(time), len(path) - 1)]
    if rising.by_travel and not rising.lateral:
        return np.nan
    forces = [load.lateral if rising.lateral else load.vertical for load in path]
    return float(np.interp(time, range(len(path) + 1), [0, *forces]))


def _require_equal(what: str, one: np.ndarray, other: np.ndarray) -> None:
    if not np.allclose(one, other, rtol=0, atol=AGREEMENT * abs(one).max() + 1e-6):
        raise SolveError("setup", f"the {what} differ: {one.round(3)} and {other.round(3)}")
