"""The share of manufactured parts that would pass, from a few solves round one design."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtri_exp, softmax
from scipy.stats import norm, qmc

from windtwin.common.arrays import Floats
from windtwin.common.errors import WindtwinError
from windtwin.models.search.specification import Requirement, Specification

# Designs to their outputs, with None for one that has no result.
Solve = Callable[[Sequence[Mapping[str, Any]]], Sequence[Mapping[str, float] | None]]
DRAWS = 500
REACH = 1.5  # standard deviations either side, at which the design is solved


@dataclass(frozen=True)
class Spread:
    """How normal, independent scatter of some parameters moves the outputs of a design.

    Two designs per parameter give each output's parabola in it. The relative changes multiply,
    which is exact for a product of powers to second order.
    """

    design: Mapping[str, Any]
    deviations: Mapping[str, float]
    changes: dict[str, Floats]  # by output or parameter, relative: (..., parameters, 2 sides)

    @property
    def parts(self) -> list[dict[str, Any]]:
        """The drawn designs."""
        return [
            {**self.design}
            | {
                n: self.design[n] + d * z
                for (n, d), z in zip(self.deviations.items(), row, strict=True)
            }
            for row in _draws(len(self.deviations)).T
        ]

    @property
    def causes(self) -> dict[str, dict[str, float]]:
        """By output, each parameter's share of its variance."""
        squares = {name: np.diff(sides).ravel() ** 2 for name, sides in self.changes.items()}
        return {
            name: dict(zip(self.deviations, own / (own.sum() + 1e-300), strict=True))
            for name, own in squares.items()
        }

    def drawn(self, values: Mapping[str, Any]) -> dict[str, Floats]:
        """The values of parts made to this design, shaped (draws,)."""
        z, drawn = _draws(len(self.deviations)), {}
        for name, sides in self.changes.items():
            slope, bend = _parabolas(sides)
            factors = np.prod(1 + z * (slope[:, None] + bend[:, None] * z), axis=0)
            drawn[name] = values[name] * factors
        return drawn

    def margin(self, values: Mapping[str, Any], specification: Specification) -> float:
        """That of the worst drawn part that must pass."""
        least = specification.least_margin(self.drawn(values))
        return float(np.quantile(least, 1 - (specification.pass_share or 0) / 100, method="lower"))

    def smooth_margin(
        self,
        values: Mapping[str, Any],
        requirements: Sequence[Requirement],
        share: float,
        hope: Mapping[str, Any],
    ) -> Floats:
        """Nearly `margin`, for many designs, and without the kinks at which a descent stalls.

        Each limit's margin is taken as normal (m, s) and independent, so P = product of Phi(m / s)
        pass. The result is (Phi^-1(P) - Phi^-1(share)) s, with the s of the limits that most fail.
        """
        means, sizes = [], []
        for r in requirements:
            slope, bend = _parabolas(self.changes[r.name])
            mean = values[r.name] * (1 + bend.sum(axis=-1))
            size = values[r.name] * np.sqrt((slope**2 + 2 * bend**2).sum(axis=-1))
            for at, beside in zip(r.margins(mean), r.margins(mean + size), strict=True):
                means.append(at + hope.get(r.name, 0))
                sizes.append(abs(beside - at) + 1e-4)
        z = np.minimum(np.divide(means, sizes), 30)
        size = (softmax(log_ndtr(-z), axis=0) * sizes).sum(axis=0)
        return (ndtri_exp(log_ndtr(z).sum(axis=0)) - norm.ppf(share / 100)) * size

    def pass_share(self, values: Mapping[str, Any], specification: Specification) -> float:
        return float(100 * (specification.least_margin(self.drawn(values)) >= 0).mean())


def measure_spread(
    solved: Mapping[str, Any],
    design: Mapping[str, Any],
    deviations: Mapping[str, float],
    names: Sequence[str],
    solve: Solve,
) -> Spread:
    sides = [
        {**design, n: design[n] + s * REACH * d} for n, d in deviations.items() for s in (-1, 1)
    ]
    results = solve(sides)
    if None in results:
        name = list(deviations)[list(results).index(None) // 2]
        raise WindtwinError(
            f"scatter: the design has no result {REACH:g} deviations of {name} away"
        )
    changes = {
        name: relative(np.array([r[name] for r in results if r]), solved[name]).reshape(-1, 2)
        for name in names
    }
    return Spread(design, deviations, changes)


def relative(changed: Floats, usual: Any) -> Floats:
    return (changed - usual) / np.where(usual, usual, 1)


def _parabolas(sides: Floats) -> tuple[Floats, Floats]:
    """The linear and square terms, in standard deviations of each parameter."""
    below, above = sides[..., 0], sides[..., 1]
    return (above - below) / (2 * REACH), (above + below) / (2 * REACH**2)


@cache
def _draws(parameters: int) -> Floats:
    """Standard normal, (parameters, draws), and the same for every design."""
    return norm.ppf(qmc.LatinHypercube(parameters, rng=0).random(DRAWS)).T
