"""From one turbine's raw rows to regular readings, with what cannot be true masked.

Each rule looks only backwards, so a later reading never changes what is made of an earlier one.
"""

from collections import Counter

import numpy as np
import pandas as pd

from windtwin.common.errors import WindtwinError

Tally = Counter[tuple[str, str]]  # by column and cause
WHOLE_ROW = "(whole row)"

SENTINELS = np.array(
    [-999, -999.9, -999.25, -9999, -99999, 9999, 99999, -32768, 32767, 65535, 3276.7, 6553.5],
    dtype="float32",
)
POSSIBLE = {"target": (-50, 180), "ambient": (-60, 60)}  # °C
LARGEST_JUMP = 40  # °C, from the median of the last half hour
# How long a value may stay exactly the same. Whole numbers come from coarse sensors, and get 4x.
FROZEN_HOURS = {"target": 3, "ambient": 6, "power": 3, "speed": 3}
MOST_MISFITS = 0.2  # a larger share of clashing or off-step rows is no accident


def find_step(times: list[pd.Series]) -> pd.Timedelta:
    """The commonest interval between one turbine's readings, to the second."""
    steps = pd.concat([own.drop_duplicates().sort_values().diff() for own in times]).dropna()
    steps = steps.dt.round("min" if steps.median() >= pd.Timedelta("170s") else "s")
    if not (steps := steps[steps > pd.Timedelta(0)]).size:
        raise WindtwinError("no turbine has readings at two different times")
    return steps.mode().iloc[0]


def regular(rows: pd.DataFrame, step: pd.Timedelta, turbine: str, tally: Tally) -> pd.DataFrame:
    """One row for each step that has readings, indexed by time. Clashing values are masked."""
    times, rows = rows.time, rows.drop(columns="time")
    tally[WHOLE_ROW, "local time that daylight saving leaves in doubt"] += int(times.isna().sum())
    # Loggers stamp a few seconds late, and not all count their steps from the full hour.
    grain = "min" if step >= pd.Timedelta("2min") else "s"
    offsets = (times - times.dt.floor(step)).dt.round(grain) % step
    phase = offsets.mode().iloc[0]
    snapped = (times - phase).dt.round(step) + phase
    on_step = (times - snapped).abs() <= step / 4
    tally[WHOLE_ROW, "between steps"] += (astray := int((~on_step & times.notna()).sum()))
    if astray > MOST_MISFITS * len(rows):
        raise WindtwinError(
            f"{turbine}: {astray} of {len(rows)} readings fall between steps of {spoken(step)}; "
            "export all files at one regular step"
        )
    rows = rows.set_index(snapped).loc[on_step.to_numpy()].sort_index(kind="stable")
    repeated = rows.index.duplicated(keep=False)
    if not repeated.any():
        return rows
    twins = rows[repeated].groupby("time")
    lowest = twins.min()
    clash = ~np.isclose(lowest.to_numpy(), twins.max().to_numpy(), rtol=1e-4, equal_nan=True)
    clashing = int(clash.any(axis=1).sum())
    if clashing > max(MOST_MISFITS * rows.index.nunique(), 12):
        raise WindtwinError(
            f"{turbine}: {clashing} times have two different readings, the first at "
            f"{lowest.index[int(clash.any(axis=1).argmax())]:%Y-%m-%d %H:%M} UTC; "
            "if the rows are of several turbines, name their column with --turbine, or give each "
            "turbine's files a name that differs in more than a date"
        )
    tally[WHOLE_ROW, "duplicate"] += int(repeated.sum()) - len(lowest)
    tally[WHOLE_ROW, "same time, other values (local time? set --timezone)"] += clashing
    return pd.concat([rows[~repeated], lowest.mask(clash)]).sort_index()


def masked(rows: pd.DataFrame, roles: dict[str, str], tally: Tally) -> pd.DataFrame:
    """The readings without sentinels, impossible temperatures and frozen sensors."""
    sentinel = rows.isin(SENTINELS) | (rows.abs() > 1e30)
    tally.update({(str(name), "sentinel"): int(n) for name, n in sentinel.sum().items()})
    rows = rows.mask(sentinel)
    for role, name in roles.items():
        for cause, rule in _RULES.items():
            faulty = rule(rows[name], role) & rows[name].notna()
            tally[name, cause] += int(faulty.sum())
            rows[name] = rows[name].mask(faulty)
    return rows


def _impossible(values: pd.Series, role: str) -> pd.Series:
    return ~values.between(*POSSIBLE.get(role, (-np.inf, np.inf)))


def _dropout(values: pd.Series, role: str) -> pd.Series:
    """A dead channel reads exactly 0, which no temperature reaches from 10 °C in one step."""
    return (values == 0) & (values.mask(values == 0).ffill().abs() > 10) & (role in POSSIBLE)


def _spike(values: pd.Series, role: str) -> pd.Series:
    recent = values.rolling("30min", closed="left", min_periods=3).median()
    return ((values - recent).abs() > LARGEST_JUMP) & (role in POSSIBLE)


def _frozen(values: pd.Series, role: str) -> pd.Series:
    runs = (values != values.ffill().shift()).mask(values.isna(), False).cumsum()
    times = values.index.to_series()
    hours = (times - times.groupby(runs).transform("first")).dt.total_seconds() / 3600
    whole = values % 1 == 0
    stuck = (hours >= FROZEN_HOURS[role] * (1 + 3 * whole)) & (runs.groupby(runs).cumcount() >= 5)
    # A turbine at rest or at its set point does hold its power and speed.
    return stuck if role in POSSIBLE else stuck & ~whole & (values > 1)


_RULES = {"impossible": _impossible, "dropout to 0": _dropout, "spike": _spike, "frozen": _frozen}


def spoken(span: pd.Timedelta) -> str:
    seconds = span.total_seconds()
    unit, size = next(u for u in (("h", 3600), ("min", 60), ("s", 1)) if seconds >= u[1])
    return f"{seconds / size:.3g} {unit}"
