"""One MLflow run, addressed by its id: MLflow's own active run does not cross threads."""

import math
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag

from windtwin.common.workspace import Workspace


def tracking_uri(workspace: Workspace) -> str:
    database = (workspace.mlruns / "mlflow.db").as_posix()
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{database}"


def safe_key(name: str) -> str:
    """Users' column names may hold anything; MLflow's keys may not."""
    return re.sub(r"[^\w.-]+", "_", name).strip(".")[:240] or "_"


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested tables as dotted keys, which line up in MLflow's comparison."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield safe_key(f"{prefix}{key}"), value


class Run:
    def __init__(self, client: MlflowClient, experiment_id: str, run_id: str) -> None:
        self.client, self.experiment_id, self.id = client, experiment_id, run_id

    def params(self, values: Mapping[str, Any]) -> None:
        self.client.log_batch(self.id, params=[Param(k, str(v)[:6000]) for k, v in flatten(values)])

    def tags(self, values: Mapping[str, Any]) -> None:
        self.client.log_batch(self.id, tags=[RunTag(k, str(v)[:5000]) for k, v in flatten(values)])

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
        self.client.log_batch(self.id, metrics=points)

    def file(self, path: Path, folder: str | None = None) -> None:
        self.client.log_artifact(self.id, str(path), folder)

    def dataset(self, path: Path, name: str, sha256: str) -> None:
        """MLflow's own digest skips rows, so the file's hash is given instead."""
        self.file(path, "dataset")
        source = f'{{"uri": "runs:/{self.id}/dataset"}}'
        self.client.log_inputs(self.id, [DatasetInput(Dataset(name, sha256[:32], "local", source))])
        self.tags({"dataset.sha256": sha256})

    @contextmanager
    def child(self, name: str) -> Iterator["Run"]:
        with _running(
            self.client, self.experiment_id, name, {"mlflow.parentRunId": self.id}
        ) as run:
            yield run


@contextmanager
def open_run(workspace: Workspace, experiment: str, name: str) -> Iterator[Run]:
    """A new run, which ends as finished, failed or killed according to how the block ends."""
    workspace.mlruns.mkdir(parents=True, exist_ok=True)
    uri = tracking_uri(workspace)
    # Processes that create the database together leave it unusable.
    with FileLock(workspace.mlruns / ".lock"):
        client = MlflowClient(uri, uri)
        if found := client.get_experiment_by_name(experiment):
            experiment_id = found.experiment_id
            if found.lifecycle_stage == "deleted":
                client.restore_experiment(experiment_id)
        else:
            folder = (
                None
                if uri.startswith("http")
                else (workspace.mlruns / "artifacts" / experiment).as_uri()
            )
            experiment_id = client.create_experiment(experiment, folder)
    with _running(client, experiment_id, name, {}) as run:
        yield run


@contextmanager
def _running(
    client: MlflowClient, experiment_id: str, name: str, tags: dict[str, str]
) -> Iterator[Run]:
    run = Run(
        client,
        experiment_id,
        client.create_run(experiment_id, tags=tags, run_name=name).info.run_id,
    )
    status = "KILLED"
    try:
        yield run
        status = "FINISHED"
    except Exception as error:
        status = "FAILED"
        run.tags({"error": error})
        raise
    finally:
        client.set_terminated(run.id, status)
