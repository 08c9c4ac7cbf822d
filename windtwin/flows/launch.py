"""Runs a flow from a plain call, against the user's Prefect server or a temporary one."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import httpx
from filelock import FileLock

from windtwin.common.errors import WindtwinError
from windtwin.common.workspace import Workspace
from windtwin.flows.prefect_server import SERVER_SETTINGS

START_SECONDS = 180


def launch(flow: str, workspace: Workspace, **parameters: Any) -> Any:
    """Run the flow at `module:name`. It is imported while the server starts."""
    with ExitStack() as stack:
        if url := os.environ.get("PREFECT_API_URL"):
            wait_for_server = lambda: url  # noqa: E731
        else:
            wait_for_server = stack.enter_context(temporary_server(workspace))
        os.environ.setdefault("PREFECT_HOME", str(workspace.prefect))
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        function = resolve_name(flow)

        from prefect.settings import temporary_settings

        with temporary_settings({"api.url": wait_for_server()}):
            _check_reachable()
            state = function(**parameters, workspace=str(workspace.root), return_state=True)
            if not url:
                _wait_for_task_records(state.state_details.flow_run_id)
            return state.result()


@contextmanager
def temporary_server(workspace: Workspace) -> Iterator[Callable[[], str]]:
    """Start a server on the workspace's database. The function yielded waits for its address."""
    home = workspace.prefect
    home.mkdir(parents=True, exist_ok=True)
    settings = SERVER_SETTINGS | {"PREFECT_HOME": str(home), "PREFECT_UI_ENABLED": "false"}
    # Two servers must not create or migrate one database together.
    starting = FileLock(home / ".lock")
    with tempfile.TemporaryDirectory() as scratch, (home / "server.log").open("w") as log, starting:
        port_file = Path(scratch, "port")
        command = [
            sys.executable,
            "-P",
            "-m",
            "windtwin.flows.prefect_server",
            str(os.getpid()),
            str(port_file),
        ]
        server = subprocess.Popen(
            command,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )

        def wait_for_server() -> str:
            deadline = time.monotonic() + START_SECONDS
            while server.poll() is None and time.monotonic() < deadline:
                if port_file.exists() and is_healthy(
                    url := f"http://127.0.0.1:{port_file.read_text()}/api"
                ):
                    starting.release()
                    return url
                time.sleep(0.05)
            raise WindtwinError(f"Prefect's server did not start; see {home / 'server.log'}")

        try:
            yield wait_for_server
        finally:
            server.kill()  # it has recorded everything, and a polite stop takes seconds
            server.wait()


def is_healthy(url: str) -> bool:
    try:
        return httpx.get(f"{url}/health", timeout=2, trust_env=False).is_success
    except httpx.TransportError:
        return False


def _check_reachable() -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise WindtwinError(
                f"Prefect does not answer at {client.api_url} ({error}); "
                "start it, or unset PREFECT_API_URL"
            )


def _wait_for_task_records(flow_run_id: Any) -> None:
    """Tasks and logs reach the database by a queue, which an early stop would lose."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all()
    APILogWorker.drain_all()
    this_run, deadline, seen = FlowRunFilter(id={"any_": [flow_run_id]}), time.monotonic() + 10, -1
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            tasks = client.read_task_runs(flow_run_filter=this_run)
            if len(tasks) == seen and all(task.state and task.state.is_final() for task in tasks):
                return
            seen = len(tasks)
            time.sleep(0.4)
