"""Every learner on the same folds, and the blend and margins that their errors call for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from windtwin.common.arrays import Floats, Ints
from windtwin.common.processes import Aside
from windtwin.models.blend import choose_shares
from windtwin.models.card import Card, Scores
from windtwin.models.fit import Fit
from windtwin.models.inputs import Region, encode
from windtwin.models.intervals import Margins, Misses, margins_for
from windtwin.models.learners import LEARNERS
from windtwin.models.learners.base import Learner
from windtwin.models.novelty import Novelty
from windtwin.models.scaling import choose_scales
from windtwin.models.scores import measures, reaches_zero, score
from windtwin.models.surrogate import Record, Surrogate

LEAVE_ONE_OUT_ROWS = 25
Progress = Callable[[int], None]


def cross_fit(
    card: Card,
    designs: pd.DataFrame,
    progress: Progress = lambda done: None,
    aside: Aside = lambda call: call,
    *,
    base: Surrogate | None = None,
    to_come: pd.DataFrame | None = None,
) -> Fit:
    """Fit and blend on distinct designs in random order, with scores by cross-validation.

    `to_come` holds rows that the model will learn later. Only their signs are looked at.
    """
    raw, y = encode(card, designs), designs[card.outputs].to_numpy(float)
    is_signed = reaches_zero(pd.concat([designs, to_come])[card.outputs].to_numpy(float))
    folds = deal_folds(y, card.settings.folds)
    subsets = np.array([folds != fold for fold in range(folds.max() + 2)])  # the last has all
    with one_thread():
        model, learners, answers = _blank(card, raw, y, is_signed, base), {}, {}
        trainings: dict[str, Callable] = {
            name: partial(LEARNERS[name].fit, model.lesson(LEARNERS[name], raw, y), subsets)
            for name in _suitable(card, *raw.shape)
        }
        if "network" in trainings and len(trainings) > 1:  # it takes about as long as the rest
            trainings["network"] = aside(trainings["network"])
        for done, (name, train) in enumerate(trainings.items(), 1):
            learners[name] = train()
            answers[name] = _out_of_fold(model, learners[name][:-1], raw, subsets[:-1])
            progress(done)
        candidates = {name: by_subset[-1] for name, by_subset in learners.items()}
        z, tolls = model.output_scale(y), [learner.toll for learner in candidates.values()]
        chosen = choose_shares(np.array([*answers.values()]) - z, tolls)
        shares = dict(zip(candidates, chosen, strict=True))
        model.shares = {name: share for name, share in shares.items() if share.any()}
        model.learners = {name: candidates[name] for name in model.shares}
        blended = _blend(model, answers)
        model.record = Record(raw, blended - z)
        evidence = _misses(model, learners, model.record, y, subsets)

    *by_fold, own = [margins_for(misses.gauge, evidence) for misses in evidence]
    model.margins, margin = own, np.empty_like(z)
    for margins, misses, rows in zip(by_fold, evidence, subsets, strict=False):
        margin[~rows] = margins(misses.novelty)
    predicted = pd.DataFrame(model.tabulate(blended, margin))
    results = {
        "designs": len(y),
        "held_out": 0,
        # The intervals were sized on these very rows, so their coverage here would prove nothing.
        "metrics": score(card.outputs, designs, predicted[card.outputs]),
        "candidates": {n: _standing(model, y, answers[n], shares[n]) for n in candidates},
    }
    model.card = card.model_copy(update=results)
    return Fit(model, model, designs, predicted, candidates, evidence)


def cross_check(model: Surrogate, raw: Floats, y: Floats) -> list[Misses]:
    """The misses of a finished blend, when it is trained afresh without each tenth of its rows."""
    subsets = deal_folds(y, 10) != np.arange(10)[:, None]
    learners = {n: own.fit(model.lesson(own, raw, y), subsets) for n, own in model.learners.items()}
    answers = {name: _out_of_fold(model, learners[name], raw, subsets) for name in learners}
    record = Record(raw, _blend(model, answers) - model.output_scale(y))
    return _misses(model, learners, record, y, subsets)


def one_thread() -> threadpool_limits:
    """The matrices are too small to share out, and on one thread a seed repeats exactly."""
    import scipy.linalg  # noqa: F401  (its own BLAS must be loaded to be limited)

    return threadpool_limits(1, "blas")


def deal_folds(y: Floats, count: int | None) -> Ints:
    """Each row's fold. Rows are dealt out by their gaps, so no fold takes all of an output."""
    rows, gaps = len(y), np.isnan(y)
    count = count or (rows if rows <= LEAVE_ONE_OUT_ROWS else 5 if rows <= 300 else 3)
    return np.argsort(np.lexsort(gaps.T[np.argsort(gaps.sum(axis=0))])) % count


def _blank(
    card: Card, raw: Floats, y: Floats, is_signed: np.ndarray, base: Surrogate | None
) -> Surrogate:
    """A surrogate with its scales and its region, and no learners yet."""
    if base:
        inputs, outputs, rates = base.input_scale, base.output_scale, base.novelty.rates
    else:
        inputs, outputs, rates = choose_scales(raw, y, is_signed)
    region, unset = base.region if base else Region.fit(card, raw), np.empty(0)
    parts = region, Novelty.fit(inputs(raw), rates), Margins(*[unset] * 3), Record(raw, unset)
    return Surrogate(card, inputs, outputs, *parts, learners={}, shares={}, base=base)


def _suitable(card: Card, rows: int, features: int) -> list[str]:
    named = list(dict.fromkeys(card.settings.learners))
    return [name for name in named if LEARNERS[name].suits(rows, features)] or named


def _out_of_fold(
    model: Surrogate, learners: list[Learner], raw: Floats, subsets: np.ndarray
) -> Floats:
    """Each row's scaled answer from the learner whose subset lacks it."""
    answers = model.offset(raw)
    if model.base:  # it is too good at the designs that it has seen
        answers += model.base.record.errors_at(raw)
    for learner, rows in zip(learners, subsets, strict=True):
        answers[~rows] += model.ask(learner, raw[~rows], np.arange(answers.shape[1]))
    return answers


def _blend(model: Surrogate, answers: dict[str, Floats]) -> Floats:
    """A learner without a share may have diverged, so its answers are not even multiplied by 0."""
    return np.sum([np.where(s, s * answers[name], 0) for name, s in model.shares.items()], axis=0)


def _misses(
    model: Surrogate,
    learners: dict[str, list[Learner]],
    record: Record,
    y: Floats,
    subsets: np.ndarray,
) -> list[Misses]:
    """For each subset, how the blend of its learners did on the other rows."""
    evidence, x = [], model.input_scale(record.raw)
    for at, rows in enumerate(subsets):
        blend = replace(model, learners={name: learners[name][at] for name in model.shares})
        novelty = Novelty.fit(x[rows], model.novelty.rates)(x[~rows])
        gauge = blend.gauge(record.raw[rows], y[rows])
        evidence.append(Misses(record.errors[~rows], novelty, gauge))
    return evidence


def _standing(model: Surrogate, y: Floats, answers: Floats, shares: Floats) -> Scores:
    values = model.output_scale.undo(answers)
    return {
        name: {"share": float(shares[k]), "cv_error": measures(y[:, k], values[:, k])["error"]}
        for k, name in enumerate(model.card.outputs)
    }
