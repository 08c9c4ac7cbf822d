"""Which Prefect and MLflow servers a workspace uses, and where a browser finds them."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from windtwin.common.errors import WindtwinError
from windtwin.common.files import atomic
from windtwin.common.workspace import Workspace

PREFECT_PORT, MLFLOW_PORT = 4200, 5000
PREFECT_API, MLFLOW_API = "PREFECT_API_URL", "MLFLOW_TRACKING_URI"
SERVICE_PID = "WINDTWIN_SERVICE_PID"  # set for the runs that `serve` starts, which end with it


def server_address(workspace: Workspace, variable: str) -> str | None:
    """The environment's, or else that of `windtwin serve` if it is running on the workspace."""
    if address := os.environ.get(variable):
        return address
    recorded = _recorded(workspace)
    return recorded[variable] if recorded and is_held(_lock(workspace)) else None


def prefect_page(workspace: Workspace, flow_run: str) -> str:
    api = _last_address(workspace, PREFECT_API, PREFECT_PORT).rstrip("/").removesuffix("/api")
    return f"{os.environ.get('PREFECT_UI_URL', api)}/runs/flow-run/{flow_run}"


def mlflow_page(workspace: Workspace, experiment: str, run: str) -> str:
    base = os.environ.get("WINDTWIN_MLFLOW_UI_URL") or _last_address(
        workspace, MLFLOW_API, MLFLOW_PORT
    )
    return f"{base.rstrip('/')}/#/experiments/{experiment}/runs/{run}?workflowType=machine_learning"


@contextmanager
def announced(workspace: Workspace, addresses: dict[str, str]) -> Iterator[None]:
    """Tell the workspace's other commands about its servers, for as long as this process lives."""
    workspace.prefect.mkdir(parents=True, exist_ok=True)
    try:
        lock = _lock(workspace).acquire(timeout=1)
    except Timeout:
        raise WindtwinError(f"windtwin serve is already running on {workspace.root}") from None
    with lock:
        with atomic(workspace.prefect / "servers.json") as scratch:
            scratch.write_text(json.dumps(addresses))
        yield


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_held(lock: FileLock) -> bool:
    """Whether a living process holds it: the system frees the locks of a killed one."""
    try:
        with lock.acquire(timeout=0):
            return False
    except Timeout:
        return True


def _lock(workspace: Workspace) -> FileLock:
    return FileLock(workspace.prefect / "servers.lock")


def _recorded(workspace: Workspace) -> dict[str, str]:
    path = workspace.prefect / "servers.json"
    return json.loads(path.read_text()) if path.exists() else {}


def _last_address(workspace: Workspace, variable: str, port: int) -> str:
    """Where the server is, or else where it will be when `serve` is next started."""
    known = (os.environ.get(variable, ""), _recorded(workspace).get(variable, ""))
    return next(
        (a for a in known if a.startswith("http") and "@" not in a), f"http://127.0.0.1:{port}"
    )
