"""Contenders trained on the same rows with several seeds, and scored on the same held-out rows."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats
from windtwin.common.errors import WindtwinError
from windtwin.common.files import atomic
from windtwin.models.card import Card
from windtwin.models.fitting import fit_champion, split
from windtwin.models.inputs import encode
from windtwin.models.learners import LEARNERS
from windtwin.models.learners.base import Lesson
from windtwin.models.scores import measures

MEASURES = ("r2", "error")
BLEND = "windtwin's blend"


@dataclass(frozen=True)
class Outcome:
    scores: Floats  # (measures, seeds, outputs)
    losses: Floats  # (epochs, outputs), the mean over seeds
    weights: Floats  # likewise
    seconds: Floats  # of CPU, for all seeds

    def summary(self, outputs: list[str]) -> dict[str, dict[str, dict[str, float]]]:
        """By measure, each output's mean and standard deviation over the seeds, and overall."""
        summary = {}
        for measure, values in zip(MEASURES, self.scores, strict=True):
            table = pd.DataFrame(values, columns=outputs)
            table["overall"] = table.mean(axis=1)
            summary[measure] = table.agg(["mean", "std"]).to_dict()
        return summary  # type: ignore[return-value]


def kept(path: Path, train: Callable[[], Outcome]) -> Outcome:
    """The outcome stored at `path`, after training for it if there is none."""
    if not path.exists():
        outcome = train()
        with atomic(path) as scratch, scratch.open("wb") as file:
            np.savez(file, **vars(outcome))
    with np.load(path) as arrays:
        return Outcome(**arrays)


def check_seeds(seeds: int) -> None:
    if not 2 <= seeds <= 50:
        raise WindtwinError(f"seeds: should be from 2 to 50, not {seeds}")


def try_network(card: Card, rows: pd.DataFrame, seeds: int) -> Outcome:
    """The network that the card's settings describe. All seeds train in one batch."""
    train, held_out = _split(card, rows)
    lesson = Lesson(encode(card, train), train[card.outputs].to_numpy(float), card.settings)
    kind, start = LEARNERS["network"], time.thread_time()
    networks = kind.fit(lesson, np.ones((seeds, len(train)), bool))
    seconds, tasks = time.thread_time() - start, np.arange(len(card.outputs))
    answers = [network.predict(encode(card, held_out), tasks) for network in networks]
    return Outcome(
        _scores(held_out[card.outputs].to_numpy(float), answers),
        np.mean([network.losses for network in networks], axis=0),
        np.mean([network.weights for network in networks], axis=0),
        np.array(seconds),
    )


def try_blend(card: Card, rows: pd.DataFrame) -> Outcome:
    """The other learners' best blend, with one seed, as a yardstick."""
    _split(card, rows)
    others = tuple(name for name in LEARNERS if name != "network")
    start, no_curve = time.thread_time(), np.empty((0, len(card.outputs)))
    fit = fit_champion(card.with_settings(learners=others, refit=False), rows)
    true, answer = (table[card.outputs].to_numpy(float) for table in (fit.scored, fit.predicted))
    return Outcome(
        _scores(true, [answer]), no_curve, no_curve, np.array(time.thread_time() - start)
    )


def _split(card: Card, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    train, held_out = split(card, rows)
    if held_out.empty:
        raise WindtwinError(f"{len(rows)} designs are too few to compare models on; raise --count")
    return train, held_out


def _scores(true: Floats, answers: list[Floats]) -> Floats:
    found = [[measures(*pair) for pair in zip(true.T, a.T, strict=True)] for a in answers]
    return np.array([[[one[key] for one in seed] for seed in found] for key in MEASURES], float)
