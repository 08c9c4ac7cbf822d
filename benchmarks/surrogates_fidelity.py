"""A few fine solves that correct many coarse ones, beside each set alone.

python benchmarks/surrogates_fidelity.py [SEEDS]
"""

import sys

import pandas as pd
from surrogates import solved, study_card

from windtwin.models.fitting import fit_champion, fit_corrected
from windtwin.models.scores import score

STUDY, COARSE, FINE = "generator-mount", {"mesh_level": 1}, {"mesh_level": 3}


def main(seeds: int = 3) -> None:
    fresh, found = solved(STUDY, 300, 1000, **FINE), []
    for seed in range(seeds):
        coarse, fine = solved(STUDY, 200, seed, **COARSE), solved(STUDY, 20, 100 + seed, **FINE)
        card = study_card(STUDY, pd.concat([coarse, fine]), seed)
        corrected = fit_corrected(card, fine, coarse).surrogate
        models = {
            "20 fine": fit_champion(card, fine).surrogate,
            "200 coarse": corrected.base,
            "corrected": corrected,
        }
        scores = {
            n: score(card.outputs, fresh, model.intervals(fresh)) for n, model in models.items()
        }
        scores["corrected, its own leave-one-out estimate"] = corrected.card.metrics
        found += [
            {"model": model, "output": output, **measures}
            for model, by_output in scores.items()
            for output, measures in by_output.items()
        ]
    for measure in ("error", "coverage"):
        table = pd.DataFrame(found).pivot_table(measure, "model", "output", sort=False)
        table["mean"] = table.mean(axis=1)
        print(f"\n{measure} on fresh fine solves\n{table.round(3).to_string()}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
