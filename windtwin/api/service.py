"""The service."""

from contextlib import suppress
from pathlib import Path

from windtwin.common.errors import WindtwinError


def serve(
    workspace: str | Path | None = None, *, prefect_port: int = 4200, mlflow_port: int = 5000
) -> None:
    """Run Prefect's UI, MLflow's UI and every deployment on loopback, until interrupted."""
    import asyncio

    from windtwin.common.workspace import Workspace
    from windtwin.flows import service

    with suppress(RuntimeError):  # raised where no event loop runs
        asyncio.get_running_loop()
        raise WindtwinError("serve cannot run in a notebook; run `windtwin serve` in a terminal")
    service.serve(Workspace.at(workspace), prefect_port, mlflow_port)
