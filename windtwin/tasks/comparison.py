"""A paper's comparison of networks and weightings, as child runs and a report."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from windtwin.common.settings import fingerprint
from windtwin.fem.workers import second_core
from windtwin.models.card import Card
from windtwin.models.comparison import BLEND, Outcome, kept, try_blend, try_network
from windtwin.models.fitting import recipe
from windtwin.models.multitask.lineups import LINEUPS
from windtwin.reports.comparison_chapters import comparison_chapters
from windtwin.reports.page import Report
from windtwin.tasks.job import Job, step
from windtwin.tasks.training import record_curves


def compare_lineup(job: Job, card: Card, rows: pd.DataFrame, seeds: int) -> dict[str, Outcome]:
    cards = {
        entry.name: card.model_copy(update={"settings": entry.settings(card.settings)})
        for entry in LINEUPS[card.settings.preset]
    }
    contenders = [(name, own, seeds) for name, own in cards.items()] + [(BLEND, card, 1)]
    trainings, outcomes = [_training(job, rows, *contender) for contender in contenders], {}
    with job.progress("Comparing", len(contenders)) as show, second_core() as aside:
        trainings[1::2] = map(aside, trainings[1::2])
        for (name, own, count), train in zip(contenders, trainings, strict=True):
            outcomes[name] = step(name)(_record)(job, train, name, own, count)
            show(len(outcomes))
    return outcomes


@step("Write the report")
def report_comparison(
    job: Job, card: Card, outcomes: dict[str, Outcome], designs: int, caveats: list[str]
) -> Path:
    settings = card.settings
    lead = (
        f"The line-up of the {settings.preset} preset on {designs} designs: {settings.epochs} "
        f"epochs in batches of {settings.batch_size}, all scored on the same held-out designs."
    )
    chapters = comparison_chapters(card.outputs, LINEUPS[settings.preset], outcomes)
    return job.publish(Report(f"{job.name}: networks compared", lead, chapters, caveats))


def _training(job: Job, rows: pd.DataFrame, name: str, card: Card, seeds: int) -> Callable:
    path = job.folder / "comparisons" / f"{fingerprint(recipe(card, rows), name, seeds)}.npz"
    train = try_blend if name == BLEND else partial(try_network, seeds=seeds)
    return partial(kept, path, partial(train, card, rows))


def _record(job: Job, train: Callable[[], Outcome], name: str, card: Card, seeds: int) -> Outcome:
    with job.run.child(name) as run:
        outcome = train()
        network = card.settings.model_dump(exclude={"learners", "folds", "refit"})
        run.params({"seeds": seeds} | ({"architecture": "blend"} if name == BLEND else network))
        run.tags({"mock": str(card.mock).lower()})
        run.metrics({**outcome.summary(card.outputs), "cpu_seconds": float(outcome.seconds)})
        record_curves(run, card.outputs, outcome.losses, outcome.weights)
    return outcome
