"""Verbs on surrogates."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from windtwin.api.lists import listed
from windtwin.api.tables import check_out, deliver, extended, open_table, tabular

if TYPE_CHECKING:
    import pandas as pd


def predict(
    model: str,
    table: pd.DataFrame | Mapping[str, Any] | str | Path,
    *,
    version: int | None = None,
    out: str | Path | None = None,
    workspace: str | Path | None = None,
) -> pd.DataFrame:
    """The table with each output of the champion, its 90% interval, and `in_range`."""
    from windtwin.common.workspace import Workspace
    from windtwin.data.workbench import labelled_columns
    from windtwin.models.store import ModelStore
    from windtwin.models.surrogate import Surrogate

    check_out(out, table := tabular(table))
    surrogate = Surrogate.load(ModelStore(Workspace.at(workspace), model).path(version))
    rows, _ = labelled_columns(open_table(table))
    return deliver(extended(table, rows, surrogate.predict(rows)), out)


def train(
    table: pd.DataFrame | str | Path,
    outputs: str | Sequence[str],
    name: str,
    *,
    inputs: str | Sequence[str] = (),
    cheap: pd.DataFrame | str | Path | None = None,
    learners: str | Sequence[str] = (),
    preset: str | None = None,
    architecture: str | None = None,
    weighting: str | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    refit: bool = True,
    promote: bool = False,
    workspace: str | Path | None = None,
) -> dict[str, Any]:
    """Train and register a surrogate on any table of designs. Returns its scores and report.

    Lists may be text with commas. With many `cheap` rows, `table` teaches a correction to them.
    """
    from windtwin.common.workspace import Workspace
    from windtwin.fem.outputs import DIAGNOSTICS, OUTPUTS
    from windtwin.flows.launch import launch
    from windtwin.models.assignment import assign
    from windtwin.models.card import Card
    from windtwin.models.store import ModelStore

    place, outputs, inputs = Workspace.at(workspace), listed(outputs), listed(inputs)
    settings = {
        "learners": listed(learners) or None,
        "preset": preset,
        "architecture": architecture,
        "weighting": weighting,
        "epochs": epochs,
        "seed": seed,
        "refit": refit,
    }
    # A mistake is refused before any server starts.
    table, cheap = tabular(table), None if cheap is None else tabular(cheap)
    many = None if cheap is None else open_table(cheap)
    results = [*OUTPUTS, *DIAGNOSTICS]
    asked = assign(name, open_table(table), outputs, inputs, many, results, **settings)
    if (store := ModelStore(place, asked.name)).champion:
        Card.read(store.path())
    with tempfile.TemporaryDirectory() as scratch:
        return launch(
            "windtwin.flows.train:train_table",
            place,
            table=_as_file(table, Path(scratch, "table.parquet")),
            cheap=None if cheap is None else _as_file(cheap, Path(scratch, "cheap.parquet")),
            outputs=outputs,
            inputs=inputs,
            name=name,
            promote=promote,
            **settings,
        )


def compare(
    study: str | Path,
    *,
    seeds: int = 5,
    count: int | None = None,
    backend: str | None = None,
    preset: str | None = None,
    epochs: int | None = None,
    workspace: str | Path | None = None,
) -> dict[str, Any]:
    """Rerun a paper's comparison of networks and weightings on a study's dataset."""
    from windtwin.api.launching import launch_on_study
    from windtwin.models.comparison import check_seeds
    from windtwin.study import load_study

    check_seeds(seeds)
    changes = {"sampling.count": count, "solver.backend": backend}
    plan = load_study(study, changes | {"model.preset": preset, "model.epochs": epochs})
    plan.require_sampled()
    return launch_on_study(
        "compare:compare_networks",
        study,
        plan,
        workspace,
        seeds=seeds,
        count=count,
        backend=backend,
        preset=preset,
        epochs=epochs,
    )


def _as_file(table: pd.DataFrame | str | Path, scratch: Path) -> str:
    """Flows take paths, which a form can show and a worker can open."""
    if isinstance(table, str | Path):
        return str(Path(table).expanduser().resolve())
    deliver(table, scratch)
    return str(scratch)
