"""The hand-tuned peers' iteration.

Both libraries' own Newton loops assemble and factorise at every iteration. This one keeps a
factorisation, improved by Broyden updates, for as long as the steps shrink.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from windtwin.common.arrays import Floats

CONTRACTION = 0.5  # refactorise unless a step is at most this fraction of the one before
MAX_ITERATIONS = 25

Solver = Callable[[Floats], Floats]


class Model(Protocol):
    displacements: NDArray[np.bool_]  # the unknowns that measure a step; pressures would swamp them

    def internal_force(self, state: Floats) -> Floats: ...

    def factorise(self, state: Floats) -> Solver:
        """Invert the tangent at `state`, which is the one last passed to `internal_force`."""


class QuasiNewton:
    """A state is accepted once a step is below `tolerance` times the change since `start`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.solver: Solver | None = None

    def __call__(self, state: Floats, force: Floats, start: Floats, tolerance: float) -> Floats:
        model = self.model
        solver, self.solver = self.solver, None  # a failed attempt's factors are not kept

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
                self.solver = solver
                return state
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
