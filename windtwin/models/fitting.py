"""From rows to a surrogate: cross-validate the learners, blend them, score, and refit."""

from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.common.processes import Aside
from windtwin.common.settings import fingerprint
from windtwin.data.store import is_held_out
from windtwin.models.card import Card
from windtwin.models.cross_validation import Progress, cross_check, cross_fit, one_thread
from windtwin.models.fit import Fit
from windtwin.models.inputs import Region, encode
from windtwin.models.intervals import Misses, margins_for
from windtwin.models.novelty import Novelty
from windtwin.models.scores import measures, score
from windtwin.models.surrogate import Record, Surrogate

FEWEST_ROWS = 4  # with a value, for each output
FEWEST_TO_SPLIT = 12, 5  # for training and held out
FEW_ROWS = 100  # below which the trial's folds are far worse than the served model


def fit_champion(
    card: Card,
    rows: pd.DataFrame,
    progress: Progress = lambda done: None,
    aside: Aside = lambda call: call,
) -> Fit:
    """The best blend for each output, scored on rows that took no part in any choice.

    A `held_out` column says which those are, or else a hash of each design. A table too small
    to spare any is scored by cross-validation. `progress` counts up to len(learners) + 1.
    """
    train, held_out = split(card, rows)
    fit = cross_fit(card, train, progress, aside, to_come=held_out)
    if len(held_out):
        fit = _score_held_out(fit, held_out.reset_index(drop=True))
        if card.settings.refit:
            with one_thread():
                fit = replace(fit, surrogate=_refit(fit, distinct_designs(card, rows)))
    fit.surrogate.card.recipe = recipe(card, rows)
    progress(len(card.settings.learners) + 1)
    return fit


def fit_quickly(card: Card, rows: pd.DataFrame) -> Surrogate:
    """One Gaussian process for each output, on all rows. Its metrics are cross-validated."""
    quick = card.with_settings(learners=("process",), folds=card.settings.folds or 4)
    return cross_fit(quick, distinct_designs(card, rows)).surrogate


def fit_corrected(
    card: Card,
    expensive: pd.DataFrame,
    cheap: pd.DataFrame,
    progress: Progress = lambda done: None,
    aside: Aside = lambda call: call,
) -> Fit:
    """The champion of many cheap rows, and a Gaussian process for what it misses in expensive ones.

    On a logarithmic output the correction is a factor. Every expensive row teaches it, so the
    scores come from leaving them out in turn: one at a time, up to 25 rows.
    """
    designs = distinct_designs(card, expensive)
    base = fit_champion(card, cheap, progress, aside).surrogate
    for name, spread in zip(card.outputs, base.output_scale.spread, strict=True):
        if not spread and designs[name].nunique() > 1:
            raise WindtwinError(f"'{name}' never varies in the cheap rows; leave that output out")
    fit = cross_fit(card.with_settings(learners=("process",)), designs, base=base)
    fit.surrogate.card.recipe = recipe(card, expensive, cheap)
    return fit


def recipe(card: Card, *tables: pd.DataFrame) -> str:
    """A hash that two trainings share only if they would give the same model."""
    designs = [distinct_designs(card, rows) for rows in tables]
    hashes = [pd.util.hash_pandas_object(rows).to_numpy().tobytes().hex() for rows in designs]
    question = {"inputs", "outputs", "units", "fixed", "derived", "constraints"}
    asked = card.model_dump(include={*question, "settings", "mock"})
    standing = [card.provenance.get(key) for key in ("physics", "gates", "waivers")]
    return fingerprint(asked, standing, hashes, version("windtwin"))


def split(card: Card, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The distinct designs that train, and those that are held out, if any can be spared."""
    designs = distinct_designs(card, rows)
    parts = designs[~designs.held_out], designs[designs.held_out]
    counts = [part[card.outputs].count().min() for part in parts]
    return parts if np.greater_equal(counts, FEWEST_TO_SPLIT).all() else (designs, designs[:0])


def distinct_designs(card: Card, rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each design, with repeats averaged, in an order that only the seed decides.

    A repeat in another fold would make cross-validation look better than it is.
    """
    inputs = list(card.inputs)
    rows = rows.dropna(subset=card.outputs, how="all")
    if "held_out" not in rows:
        rows = rows.assign(held_out=is_held_out(rows[inputs]))
    merged = rows.sort_values(card.outputs).groupby(inputs, as_index=False)
    designs = merged.agg(dict.fromkeys(card.outputs, "mean") | {"held_out": "all"})
    for name, count in designs[card.outputs].count().items():
        if count < FEWEST_ROWS:
            raise WindtwinError(
                f"only {count} different designs have a value of '{name}'; a model needs at least "
                f"{FEWEST_ROWS}, and about ten for each input to be of use"
            )
    return designs.sample(frac=1, random_state=card.settings.seed, ignore_index=True)


def _score_held_out(fit: Fit, held_out: pd.DataFrame) -> Fit:
    trial, card = fit.trial, fit.trial.card
    predicted, raw = trial.intervals(held_out), encode(card, held_out)
    card.metrics, card.held_out = score(card.outputs, held_out, predicted), len(held_out)
    for name, learner in fit.candidates.items():
        values = trial.output_scale.undo(trial.ask(learner, raw, np.arange(len(card.outputs))))
        for output, column in zip(card.outputs, values.T, strict=True):
            card.candidates[name][output] |= measures(held_out[output].to_numpy(float), column)
    return replace(fit, scored=held_out, predicted=predicted)


def _refit(fit: Fit, designs: pd.DataFrame) -> Surrogate:
    """The same scales and shares, with the chosen learners taught every row."""
    trial, card = fit.trial, fit.trial.card
    raw, y = encode(card, designs), designs[card.outputs].to_numpy(float)
    learners = {
        name: learner.refit(trial.lesson(learner, raw, y), np.flatnonzero(trial.shares[name]))
        for name, learner in trial.learners.items()
    }
    guessed, true = (rows[card.outputs].to_numpy(float) for rows in (fit.predicted, fit.scored))
    unseen, errors = (
        encode(card, fit.scored),
        trial.output_scale(guessed) - trial.output_scale(true),
    )
    served = replace(
        trial,
        card=card.model_copy(update={"designs": len(designs)}),
        region=Region.fit(card, raw),
        novelty=Novelty.fit(trial.input_scale(raw), trial.novelty.rates),
        record=Record(
            np.vstack([trial.record.raw, unseen]), np.vstack([trial.record.errors, errors])
        ),
        learners=learners,
    )
    held_out = Misses(errors, trial.novelty(trial.input_scale(unseen)), fit.evidence[-1].gauge)
    evidence = cross_check(served, raw, y) if len(y) < FEW_ROWS else [*fit.evidence, held_out]
    served.margins = margins_for(served.gauge(raw, y), evidence)
    return served
