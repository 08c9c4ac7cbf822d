"""What the tasks of one flow run share: the workspace, the MLflow run, progress and the report."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from prefect import task
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from windtwin.common.console import console, progress_bar
from windtwin.common.workspace import Workspace
from windtwin.reports.page import Report
from windtwin.tracking.run import Run, open_run

F = TypeVar("F", bound=Callable)


def step(name: str) -> Callable[[F], F]:
    """A named task. Results are kept in the workspace's own files, not by Prefect."""
    decorate: Any = task(name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)
    return decorate


@dataclass(frozen=True)
class Job:
    workspace: Workspace
    name: str
    folder: Path
    run: Run

    @contextmanager
    def progress(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """A bar in the terminal and in Prefect's UI. The function takes the number done."""
        artifact: Any = create_progress_artifact(0, description=label)
        shown_at = time.monotonic()
        with progress_bar(label, total) as show:

            def update(done: int) -> None:
                nonlocal shown_at
                show(done)
                if done >= total or time.monotonic() > shown_at + 2:
                    update_progress_artifact(artifact, 100 * done / max(total, 1), label)
                    shown_at = time.monotonic()

            yield update

    def publish(self, report: Report) -> Path:
        """Write the report, and file it and its pictures with the MLflow run."""
        now = datetime.now(UTC)
        report.facts.update(
            {
                "MLflow run": self.run.id,
                "Made": f"{now:%Y-%m-%d %H:%M} UTC by windtwin {version('windtwin')}",
            }
        )
        path = self.folder / "reports" / f"{now:%Y%m%d-%H%M%S}-{self.run.id[:6]}.html"
        report.write(path)
        self.run.file(path, "report")
        with tempfile.TemporaryDirectory() as scratch:
            for picture in report.pictures:
                (file := Path(scratch, f"{picture.name}.png")).write_bytes(picture.png)
                self.run.file(file, "figures")
        return path


@contextmanager
def open_job(workspace: str | None, kind: str, name: str, mock: bool = False) -> Iterator[Job]:
    """Start the MLflow run of the current flow. Jobs that share a `name` take turns.

    `name` is the study's or model's, and `kind` the flow's, such as "run" or "train".
    """
    place = Workspace.at(workspace)
    folder = place.folder("studies", name)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        console.print(f"Waiting for another run of {name} to finish")
        lock.acquire()
    try:
        with open_run(place, name, f"{kind} {datetime.now():%Y-%m-%d %H:%M:%S}") as run:
            run.tags({"flow": kind, "mock": str(mock).lower(), "prefect.flow_run": flow_run.id})
            yield Job(place, name, folder, run)
    finally:
        lock.release()
