"""A specification as minimax problems on the estimate, and their solutions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from windtwin.common.arrays import Floats
from windtwin.data.space import Columns
from windtwin.models.search.estimate import Estimate
from windtwin.models.search.minimax import SLIGHT, descend, promising, rank
from windtwin.models.search.specification import Requirement, Specification
from windtwin.models.search.tolerance import Spread

SCREENED = 2048
STARTS = 3
# A little of every objective keeps a design from being wasteful in those that do not decide.
TIE_BREAK = 0.01


@dataclass(frozen=True)
class Goal:
    """Minimise the greatest of (cost - origin) / scale over the objectives with a finite scale."""

    origin: Floats
    scale: Floats

    def __call__(self, costs: Floats) -> Floats:
        counted = np.isfinite(self.scale)
        distances = ((costs - self.origin) / self.scale)[..., counted]
        return distances + TIE_BREAK * distances.mean(axis=-1, keepdims=True)


class Planner:
    """Finds the designs that look best. It solves nothing."""

    def __init__(self, estimate: Estimate, specification: Specification) -> None:
        self.estimate, self.specification = estimate, specification
        self.spread: Spread | None = None  # once known, it tightens the limits for a pass share
        space = estimate.space
        self.free = np.array([not space.parameters[name].choices for name in space.sampled])
        self._screened = space.centred(qmc.Sobol(len(self.free), rng=0).random(SCREENED))

    def costs(self, values: Columns) -> Floats:
        signs = self.specification.objectives
        return np.stack([sign * np.asarray(values[name]) for name, sign in signs.items()], axis=-1)

    def best(self, goal: Goal, safety: float, near: Floats | None = None) -> Floats | None:
        """The best point that is inside every limit by `safety`, if there seems to be one."""

        def problem(unit: Floats, values: Columns) -> tuple[Floats, Floats]:
            inside = [
                m - safety
                for m in self.margins(values, self.specification.requirements, self.spread)
            ]
            return goal(self.costs(values)), _side_by_side(
                inside + self.estimate.clearance(unit), len(unit)
            )

        point, _, limits = self._search(problem, near)
        return point if limits.min(initial=0) > -SLIGHT else None

    def long_shot(self, goal: Goal) -> tuple[Floats, float] | None:
        """The best point, and its cost, if every output erred by its doubt in our favour."""
        requirements, signs = self.specification.requirements, self.specification.objectives

        def problem(unit: Floats, values: Columns) -> tuple[Floats, Floats]:
            doubt = self.estimate.doubt(unit)
            hoped = {
                n: values[n] - sign * doubt.get(n, 0) * abs(values[n]) for n, sign in signs.items()
            }
            inside = [
                m + doubt.get(r.name, 0) for r in requirements for m in r.margins(values[r.name])
            ]
            limits = _side_by_side(inside + self.estimate.clearance(unit), len(unit))
            return goal(self.costs(hoped)), limits

        point, costs, limits = self._search(problem, None)
        return (point, float(costs.max())) if limits.min(initial=0) > -SLIGHT else None

    def safest(
        self, requirements: Sequence[Requirement], near: Floats | None = None
    ) -> tuple[Floats, float]:
        """The point with the greatest least margin, and that margin; negative if none passes."""

        def problem(unit: Floats, values: Columns) -> tuple[Floats, Floats]:
            margins = np.column_stack(self.margins(values, requirements, self.spread))
            return -margins, _side_by_side(self.estimate.clearance(unit), len(unit))

        point, costs, _ = self._search(problem, near)
        return point, -float(costs.max())

    def conflict(self, safety: float) -> list[Requirement]:
        """Requirements that cannot all be met, though any fewer of them can; none if all can."""
        kept = self.specification.requirements
        if not kept or self.safest(kept)[1] > safety:
            return []
        for requirement in list(kept):
            others = [other for other in kept if other != requirement]
            if others and self.safest(others)[1] <= safety:
                kept = others
        return kept

    def margins(
        self, values: Columns, requirements: Sequence[Requirement], spread: Spread | None
    ) -> list[Floats]:
        """One column for each limit, and one for the worst part that a pass share lets pass."""
        margins = [margin for r in requirements for margin in r.margins(values[r.name])]
        if spread and (share := self.specification.pass_share):
            drawn = spread.drawn(values)
            least = np.min([r.margin(drawn[r.name]) for r in requirements], axis=0)
            margins.append(np.quantile(least, 1 - share / 100, axis=1, method="lower"))
        return margins

    def _search(
        self, problem: Callable[[Floats, Columns], tuple[Floats, Floats]], near: Floats | None
    ) -> tuple[Floats, Floats, Floats]:
        """Descend from `near` and the best of many points; return the best end and its values."""

        def at(unit: Floats) -> tuple[Floats, Floats]:
            return problem(unit, self.estimate(unit))

        screened = problem(self._screened, self.estimate(self._screened))
        starts = promising(self._screened, *screened, self.free, STARTS if near is None else 1)
        starts = starts if near is None else np.vstack([near, starts])
        ends = np.array([*(descend(at, start, self.free) for start in starts), *starts])
        costs, limits = at(ends)
        best = rank(costs, limits)[0]
        return ends[best], costs[best], limits[best]


def _side_by_side(columns: list[Floats], rows: int) -> Floats:
    return np.array(columns, float).reshape(len(columns), rows).T
