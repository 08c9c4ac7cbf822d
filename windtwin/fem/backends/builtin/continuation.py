"""Following the load path from one equilibrium to the next, in steps that adapt."""

import math

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.backends.builtin.body import Body
from windtwin.fem.backends.builtin.newton import Equilibrium, Target, correction, equilibrate

# Strains, as `Body.strain_of` measures them: the most that one step may add, and the most for
# which the last step's factors are worth a try.
MAX_STEP = 0.6
SMALL_STEP = 0.2
SMALLEST_SHARE = 2e-3
MAX_ATTEMPTS = 200
TOLERANCE, WAYPOINT_TOLERANCE = 1e-4, 3e-3


class Path:
    """The last few equilibria of one body, the latest last."""

    def __init__(self, body: Body, start: Equilibrium) -> None:
        self.body, self.here = body, start
        self._behind: list[tuple[Floats, Floats]] = []

    @property
    def deflections(self) -> Floats:
        return self.here.state[self.body.layout.deflections]

    def advance(self, target: Target) -> bool:
        """Go to `target`. If the way is blocked, stop as near as possible and return False."""
        remaining = share = 1.0
        for _ in range(MAX_ATTEMPTS):
            start = np.where(target.driven, self.deflections, self.here.forces)
            waypoint = Target(start + share / remaining * (target.values - start), target.driven)
            guess = self._predict(start, waypoint)
            strain = self.body.strain_of(guess - self.here.state)
            if strain > MAX_STEP:
                share /= np.ceil(strain / MAX_STEP)
                continue
            arriving = share > remaining * (1 - 1e-9)
            factors = self.here.factors if strain < SMALL_STEP else None
            tolerance = TOLERANCE if arriving else WAYPOINT_TOLERANCE
            found = equilibrate(self.body, guess, waypoint, factors, tolerance)
            if found and not self._snapped(guess, found.state):
                self._behind = [*self._behind[-1:], (self.here.state, self.here.forces)]
                self.here = found
                if arriving:
                    return True
                remaining -= share
                share = remaining / np.ceil(remaining / share / 1.5)
            elif (share := share / 3) < SMALLEST_SHARE:
                break
        return False

    def _snapped(self, guess: Floats, found: Floats) -> bool:
        """A sheet that went much farther than predicted may have jumped over a limit load."""
        sheet, here = self.body.layout.deflections, self.deflections
        allowed = 1.5 * abs(guess[sheet] - here).max() + 0.01 * abs(here).max()
        return bool(abs(found[sheet] - here).max() > allowed)

    def _predict(self, start: Floats, target: Target) -> Floats:
        """Extrapolate through the earlier points on this line of loading, or along the tangent."""
        sheet, way = self.body.layout.deflections, target.values - start
        scale = abs(target.values) + abs(start) + 1e-300
        along = (abs(way) / scale).argmax()
        places, states = [-1.0], [self.here.state]
        for state, forces in self._behind[::-1] if way[along] else ():
            offset = np.where(target.driven, state[sheet], forces) - target.values
            place = float(offset[along] / way[along])
            in_line = (abs(offset - place * way) <= 1e-3 * scale).all()
            # Points that crowd together would turn their rounding into a wild curve.
            if in_line and min(abs(place - other) for other in places) > 0.1:
                places.append(place)
                states.append(state)
        if len(places) > 1:
            lagrange = [math.prod(b / (b - a) for b in places if b != a) for a in places]
            return np.dot(lagrange, states)
        forces = np.zeros_like(self.here.state)
        forces[sheet] = self.here.forces
        step, _ = correction(self.here.factors, self.here.state, forces, target)
        return self.here.state + step


def limit_load(path: Path, target: Target) -> float | None:
    """The greatest force that the body carries, if a blocked path is near one short of `target`.

    The sheet is pushed on by deflection in the path's last direction. The limit is shown only
    when the force then falls while the body, held at that deflection, stays stable.
    """
    driven = target.driven.copy()
    driven[-1] = True
    step = 0.02 * path.deflections[-1]
    greatest = path.here.forces[-1]
    for _ in range(25):
        if not path.advance(
            Target(np.append(target.values[:-1], path.deflections[-1] + step), driven)
        ):
            return None
        greatest = max(greatest, path.here.forces[-1], key=abs)
        if abs(greatest) >= abs(target.values[-1]):
            return None
        if abs(path.here.forces[-1]) < 0.99 * abs(greatest):
            return float(greatest)
    return None
