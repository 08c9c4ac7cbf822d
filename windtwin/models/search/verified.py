"""Search on the surrogate, solve what it finds, correct it, and repeat. Only solves are results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.common.errors import WindtwinError
from windtwin.data.space import DesignSpace
from windtwin.models.search.estimate import Estimate, Predict
from windtwin.models.search.goals import Goal, Planner
from windtwin.models.search.specification import Requirement, Specification
from windtwin.models.search.tolerance import Solve, Spread, measure_spread

ROUNDS = 14
# Shares of a limit by which the search aims inside it: at first, and once the estimate is close.
FIRST_SAFETY, LAST_SAFETY = 2e-3, 4e-4
# A goal is reached when no more than this share of its scale seems left to gain.
GOOD_ENOUGH, GOOD_ENOUGH_ON_A_FRONT = 1e-3, 1e-2
WORTH_A_TRY = 6e-3  # the same, for a design that only looks better if the surrogate is wrong
KEPT_TO_SETTLE = 4  # solves
FRONT_STEPS = {2: 8, 3: 4}  # between the ends of a Pareto front, by number of objectives
# For a design, the nominal value and standard deviation of each parameter that scatters.
Scatter = Callable[[Mapping[str, Any]], Mapping[str, tuple[float, float]]]


@dataclass(eq=False)
class Candidate:
    design: dict[str, Any]
    values: dict[str, Any]  # the design with its solved outputs
    spread: Spread | None = None


@dataclass(frozen=True)
class Outcome:
    """The designs that meet the specification, or else the nearest one and why none does."""

    feasible: bool
    designs: list[Candidate]
    solves: int
    conflict: list[Requirement] = field(default_factory=list)

    @property
    def chosen(self) -> Candidate:
        """The one to describe in full: on a Pareto front, the middle one."""
        return self.designs[len(self.designs) // 2]

    @property
    def why_not(self) -> str:
        if len(self.conflict) > 1:
            return f"these conflict: {' and '.join(map(str, self.conflict))}"
        if self.conflict:
            return f"{self.conflict[0]} is out of reach"
        return "the solves ran out before one held; allow more"


class VerifiedSearch:
    def __init__(
        self,
        space: DesignSpace,
        specification: Specification,
        predict: Predict,
        solve: Solve,
        scatter: Scatter,
    ) -> None:
        self.space, self.specification, self.solve, self.scatter = (
            space,
            specification,
            solve,
            scatter,
        )
        self.estimate = Estimate(space, predict)
        self.planner = Planner(self.estimate, specification)
        self.candidates: list[Candidate] = []
        self.tried: list[dict[str, Any]] = []
        self.scatter_solves = 0
        self.budget = specification.max_solves or (20 if len(specification.objectives) < 2 else 100)

    def run(self, known: Sequence[Mapping[str, Any]] = ()) -> Outcome:
        """`known` are designs with their outputs, solved already; one may be the answer."""
        for row in known:
            design = self.space.design({name: row[name] for name in self.space.sampled})
            if self.space.contains({**design, **row}) and not self.specification.pass_share:
                self.candidates.append(Candidate(design, dict(row)))
        goals = self._goals()
        self._pursue(goals)
        if len(goals) == 1 and goals[0]:
            self._explore(goals[0])
        if not self.candidates:
            raise WindtwinError("none of the designs that the search tried could be solved")
        feasible = any(map(self._passes, self.candidates))
        chosen = [self._incumbent(goal) for goal in goals] if feasible else [self._incumbent(None)]
        designs = self._front(chosen) if len(chosen) > 1 else chosen
        for candidate in designs if self.specification.scatter else ():
            self._measure_spread(candidate)
        conflict = [] if feasible else self.planner.conflict(LAST_SAFETY)
        return Outcome(feasible, designs, len(self.tried) + self.scatter_solves, conflict)

    def _goals(self) -> Sequence[Goal | None]:
        """None stands for the greatest margin. Several objectives fan out from the ideal point."""
        count = len(self.specification.objectives)
        if not count:
            return [None]
        typical = abs(self._costs_at(np.full(len(self.space.sampled), 0.5))) + 1e-12
        alone = [Goal(0 * typical, np.where(own, typical, np.inf)) for own in np.eye(count)]
        ends = [self.planner.best(goal, 0) for goal in alone]
        reached = np.array([self._costs_at(end) for end in ends if end is not None])
        if len(reached) < count:
            return [Goal(0 * typical, typical)]
        if count == 1:
            return [Goal(0 * typical, np.maximum(abs(reached[0]), 0.1 * typical))]
        ideal, extent = reached.min(axis=0), np.maximum(np.ptp(reached, axis=0), 0.01 * typical)
        steps = FRONT_STEPS.get(count, 2)
        mixes = combinations_with_replacement(np.eye(count), steps)
        return [Goal(ideal + extent * sum(mix) / steps, extent) for mix in mixes]

    def _explore(self, goal: Goal) -> None:
        """Spend spare solves where the surrogate may be wrong enough to hide a better design."""
        while len(self.tried) < self.budget - KEPT_TO_SETTLE and (
            shot := self.planner.long_shot(goal)
        ):
            point, hoped = shot
            design = self.space.rounded(point)
            if design in self.tried or self._cost_to_beat(goal) - hoped < WORTH_A_TRY:
                break
            self._try([design])
        self._pursue([goal], first_round=2)

    def _pursue(self, goals: Sequence[Goal | None], first_round: int = 0) -> None:
        aims: dict[int, Floats | None] = dict.fromkeys(range(len(goals)))
        enough = GOOD_ENOUGH if len(goals) == 1 else GOOD_ENOUGH_ON_A_FRONT
        for number in range(first_round, ROUNDS):
            safety = max(FIRST_SAFETY / 2**number, LAST_SAFETY)
            wanted: list[dict[str, Any]] = []
            for index, near in list(aims.items()):
                aims[index] = point = self._aim(goals[index], safety, near)
                design = self.space.rounded(point)
                settled = number > 0 and self._left_to_gain(goals[index], point) < enough
                if settled or design in self.tried:
                    if safety == LAST_SAFETY or len(goals) > 1:
                        del aims[index]
                elif design not in wanted:
                    wanted.append(design)
            if wanted := wanted[: self.budget - len(self.tried)]:
                self._try(wanted)
            if not aims or len(self.tried) >= self.budget:
                return

    def _aim(self, goal: Goal | None, safety: float, near: Floats | None) -> Floats:
        point = self.planner.best(goal, safety, near) if goal else None
        if point is None and self.specification.requirements:
            point = self.planner.safest(self.specification.requirements, near)[0]
        if point is None:
            raise WindtwinError("the bounds leave no design that meets the study's constraints")
        return point

    def _try(self, designs: list[dict[str, Any]]) -> None:
        results = self.solve(designs)
        self.tried += designs
        self.estimate.learn(self.space.to_unit(designs), results)
        for design, outputs in zip(designs, results, strict=True):
            if outputs is not None and self.space.contains(design):
                self.candidates.append(candidate := Candidate(design, {**design, **outputs}))
                if self.specification.pass_share:
                    self.planner.learn_spread(self._measure_spread(candidate), candidate.values)

    def _measure_spread(self, candidate: Candidate) -> Spread:
        if candidate.spread is None:
            scatter = self.scatter(candidate.design)
            design = candidate.design | {name: nominal for name, (nominal, _) in scatter.items()}
            deviations = {name: deviation for name, (_, deviation) in scatter.items()}
            names = [requirement.name for requirement in self.specification.requirements]
            candidate.spread = measure_spread(
                candidate.values, design, deviations, names, self._solve_part
            )
        return candidate.spread

    def _solve_part(self, parts: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any] | None]:
        self.scatter_solves += len(parts)
        designs = [self.space.design(part) for part in parts]
        return [out and {**d, **out} for d, out in zip(designs, self.solve(designs), strict=True)]

    def _margin(self, candidate: Candidate) -> float:
        """The least margin; for a pass share, also that of the worst part that must pass."""
        margins = [r.margin(candidate.values[r.name]) for r in self.specification.requirements]
        if candidate.spread and self.specification.pass_share:
            margins.append(candidate.spread.margin(candidate.values, self.specification))
        return float(min(margins, default=np.inf))

    def _passes(self, candidate: Candidate) -> bool:
        return self._margin(candidate) >= 0

    def _incumbent(self, goal: Goal | None) -> Candidate:
        passing = list(filter(self._passes, self.candidates))
        if goal is None or not passing:
            return max(self.candidates, key=self._margin)
        return min(passing, key=lambda candidate: goal(self.planner.costs(candidate.values)).max())

    def _left_to_gain(self, goal: Goal | None, point: Floats) -> float:
        if not self.candidates:
            return np.inf
        best, hoped = self._incumbent(goal), self.estimate(point[None])
        margins = self.planner.margins(point[None], hoped, self.specification.requirements)
        margin = np.min(margins, initial=np.inf)
        if goal is None or margin < 0:
            return margin - self._margin(best)
        return self._cost_to_beat(goal) - goal(self.planner.costs(hoped)).max()

    def _cost_to_beat(self, goal: Goal) -> float:
        passing = filter(self._passes, self.candidates)
        return min((goal(self.planner.costs(c.values)).max() for c in passing), default=np.inf)

    def _costs_at(self, point: Floats) -> Floats:
        return self.planner.costs(self.estimate(point[None]))[0]

    def _front(self, chosen: list[Candidate]) -> list[Candidate]:
        """Those that no other beats in every objective, in order of the first."""
        chosen = list(dict.fromkeys(chosen))
        costs = np.array([self.planner.costs(candidate.values) for candidate in chosen])
        return [
            chosen[row]
            for row in np.argsort(costs[:, 0])
            if not ((costs <= costs[row]).all(axis=1) & (costs < costs[row]).any(axis=1)).any()
        ]
