"""A paper's comparison of networks and weightings, as child runs and a report."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from windtwin.common.settings import fingerprint
from windtwin.models.card import Card
from windtwin.models.comparison import BLEND, Outcome, try_blend, try_network
from windtwin.models.fitting import recipe
from windtwin.models.multitask.lineups import LINEUPS, Entry
from windtwin.reports.comparison_chapters import comparison_chapters
from windtwin.reports.page import Report
from windtwin.tasks.job import Job, step
from windtwin.tasks.training import record_curves


def compare_lineup(job: Job, card: Card, rows: pd.DataFrame, seeds: int) -> dict[str, Outcome]:
    lineup, outcomes = LINEUPS[card.settings.preset], {}
    with job.progress("Comparing", len(lineup) + 1) as show:
        for entry in lineup:
            outcomes[entry.name] = step(entry.name)(_try_entry)(job, card, rows, entry, seeds)
            show(len(outcomes))
        outcomes[BLEND] = step(BLEND)(_contend)(job, BLEND, card, rows, 1, try_blend)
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


def _try_entry(job: Job, card: Card, rows: pd.DataFrame, entry: Entry, seeds: int) -> Outcome:
    own = card.model_copy(update={"settings": entry.settings(card.settings)})
    return _contend(job, entry.name, own, rows, seeds, partial(try_network, seeds=seeds))


def _contend(
    job: Job,
    name: str,
    card: Card,
    rows: pd.DataFrame,
    seeds: int,
    train: Callable[[Card, pd.DataFrame], Outcome],
) -> Outcome:
    """Train one contender, unless its outcome is stored, and record it as a child run."""
    path = job.folder / "comparisons" / f"{fingerprint(recipe(card, rows), name, seeds)}.npz"
    with job.run.child(name) as run:
        if not path.exists():
            train(card, rows).save(path)
        outcome = Outcome.load(path)
        network = card.settings.model_dump(exclude={"learners", "folds", "refit"})
        run.params({"seeds": seeds} | ({"architecture": "blend"} if name == BLEND else network))
        run.tags({"mock": str(card.mock).lower()})
        run.metrics({**outcome.summary(card.outputs), "cpu_seconds": float(outcome.seconds)})
        record_curves(run, card.outputs, outcome.losses, outcome.weights)
    return outcome
