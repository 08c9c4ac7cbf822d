"""The functions on which predictions spend their time. They overwrite their argument."""

from math import factorial, log

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.common.compiled import compiled

LOG_2 = log(2)
SERIES = tuple(1 / factorial(n) for n in range(12, -1, -1))
FARTHEST = 100.0  # exp(-100) counts for nothing, and subnormal numbers are slow


@compiled
def decay(r: float) -> float:
    """exp(-r) = 2^-n exp(n log 2 - r), for r >= 0. Unlike the C library's, it vectorises."""
    r = min(r, FARTHEST)
    halvings = np.int32(r / LOG_2 + 0.5)
    rest, series = halvings * LOG_2 - r, 0.0
    for coefficient in SERIES:
        series = series * rest + coefficient
    return series * np.int64((1023 - halvings) << 52).view(np.float64)


@compiled
def matern(squares: Floats) -> Floats:
    """(1 + r + r² / 3) exp(-r), from r², which round-off may have left just below zero."""
    flat = squares.reshape(-1)
    for i in range(len(flat)):
        r = np.sqrt(abs(flat[i]))
        flat[i] = (1 + r + flat[i] / 3) * decay(r)
    return squares


@compiled
def bell(squares: Floats) -> Floats:
    """exp(-r²), likewise."""
    flat = squares.reshape(-1)
    for i in range(len(flat)):
        flat[i] = decay(abs(flat[i]))
    return squares


@compiled
def silu(x: Floats) -> Floats:
    """x / (1 + exp(-x))."""
    flat = x.reshape(-1)
    for i in range(len(flat)):
        small = decay(abs(flat[i]))
        flat[i] *= (1.0 if flat[i] > 0 else small) / (1 + small)
    return x
