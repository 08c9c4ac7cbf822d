"""The share of manufactured parts that would pass, from a few solves round one design."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import norm, qmc

from windtwin.common.arrays import Floats
from windtwin.common.errors import WindtwinError
from windtwin.models.search.specification import Specification

# Designs to their outputs, with None for one that has no result.
Solve = Callable[[Sequence[Mapping[str, Any]]], Sequence[Mapping[str, float] | None]]
DRAWS = 500
REACH = 1.5  # standard deviations either side, at which the design is solved


@dataclass(frozen=True)
class Spread:
    """How scatter moves each output, as a share of its value, in each of the draws."""

    parts: list[dict[str, Any]]  # the drawn designs
    shifts: dict[str, Floats]  # by output or parameter, (draws,)
    causes: dict[str, dict[str, float]]  # by output, each parameter's share of its variance

    def drawn(self, values: Mapping[str, Any]) -> dict[str, Floats]:
        """The values of parts made to designs like this one, shaped (..., draws)."""
        return {
            name: np.asarray(values[name])[..., None] + np.abs(values[name])[..., None] * shift
            for name, shift in self.shifts.items()
        }

    def pass_share(self, values: Mapping[str, Any], specification: Specification) -> float:
        return float(100 * (specification.least_margin(self.drawn(values)) >= 0).mean())


def measure_spread(
    solved: Mapping[str, Any],
    design: Mapping[str, Any],
    deviations: Mapping[str, float],
    names: Sequence[str],
    solve: Solve,
) -> Spread:
    """Each parameter scatters normally and on its own, by its standard deviation.

    Two solves per parameter give each output's parabola in it. The relative changes multiply,
    which is exact for a product of powers to second order.
    """
    sides = [
        {**design, n: design[n] + s * REACH * d} for n, d in deviations.items() for s in (-1, 1)
    ]
    results = solve(sides)
    if None in results:
        name = list(deviations)[list(results).index(None) // 2]
        raise WindtwinError(
            f"scatter: the design has no result {REACH:g} deviations of {name} away"
        )
    z = norm.ppf(qmc.LatinHypercube(len(deviations), rng=0).random(DRAWS))
    shifts, causes = {}, {}
    for name in names:
        changes = np.array([result[name] - solved[name] for result in results if result])
        below, above = (changes / (abs(solved[name]) or 1)).reshape(-1, 2).T
        slope, bend = (above - below) / (2 * REACH), (above + below) / (2 * REACH**2)
        sign = np.sign(solved[name]) or 1
        shifts[name] = sign * (np.prod(1 + sign * (slope * z + bend * z**2), axis=1) - 1)
        causes[name] = dict(zip(deviations, slope**2 / (slope @ slope + 1e-300), strict=True))
    parts = [
        {
            **design,
            **{
                n: design[n] + d * each
                for (n, d), each in zip(deviations.items(), row, strict=True)
            },
        }
        for row in z
    ]
    return Spread(parts, shifts, causes)
