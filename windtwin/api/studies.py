"""Verbs on a study that run as tracked flows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any


def run(
    study: str | Path,
    *,
    count: int | None = None,
    backend: str | None = None,
    waive: Sequence[str] = (),
    workspace: str | Path | None = None,
) -> dict[str, Any]:
    """The whole pipeline. Returns counts, gate verdicts, scores and where everything is."""
    from windtwin.common.workspace import Workspace
    from windtwin.examples import find_study
    from windtwin.flows.launch import launch
    from windtwin.study import load_study

    gates = list(waive) or None
    changes = {"sampling.count": count, "solver.backend": backend, "gates.waive": gates}
    plan = load_study(study, changes)  # a mistake is refused before any server starts
    plan.require_sampled()
    plan.solver.require_backend()
    return launch(
        "windtwin.flows.study:run_study",
        Workspace.at(workspace),
        study=str(find_study(study)),
        count=count,
        backend=backend,
        waive=gates,
    )


def calibrate(
    study: str | Path,
    fit: Sequence[str] = (),
    *,
    backend: str | None = None,
    out: str | Path | None = None,
    workspace: str | Path | None = None,
) -> dict[str, Any]:
    """Fit unknowns, each NAME or NAME=LOW:HIGH, to the study's tests.

    If the tests determine them, a calibrated copy of the study is written to `out`.
    """
    from windtwin.common.workspace import Workspace
    from windtwin.examples import find_study
    from windtwin.flows.launch import launch
    from windtwin.study import load_study

    unknowns = list(fit) or None
    plan = load_study(study, {"solver.backend": backend, "calibration.unknowns": unknowns})
    plan.unknowns()
    plan.solver.require_backend()
    return launch(
        "windtwin.flows.calibration:calibrate_study",
        Workspace.at(workspace),
        study=str(find_study(study)),
        fit=unknowns,
        backend=backend,
        out=out and str(Path(out).resolve()),
    )
