"""A specification as minimax problems on the estimate, and their solutions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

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
        self._spread_miss: Spread | None = None  # what the estimate missed of the last measured
        self._margin_miss = 0.0
        space = estimate.space
        self.free = np.array([not space.parameters[name].choices for name in space.sampled])
        self._screened = space.centred(qmc.Sobol(len(self.free), rng=0).random(SCREENED))

    def costs(self, values: Columns) -> Floats:
        signs = self.specification.objectives
        return np.stack([sign * np.asarray(values[name]) for name, sign in signs.items()], axis=-1)

    def learn_spread(self, spread: Spread, values: Columns) -> None:
        """From now on heed the pass share, corrected by this solved design's spread."""
        asked, unit = self.specification, self.estimate.space.to_unit([spread.design])
        guessed = self.estimate.changes(unit, self.estimate(unit), spread)
        missed = {name: own - guessed[name][0] for name, own in spread.changes.items()}
        self._spread_miss = replace(spread, changes=missed)
        if 50 < spread.pass_share(values, asked) < 100:  # further out, the miss is another
            smooth = spread.smooth_margin(values, asked.requirements, asked.pass_share or 0, {})
            self._margin_miss = spread.margin(values, asked) - float(smooth)

    def best(self, goal: Goal, safety: float, near: Floats | None = None) -> Floats | None:
        """The best point that is inside every limit by `safety`, if there seems to be one."""

        def problem(unit: Floats, values: Columns) -> tuple[Floats, Floats]:
            inside = [
                m - safety for m in self.margins(unit, values, self.specification.requirements)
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
            inside = self.margins(unit, values, requirements, doubt)
            limits = _side_by_side(inside + self.estimate.clearance(unit), len(unit))
            return goal(self.costs(hoped)), limits

        point, costs, limits = self._search(problem, None)
        return (point, float(costs.max())) if limits.min(initial=0) > -SLIGHT else None

    def safest(
        self, requirements: Sequence[Requirement], near: Floats | None = None
    ) -> tuple[Floats, float]:
        """The point with the greatest least margin, and that margin; negative if none passes."""

        def problem(unit: Floats, values: Columns) -> tuple[Floats, Floats]:
            margins = np.column_stack(self.margins(unit, values, requirements))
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
        self,
        unit: Floats,
        values: Columns,
        requirements: Sequence[Requirement],
        hope: Columns | None = None,
    ) -> list[Floats]:
        """One column for each limit, and one for the pass share. `hope` is added, by output."""
        hope = hope or {}
        margins = [m + hope.get(r.name, 0) for r in requirements for m in r.margins(values[r.name])]
        if (miss := self._spread_miss) and (share := self.specification.pass_share):
            # The spread differs between designs: a thin layer suffers more from the same scatter.
            guessed = self.estimate.changes(unit, values, miss)
            spread = replace(miss, changes={n: own + miss.changes[n] for n, own in guessed.items()})
            margins.append(
                spread.smooth_margin(values, requirements, share, hope) + self._margin_miss
            )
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
