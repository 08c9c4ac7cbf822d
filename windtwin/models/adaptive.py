"""Choosing the designs whose solves would teach a surrogate most."""

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats
from windtwin.models.inputs import encode, positions
from windtwin.models.learners.kernel import Distances
from windtwin.models.novelty import NOISE
from windtwin.models.scores import yardstick
from windtwin.models.surrogate import Surrogate

MOST_CANDIDATES = 2000
NEIGHBOURS = 6


def most_useful(surrogate: Surrogate, candidates: pd.DataFrame, count: int) -> pd.DataFrame:
    """Up to `count` rows of `candidates`, best first. They should fill the space of interest.

    Each pick i removes the most variance over all candidates j, sum of w_j C_ij² / C_ii, and
    then updates the covariance C, so that a batch spreads out. The weight w_j is the squared
    cross-validation error near j, which draws the picks to where the outputs are hard.
    """
    raw = encode(surrogate.card, candidates)
    is_first = positions(raw, raw) == np.arange(len(raw))
    fresh = np.flatnonzero(is_first & (positions(raw, surrogate.record.raw) < 0))
    pool = np.random.default_rng(0).permutation(fresh)[: max(MOST_CANDIDATES, 2 * count)]
    if not len(pool):
        return candidates.iloc[:0]
    x = surrogate.input_scale(raw[pool])
    covariance, weights = surrogate.novelty.posterior(x), _local_squared_errors(surrogate, x)
    picks: list[int] = []
    for _ in range(min(count, len(pool))):
        gains = np.einsum("ij,ij,j->i", covariance, covariance, weights) / covariance.diagonal()
        gains[picks] = -np.inf
        picks.append(best := int(np.argmax(gains)))
        link = covariance[best] / np.sqrt(covariance[best, best] + NOISE)
        covariance -= np.outer(link, link)
    return candidates.iloc[pool[picks]]


def _local_squared_errors(surrogate: Surrogate, x: Floats) -> Floats:
    """The mean over the nearest training rows, of the errors relative to the outputs' size."""
    record, scale = surrogate.record, surrogate.output_scale
    values = surrogate.scaled(record.raw)
    errors = scale.undo(values + np.nan_to_num(record.errors)) - scale.undo(values)
    squares = np.square(errors / yardstick(scale.undo(values))).sum(axis=1) + 1e-30
    distances = Distances(surrogate.input_scale(record.raw), np.diag(surrogate.novelty.rates))(x)
    nearest = np.argsort(distances, axis=1)[:, :NEIGHBOURS]
    return squares[nearest].mean(axis=1)
