"""Whether a new model takes the champion's place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats
from windtwin.models.card import Card
from windtwin.models.fit import Fit
from windtwin.models.inputs import encode, positions
from windtwin.models.scores import measures


@dataclass(frozen=True)
class Verdict:
    wins: bool
    reason: str


def challenge(new: Fit, old: Fit) -> Verdict:
    """The new model wins if its mean error is no larger on rows that neither trained on.

    Those are the scored rows of both. Each side answers with its trial model, or out of fold.
    """
    card = new.trial.card
    if _question(card) != _question(old.trial.card):
        return Verdict(True, "the last champion had other inputs, outputs or physics")
    # Beside a corrected model, another's rows may be the cheap ones, which are not the truth.
    judges = [fit for fit in (new, old) if fit.trial.base] or [new, old]
    rows = pd.concat([fit.scored[[*card.inputs, *card.outputs]] for fit in judges])
    # Where the two disagree on a design, the new table is a correction, unless it is erratic.
    corrects = _own_error(new) <= 2 * _own_error(old)
    rows = rows.drop_duplicates(list(card.inputs) if corrects else None, ignore_index=True)
    answers = [_unseen_answers(fit, rows, card.outputs) for fit in (new, old)]
    fair = ~np.isnan(answers).any(axis=(0, 2))
    if not fair.any():
        return Verdict(False, "no design is new to both it and the champion")
    true = rows[card.outputs].to_numpy(float)[fair]
    ours, theirs = (_mean_error(true, answer[fair]) for answer in answers)
    return Verdict(
        ours <= theirs,
        f"its mean error is {ours:.3g}% against the last champion's {theirs:.3g}%, "
        f"on {fair.sum()} rows that neither trained on",
    )


def _question(card: Card) -> tuple[Any, ...]:
    """A study's limits are part of what it asks. A table's are only how far its rows reach."""
    physics = card.provenance.get("physics")
    inputs = card.inputs if physics else {n: bool(s.categories) for n, s in card.inputs.items()}
    units = {name: card.units.get(name, "") for name in (*card.inputs, *card.outputs)}
    return inputs, set(card.outputs), units, card.derived, card.constraints, card.mock, physics


def _unseen_answers(fit: Fit, rows: pd.DataFrame, outputs: list[str]) -> Floats:
    """NaN for rows that the model trained on, or whose category it does not know."""
    card, known = fit.trial.card, np.ones(len(rows), bool)
    for name, spec in card.inputs.items():
        if spec.categories:
            known &= rows[name].isin(spec.categories).to_numpy()
    raw = encode(card, rows[known])
    values = pd.DataFrame(fit.trial.values(rows[known]))[outputs].to_numpy(copy=True)
    values[positions(raw, fit.trial.record.raw) >= 0] = np.nan
    scored = positions(raw, encode(card, fit.scored))
    values[scored >= 0] = fit.predicted[outputs].to_numpy()[scored[scored >= 0]]
    answers = np.full((len(rows), len(outputs)), np.nan)
    answers[known] = values
    return answers


def _own_error(fit: Fit) -> float:
    outputs = fit.trial.card.outputs
    return _mean_error(*(rows[outputs].to_numpy(float) for rows in (fit.scored, fit.predicted)))


def _mean_error(true: Floats, predicted: Floats) -> float:
    errors = [measures(*pair)["error"] for pair in zip(true.T, predicted.T, strict=True)]
    return float(np.mean([error for error in errors if error is not None]))
