"""The built-in solver's default results against NGSolve on a fine mesh, off the reference designs.

    python -m benchmarks.solver_cross_check

Only windtwin has a term that stands in for rubber lying on the steel. `rollover_share` is the part
of the load that it carries: where that is not zero, the two solve slightly different problems.
"""

import argparse

from threadpoolctl import threadpool_limits

from benchmarks.peers.comparison import Outputs, error, fine_outputs, mount_of
from benchmarks.peers.references import TOLERANCES, cone, shells
from benchmarks.tables import print_table
from windtwin.study import load_study

DESIGNS = {
    "generator-mount": (
        cone(14, 11, 3.5, 18, 95, 32, "shore-50"),
        cone(16, 19, 2, 36, 88, 26, "shore-50"),
        cone(19, 15, 4.5, 25, 72, 39, "shore-50"),
        cone(9, 14, 3, 28, 64, 30, "shore-65"),
        cone(13, 13, 3, 55, 75, 35, "shore-60"),
        cone(12, 9, 2.5, 27, 85, 34, "shore-50") | {"rubber_layers": 3},
    ),
    "gearbox-mount": (
        shells(14, 11, 19, 8),
        shells(15.5, 9.5, 20.5, 6) | {"precompression": 1.5},
        shells(15, 10, 20, 4.5) | {"pin_radius": 170, "length": 150},
    ),
}
HEADER = "Design", "Vertical, kN/mm", "Lateral, kN/mm", "Stress, MPa", "rollover_share, %"


def cell(ours: Outputs, fine: Outputs, name: str) -> str:
    both = " / ".join(f"{outputs[name]:.4g}" if outputs else "fails" for outputs in (ours, fine))
    return f"{both} ({error(ours, fine, name):+.1f}%)" if ours and fine else both


def compare(name: str, cpp: bool) -> None:
    study, rows = load_study(name), []
    for given in DESIGNS[name]:
        design = study.space.design(given)
        ours, fine = study.evaluator(design).outputs, fine_outputs(mount_of(study, design), cpp)
        cells = [cell(ours, fine, output) for output in TOLERANCES]
        rollover = f"{ours['rollover_share']:.2f}" if ours else "-"
        rows.append((", ".join(map(str, given.values())), *cells, rollover))
    names = dict.fromkeys(parameter for given in DESIGNS[name] for parameter in given)
    print(f"## {name}\n\nwindtwin / NGSolve (difference). A design lists {', '.join(names)}.\n")
    print_table(HEADER, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--no-cpp", action="store_true", help="run NGSolve without a compiler")
    options = parser.parse_args()
    with threadpool_limits(1):
        for name in DESIGNS:
            compare(name, cpp=not options.no_cpp)


if __name__ == "__main__":
    main()
