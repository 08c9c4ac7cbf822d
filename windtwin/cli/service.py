"""serve."""

from typing import Annotated

import typer

import windtwin
from windtwin.cli.app import WorkspaceOption, app


@app.command()
def serve(
    prefect_port: Annotated[int, typer.Option(min=1, max=65535)] = 4200,
    mlflow_port: Annotated[int, typer.Option(min=1, max=65535)] = 5000,
    workspace: WorkspaceOption = None,
) -> None:
    """Start Prefect's UI, MLflow's UI and the schedules in schedules.toml."""
    windtwin.serve(workspace, prefect_port=prefect_port, mlflow_port=mlflow_port)
