"""Choosing, for each output, the learners that answer for it and their shares."""

from itertools import combinations_with_replacement

import numpy as np

from windtwin.common.arrays import Floats

PARTS = 10
NEGLIGIBLE = 1e-3  # of the spread; smaller errors are not worth a second learner


def choose_shares(errors: Floats, tolls: list[float]) -> Floats:
    """Shares (learners, outputs) in tenths, with the least mean absolute error.

    `errors` are out of fold, shaped (learners, rows, outputs). A learner must lower the error by
    its toll to take part, so that luck does not add learners, each of which slows predictions.
    """
    count = len(errors)
    picks = combinations_with_replacement(range(count), PARTS)
    blends = np.array([np.bincount(pick, minlength=count) for pick in picks]) / PARTS
    handicaps = 1 + (blends > 0) @ tolls
    shares = []
    for by_learner in errors.transpose(2, 0, 1):
        known = by_learner[:, ~np.isnan(by_learner).all(axis=0)]
        known = np.nan_to_num(known, nan=1e9, posinf=1e9, neginf=-1e9)  # a learner that diverged
        costs = np.array([abs(blend @ known).mean() + NEGLIGIBLE for blend in blends]) * handicaps
        shares.append(blends[np.argmin(costs)])
    return np.array(shares).T
