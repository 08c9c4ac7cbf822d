"""From a dataset to a registered surrogate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.data.tables import Table
from windtwin.models.card import Card, Input
from windtwin.models.store import ModelStore
from windtwin.models.surrogate import Surrogate, fit_surrogate, score
from windtwin.study import Study
from windtwin.tasks.dataset import Dataset
from windtwin.tasks.job import Job, step
from windtwin.tracking.registry import register

MIN_TRAINING_ROWS = 3


@dataclass(frozen=True)
class Trained:
    card: Card
    version: int
    is_champion: bool
    held_out: pd.DataFrame
    predicted: pd.DataFrame


def card_for(study: Study, dataset: Dataset) -> Card:
    inputs = {}
    for name in study.space.sampled:
        parameter = study.space.parameters[name]
        if isinstance(parameter.default, str):
            inputs[name] = Input(categories=[str(choice) for choice in parameter.choices or ()])
        else:
            low, high = (
                parameter.from_unit(np.array([0.0, 1.0]))
                if not parameter.choices
                else (min(parameter.choices), max(parameter.choices))
            )
            inputs[name] = Input(low=low, high=high)
    return Card(
        inputs=inputs,
        outputs=study.targets,
        settings=study.model,
        units=study.units,
        fixed=study.space.fixed,
        mock=study.is_mock,
        provenance=dataset.provenance,
    )


@step("Train the surrogate")
def train_surrogate(job: Job, card: Card, rows: pd.DataFrame) -> Trained:
    """Train on the rows that are not `held_out`, unless a stored version has done just that."""
    train, held_out = rows[~rows.held_out], rows[rows.held_out]
    if len(train) < MIN_TRAINING_ROWS or held_out.empty:
        raise WindtwinError(
            f"{len(rows)} solved designs are too few to train and score a model; raise --count, "
            "or see why designs failed in the dataset's status column"
        )
    store = ModelStore(job.workspace, job.name)
    version = _stored_version(store, card)
    if version is None:
        with job.progress("Training", card.settings.epochs) as show:
            surrogate, losses = fit_surrogate(card, train, held_out, show)
        job.run.curves({"loss": dict(zip(card.outputs, losses.T, strict=True))})
        card.metrics = score(surrogate, held_out)
        version = store.add(surrogate.save)
    surrogate = Surrogate.load(store.path(version))
    if _deserves_crown(surrogate, store, held_out):
        store.crown(version)
    job.run.metrics(
        {key: {n: m[key] for n, m in surrogate.card.metrics.items()} for key in ("r2", "mape")}
    )
    register(job.run, store, version, "surrogate_code.py", card.provenance)
    predicted = surrogate.predict(Table(held_out))
    return Trained(surrogate.card, version, store.champion == version, held_out, predicted)


def _stored_version(store: ModelStore, card: Card) -> int | None:
    for version in store.versions:
        stored = Card.model_validate_json((store.path(version) / "card.json").read_bytes())
        if stored.model_copy(update={"metrics": {}}) == card:
            return version
    return None


def _deserves_crown(new: Surrogate, store: ModelStore, held_out: pd.DataFrame) -> bool:
    """A champion that answers the same question stays unless the new model is as good."""
    if store.champion is None:
        return True
    old = Surrogate.load(store.path())
    questions = [
        (m.card.inputs, m.card.outputs, m.card.provenance.get("physics")) for m in (old, new)
    ]
    if questions[0] != questions[1]:
        return True
    errors = [sum(s["mape"] or 0 for s in score(m, held_out).values()) for m in (old, new)]
    return errors[1] <= errors[0]
