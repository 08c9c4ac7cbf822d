"""Load stepping for all peers.

Both libraries' own Newton loops assemble and factorise at every iteration. This one keeps a
factorisation, improved by Broyden updates, for as long as the steps shrink.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from windtwin.common.arrays import Floats

ROUGH_TOLERANCE = 0.05  # for states that are only a first guess of the next
CONTRACTION = 0.5  # refactorise unless a step is at most this fraction of the one before
MAX_ITERATIONS = 25
MAX_CUTBACKS = 6

Solver = Callable[[Floats], Floats]


class Model(Protocol):
    displacements: NDArray[np.bool_]  # the unknowns that measure a step; pressures would swamp them

    def internal_force(self, state: Floats) -> Floats: ...

    def factorise(self, state: Floats) -> Solver:
        """Invert the tangent at `state`, which is the one last passed to `internal_force`."""


def follow(
    model: Model,
    start: Floats,
    unit_force: Floats,
    loads: Sequence[float],
    tolerance: float,
    held_force: Floats | float = 0.0,
) -> list[Floats]:
    """The states in equilibrium with `held_force` + load * `unit_force`, for rising `loads`.

    A state is accepted once a step is below `tolerance` times the change since `start`.
    """
    path = {0.0: start}
    pending = list(reversed(loads))
    solver, cutbacks = None, 0
    while pending:
        load = pending[-1]
        known = list(path)[-3:]
        guess = _extrapolate(known, [path[done] for done in known], load)
        force = held_force + load * unit_force
        accuracy = tolerance if load in loads else ROUGH_TOLERANCE
        try:
            path[load], solver = _equilibrate(model, guess, force, start, accuracy, solver)
            pending.pop()
        except (FloatingPointError, np.linalg.LinAlgError) as error:
            cutbacks += 1
            if cutbacks > MAX_CUTBACKS:
                raise RuntimeError(f"no equilibrium found beyond {known[-1]:.0f} N") from error
            solver = None
            pending.append((known[-1] + load) / 2)
    return [path[load] for load in loads]


def _extrapolate(loads: list[float], states: list[Floats], load: float) -> Floats:
    """The polynomial through the known states, at `load`."""
    return np.linalg.solve(np.vander(loads).T, np.vander([load], len(loads))[0]) @ states


def _equilibrate(
    model: Model,
    state: Floats,
    force: Floats,
    start: Floats,
    tolerance: float,
    solver: Solver | None,
) -> tuple[Floats, Solver]:
    def norm(change: Floats) -> float:
        return float(np.linalg.norm(change[model.displacements]))

    steps: list[Floats] = []
    for _ in range(MAX_ITERATIONS):
        residual = force - model.internal_force(state)
        if not np.isfinite(residual).all():
            raise FloatingPointError("an element turned inside out")
        step = _broyden(solver(residual), steps, model.displacements) if solver else None
        if step is None or (steps and norm(step) > CONTRACTION * norm(steps[-1])):
            solver, steps = model.factorise(state), []
            step = solver(residual)
        steps.append(step)
        state = state + step
        if norm(step) < tolerance * norm(state - start):
            return state, solver
    raise FloatingPointError("Newton's method stalled")


def _broyden(step: Floats, steps: list[Floats], measured: NDArray[np.bool_]) -> Floats:
    """Correct `step` by Broyden's rank-one updates for the `steps` since the factorisation."""
    if not steps:
        return step

    def share(earlier: Floats) -> float:
        direction = earlier * measured
        return direction @ step / (direction @ earlier)

    for before, after in pairwise(steps):
        step = step + share(before) * after
    return step / (1 - share(steps[-1]))
