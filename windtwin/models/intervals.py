"""90% intervals: sized by errors on unseen rows, and wider where the data is thin.

Those errors come from models that had fewer rows than the one that is served. More rows help a
smooth output greatly and a noisy one hardly at all, so each error is first divided by what its own
model expected.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from windtwin.common.arrays import Floats

COVERAGE = 0.9
# How far a gauge is trusted, by rows. On few, a Gaussian process can be sure of itself and wrong.
# On many it is gauged on a sample of fixed size, whose changes are luck.
TRUST = {50: 0, 100: 1, 600: 1, 1200: 0}


class Gauge(NamedTuple):
    """What is usual for one model, judging by its own rows."""

    errors: Floats  # (outputs,) scaled
    novelty: float
    rows: int  # that have a value, of the output with fewest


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
        """From errors (rows, outputs) on unseen rows, and each row's novelty to its model.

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


class Misses(NamedTuple):
    """One model's scaled errors on rows that it had not seen, and those rows' novelty to it."""

    errors: Floats
    novelty: Floats
    gauge: Gauge


def margins_for(gauge: Gauge, evidence: list[Misses]) -> Margins:
    """The margins of the model with this gauge, from the misses of others like it."""
    trust = float(np.interp(gauge.rows, list(TRUST), list(TRUST.values())))
    relative = Margins.fit(
        np.concatenate([own.errors / own.gauge.errors**trust for own in evidence]),
        np.concatenate([own.novelty / own.gauge.novelty**trust for own in evidence]),
    )
    factor = relative.factor * (gauge.errors / gauge.novelty**relative.power) ** trust
    return Margins(factor, relative.power, relative.tested * gauge.novelty**trust)
