"""Where runs are recorded: the user's MLflow server, or the workspace's own database."""

import os
import sqlite3
from contextlib import closing

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from windtwin.common.addresses import MLFLOW_API, server_address
from windtwin.common.console import console
from windtwin.common.files import atomic
from windtwin.common.workspace import Workspace

# MLflow stores absolute paths in these columns.
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def artifact_root(workspace: Workspace) -> str:
    return (workspace.mlruns / "artifacts").as_uri()


def connect(workspace: Workspace) -> MlflowClient:
    """A study must not wait for MLflow: if its server is down, the workspace records the run."""
    if uri := server_address(workspace, MLFLOW_API):
        try:
            client = MlflowClient(uri, os.environ.get("MLFLOW_REGISTRY_URI", uri))
            client.search_experiments(max_results=1)
            return client
        except MlflowException as error:
            console.print(
                f"MLflow's server fails ({error.error_code}); recording in {workspace.mlruns}"
            )
    return local_client(workspace)


def local_client(workspace: Workspace) -> MlflowClient:
    workspace.mlruns.mkdir(parents=True, exist_ok=True)
    uri = f"sqlite:///{(workspace.mlruns / 'mlflow.db').as_posix()}"
    # Processes that create the database together leave it unusable.
    with FileLock(workspace.mlruns / ".lock"):
        client = MlflowClient(uri, uri)
        _follow_move(workspace)
    return client


def _follow_move(workspace: Workspace) -> None:
    """Point the runs of a moved or copied workspace at their files again."""
    note, here = workspace.mlruns / "location", artifact_root(workspace)
    before = note.read_text() if note.exists() else ""
    if before == here:
        return
    with closing(sqlite3.connect(workspace.mlruns / "mlflow.db")) as database, database:
        for table, column in PATH_COLUMNS if before else ():
            database.execute(
                f"UPDATE {table} SET {column} = :here || substr({column}, length(:before) + 1) "
                f"WHERE substr({column}, 1, length(:before)) = :before",
                {"here": here, "before": before},
            )
    with atomic(note) as scratch:
        scratch.write_text(here)
