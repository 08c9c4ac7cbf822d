"""One MLflow run, addressed by its id: MLflow's own active run does not cross threads."""

import math
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from requests import RequestException

from windtwin.common.console import console
from windtwin.common.files import file_hash
from windtwin.common.workspace import Workspace
from windtwin.tracking.store import artifact_root, connect, local_client

OUTAGES = ("INTERNAL_ERROR", "TEMPORARILY_UNAVAILABLE")


def flatten(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Nested tables as dotted keys, which line up in MLflow's comparison.

    Users' names may hold anything and MLflow's keys may not. Names that become alike are numbered.
    """
    used = Counter[str]()
    for name, value in _dotted(values):
        key = re.sub(r"[^\w.-]+", "_", name).strip(".")[:240] or "_"
        used[key] += 1
        if value is not None:
            yield key if used[key] == 1 else f"{key}.{used[key]}", value


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _text(value: Any) -> str:
    return (", ".join(map(str, value)) if isinstance(value, tuple | list) else str(value))[:5000]


class Run:
    """If MLflow goes away in mid-run, the run is `lost`, and the work goes on without it."""

    def __init__(self, client: MlflowClient, experiment_id: str, run_id: str) -> None:
        self.client, self.experiment_id, self.id, self.lost = client, experiment_id, run_id, False

    def params(self, values: Mapping[str, Any]) -> None:
        self._send("log_batch", params=[Param(k, _text(v)) for k, v in flatten(values) if _text(v)])

    def tags(self, values: Mapping[str, Any]) -> None:
        self._send("log_batch", tags=[RunTag(k, _text(v)) for k, v in flatten(values)])

    def metrics(self, values: Mapping[str, Any]) -> None:
        self.curves({key: [value] for key, value in flatten(values)})

    def curves(self, values: Mapping[str, Any], first_step: int = 0) -> None:
        """Series of numbers, one to a step, in tables that may nest."""
        now = int(1000 * time.time())
        points = [
            Metric(key, float(value), now, step)
            for key, series in flatten(values)
            for step, value in enumerate(series, first_step)
            if math.isfinite(value)
        ]
        self._send("log_batch", metrics=points)

    def file(self, path: Path, folder: str | None = None) -> None:
        self._send("log_artifact", str(path), folder)

    def dataset(self, path: Path, name: str) -> None:
        """MLflow's own digest skips rows, so the file's hash is given instead."""
        self.file(path, "dataset")
        sha256 = file_hash(path)
        source = f'{{"uri": "runs:/{self.id}/dataset"}}'
        self._send("log_inputs", [DatasetInput(Dataset(name, sha256[:32], "local", source))])
        self.tags({"dataset.sha256": sha256})

    @contextmanager
    def child(self, name: str) -> Iterator["Run"]:
        run = Run(self.client, self.experiment_id, "")
        if not self.lost:
            with self.surviving_outage():
                tags = {"mlflow.parentRunId": self.id}
                run.id = self.client.create_run(self.experiment_id, None, tags, name).info.run_id
        run.lost = self.lost
        with run.until_ended():
            yield run

    @contextmanager
    def until_ended(self) -> Iterator[None]:
        """End the run as finished, failed or killed, according to how the block ends."""
        status = "KILLED"
        try:
            yield
            status = "FINISHED"
        except Exception as error:
            status = "FAILED"
            self.tags({"error": error})
            raise
        finally:
            self._send("set_terminated", status)

    @contextmanager
    def surviving_outage(self) -> Iterator[None]:
        try:
            yield
        except (MlflowException, RequestException) as error:
            if isinstance(error, MlflowException) and error.error_code not in OUTAGES:
                raise
            self.lost = True
            console.print(
                "MLflow stopped answering. Results are kept; run again to record them there."
            )

    def _send(self, method: str, *arguments: Any, **named: Any) -> None:
        if not self.lost:
            with self.surviving_outage():
                getattr(self.client, method)(self.id, *arguments, **named)


def start_run(workspace: Workspace, experiment: str, name: str) -> Run:
    client = connect(workspace)
    workspace.mlruns.mkdir(parents=True, exist_ok=True)
    with FileLock(workspace.mlruns / ".lock"):
        if found := client.get_experiment_by_name(experiment):
            experiment_id = found.experiment_id
            if found.lifecycle_stage == "deleted":
                client.restore_experiment(experiment_id)
        else:
            served = client.tracking_uri.startswith("http")
            folder = None if served else f"{artifact_root(workspace)}/{quote(experiment)}"
            # Without this tag MLflow's UI opens the experiment as one on language models.
            kind = {"mlflow.experimentKind": "custom_model_development"}
            experiment_id = client.create_experiment(experiment, folder, kind)
    return Run(client, experiment_id, client.create_run(experiment_id, run_name=name).info.run_id)


def end_abandoned(workspace: Workspace, run_id: str) -> bool:
    """Mark a run and its children as killed if they still show as running. False if not found."""
    for client in (connect(workspace), local_client(workspace)):
        with suppress(MlflowException):
            run = client.get_run(run_id)
            children = client.search_runs(
                [run.info.experiment_id], f"tags.mlflow.parentRunId = '{run_id}'"
            )
            for each in (run, *children):
                if each.info.status == "RUNNING":
                    client.set_terminated(each.info.run_id, "KILLED")
            return True
    return False
