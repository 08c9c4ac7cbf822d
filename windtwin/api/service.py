"""The service."""

from pathlib import Path


def serve(
    workspace: str | Path | None = None, *, prefect_port: int = 4200, mlflow_port: int = 5000
) -> None:
    """Run Prefect's UI, MLflow's UI and every deployment on loopback, until interrupted."""
    from windtwin.common.workspace import Workspace
    from windtwin.flows import service

    service.serve(Workspace.at(workspace), prefect_port, mlflow_port)
