"""Runs a flow from a plain call, against the user's Prefect server or a temporary one."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pkgutil import resolve_name
from typing import Any

from windtwin.common.addresses import PREFECT_API, server_address
from windtwin.common.errors import WindtwinError
from windtwin.common.workspace import Workspace
from windtwin.flows.servers import prefect_server


def launch(flow: str, workspace: Workspace, **parameters: Any) -> Any:
    """Run the flow at `module:name`. It is imported while the server starts."""
    url = server_address(workspace, PREFECT_API)
    with nullcontext(lambda: url) if url else prefect_server(workspace) as address:
        prepare_client(workspace)
        function = resolve_name(flow)
        with connected(address):
            _send_queued_records()
            try:
                state = function(**parameters, workspace=str(workspace.root), return_state=True)
            finally:
                _send_queued_records()
            if not url:
                _wait_for_task_records(state.state_details.flow_run_id)
            return state.result(_sync=True)  # in a notebook, Prefect would give a coroutine


def prepare_client(workspace: Workspace) -> None:
    """Settings that Prefect reads when it is imported. Our own messages replace its console log."""
    workspace.prefect.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("PREFECT_HOME", str(workspace.prefect))
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")


@contextmanager
def connected(address: Callable[[], Any]) -> Iterator[None]:
    from prefect.settings import temporary_settings

    with temporary_settings({"api.url": address()}):
        _check_reachable()
        yield


def _check_reachable() -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise WindtwinError(
                f"Prefect does not answer at {client.api_url} ({error}); "
                "start it, or unset PREFECT_API_URL"
            )


def _send_queued_records() -> None:
    """Prefect's queue of events keeps to its first server until it is drained."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    with ThreadPoolExecutor(1) as thread:  # in a notebook's event loop, draining would not wait
        for queue in (EventsWorker, APILogWorker):
            thread.submit(queue.drain_all).result()


def _wait_for_task_records(flow_run_id: Any) -> None:
    """Tasks and logs reach the database by a queue, which an early stop would lose."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter

    this_run, deadline, seen = FlowRunFilter(id={"any_": [flow_run_id]}), time.monotonic() + 10, -1
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            tasks = client.read_task_runs(flow_run_filter=this_run)
            if len(tasks) == seen and all(task.state and task.state.is_final() for task in tasks):
                return
            seen = len(tasks)
            time.sleep(0.4)
