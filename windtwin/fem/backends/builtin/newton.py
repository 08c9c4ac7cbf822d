"""Finding one equilibrium by Newton's method, with as few factorisations as possible."""

from typing import NamedTuple

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.common.compiled import compiled
from windtwin.fem.backends.builtin.body import Body
from windtwin.fem.backends.builtin.frontal import Factors, expand, reduce

MAX_FACTORISATIONS = 6
# An iteration costs a fraction of a factorisation, so old factors serve while each gains this.
CONTRACTION = 0.6
MAX_REUSES = 12


class Target(NamedTuple):
    """For each direction of the moving sheet, a force in N or, where `driven`, a deflection."""

    values: Floats
    driven: np.ndarray


class Equilibrium(NamedTuple):
    state: Floats
    forces: Floats  # on the moving sheet
    factors: Factors  # of a state close by


def is_stable(body: Body, factors: Factors, target: Target) -> bool:
    """Whether every motion that `target` leaves free costs energy. Pressures pivot negative."""
    inside = factors.negative_pivots == body.layout.pressure_count
    return inside and _solve_small(factors.schur, target.values, target.driven)[1]


def equilibrate(
    body: Body, state: Floats, target: Target, factors: Factors | None, tolerance: float
) -> Equilibrium | None:
    """Iterate from the guess `state` to a stable equilibrium, or give up.

    The `tolerance` bounds the last correction over the displacement, both as root mean squares.
    """
    states, steps = np.empty((2, MAX_REUSES, len(state)))
    for _ in range(MAX_FACTORISATIONS):
        forces, factors = (body.forces(state), factors) if factors else body.linearise(state)
        stable = is_stable(body, factors, target)
        sizes: list[float] = []
        for n in range(MAX_REUSES):
            steps[n], on_sheet = correction(factors, state, forces, target)
            state, size = _mix(state, states[: n + 1], steps[: n + 1], body.layout.pressure_count)
            sizes.append(size)
            if not size < (2 * sizes[n - 1] if n else 1.0):
                if n == 0:
                    return None
                state = states[0].copy()  # plain Newton's step, before the mixing went astray
                break
            if size < tolerance:
                return Equilibrium(states[n].copy(), on_sheet, factors) if stable else None
            if not stable or (n > 1 and size > CONTRACTION**2 * sizes[n - 2]):
                break
            forces = body.forces(state)
        factors = None
    return None


@compiled
def correction(
    factors: Factors, state: Floats, forces: Floats, target: Target
) -> tuple[Floats, Floats]:
    """The Newton step from `state`, and the forces on the moving sheet after it."""
    count = len(target.values)
    sheet = len(state) - 1 - count
    step = -forces
    reduce(factors, step)
    held, wanted = -step[sheet:-1], target.values.copy()
    for i in range(count):
        wanted[i] -= state[sheet + i] if target.driven[i] else held[i]
    moves, _ = _solve_small(factors.schur, wanted, target.driven)
    for i in range(count):
        step[sheet + i] = moves[i]
        for j in range(count):
            held[i] += factors.schur[i, j] * moves[j]
    expand(factors, step)
    return step, held


@compiled
def _mix(state: Floats, states: Floats, steps: Floats, first_move: int) -> tuple[Floats, float]:
    """Anderson mixing: the next state is the blend of corrected ones whose steps cancel best.

    Fills the last row of `states`, and also returns the last step's relative size.
    """
    count, length = steps.shape
    corrected, moved = states[-1], 0.0
    for i in range(length):
        corrected[i] = state[i] + steps[-1, i]
        moved += corrected[i] ** 2 if i >= first_move else 0.0
    gram = np.empty((count, count))
    for a in range(count):
        for b in range(a + 1):
            gram[a, b] = gram[b, a] = np.dot(steps[a, first_move:], steps[b, first_move:])
        gram[a, a] *= 1 + 1e-9
    weights, _ = _solve_small(gram, np.ones(count), np.zeros(count, np.bool_))
    return np.dot(weights / weights.sum(), states), np.sqrt(gram[-1, -1] / moved)


@compiled
def _solve_small(matrix: Floats, right: Floats, given: np.ndarray) -> tuple[Floats, bool]:
    """Gauss-Jordan for a few unknowns, where `right` is the answer itself in `given` rows.

    Also tells whether the other rows are positive definite.
    """
    count = len(right)
    a, x, positive = matrix.copy(), right.copy(), True
    for i in range(count):
        for j in range(count if given[i] else 0):
            a[i, j] = i == j
    for k in range(count):
        positive &= a[k, k] > 0
        for i in range(count):
            share = 0.0 if i == k else a[i, k] / a[k, k]
            x[i] -= share * x[k]
            for j in range(count):
                a[i, j] -= share * a[k, j]
    for k in range(count):
        x[k] /= a[k, k]
    return x, positive
