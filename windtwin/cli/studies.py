"""run and calibrate."""

from pathlib import Path
from typing import Annotated

import typer

import windtwin
from windtwin.cli.app import (
    Backend,
    Count,
    Json,
    StudyArgument,
    Waive,
    WorkspaceOption,
    aligned,
    app,
    show,
)
from windtwin.common.errors import WindtwinError


@app.command()
def run(
    study: StudyArgument,
    count: Count = None,
    backend: Backend = None,
    waive: Waive = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Check, sample and solve a study, then train and register its surrogate."""
    done = windtwin.run(study, count=count, backend=backend, waive=waive or (), workspace=workspace)
    fits = [f"{name} {s['r2']:.4f}" for name, s in done["metrics"].items() if s["r2"] is not None]
    rank = "the champion" if done["champion"] else "an earlier version stays the champion"
    summary = {
        "Designs": f"{done['solved']} solved, {done['reused']} reused, {done['failed']} failed",
        "Mesh": done["gates"]["mesh"],
        "Tests": done["gates"]["validation"],
        "Held-out R²": ", ".join(fits),
        "Model": f"{done['model']}, version {done['model_version']} ({rank})",
        "Dataset": done["dataset"],
        "Report": done["report"],
        "MLflow run": done["mlflow_run"],
    }
    if target := done["target_error"]:
        outcome = "reached" if done["error"] <= target else "NOT reached; raise the count"
        summary = {
            "Accuracy": f"{done['error']:.2f}%, for a target of {target:g}%: {outcome}"
        } | summary
    show(done, as_json, aligned(summary))


@app.command()
def calibrate(
    study: StudyArgument,
    fit: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=LOW:HIGH]", help="An unknown. Default: the study's, or modulus_scale."
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Default: a new STUDY-calibrated.toml.")] = None,
    backend: Backend = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Fit unknowns to the study's physical tests, and write a calibrated copy of it."""
    done = windtwin.calibrate(study, fit or (), backend=backend, out=out, workspace=workspace)
    summary = {}
    for name, unknown in done["unknowns"].items():
        spread = f" ± {unknown['uncertainty']:.1f}%" if done["determined"] else ""
        summary[name] = f"{unknown['before']:.4g} -> {unknown['after']:.4g}{spread}"
    for test in done["tests"]:
        role = "fitted" if test["fitted"] else "independent"
        summary[test["name"]] = (
            f"error {test['error_before']:.1f}% -> {test['error']:.1f}% ({role})"
        )
    summary |= {
        "Verdict": done["verdict"],
        "Study": done["study"] or "not written",
        "Report": done["report"],
    }
    show(done, as_json, aligned(summary))
    if problems := done["doubts"] + done["faults"]:
        raise WindtwinError("\n".join(problems))
