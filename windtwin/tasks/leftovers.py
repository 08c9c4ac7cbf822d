"""A killed process cannot say that its run has ended, so the next one to come by does."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from filelock import FileLock, Timeout
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed

from windtwin.common.files import atomic
from windtwin.common.workspace import Workspace
from windtwin.tracking.run import Run, end_abandoned

GIVE_UP_SECONDS = 7 * 24 * 3600


@contextmanager
def watched(workspace: Workspace, flow_run: str) -> Iterator[Callable[[Run], None]]:
    """Keep a note on the flow run, under a lock that dies with this process.

    The function yielded adds its MLflow run. A note that is left behind means a run to be ended.
    """
    note = _folder(workspace) / f"{flow_run}.json"
    runs: list[Run] = []

    def write() -> None:
        with atomic(note) as scratch:
            scratch.write_text(json.dumps([run.id for run in runs]))

    def add(run: Run) -> None:
        runs.append(run)
        write()

    with FileLock(note.with_suffix(".lock")):
        write()
        try:
            yield add
        finally:
            # After an interruption, too, Prefect may not have heard how the tasks ended.
            if isinstance(sys.exception(), Exception | None) and not any(run.lost for run in runs):
                note.unlink()
    note.with_suffix(".lock").unlink(missing_ok=True)


def end_leftovers(workspace: Workspace) -> None:
    for note in _folder(workspace).glob("*.json"):
        lock = note.with_suffix(".lock")
        with suppress(Timeout, FileNotFoundError):
            with FileLock(lock, timeout=0):
                _crash(UUID(note.stem))
                ended = all(end_abandoned(workspace, run) for run in json.loads(note.read_text()))
                if ended or time.time() > note.stat().st_mtime + GIVE_UP_SECONDS:
                    note.unlink()
            lock.unlink()


def _folder(workspace: Workspace) -> Path:
    folder = workspace.prefect / "running"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _crash(flow_run: UUID) -> None:
    state: Any = Crashed(
        message="Its process was killed. Finished solves are kept for the next run."
    )
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        if not (now := client.read_flow_run(flow_run).state) or not now.is_final():
            ended: Any = Cancelled() if now and now.is_cancelling() else state
            client.set_flow_run_state(flow_run, ended, force=True)
        for task in client.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [flow_run]})):
            if not task.state or not task.state.is_final():
                client.set_task_run_state(task.id, state.fresh_copy(), force=True)
