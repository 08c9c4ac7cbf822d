"""Mirrors the workspace's model store in MLflow's registry."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException

from windtwin.models.store import ModelStore
from windtwin.tracking.packaging import package
from windtwin.tracking.run import Run, flatten


def register(run: Run, store: ModelStore, version: int, tags: Mapping[str, Any]) -> None:
    """Log a stored version, unless it is there already, and move the alias with the champion."""
    if not run.lost:
        with run.surviving_outage():
            _mirror(run, store, version, tags)


def _mirror(run: Run, store: ModelStore, version: int, tags: Mapping[str, Any]) -> None:
    client = run.client
    try:
        client.create_registered_model(store.name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    folder = store.path(version)
    identity = (folder / "id").read_text()
    found = client.search_model_versions(f"name = '{store.name}' and tag.store_id = '{identity}'")
    if found:
        mirrored = found[0]
    else:
        with tempfile.TemporaryDirectory() as scratch:
            client.log_artifacts(run.id, package(folder, Path(scratch)), "model")
        labels = {key: str(value)[:5000] for key, value in flatten(tags)}
        labels |= {"store_id": identity, "store_version": str(version)}
        source = f"{client.get_run(run.id).info.artifact_uri}/model"
        mirrored = client.create_model_version(store.name, source, run.id, labels)
    if store.champion == version:
        client.set_registered_model_alias(store.name, "champion", mirrored.version)
