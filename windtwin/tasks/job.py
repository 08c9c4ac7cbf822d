"""What the tasks of one flow run share: the workspace, the MLflow run, progress and the report."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID

import pandas as pd
from filelock import FileLock
from prefect import task
from prefect.artifacts import (
    create_image_artifact,
    create_markdown_artifact,
    create_progress_artifact,
    update_progress_artifact,
)
from prefect.cache_policies import NO_CACHE
from prefect.client.orchestration import get_client
from prefect.runtime import flow_run

from windtwin.common.addresses import SERVICE_PID, is_held, mlflow_page, prefect_page
from windtwin.common.console import console, progress_bar
from windtwin.common.processes import exit_with
from windtwin.common.workspace import Workspace
from windtwin.data.parquet import write_by_hash
from windtwin.reports.markdown import as_markdown, escaped
from windtwin.reports.page import Report
from windtwin.tasks.leftovers import end_leftovers, watched
from windtwin.tracking.run import Run, start_run

F = TypeVar("F", bound=Callable)
PICTURES_IN_PREFECT = 4  # they are stored in its database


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

    @property
    def datasets(self) -> Path:
        return self.folder / "datasets"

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

    def store(self, frame: pd.DataFrame, metadata: dict[str, Any], name: str | None = None) -> Path:
        """Keep a dataset in the workspace, and record it as an input of the MLflow run."""
        path = write_by_hash(frame, self.datasets, metadata)
        self.run.dataset(path, name or self.name)
        return path

    def publish(self, report: Report, key: str | None = None) -> Path:
        """Write the report, file it with the MLflow run, and sum it up in Prefect's UI."""
        now = datetime.now(UTC)
        made = f"{now:%Y-%m-%d %H:%M} UTC by windtwin {version('windtwin')}"
        report.facts.update({"MLflow run": self.run.id, "Made": made})
        path = self.folder / "reports" / f"{now:%Y%m%d-%H%M%S}-{key or self.run.id[:8]}.html"
        report.write(path)
        self.run.file(path, "report")
        with tempfile.TemporaryDirectory() as scratch:
            for picture in report.pictures:
                Path(scratch, f"{picture.name}.png").write_bytes(picture.png)
                self.run.file(Path(scratch, f"{picture.name}.png"), "figures")
        self._sum_up(as_markdown(report))
        for picture in report.pictures[:PICTURES_IN_PREFECT]:
            create_image_artifact(
                picture.data_uri,
                re.sub("[^a-z0-9]+", "-", picture.name.lower()),
                escaped(picture.caption),
            )
        return path

    def republish(self, key: str) -> Path | None:
        """The report that was published under `key`, if any: a run with nothing new draws none."""
        for path in self.folder.glob(f"reports/*-{key}.html"):
            self.run.file(path, "report")
            self._sum_up(f"Nothing new since the report {escaped(path.name)}.")
            return path
        return None

    def _sum_up(self, markdown: str) -> None:
        page = mlflow_page(self.workspace, self.run.experiment_id, self.run.id)
        link = f"[Open this run in MLflow]({page}), where the full report is among the artifacts."
        create_markdown_artifact(f"{link}\n\n{markdown}", "summary", f"Of {escaped(self.name)}")


@contextmanager
def open_job(workspace: str | None, kind: str, name: str, mock: bool = False) -> Iterator[Job]:
    """Start the MLflow run of the current flow. Jobs that share a `name` take turns.

    `name` is the study's or model's, and `kind` the flow's, such as "run" or "train".
    """
    if service := os.environ.get(SERVICE_PID):
        exit_with(int(service))
    place, flow = Workspace.at(workspace), str(flow_run.id)
    folder = place.folder("studies", name)
    folder.mkdir(parents=True, exist_ok=True)
    with watched(place, flow) as watch:
        title = f"{kind} {name} {datetime.now():%Y-%m-%d %H:%M:%S}"
        with get_client(sync_client=True) as client:
            client.set_flow_run_name(UUID(flow), title)
        if is_held(FileLock(folder / ".lock")):
            console.print(f"Waiting for another run of {name} to finish")
        with FileLock(folder / ".lock"):
            end_leftovers(place)
            watch(run := start_run(place, name, title))
            with run.until_ended():
                link = f"[Open this run in Prefect]({prefect_page(place, flow)})"
                run.tags(
                    {
                        "flow": kind,
                        "mock": str(mock).lower(),
                        "prefect.flow_run": flow,
                        "mlflow.note.content": link,
                    }
                )
                yield Job(place, name, folder, run)
