"""Alarms on sustained excess of the measured temperature over the expected one.

Only readings of a running turbine count; while it stands, everything holds. The excess is the
median of measured - expected over the last 24 running hours. A counter gains a step for each
reading whose excess is over the threshold and loses one otherwise, between 0 and 24 hours. The
alarm comes on when the counter is full and goes off when it is empty.
"""

from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate

import numpy as np
import pandas as pd

WINDOW = pd.Timedelta("24h")
BASELINE = pd.Timedelta("7D")  # of running, from which a new normal is learned
LEAST_THRESHOLD = 3.0  # °C; a validation period never holds every season
MARGIN = 1.5


def excess_of(residuals: pd.Series, step: pd.Timedelta) -> pd.Series:
    """From the residuals of running readings. NaN until half a window has been seen."""
    window = _steps(WINDOW, step)
    return residuals.rolling(window, min_periods=window // 2).median()


def threshold_for(residuals: pd.Series, step: pd.Timedelta) -> float | None:
    """1.5 times the 95th percentile of |excess| on validation readings, and at least 3 °C."""
    excess = excess_of(residuals, step).dropna()
    return max(LEAST_THRESHOLD, MARGIN * excess.abs().quantile(0.95)) if len(excess) else None


def judge(
    rows: pd.DataFrame, threshold: float, step: pd.Timedelta, baselines: Sequence[datetime] = ()
) -> pd.DataFrame:
    """Add `excess`, `alarm` and `learning` to one turbine's `measured`, `expected` and `running`.

    At each time in `baselines` the alarm is cleared, and the median residual of the next seven
    running days is added to all that is expected after them.
    """
    eras = sum((rows.index >= since for since in baselines), np.zeros(len(rows), int))
    judged = [_judge_era(own, threshold, step, era != 0) for era, own in rows.groupby(eras)]
    return pd.concat(judged)


def _judge_era(
    rows: pd.DataFrame, threshold: float, step: pd.Timedelta, relearn: bool
) -> pd.DataFrame:
    residuals = (rows.measured - rows.expected)[rows.running].dropna()
    needed = _steps(BASELINE, step) if relearn else 0
    lesson, residuals = residuals.iloc[:needed], residuals.iloc[needed:]
    learning = np.full(len(rows), len(lesson) < needed)
    offset = 0.0
    if len(lesson) == needed > 0:
        learning, offset = rows.index <= lesson.index[-1], lesson.median()
    excess, full = excess_of(residuals - offset, step), _steps(WINDOW, step)
    moves = np.where(excess > threshold, 1, -1).tolist()
    counts = accumulate(moves, lambda count, move: min(max(count + move, 0), full), initial=0)
    alarm = pd.Series(list(counts)[1:], excess.index, dtype=float).map({0: 0.0, full: 1.0}).ffill()
    return rows.assign(
        expected=rows.expected + offset * ~learning,
        excess=excess.reindex(rows.index, method="ffill"),
        alarm=alarm.reindex(rows.index, method="ffill") == 1,
        learning=learning,
    )


def episodes(judged: pd.DataFrame) -> list[dict]:
    """Each unbroken run of alarm: its `start`, `end`, `peak_excess` and whether it is `active`."""
    runs = (judged.alarm != judged.alarm.shift()).cumsum()
    return [
        {
            "start": own.index[0],
            "end": own.index[-1],
            "peak_excess": float(own.excess.max()),
            "active": bool(own.index[-1] == judged.index[-1]),
        }
        for _, own in judged[judged.alarm].groupby(runs)
    ]


def _steps(span: pd.Timedelta, step: pd.Timedelta) -> int:
    return max(round(span / step), 2)
