"""From a user's own table of results to a trained, tracked surrogate."""

from pathlib import Path
from typing import Any

from prefect import flow

from windtwin.data.tables import read_table
from windtwin.fem.outputs import DIAGNOSTICS, OUTPUTS
from windtwin.models.assignment import assign
from windtwin.tasks.job import open_job
from windtwin.tasks.training import report_training, store_table, train_surrogate


@flow(name="train-surrogate")
def train_table(
    table: str,
    outputs: list[str],
    name: str,
    inputs: list[str] | None = None,
    cheap: str | None = None,
    learners: list[str] | None = None,
    preset: str | None = None,
    architecture: str | None = None,
    weighting: str | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    refit: bool = True,
    promote: bool = False,
    workspace: str | None = None,
) -> dict[str, Any]:
    """Train and register a surrogate on a table of designs and results.

    Args:
        table: A CSV, xlsx or Parquet file, with one design to a row.
        outputs: The columns to predict.
        name: The model's name.
        inputs: The columns to predict from. All that could be, if left out.
        cheap: A table of many cheaper results. `table` then teaches a correction to them.
        learners: The candidates for each output. All if left out.
        preset: The published network's set-up: generator-paper or gearbox-paper.
        architecture: The network's, in place of the preset's.
        weighting: The network's, in place of the preset's.
        epochs: The network's, in place of the preset's.
        seed: Of the folds and the starting weights.
        refit: Learn from the held-out rows too, once they have given the scores.
        promote: Make the model the champion without a contest.
        workspace: The folder that holds data and mlruns.
    """
    asked = assign(
        name,
        read_table(Path(table)),
        outputs,
        inputs or (),
        read_table(Path(cheap)) if cheap else None,
        [*OUTPUTS, *DIAGNOSTICS],
        learners=learners,
        preset=preset,
        architecture=architecture,
        weighting=weighting,
        epochs=epochs,
        seed=seed,
        refit=refit,
    )
    card = asked.card
    with open_job(workspace, "train", asked.name, card.mock) as job:
        job.run.params(
            {"model": card.settings.model_dump(), "inputs": [*card.inputs], "outputs": card.outputs}
        )
        if asked.cheap is not None:
            store_table(job, card, asked.cheap, f"{job.name} (cheap)")
        dataset = store_table(job, card, asked.rows, job.name)
        trained = train_surrogate(job, card, asked.rows, asked.cheap, promote)
        return {
            "model": job.name,
            "model_version": trained.version,
            "champion": trained.is_champion,
            "reason": trained.reason,
            "mock": card.mock,
            "inputs": list(card.inputs),
            "designs": trained.card.designs,
            "held_out": trained.card.held_out,
            "metrics": trained.card.metrics,
            "candidates": trained.card.candidates,
            "notes": asked.notes,
            "dataset": str(dataset),
            "report": str(report_training(job, asked, trained, dataset)),
            "mlflow_run": job.run.id,
        }
