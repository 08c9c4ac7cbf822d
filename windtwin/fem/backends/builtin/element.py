"""The section element: a Lagrange quadrilateral with a discontinuous pressure one degree lower."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import legendre

from windtwin.common.arrays import Floats

ORDER = 3
# Gauss-Lobatto points on [0, 1].
NODES = (1 + np.r_[-1, legendre.Legendre.basis(ORDER).deriv().roots(), 1]) / 2


@dataclass(frozen=True)
class Basis:
    """The element's functions at the q points of a square grid on the unit square."""

    shape: Floats  # (3, q, node): d/d along, d/d through and the value
    pressure: Floats  # (q, term)
    weights: Floats  # (q,)


def tabulate(points: Floats, weights: Floats) -> Basis:
    """Evaluate the element on the tensor product of a one-dimensional rule on [0, 1]."""
    coefficients = np.linalg.inv(legendre.legvander(2 * NODES - 1, ORDER))
    modes = legendre.legvander(2 * points - 1, ORDER)
    value = modes @ coefficients
    slope = modes[:, :-1] @ legendre.legder(coefficients, scl=2)
    degrees = [(i, j) for i in range(ORDER) for j in range(ORDER - i)]
    return Basis(
        shape=np.stack([np.kron(slope, value), np.kron(value, slope), np.kron(value, value)]),
        pressure=np.column_stack([np.kron(modes[:, i], modes[:, j]) for i, j in degrees]),
        weights=np.outer(weights, weights).ravel(),
    )


@cache
def gauss(count: int = ORDER + 1) -> Basis:
    """The element at count x count Gauss points."""
    points, weights = legendre.leggauss(count)
    return tabulate((points + 1) / 2, weights / 2)
