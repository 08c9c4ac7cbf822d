"""Load stepping for all peers: one step to each load, extrapolated, and halved on failure."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from windtwin.common.arrays import Floats

ROUGH_TOLERANCE = 0.05  # for states that are only a first guess of the next
MAX_CUTBACKS = 6

# (guess, force, start, tolerance) -> state. It raises FloatingPointError if it finds none.
Newton = Callable[[Floats, Floats, Floats, float], Floats]


def follow(
    newton: Newton,
    start: Floats,
    unit_force: Floats,
    loads: Iterable[float],
    tolerance: float,
    held_force: Floats | float = 0.0,
) -> Iterator[Floats]:
    """The states in equilibrium with `held_force` + load * `unit_force`, for rising `loads`."""
    path, cutbacks = {0.0: start}, 0
    for target in loads:
        pending = [target]
        while pending:
            load, known = pending[-1], list(path)[-3:]
            guess = _extrapolate(known, [path[done] for done in known], load)
            accuracy = tolerance if load == target else ROUGH_TOLERANCE
            try:
                path[load] = newton(guess, held_force + load * unit_force, start, accuracy)
                pending.pop()
            except (FloatingPointError, np.linalg.LinAlgError) as error:
                cutbacks += 1
                if cutbacks > MAX_CUTBACKS:
                    raise RuntimeError(f"no equilibrium found beyond {known[-1]:g}") from error
                pending.append((known[-1] + load) / 2)
        yield path[target]


def _extrapolate(loads: list[float], states: list[Floats], load: float) -> Floats:
    """The polynomial through the known states, at `load`."""
    return np.linalg.solve(np.vander(loads).T, np.vander([load], len(loads))[0]) @ states
