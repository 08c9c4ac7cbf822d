"""How far a design lies from those that a model learnt from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.models.learners.exponentials import matern
from windtwin.models.learners.kernel import Distances

MOST_CENTRES = 256
NOISE = 1e-4


@dataclass
class Novelty:
    """How little the training rows say about a point, whatever their outputs.

    It is the posterior deviation of a unit Matern process, sqrt(1 + noise - k' P k), where k
    holds the covariances with up to 256 centres through which all rows act.
    """

    centres: Floats
    rates: Floats  # inverse lengths
    precision: Floats  # P

    @classmethod
    def fit(cls, x: Floats, rates: Floats) -> Self:
        centres = x[:MOST_CENTRES]
        covariance, identity = cls(centres, rates, np.empty(0)).covariance, np.eye(len(centres))
        whiten = np.linalg.inv(np.linalg.cholesky(covariance(centres) + 1e-8 * identity))
        rows = whiten @ covariance(x).T
        unknown = np.linalg.inv(identity + rows @ rows.T / NOISE)
        return cls(centres, rates, whiten.T @ (identity - unknown) @ whiten)

    def __call__(self, x: Floats) -> Floats:
        k = self.covariance(x)
        return np.sqrt(NOISE + np.maximum(1 - np.einsum("ij,ij->i", k @ self.precision, k), 0))

    def posterior(self, x: Floats) -> Floats:
        """The covariance between points that the training rows leave, with the noise."""
        k, prior = self.covariance(x), replace(self, centres=x).covariance(x)
        return prior - k @ self.precision @ k.T + NOISE * np.eye(len(x))

    def covariance(self, x: Floats) -> Floats:
        return matern(self._distances(x))

    @cached_property
    def _distances(self) -> Distances:
        return Distances(self.centres, 5**0.5 * np.diag(self.rates))


def usual_novelty(x: Floats, rates: Floats) -> float:
    """The geometric mean of each row's novelty to the other four fifths of the rows."""
    folds = np.arange(len(x)) % 5
    each = [Novelty.fit(x[folds != f], rates)(x[folds == f]) for f in np.unique(folds)]
    return float(np.exp(np.log(np.concatenate(each)).mean()))
