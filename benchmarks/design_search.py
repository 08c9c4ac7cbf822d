"""`optimize` against differential evolution run directly on the solver, and its pass shares.

    python -m benchmarks.design_search WORKSPACE

The workspace must hold a finished `windtwin run generator-mount`. Each specification is drawn
round a random design, so it can be met.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

from benchmarks.tables import print_table
from windtwin.common.workspace import Workspace
from windtwin.fem.batch import Batch, tabulate
from windtwin.models.search.specification import Specification
from windtwin.models.search.verified import Outcome
from windtwin.models.store import ModelStore
from windtwin.models.surrogate import Surrogate
from windtwin.study import Study, load_study
from windtwin.tasks.search import verified_search

SPECIFICATIONS = 10
POPULATION, GENERATIONS = 5, 70  # the first is per parameter
SCATTER = {"hardness": 1.5, "inner_rubber": 0.15, "outer_rubber": 0.15, "length": 0.3, "taper": 0.2}


def solve(study: Study, unit: np.ndarray) -> pd.DataFrame:
    designs = [study.space.design(row) for row in study.space.designs(unit).to_dict("records")]
    return tabulate(Batch()(study.evaluator, designs), study.targets)


def draw_specification(study: Study, rng: np.random.Generator, number: int) -> Specification:
    [known] = solve(study, rng.uniform(0.1, 0.9, (1, 6))).to_dict("records")
    windows = [
        f"{name}={known[name] * rng.uniform(0.88, 0.97):.3g}"
        f":{known[name] * rng.uniform(1.03, 1.12):.3g}"
        for name in ("vertical_stiffness", "lateral_stiffness")
    ]
    aim, capped = (
        ("rubber_mass", "rubber_stress") if number % 3 else ("rubber_stress", "rubber_mass")
    )
    return Specification(
        require=[*windows, f"{capped}=:{known[capped] * rng.uniform(1.05, 1.3):.3g}"],
        minimize=[aim],
    )


def evolve(study: Study, specification: Specification) -> tuple[float, int]:
    """The best feasible value that it meets. A miss of 1% costs as much as 5% of the objective."""
    best, solves = np.inf, 0

    def penalised(unit: np.ndarray) -> np.ndarray:
        nonlocal best, solves
        solved = solve(study, unit.T)
        value, margin = solved[specification.minimize[0]], specification.least_margin(solved)
        best, solves = np.fmin(best, value[margin >= 0].min()), solves + len(solved)
        return (np.log(value) + 5 * np.maximum(-margin, 0)).fillna(99).to_numpy()

    differential_evolution(
        penalised,
        [(0, 1)] * 6,
        popsize=POPULATION,
        maxiter=GENERATIONS,
        recombination=0.9,
        tol=0,
        rng=0,
        polish=False,
        vectorized=True,
        updating="deferred",
    )
    return best, solves


def main(workspace: str) -> None:
    study, rng = load_study("generator-mount"), np.random.default_rng(11)
    surrogate = Surrogate.load(ModelStore(Workspace.at(workspace), study.name).path())

    def search(specification: Specification) -> Outcome:
        return verified_search(
            study.changed(optimize=specification), study.space, surrogate, Batch()
        ).run()

    def race(specification: Specification) -> list[object]:
        outcome, (theirs, solves) = search(specification), evolve(study, specification)
        aim = specification.minimize[0]
        ours = outcome.chosen.values[aim] if outcome.feasible else np.nan
        return [
            aim,
            f"{ours:.4f}",
            outcome.solves,
            f"{theirs:.4f}",
            solves,
            f"{ours / theirs - 1:+.2%}",
        ]

    def shares(specification: Specification, required: float | None) -> list[object]:
        specification = specification.model_copy(
            update={"scatter": SCATTER, "pass_share": required}
        )
        chosen = search(specification).chosen
        parts = tabulate(Batch()(study.evaluator, chosen.spread.parts), study.targets)
        direct = 100 * (specification.least_margin(parts) >= 0).mean()
        return [
            required or "none",
            f"{chosen.spread.pass_share(chosen.values, specification):.1f}",
            f"{direct:.1f}",
        ]

    drawn = list(map(partial(draw_specification, study, rng), range(SPECIFICATIONS)))
    print_table(
        ["Required, %", "Predicted, %", "500 direct solves, %"],
        map(shares, drawn, (None, None, 60, 70)),
    )
    print_table(
        ["Minimised", "windtwin", "Solves", "Evolution", "Solves", "Difference"], map(race, drawn)
    )


if __name__ == "__main__":
    main(sys.argv[1])
