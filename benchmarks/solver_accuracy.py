"""The built-in solver's default results against references, the papers, finer meshes and itself.

python -m benchmarks.solver_accuracy
"""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.peers.references import REFERENCES, cone
from benchmarks.tables import print_table
from windtwin.data.sampling import Sampling
from windtwin.data.store import sample
from windtwin.fem.backends.builtin import body
from windtwin.fem.batch import Batch, tabulate
from windtwin.study import Study, load_study

OUTPUTS = ["vertical_stiffness", "lateral_stiffness", "rubber_stress"]
COUNTS = {"generator-mount": 1000, "gearbox-mount": 500}
ON_FINER_MESHES = {"generator-mount": 100, "gearbox-mount": 4}
# The generator-mount paper's Ansys results: vertical and lateral stiffness, and rubber mass.
PUBLISHED = [
    (cone(17, 17, 3, 30, 80, 36, "shore-50"), (6.87, 7.61, np.nan)),
    (cone(12.57, 19.57, 4.69, 21.17, 76.53, 38.43, "shore-50"), (4.29, 9.84, 1.08)),
    (cone(14.74, 14.73, 4.67, 23.47, 88.96, 35.75, "shore-50"), (7.94, 14.94, 1.18)),
    (cone(8.46, 10.58, 2.04, 22.02, 97.34, 27.29, "shore-50"), (20.54, 40.86, 0.66)),
    (cone(18.71, 13.13, 2.41, 30.86, 67.04, 31.16, "shore-60"), (7.53, 7.59, 0.79)),
    (cone(13.82, 10.19, 4.80, 34.08, 74.93, 25.73, "shore-60"), (19.55, 15.78, 0.66)),
    (cone(13.21, 17.04, 2.82, 18.87, 96.97, 33.73, "shore-60"), (8.73, 23.88, 1.23)),
]


def solve(study: Study, designs: list[dict], **solver: int) -> pd.DataFrame:
    evaluator = replace(study.evaluator, solver=study.solver.model_copy(update=solver))
    results = Batch()(evaluator, [study.space.design(design) for design in designs])
    return tabulate(results, [*OUTPUTS, "rubber_mass", "rollover_share"])


def beside(ours: float, theirs: float) -> str:
    return (
        f"{ours:.4g}" if np.isnan(theirs) else f"{ours:.4g} / {theirs:g} ({ours / theirs - 1:+.1%})"
    )


def name(design: dict) -> str:
    return ", ".join(map(str, design.values()))


def spread(ratios: pd.DataFrame) -> list[str]:
    """The median, 90th percentile and greatest difference from 1, in percent."""
    found = 100 * abs(ratios[OUTPUTS] - 1).quantile([0.5, 0.9, 1])
    return [" / ".join(f"{value:.2g}" for value in found[output]) for output in OUTPUTS]


def compare_with_references(studies: dict[str, Study]) -> None:
    rows = []
    for part, references in REFERENCES.items():
        ours = solve(studies[part], [design for design, _ in references])
        for row, (design, expected) in enumerate(references):
            rows.append([name(design), *(beside(ours[n][row], expected[n]) for n in OUTPUTS)])
    print_table(["Design: ours / reference", *OUTPUTS], rows)

    columns = [*OUTPUTS[:2], "rubber_mass"]
    ours = solve(studies["generator-mount"], [design for design, _ in PUBLISHED])[
        columns
    ].to_numpy()
    rows = [
        [name(d), *map(beside, found, theirs)]
        for (d, theirs), found in zip(PUBLISHED, ours, strict=True)
    ]
    print_table(["Design: ours / published", *columns], rows)


def survey(study: Study, count: int, on_finer_meshes: int) -> None:
    designs = study.space.designs(sample(study.space, Sampling(count=count, seed=7)))[
        study.space.sampled
    ]
    records = designs.to_dict("records")
    solved = solve(study, records)
    print(
        f"{study.name}, {count} designs: {dict(Counter(solved.status))}; "
        f"rollover share over 0.03% in {(solved.rollover_share > 0.03).sum()}, "
        f"over 1% in {(solved.rollover_share > 1).sum()}"
    )

    rows = []
    for level in (3, 4):
        finer = solve(study, records[:on_finer_meshes], mesh_level=level)
        label = f"Mesh level {level} ({(finer.status == 'ok').sum()} of {on_finer_meshes} solve)"
        rows.append([label, *spread((solved[OUTPUTS] / finer[OUTPUTS]).dropna())])

    step = 0.005 * designs.agg(np.ptp)
    sides = [
        solve(study, (designs[:50] + sign * step).to_dict("records"))[OUTPUTS] for sign in (-1, 1)
    ]
    rows.append(
        [
            "The mean of its neighbours, 0.5% of each range away",
            *spread((2 * solved[OUTPUTS] / sum(sides)).dropna()),
        ]
    )

    usual, worst = body.ROLLOVER_STOP, solved.rollover_share.nlargest(10).index
    for factor in (0.5, 2):
        body.ROLLOVER_STOP = factor * usual
        results = [study.evaluator(study.space.design(records[n])) for n in worst]
        changed = tabulate(results, OUTPUTS).set_axis(worst)
        count = (changed.status == "ok").sum()
        label = f"The rollover stop times {factor:g}, where it carries most ({count} of 10 solve)"
        rows.append([label, *spread((solved[OUTPUTS] / changed[OUTPUTS]).dropna())])
    body.ROLLOVER_STOP = usual
    print_table(["Difference in %: median / 90% / greatest", *OUTPUTS], rows)


if __name__ == "__main__":
    studies = {part: load_study(part) for part in COUNTS}
    compare_with_references(studies)
    for part, study in studies.items():
        survey(study, COUNTS[part], ON_FINER_MESHES[part])
