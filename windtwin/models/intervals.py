"""90% intervals: sized by cross-validation errors, and wider where the data is thin."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.models.learners.kernel import Distances, matern

COVERAGE = 0.9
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


@dataclass(frozen=True)
class Margins:
    """Half the interval on the scaled output: factor x novelty^power, for each output.

    Past the novelty that nine in ten rows had in cross-validation, it grows at least in proportion.
    """

    factor: Floats
    power: Floats
    tested: Floats  # that novelty

    @classmethod
    def fit(cls, errors: Floats, novelty: Floats) -> Self:
        """From out-of-fold errors (rows, outputs) and each row's novelty to the other folds.

        The power is the likeliest for Laplace errors: near 0 for noise, and near 1 where more
        rows would help. The factor is the conformal quantile, and NaN with under nine rows.
        """
        factors, powers, choices = [], [], np.linspace(0, 1.5, 16)
        for column in abs(errors.T):
            known = ~np.isnan(column)
            shapes = novelty[known] ** choices[:, None]
            ratios = column[known] / shapes
            cost = np.log(ratios.mean(axis=1) + 1e-300) + np.log(shapes).mean(axis=1)
            best = np.argmin(known.sum() * cost + 4 * (choices - 0.7) ** 2)  # steadies few rows
            rank = int(np.ceil(COVERAGE * (known.sum() + 1)))
            factors.append(np.sort(ratios[best])[rank - 1] if rank <= known.sum() else np.nan)
            powers.append(choices[best])
        return cls(np.array(factors), np.array(powers), np.array(np.quantile(novelty, 0.9)))

    def __call__(self, novelty: Floats) -> Floats:
        beyond = np.maximum(novelty[:, None] / self.tested, 1) ** np.maximum(1 - self.power, 0)
        return self.factor * novelty[:, None] ** self.power * beyond
