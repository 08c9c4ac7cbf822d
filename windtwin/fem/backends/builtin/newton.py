"""Finding one equilibrium by Newton's method, with as few factorisations as possible."""

from dataclasses import dataclass

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.backends.builtin.body import Body
from windtwin.fem.backends.builtin.frontal import Factors

MAX_FACTORISATIONS = 6
# An iteration costs about a tenth of a factorisation, so old factors serve while they gain this.
CONTRACTION = 0.6
MAX_REUSES = 12


@dataclass(frozen=True)
class Target:
    """For each direction of the moving sheet, a force in N or, where `driven`, a deflection."""

    values: Floats
    driven: np.ndarray


@dataclass(frozen=True)
class Equilibrium:
    state: Floats
    forces: Floats  # on the moving sheet
    factors: Factors  # of a state close by


def is_stable(body: Body, factors: Factors, target: Target) -> bool:
    """Whether every motion that `target` leaves free costs energy. Pressures pivot negative."""
    free = factors.schur[~target.driven][:, ~target.driven]
    inside = factors.negative_pivots == body.layout.pressure_count
    return bool(inside and (free.diagonal() > 0).all() and np.linalg.det(free) > 0)


def correction(
    body: Body, factors: Factors, state: Floats, forces: Floats, target: Target
) -> tuple[Floats, Floats]:
    """The Newton step from `state`, and the forces on the moving sheet after it."""
    sheet = body.layout.deflections
    step = factors.reduce(-forces)
    held = -step[sheet]
    system = np.where(target.driven[:, None], np.eye(len(held)), factors.schur)
    step[sheet] = np.linalg.solve(
        system, target.values - np.where(target.driven, state[sheet], held)
    )
    return factors.expand(step), held + factors.schur @ step[sheet]


def equilibrate(
    body: Body, state: Floats, target: Target, factors: Factors | None, tolerance: float
) -> Equilibrium | None:
    """Iterate from the guess `state` to a stable equilibrium, or give up.

    The `tolerance` bounds the last correction over the displacement, both as root mean squares.
    Iterations that reuse `factors` are sped up by Anderson mixing: the next state is the
    combination of the earlier ones whose corrections cancel best.
    """
    moves = slice(body.layout.pressure_count, None)
    states, steps = np.empty((2, MAX_REUSES, len(state)))
    for _ in range(MAX_FACTORISATIONS):
        forces, factors = (
            body.linearise(state) if factors is None else (body.forces(state), factors)
        )
        stable = is_stable(body, factors, target)
        sizes: list[float] = []
        for n in range(MAX_REUSES):
            step, on_sheet = correction(body, factors, state, forces, target)
            states[n], steps[n] = state + step, step
            sizes.append(float(np.linalg.norm(step[moves]) / np.linalg.norm(states[n, moves])))
            if not sizes[n] < (1.0 if n == 0 else 2 * sizes[n - 1]):
                if n == 0:
                    return None
                state = states[0].copy()
                break
            if sizes[n] < tolerance:
                return Equilibrium(states[n].copy(), on_sheet, factors) if stable else None
            state = _mixing_weights(steps[: n + 1, moves]) @ states[: n + 1]
            if not stable or (n > 1 and sizes[n] > CONTRACTION**2 * sizes[n - 2]):
                break
            forces = body.forces(state)
        factors = None
    return None


def _mixing_weights(steps: Floats) -> Floats:
    """Weights that sum to one and make the combination of the rows of `steps` shortest."""
    gram = steps @ steps.T
    gram.flat[:: len(gram) + 1] *= 1 + 1e-9
    weights = np.linalg.solve(gram, np.ones(len(gram)))
    return weights / weights.sum()
