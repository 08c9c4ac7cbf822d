"""From rows of results to a registered surrogate."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from windtwin.common.errors import MOCK_WARNING
from windtwin.fem.workers import second_core
from windtwin.models.assignment import Assignment
from windtwin.models.card import Card, Input
from windtwin.models.champion import Verdict, challenge
from windtwin.models.fit import Fit
from windtwin.models.fitting import fit_champion, fit_corrected, recipe
from windtwin.models.store import ModelStore
from windtwin.reports.model_chapter import model_chapter
from windtwin.reports.page import Chapter, Report
from windtwin.study import Study
from windtwin.tasks.job import Job, step
from windtwin.tracking.registry import register
from windtwin.tracking.run import Run


@dataclass(frozen=True)
class Trained:
    card: Card
    version: int
    is_champion: bool
    reason: str  # why it is the champion, or why not
    held_out: pd.DataFrame  # the rows that gave the scores
    predicted: pd.DataFrame


def card_for(study: Study, provenance: dict[str, Any] | None = None) -> Card:
    inputs = {}
    for name in study.space.sampled:
        parameter = study.space.parameters[name]
        if isinstance(parameter.default, str):
            inputs[name] = Input(categories=[str(choice) for choice in parameter.choices or ()])
        else:
            values = parameter.choices or parameter.limits
            inputs[name] = Input(low=min(values), high=max(values), choices=parameter.choices or [])
    return Card(
        inputs=inputs,
        outputs=study.targets,
        settings=study.model,
        units=study.units,
        fixed=study.vocabulary.held,
        alternatives=study.vocabulary.alternatives({}),
        derived={name: study.space.parameters[name] for name in study.space.derived},
        constraints=study.constraints,
        mock=study.is_mock,
        provenance=provenance or {},
    )


@step("Train the surrogate")
def train_surrogate(
    job: Job,
    card: Card,
    rows: pd.DataFrame,
    cheap: pd.DataFrame | None = None,
    promote: bool = False,
) -> Trained:
    """Train, store and register a model, unless a stored version has learnt just this.

    With `cheap` rows, `rows` only teach a correction. `promote` crowns it without a contest.
    """
    store = ModelStore(job.workspace, job.name)
    stored = {Card.read(store.path(version)).recipe: version for version in store.versions}
    version = stored.get(recipe(card, rows) if cheap is None else recipe(card, rows, cheap))
    if version is None:
        with (
            job.progress("Training", len(card.settings.learners) + 1) as show,
            second_core() as aside,
        ):
            if cheap is None:
                fit = fit_champion(card, rows, show, aside)
            else:
                fit = fit_corrected(card, rows, cheap, show, aside)
        if network := fit.candidates.get("network"):
            record_curves(job.run, card.outputs, vars(network)["losses"], vars(network)["weights"])
        version = store.add(fit.save)
    fit = Fit.load(store.path(version))
    verdict = _verdict(fit, version, store, promote)
    if verdict.wins:
        store.crown(version)
    card = fit.surrogate.card
    job.run.metrics(pd.DataFrame(card.metrics, dtype=float).T.to_dict())  # type: ignore[arg-type]
    job.run.metrics({"selection": card.candidates})
    job.run.tags({"model.version": version, "model.verdict": verdict.reason})
    register(job.run, store, version, card.provenance)
    return Trained(card, version, verdict.wins, verdict.reason, fit.scored, fit.predicted)


@step("Store the table")
def store_table(job: Job, card: Card, rows: pd.DataFrame, name: str) -> Path:
    """The rows as they were understood, since the user's file may change or go."""
    metadata = {"units": card.units, "mock": card.mock, **card.provenance}
    return job.store(rows.assign(mock=True) if card.mock else rows, metadata, name)


@step("Write the report")
def report_training(job: Job, assignment: Assignment, trained: Trained, dataset: Path) -> Path:
    card = assignment.card
    inputs = pd.DataFrame(
        {
            "Input": name,
            "Unit": card.units.get(name),
            "Values": ", ".join(spec.categories) or f"{spec.low:.6g} to {spec.high:.6g}",
        }
        for name, spec in card.inputs.items()
    )
    rank = "is the champion" if trained.is_champion else "is not the champion"
    chapters = [
        model_chapter(trained.card, trained.held_out, trained.predicted),
        Chapter("The table", [*(f"{note}." for note in assignment.notes), inputs]),
    ]
    facts = {
        "Table": card.provenance["table"],
        "Dataset": dataset.relative_to(job.workspace.root).as_posix(),
    }
    lead = f"Version {trained.version} {rank}: {trained.reason}."
    return job.publish(Report(job.name, lead, chapters, [MOCK_WARNING] * card.mock, facts))


def record_curves(run: Run, outputs: list[str], losses: np.ndarray, weights: np.ndarray) -> None:
    """A network's training loss and task weights, each shaped (epochs, outputs)."""
    curves = {"loss": losses, "weight": weights}
    run.curves({key: dict(zip(outputs, rows.T, strict=True)) for key, rows in curves.items()})


def _verdict(fit: Fit, version: int, store: ModelStore, promote: bool) -> Verdict:
    if store.champion is None:
        return Verdict(True, "it is the first of its name")
    if store.champion == version:
        return Verdict(True, "nothing has changed")
    if promote:
        return Verdict(True, "it was promoted on request")
    return challenge(fit, Fit.load(store.path()))
