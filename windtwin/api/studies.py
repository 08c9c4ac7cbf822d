"""Verbs on a study that run as tracked flows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from windtwin.api.lists import listed


def run(
    study: str | Path,
    *,
    count: int | None = None,
    backend: str | None = None,
    waive: str | Sequence[str] = (),
    workspace: str | Path | None = None,
) -> dict[str, Any]:
    """The whole pipeline. Returns counts, gate verdicts, scores and where everything is."""
    from windtwin.api.launching import launch_on_study
    from windtwin.study import load_study

    gates = listed(waive) or None
    changes = {"sampling.count": count, "solver.backend": backend, "gates.waive": gates}
    plan = load_study(study, changes)  # a mistake is refused before any server starts
    plan.require_sampled()
    return launch_on_study(
        "study:run_study",
        study,
        plan,
        workspace,
        count=count,
        backend=backend,
        waive=gates,
    )


def calibrate(
    study: str | Path,
    fit: str | Sequence[str] = (),
    *,
    backend: str | None = None,
    out: str | Path | None = None,
    workspace: str | Path | None = None,
) -> dict[str, Any]:
    """Fit unknowns, each NAME or NAME=LOW:HIGH, to the study's tests.

    If the tests determine them, a calibrated copy of the study is written to `out`.
    """
    from windtwin.api.launching import launch_on_study
    from windtwin.study import load_study

    unknowns = listed(fit) or None
    plan = load_study(study, {"solver.backend": backend, "calibration.unknowns": unknowns})
    plan.unknowns()
    return launch_on_study(
        "calibration:calibrate_study",
        study,
        plan,
        workspace,
        fit=unknowns,
        backend=backend,
        out=out and str(Path(out).expanduser().resolve()),
    )


def optimize(
    study: str | Path,
    *,
    require: Sequence[str] | Mapping[str, tuple[float | None, float | None]] = (),
    minimize: str | Sequence[str] = (),
    maximize: str | Sequence[str] = (),
    set: Sequence[str] | Mapping[str, Any] = (),
    compounds: Sequence[str] = (),
    scatter: Mapping[str, Any] | None = None,
    pass_share: float | None = None,
    max_solves: int | None = None,
    backend: str | None = None,
    waive: str | Sequence[str] = (),
    out: str | Path | None = None,
    workspace: str | Path | None = None,
) -> dict[str, Any]:
    """Solved designs that meet a specification, as the DataFrame `designs` among the results.

    Windows are text such as "length=60:90", or pairs by name with None for an open end. If
    `feasible` is false, `designs` holds the nearest design and `conflict` what stands in the way.
    """
    import pandas as pd

    from windtwin.api.launching import launch_on_study
    from windtwin.api.tables import check_out, deliver
    from windtwin.study.search import load_search

    check_out(out, study=study)
    lists = {
        "require": require,
        "minimize": minimize,
        "maximize": maximize,
        "set": set,
        "compounds": compounds,
    }
    asked: dict[str, Any] = {key: _texts(given) or None for key, given in lists.items()}
    asked |= {"scatter": scatter or None, "pass_share": pass_share, "max_solves": max_solves}
    plan, _, _ = load_search(study, asked, backend, listed(waive) or None)
    done = launch_on_study(
        "optimize:optimize_design",
        study,
        plan,
        workspace,
        backend=backend,
        waive=listed(waive) or None,
        **asked,
    )
    marks = {"meets_specification": done["feasible"]} | ({"mock": True} if done["mock"] else {})
    designs = pd.DataFrame(done["designs"])
    deliver(designs.assign(**marks), out)
    return done | {"designs": designs}


def _texts(given: str | Sequence[str] | Mapping[str, Any]) -> list[str]:
    if not isinstance(given, Mapping):
        return listed(given)
    ends = {name: v if isinstance(v, tuple | list) else [v] for name, v in given.items()}
    return [
        f"{name}=" + ":".join("" if end is None else str(end) for end in v)
        for name, v in ends.items()
    ]
