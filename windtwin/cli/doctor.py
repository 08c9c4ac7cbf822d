"""doctor."""

import typer

import windtwin
from windtwin.cli.app import Backend, Json, StudyArgument, WorkspaceOption, aligned, app, show


@app.command()
def doctor(
    study: StudyArgument = "generator-mount",
    backend: Backend = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Say what is installed, reachable and licensed. With Ansys, check its numbers too."""
    result = windtwin.doctor(study, backend=backend, workspace=workspace)
    rows = {check["name"]: f"{check['status']:<7}  {check['detail']}" for check in result["checks"]}
    show(result, as_json, aligned(rows))
    raise typer.Exit(0 if result["ok"] else 1)
