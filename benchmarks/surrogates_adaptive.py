"""Designs added where they help most, beside a Latin hypercube of the same size.

python benchmarks/surrogates_adaptive.py [SEEDS]
"""

import sys

import pandas as pd
from surrogates import solved, study_card

import windtwin
from windtwin.models.adaptive import most_useful
from windtwin.models.fitting import fit_quickly
from windtwin.models.scores import score

STUDY, START, BATCH, TOTAL = "generator-mount", 40, 20, 120


def main(seeds: int = 3) -> None:
    fresh, found = solved(STUDY, 400, 1000), []
    for seed in range(seeds):
        rows, card = solved(STUDY, START, seed), study_card(STUDY, fresh, seed)
        candidates = windtwin.sample(STUDY, 1000, seed=100 + seed)
        for _ in range((TOTAL - START) // BATCH):
            added = windtwin.solve(STUDY, most_useful(fit_quickly(card, rows), candidates, BATCH))
            rows = pd.concat([rows, added], ignore_index=True)
        for name, table in {"adaptive": rows, "hypercube": solved(STUDY, TOTAL, seed)}.items():
            predicted = fit_quickly(card, table).intervals(fresh)
            errors = [s["error"] for s in score(card.outputs, fresh, predicted).values()]
            worst = 100 * (predicted[card.outputs] / fresh[card.outputs] - 1).abs().max().mean()
            found.append({"designs": name, "mean error": sum(errors) / len(errors), "worst": worst})
    print(pd.DataFrame(found).groupby("designs").mean().round(3))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
