"""What is installed, reachable and licensed, and whether Ansys gives the right numbers."""

from __future__ import annotations

import os
import platform
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from windtwin.common.errors import WindtwinError
from windtwin.common.workspace import Workspace

if TYPE_CHECKING:
    from windtwin.study import MountStudy

# How far Ansys may be from the built-in solver, in percent: each mesh is allowed its own error.
AGREEMENT = {"vertical_stiffness": 5, "lateral_stiffness": 5, "rubber_stress": 15}

Status = Literal["ok", "failed", "missing", "not run"]


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str


def doctor(
    study: str | Path = "generator-mount",
    *,
    backend: str | None = None,
    workspace: str | Path | None = None,
) -> dict[str, Any]:
    """Each check with its status, and whether all is `ok`.

    The study gives the Ansys settings and the design on which the two solvers are compared.
    Ansys may be missing unless it is the back end.
    """
    from importlib.metadata import version

    from windtwin.common.addresses import MLFLOW_API, PREFECT_API
    from windtwin.study import MountStudy, load_study

    plan = load_study(study, {"solver.backend": backend})
    if not isinstance(plan, MountStudy):
        solver = plan.solver.model_dump(exclude_unset=True)
        plan = load_study("generator-mount", {"solver": solver})
    assert isinstance(plan, MountStudy)
    python = f"{version('windtwin')} on Python {platform.python_version()}, {platform.system()}"
    builtin: dict[str, float] = {}
    checks = [
        Check("windtwin", "ok", python),
        _check("Prefect", partial(_server, Workspace.at(workspace), PREFECT_API)),
        _check("MLflow", partial(_server, Workspace.at(workspace), MLFLOW_API)),
        _check("Built-in solver", partial(_solve_builtin, plan, builtin)),
        *_ansys_checks(plan, builtin),
    ]
    faults = ("failed", "missing") if plan.solver.backend == "ansys" else ("failed",)
    return {
        "ok": not any(check.status in faults for check in checks),
        "checks": [asdict(check) for check in checks],
    }


def _check(name: str, find: Callable[[], str], otherwise: Status = "failed") -> Check:
    from windtwin.fem.backends.base import SolveError

    try:
        return Check(name, "ok", find())
    except WindtwinError as error:
        return Check(name, otherwise, str(error))
    except SolveError as error:
        return Check(name, "failed", f"{error.cause}: {error.detail}")


def _server(workspace: Workspace, variable: str) -> str:
    import httpx

    from windtwin.common.addresses import server_address

    url = server_address(workspace, variable) or ""
    if not url.startswith("http"):
        return f"embedded, since {variable} names no server"
    try:
        httpx.get(f"{url.rstrip('/')}/health", timeout=5).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise WindtwinError(
            f"no healthy answer at {variable} ({type(error).__name__}); start it, or unset that"
        ) from None
    return f"answers at {variable}" if os.environ.get(variable) else "answers, under windtwin serve"


def _ansys_checks(plan: MountStudy, builtin: dict[str, float]) -> Iterator[Check]:
    from windtwin.common.console import console
    from windtwin.fem.backends.ansys.block import check_block, check_licence
    from windtwin.fem.backends.ansys.installation import (
        find_geometry,
        find_mechanical,
        find_packages,
    )
    from windtwin.fem.pool import run_one
    from windtwin.fem.seats import home

    options, logs = plan.solver.ansys, home() / "logs" / "doctor"
    solver = plan.solver.model_copy(update={"backend": "ansys", "retries": 0})
    found = [_check("PyAnsys", find_packages, "missing")]
    for name, find in (("Mechanical", find_mechanical), ("Geometry service", find_geometry)):
        if found[0].status == "ok":
            found.append(_check(name, partial(find, options), "missing"))
    yield from found

    def compare() -> str:
        return _compare(_solve(plan, "ansys", logs / "design"), builtin)

    trials: dict[str, Callable[[], str]] = {
        "Licence": partial(run_one, check_licence, options, solver, logs / "licence"),
        "Block in Ansys": partial(run_one, check_block, options, solver, logs / "block"),
        "Nominal design in Ansys": compare,
    }
    lacking = next((check.name for check in found if check.status != "ok"), None)
    for name, trial in trials.items():
        if lacking:
            yield Check(name, "not run", f"needs {lacking}")
            continue
        console.print(f"Checking: {name}")
        if (check := _check(name, trial)).status != "ok":
            lacking, check = name, Check(name, "failed", f"{check.detail} (see {logs})")
        yield check


def _solve(plan: MountStudy, backend: str, logs: Path | None = None) -> dict[str, float]:
    from dataclasses import replace

    from windtwin.fem.pool import run_one

    solver = plan.solver.model_copy(update={"backend": backend, "retries": 0})
    evaluator = replace(plan.evaluator, solver=solver)
    result = run_one(evaluator, plan.space.design(), evaluator.solver, logs)
    if result.status != "ok":
        raise WindtwinError(f"{result.status}: {result.detail}")
    return result.outputs


def _solve_builtin(plan: MountStudy, outputs: dict[str, float]) -> str:
    outputs |= _solve(plan, "builtin")
    return f"{plan.name} has a vertical stiffness of {outputs['vertical_stiffness']:.4g} kN/mm"


def _compare(ansys: dict[str, float], builtin: dict[str, float]) -> str:
    if not builtin:
        raise WindtwinError("it was solved, but the built-in solver gave nothing to compare with")
    gaps = {name: 100 * (ansys[name] / builtin[name] - 1) for name in AGREEMENT}
    text = ", ".join(
        f"{name} {ansys[name]:.4g} ({gap:+.1f}% from built-in, limit {AGREEMENT[name]}%)"
        for name, gap in gaps.items()
    )
    if not all(abs(gap) <= AGREEMENT[name] for name, gap in gaps.items()):
        raise WindtwinError(text)
    return text
