"""CPU time per design of the built-in solver and its peers, on one thread.

    python -m benchmarks.solver_speed

Each peer gets the cheapest mesh, per load case, that is within 2% on stiffness and 5% on stress of
every reference design. A coarse mesh can pass those few by cancellation, so it is also judged on
random designs against a fine NGSolve solve. "Equal accuracy" is the cheapest mesh that holds the
same limits there too, or windtwin's worst error where that is larger.
"""

import argparse
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.peers.catalogue import PEERS, LoadCase, Peer
from benchmarks.peers.comparison import Outputs, attempt, error, fine_outputs, mount_of
from benchmarks.peers.problem import Grid, Mount
from benchmarks.peers.references import CLAMPING, REFERENCES, TOLERANCES
from benchmarks.tables import print_table
from windtwin.data.store import sample
from windtwin.fem.evaluator import Design
from windtwin.study import MountStudy, load_study

OURS = "windtwin"
HEADER = (
    "Solver",
    "Meshes: vertical; lateral",
    "Reference error, %",
    "Random error, %",
    "CPU s",
    "Ratio",
    "Meshes at equal accuracy",
    "CPU s",
    "Ratio",
)

Grids = tuple[Grid | None, ...]  # one per load case; None if no rung is accurate enough


class Check(NamedTuple):
    design: Design
    mount: Mount
    expected: Outputs


def random_checks(study: MountStudy, cpp: bool) -> list[Check]:
    """The study's sample, less the designs on which the fine solve does not converge."""
    clamping = {name: value for name, value in CLAMPING.items() if name in study.space.fixed}
    checks = []
    for row in study.space.designs(sample(study.space, study.sampling)).to_dict("records"):
        design = study.space.design(row | clamping)
        mount = mount_of(study, design)
        if expected := fine_outputs(mount, cpp):
            checks.append(Check(design, mount, expected))
    return checks


def worst(results: Sequence[Outputs], checks: Sequence[Check], names: Sequence[str]) -> Outputs:
    pairs = list(zip(results, checks, strict=True))
    return {name: max(abs(error(r, c.expected, name)) for r, c in pairs) for name in names}


@cache
def outputs_of(solve: Callable, mount: Mount, grid: Grid) -> Outputs:
    return attempt(solve, mount, grid)


def case_errors(case: LoadCase, grid: Grid, checks: Sequence[Check]) -> Outputs:
    results = [outputs_of(case.solve, check.mount, grid) for check in checks]
    return worst(results, checks, case.outputs)


def cheapest(peer: Peer, *demands: tuple[Sequence[Check], Outputs]) -> Grids:
    """The first rung of each ladder whose errors on each set of checks are within its limits."""

    def holds(case: LoadCase, grid: Grid) -> bool:
        return all(
            found <= limits[name]
            for checks, limits in demands
            for name, found in case_errors(case, grid, checks).items()
        )

    return tuple(next(filter(partial(holds, case), case.ladder), None) for case in peer.cases)


def peer_errors(peer: Peer, grids: Grids, checks: Sequence[Check]) -> Outputs:
    pairs = zip(peer.cases, grids, strict=True)
    return {
        k: v for case, grid in pairs if grid for k, v in case_errors(case, grid, checks).items()
    }


def solve_all(peer: Peer, grids: Grids, check: Check) -> None:
    for case, grid in zip(peer.cases, grids, strict=True):
        case.solve(check.mount, grid)


def cpu_seconds(
    solvers: Mapping[Hashable, Callable[[Check], object]], checks: Sequence[Check], rounds: int
) -> dict[Hashable, float]:
    """The mean over designs of the best round. Solvers take turns, so all see the same machine."""
    times = np.empty((rounds, len(checks), len(solvers)))
    calls = list(solvers.values())
    for index in np.ndindex(times.shape):
        start = time.process_time()
        calls[index[2]](checks[index[1]])
        times[index] = time.process_time() - start
    return dict(zip(solvers, times.min(axis=0).mean(axis=0), strict=True))


def show_errors(errors: Outputs) -> str:
    found = [errors.get(name, np.nan) for name in TOLERANCES]
    return " / ".join(f"{value:.1f}" for value in found).replace("inf", "fails").replace("nan", "-")


def show_grids(grids: Grids) -> str:
    return "; ".join(str(grid or "none") for grid in grids)


def compare(name: str, designs: int, rounds: int, cpp: bool) -> None:
    study = load_study(name, {"sampling.count": designs, "sampling.seed": 0})
    rows = [(study.space.design(given), expected) for given, expected in REFERENCES[name]]
    references = [Check(design, mount_of(study, design), expected) for design, expected in rows]
    randoms = random_checks(study, cpp)

    def ours(check: Check) -> Outputs:
        return study.evaluator(check.design).outputs

    our_errors = [
        worst([*map(ours, checks)], checks, TOLERANCES) for checks in (references, randoms)
    ]
    equal = {output: max(limit, our_errors[1][output]) for output, limit in TOLERANCES.items()}
    peers = [peer for peer in PEERS[name] if cpp or not peer.needs_cpp]
    gate = references, TOLERANCES
    chosen = [
        (peer, cheapest(peer, gate), cheapest(peer, gate, (randoms, equal))) for peer in peers
    ]

    solvers = {OURS: ours} | {
        (peer.name, grids): partial(solve_all, peer, grids)
        for peer, *choices in chosen
        for grids in choices
        if all(grids)
    }
    seconds = cpu_seconds(solvers, references, rounds)

    def cost(key: Hashable) -> tuple[str, str]:
        if key not in seconds:
            return "-", "-"
        return f"{seconds[key]:.3f}", f"{seconds[key] / seconds[OURS]:.2f}"

    table = [(OURS, "default", *map(show_errors, our_errors), *cost(OURS), "default", *cost(OURS))]
    for peer, grids, finer in chosen:
        errors = [show_errors(peer_errors(peer, grids, checks)) for checks in (references, randoms)]
        first = show_grids(grids), *errors, *cost((peer.name, grids))
        table.append((peer.name, *first, show_grids(finer), *cost((peer.name, finer))))
    print(f"## {name}\n")
    print(
        f"Worst errors, as vertical / lateral / stress, on {len(references)} reference designs and "
        f"on the {len(randoms)} of {designs} random ones with a fine solve. Equal accuracy "
        f"is within {show_errors(equal)}. Meshes count elements along x through each rubber layer "
        f"x around. Ratios are to {OURS}.\n"
    )
    print_table(HEADER, table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--study", choices=PEERS, help="only this one")
    parser.add_argument("--designs", type=int, default=8, help="random designs per study")
    parser.add_argument("--rounds", type=int, default=7, help="timings to take the best of")
    parser.add_argument("--no-cpp", action="store_true", help="skip peers that compile C++")
    options = parser.parse_args()
    with threadpool_limits(1):
        for name in [options.study] if options.study else PEERS:
            compare(name, options.designs, options.rounds, cpp=not options.no_cpp)


if __name__ == "__main__":
    main()
