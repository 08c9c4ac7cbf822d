"""The temperature under a given future load and ambient.

T(t + h) = E(t + h) + slow + c(h) . [r - slow, quick - slow, E(t + h) - E(t)], where E is the
expected temperature, r = T - E at the last reading t, and quick and slow are means of r with
half-lives of 6 and 72 steps. So a gearbox that has been running hot stays hot in full. The
coefficients and the interval are fitted on the validation period at a few horizons.
"""

from typing import Self

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats
from windtwin.models.temperature.forecaster import QUANTILES
from windtwin.models.temperature.stored import Array, Stored
from windtwin.models.temperature.track import Period, Track

KNOTS = (1, 2, 3, 6, 12, 18, 36, 72, 144)


class Carryover(Stored, frozen=True):
    """How much of today's departure from the expected temperature remains at each horizon."""

    knots: list[int]
    table: Array  # (knots, 5): three coefficients, then the interval's two ends

    @classmethod
    def fit(cls, tracks: list[Track], expected: list[Floats]) -> Self | None:
        fitted = {}
        for horizon in KNOTS:
            rows = np.concatenate(
                [
                    np.column_stack([*known_load(track, own, horizon)])[
                        track.period == Period.VALIDATION
                    ]
                    for track, own in zip(tracks, expected, strict=True)
                ]
            )
            rows = rows[np.isfinite(rows).all(1)]
            if len(rows) >= max(50, 3 * horizon):
                x, y = rows[:, 1:-1], rows[:, -1] - rows[:, 0]
                weights = np.linalg.solve(x.T @ x + 0.01 * len(x) * np.eye(3), x.T @ y)
                fitted[horizon] = [*weights, *np.quantile(y - x @ weights, QUANTILES)]
        return cls(knots=list(fitted), table=np.array(list(fitted.values()))) if fitted else None

    def __call__(self, terms: Floats, horizons: np.ndarray) -> Floats:
        """What to add to E(t + h) for the forecast and its low and high ends: (rows, 3)."""
        at = np.column_stack([np.interp(horizons, self.knots, own) for own in self.table.T])
        carried = terms[:, 0] + (terms[:, 1:] * at[:, :3]).sum(1)
        return carried[:, None] + np.column_stack([0 * horizons, at[:, 3:]])


def departures(track: Track, expected: Floats) -> Floats:
    """slow, r - slow and quick - slow: (rows, 3)."""
    residual = track.values - expected
    quick, slow = track.smoothed(residual, 6), track.smoothed(residual, 72)
    return np.column_stack([slow, residual - slow, quick - slow])


def known_load(track: Track, expected: Floats, horizon: int) -> tuple[Floats, Floats]:
    """The four terms and what they should predict, taking the load that came as the plan."""
    later = track.ahead(expected, horizon)
    terms = np.column_stack([departures(track, expected), later - expected])
    return terms, track.ahead(track.values, horizon) - later


def crossings(forecasts: pd.DataFrame, limit: float) -> list[dict]:
    """When each turbine's forecast first reaches the limit, and when its interval does."""

    def first(own: pd.DataFrame, column: str) -> str | None:
        times = own.time[own[column] >= limit]
        return times.min().isoformat() if len(times) else None

    return [
        {"turbine": name, "likely": first(own, "forecast"), "earliest": first(own, "high")}
        for name, own in forecasts.groupby("turbine")
    ]
