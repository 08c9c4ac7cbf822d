"""The scales on which inputs and outputs are learnt. They matter more than the learner does."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.models.learners.base import detrend
from windtwin.models.learners.kernel import Kernel, tune

SCREENING_ROWS, SCREENING_STEPS = 120, 20
USUAL_REACH = 3  # standard deviations


@dataclass(frozen=True)
class InputScale:
    """Standardised values, or standardised logarithms where `floor` is positive.

    Below the floor the logarithm goes on as its tangent, so that every input has an answer.
    Values beyond three deviations are drawn in, so that a trend cannot run away with them.
    """

    floor: Floats
    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, raw: Floats, logarithmic: np.ndarray) -> Self:
        floor = np.where(logarithmic, raw.min(axis=0) / 2, 0)
        bent = _bend(raw, floor)
        varies = np.ptp(bent, axis=0) > 0
        # Of a two-valued column, the deviation would make the rarer value seem remote.
        is_flag = ((raw == raw.min(axis=0)) | (raw == raw.max(axis=0))).all(axis=0)
        spread = np.where(is_flag, np.ptp(bent, axis=0) / 2, bent.std(axis=0))
        return cls(floor, bent.mean(axis=0), np.where(varies, spread, np.inf))

    def __call__(self, raw: Floats) -> Floats:
        x = (_bend(raw, self.floor) - self.centre) / self.spread
        usual = x.clip(-USUAL_REACH, USUAL_REACH)
        return usual + np.sign(x) * np.log1p(abs(x - usual))


@dataclass(frozen=True)
class OutputScale:
    """z = (asinh(y / knee) - centre) / spread, which is linear below the knee and logarithmic
    above it, for either sign. A constant output has no spread."""

    knee: Floats
    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, y: Floats, knee: Floats) -> Self:
        bent = np.arcsinh(y / knee)
        varies = np.nanmax(y, axis=0) > np.nanmin(y, axis=0)
        return cls(knee, np.nanmean(bent, axis=0), np.nanstd(bent, axis=0) * varies)

    def __call__(self, y: Floats) -> Floats:
        return (np.arcsinh(y / self.knee) - self.centre) / np.where(
            self.spread, self.spread, np.inf
        )

    def undo(self, z: Floats) -> Floats:
        return self.knee * np.sinh((self.centre + self.spread * z).clip(-200, 200))


def choose_scales(
    raw: Floats, y: Floats, is_signed: np.ndarray
) -> tuple[InputScale, OutputScale, Floats]:
    """The scales under which a quickly tuned Gaussian process finds the rows most probable.

    `is_signed` marks outputs that reach or cross zero. Also returns how fast the outputs vary
    along each scaled input, as inverse lengths.
    """
    inputs = InputScale.fit(raw, _suits_logarithm(raw))
    x, knees, fits = inputs(raw), [], []
    for values, signed in zip(y.T, is_signed, strict=True):
        trials = {knee: _screen(x, values, knee) for knee in _knees(values, signed)}
        knees.append(min(trials, key=lambda knee: trials[knee][0]))
        fits.append(trials[knees[-1]])
    if inputs.floor.any():
        plain = InputScale.fit(raw, np.zeros(raw.shape[1], bool))
        others = [_screen(plain(raw), *pair) for pair in zip(y.T, knees, strict=True)]
        # By vote, or one output that is an exact formula would decide for all.
        gains = [fit[0] - other[0] for fit, other in zip(fits, others, strict=True)]
        if np.clip(gains, -20, 20).sum() > 0:
            inputs, fits = plain, others
    rates = np.sqrt(np.mean([rates**2 for _, rates in fits], axis=0))
    rates /= max(np.linalg.norm(rates), 1)  # a Matern term that mimics noise has no useful length
    rates = np.maximum(rates, rates.max() / 5)  # no input is so tame that leaving the data is safe
    return inputs, OutputScale.fit(y, np.array(knees)), rates


def _bend(raw: Floats, floor: Floats) -> Floats:
    edge = np.where(floor > 0, floor, 1)
    return np.where(floor > 0, np.log(np.maximum(raw, edge)) + np.minimum(raw / edge - 1, 0), raw)


def _suits_logarithm(raw: Floats) -> np.ndarray:
    """Positive inputs, unless the logarithm would leave their smallest values far out."""
    positive = raw.min(axis=0) > 0
    plain, logs = (_skew(values) for values in (raw, np.log(np.where(positive, raw, 1))))
    return positive & (logs < np.maximum(plain, 1))


def _skew(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    spread = centred.std(axis=0)
    return abs(np.mean((centred / np.where(spread, spread, 1)) ** 3, axis=0))


def _knees(values: Floats, is_signed: bool) -> list[float]:
    """For a logarithmic scale, or one that is so for large values only; and for a linear one."""
    sizes = abs(values[abs(values) > 0])
    if not len(sizes):
        return [1.0]
    return [np.median(sizes) if is_signed else 1e-6 * sizes.min(), 1e6 * sizes.max()]


def _screen(x: Floats, values: Floats, knee: float) -> tuple[float, Floats]:
    """-log p(values) in physical units, so that scales compare; and the kernel's rates."""
    rows = np.flatnonzero(~np.isnan(values))[:SCREENING_ROWS]
    bent = np.arcsinh(values[rows] / knee)
    spread = bent.std() or 1.0
    _, size, rest = detrend(x[rows], bent / spread)
    parameters, cost = tune(x[rows], rest, False, SCREENING_STEPS)
    stretch = np.log(size * spread * np.hypot(values[rows], knee)).sum()
    return cost + stretch, Kernel(parameters, x[rows]).rough_rates
