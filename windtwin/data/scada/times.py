"""Timestamps as exports write them, turned into UTC."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.data.scada.columns import Columns, DateOrder, stated
from windtwin.data.scada.zones import AFTER_CLOCK, offset_after_clock, zone_in_header, zone_named
from windtwin.data.tables import Table

_YEAR_FIRST = r"(?:19|20)\d\d(?:[-/.]\d\d?[-/.]\d\d?|\d{4})(?:[T ].*)?"
_YEAR_LAST = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)\b,?"
_IN_WORDS = r"(?:\w+,? )?(?:\d\d?[- ][A-Za-z]{3,9}[- ]|[A-Za-z]{3,9} \d\d?,? )\d{2,4}\b.*"
_DATE = rf"{_YEAR_FIRST}|{_YEAR_LAST}.*|{_IN_WORDS}"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_OFFSET = rf"{_CLOCK} ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_TIME_NAME = r"(?i)(date|time|stamp|utc|unix|epoch|[\W_])+"
_START, _END = r"(?i)(?<![a-z])(from|start|begin|von)", r"(?i)(?<![a-z])(to|end|bis)(?![a-z])"
# The ranges in which numbers are dates: low, high, unit and origin.
_COUNTS = [(3e4, 7e4, "D", "1899-12-30"), (5e8, 4e9, "s", "unix"), (5e11, 4e12, "ms", "unix")]


class UnknownDateOrderError(WindtwinError):
    """Nothing in the file tells days from months, though another file may."""


class Times(NamedTuple):
    utc: pd.Series
    date_order: DateOrder | None  # if it mattered
    order_assumed: bool
    zone: str | None  # in which they were read, unless they carried offsets
    utc_assumed: bool


def read_times(table: Table, columns: Columns, turbines: pd.Series) -> Times:
    """A local time that daylight saving skips, or repeats with only one row to show, is NaT."""
    name, cells = _time_cells(table, columns.time)
    order, order_assumed = None, False
    if cells.dtype.kind == "M":
        times = cells
    elif cells.dtype.kind in "iuf":
        times = _from_counts(cells)
    else:
        text, order, order_assumed = _year_first(cells, columns.date_order, table.source)
        times = _from_text(text, table)
    if times.isna().any():
        row = int(times.isna().argmax())
        fault = "is empty" if pd.isna(cells[row]) or cells[row] == "" else f"has '{cells[row]}'"
        raise WindtwinError(
            f"{table.place(row)}: '{name}' {fault}; write a date and time like "
            "2024-05-31 17:00, and any zone like 17:00+02:00"
        )
    zone, assumed = None, False
    if times.dt.tz is None:
        known = _zone(table, name, columns)
        zone, assumed = known or "UTC", not known
        times = _localize(times, zone, turbines)
    return Times(times.dt.tz_convert("UTC").dt.as_unit("us"), order, order_assumed, zone, assumed)


def zone_line(table: Table) -> str | None:
    return stated(table, "time ?zone")


def _zone(table: Table, column: str, columns: Columns) -> str | None:
    """What the file says counts first: in a header, a row of units or a title line."""
    headers = [f"{name} {table.units.get(name, '')}" for name in (column, *clock_columns(table))]
    line, set_for = zone_line(table), columns.timezone_for
    zone = zone_in_header(" ".join(headers)) or zone_named(line or "")
    if not line or set_for is None or line in set_for:
        zone = zone or zone_named(columns.timezone or "")
    if line and not zone:
        raise WindtwinError(f"{table.source}: the zone '{line}' is unknown; set --timezone")
    return zone


def _time_cells(table: Table, named: str | None) -> tuple[str, pd.Series]:
    """The time column. A column of dates is joined with a column of clock times."""
    frame = table.frame
    found = [table.column(named)] if named else dated_columns(table)
    found = found or [name for name in frame.columns if re.fullmatch(_TIME_NAME, name)]
    if len(found) != 1:
        doubt = f"the time could be in {' or '.join(found)}" if found else "no column holds dates"
        raise WindtwinError(f"{table.source}: {doubt}; name the column with --time")
    [name] = found
    clock = clock_beside(table, name)
    if frame[name].dtype.kind in "Miuf" and not clock:
        return name, frame[name]
    cells = frame[name].astype("str").fillna("").str.strip()
    if clock:
        cells = _without_midnight(cells) + " " + frame[clock].astype("str")
    return name, cells


def clock_beside(table: Table, dates: str) -> str | None:
    """The column with the clock times of a column of bare dates. Of From and To, it is From."""
    clocks = clock_columns(table)
    if not clocks or table.frame[dates].dtype.kind in "iuf":
        return None
    if _without_midnight(table.frame[dates]).str.contains(":").any():
        return None
    side = _END if re.search(_END, dates) else _START
    meant = [name for name in clocks if re.search(side, name)] or clocks
    if len(meant) > 1:
        raise WindtwinError(
            f"{table.source}: the time of day could be in {' or '.join(meant)}; keep one"
        )
    return meant[0]


def _without_midnight(dates: pd.Series) -> pd.Series:
    return dates.astype("str").str.strip().str.replace(r" 0?0:00(:00)?$", "", regex=True)


def dated_columns(table: Table) -> list[str]:
    columns = table.frame.items()
    return [str(name) for name, own in columns if own.dtype.kind == "M" or _mostly(own, _DATE)]


def clock_columns(table: Table) -> list[str]:
    return [str(name) for name, own in table.frame.items() if _mostly(own, _CLOCK)]


def _mostly(cells: pd.Series, pattern: str) -> bool:
    if cells.dtype.kind != "O":
        return False
    first = cells.head(50).dropna().astype("str").str.strip()
    return bool(len(first)) and first.str.fullmatch(pattern).mean() > 0.5


def _from_counts(cells: pd.Series) -> pd.Series:
    """Excel's serial days, or Unix seconds or milliseconds."""
    for low, high, unit, origin in _COUNTS:
        if low < cells.median() < high:
            counts = cells.where(cells.between(low, high))
            times = pd.to_datetime(counts, unit=unit, origin=origin, utc=origin == "unix")  # type: ignore[call-overload]
            return times.dt.round("s")
    return pd.Series(pd.NaT, cells.index)


def _year_first(
    cells: pd.Series, order: DateOrder | None, source: str
) -> tuple[pd.Series, DateOrder | None, bool]:
    """Rewrite 31/05/2024 as 2024-05-31. Also gives the order, and whether it had to be assumed."""
    year_last = cells[cells.str.match(_YEAR_LAST)]
    if year_last.empty:
        return cells, None, False
    dates = pd.Series(year_last.str.replace(r"[ T].*", "", regex=True).unique())
    parts = dates.str.extract(_YEAR_LAST)
    if parts[3].nunique() > parts[0].nunique() and len(parts[3][0]) == 2:
        raise WindtwinError(
            f"{source}: '{dates[0]}' seems to begin with the year; write it in full"
        )
    dotted = bool((parts[1] == ".").all())
    day_first = dotted or parts[0].astype(int).max() > 12
    month_first = parts[2].astype(int).max() > 12
    if len(dates) == 1 and re.fullmatch(r"\d\d-\d\d-\d\d", dates[0]):  # the year may be first
        day_first = month_first = False
    if day_first != month_first:
        order = "day-first" if day_first else "month-first"
    elif day_first:
        raise WindtwinError(f"{source}: some dates put the day first and some the month; use one")
    elif order is None:
        raise UnknownDateOrderError(
            f"{source}: '{dates[0]}' can be read two ways; "
            "set --date-order to day-first or month-first"
        )
    month_day = r"\3-\1" if order == "day-first" else r"\1-\3"
    cells = cells.str.replace(_YEAR_LAST, rf"\4-{month_day}", regex=True)
    cells = cells.str.replace(r"^(\d\d-\d\d?-\d\d?\b)", r"20\1", regex=True)
    # Dots always put the day first, so they tell nothing about files with slashes.
    return cells, None if dotted else order, not (day_first or month_first)


def _from_text(text: pd.Series, table: Table) -> pd.Series:
    text = text.where(text.str.fullmatch(rf"{_YEAR_FIRST}|{_IN_WORDS}"))
    # Left as it is, UTC+2 would be read as POSIX means it: two hours behind.
    said = text[text.str.match(f".*{AFTER_CLOCK}")].str.extract(AFTER_CLOCK)[0]
    for zone in said.unique():
        offset = offset_after_clock(zone) or "unknown"
        text = text.mask(text.str.endswith(zone), text.str.removesuffix(zone) + offset)
    has_offset = text.str.contains(_OFFSET)
    if has_offset.any() and len(bare := np.flatnonzero(~has_offset & text.notna())):
        raise WindtwinError(f"{table.place(bare[0])}: the time has no UTC offset, but others do")
    times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    # Other spellings are parsed one by one, which would drop a zone's abbreviation unread.
    rest = text[times.isna() & (has_offset | text.str.contains(rf"(?:{_CLOCK}|\d)$"))]
    times = times.fillna(pd.to_datetime(rest, format="mixed", utc=True, errors="coerce"))
    return times if has_offset.any() else times.dt.tz_localize(None)


def _localize(times: pd.Series, zone: str, turbines: pd.Series) -> pd.Series:
    """Of the two rows in autumn's repeated hour, the one logged earlier is summer time."""
    rows = pd.DataFrame({"turbine": turbines, "time": times})
    newest_first = times.iloc[0] > times.iloc[-1]
    summer = ~rows.duplicated(keep="last" if newest_first else "first").to_numpy()
    placed = times.dt.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    in_doubt = times.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").isna()
    return placed.mask(in_doubt & ~rows.duplicated(keep=False))
