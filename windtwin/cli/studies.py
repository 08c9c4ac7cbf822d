"""run."""

from typing import Annotated

import typer

import windtwin
from windtwin.cli.app import (
    Backend,
    Count,
    Json,
    StudyArgument,
    WorkspaceOption,
    aligned,
    app,
    show,
)


@app.command()
def run(
    study: StudyArgument,
    count: Count = None,
    backend: Backend = None,
    waive: Annotated[
        list[str] | None, typer.Option(metavar="GATE", help="Go on if mesh or validation fails.")
    ] = None,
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
    show(done, as_json, aligned(summary))
