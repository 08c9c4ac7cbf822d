"""Starting the workspace's own Prefect and MLflow servers, on loopback."""

import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from filelock import FileLock

from windtwin.common.child import child
from windtwin.common.errors import WindtwinError
from windtwin.common.workspace import Workspace

START_SECONDS = 180
PREFECT_SETTINGS = {
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_UI_API_URL": "/api",
    # By default any web page that the user has open could call the server.
    "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "http://127.0.0.1",
}
# Each server yields a function that waits for it, so that start-ups can overlap.
Starting = Iterator[Callable[[], str]]


@contextmanager
def prefect_server(workspace: Workspace, port: int = 0) -> Starting:
    """With no port it is a temporary server for one command, without UI or scheduler."""
    home = workspace.prefect
    home.mkdir(parents=True, exist_ok=True)
    log = home / ("server.log" if port else "temporary-server.log")
    with (
        tempfile.TemporaryDirectory() as scratch,
        FileLock(home / ".lock") as starting,  # two servers must not migrate one database together
    ):
        port_file = Path(scratch, "port")
        places = {
            "PREFECT_HOME": str(home),
            "PREFECT_UI_STATIC_DIRECTORY": str(Path(scratch, "ui")),
        }
        module = "windtwin.flows.prefect_server"
        with child(module, port, port_file, settings=PREFECT_SETTINGS | places, log=log) as server:

            def address() -> str:
                _wait(port_file.exists, server, log)
                url = f"http://127.0.0.1:{port_file.read_text()}/api"
                _wait(lambda: is_healthy(url), server, log)
                starting.release()
                return url

            yield address


@contextmanager
def mlflow_server(workspace: Workspace, port: int) -> Starting:
    """Runs keep their files in plain folders, so they read the same with the server or without."""
    from windtwin.tracking.store import artifact_root, local_client

    url, log = f"http://127.0.0.1:{port}", workspace.mlruns / "server.log"
    arguments = [
        *("server", "--host", "127.0.0.1", "--port", port, "--workers", 1),
        *("--backend-store-uri", local_client(workspace).tracking_uri),
        *("--no-serve-artifacts", "--default-artifact-root", artifact_root(workspace)),
    ]
    with child("mlflow", *arguments, settings={}, log=log) as server:

        def address() -> str:
            _wait(lambda: is_healthy(url), server, log)
            return url

        yield address


def require_free(port: int, option: str) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError):
        raise WindtwinError(f"port {port} is not free; choose another with {option}") from None


def is_healthy(url: str) -> bool:
    try:
        return httpx.get(f"{url}/health", timeout=2, trust_env=False).is_success
    except httpx.TransportError:
        return False


def _wait(ready: Callable[[], bool], server: subprocess.Popen, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not ready():
        if server.poll() is not None or time.monotonic() > deadline:
            raise WindtwinError(f"a server did not start; see {log}")
        time.sleep(0.05)
