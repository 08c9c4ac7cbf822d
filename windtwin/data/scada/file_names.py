"""Telling the turbine from a file's name, when nothing in the file says it."""

import re
from collections.abc import Mapping
from pathlib import PurePath

import pandas as pd

from windtwin.common.errors import WindtwinError

_YEAR = r"(?:19|20)\d\d"
_MONTHS = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    "|nov(ember)?|dec(ember)?"
)
_CLOCK = rf"((?!.{_YEAR}[-_.]\d\d[-_.]\d\d)[-_t ]?[0-2]\d[-_.h]?[0-5]\d([-_.]?[0-5]\d)?z?)?"
# A number counts as a day or month only where its separator sets it off: WT-01-2024 is WT-01.
_DATES = (
    rf"{_YEAR}-{_YEAR}",
    rf"\d\d?(?P<mark>[-_.])\d\d?(?P=mark){_YEAR}{_CLOCK}",
    rf"[0-3]\d[0-3]\d{_YEAR}",
    rf"(?<![-.])\d\d?[-.]{_YEAR}(?![-.]\d)",
    rf"{_YEAR}([-_.]?(0[1-9]|1[0-2])([-_.]?[0-3]\d{_CLOCK})?|[-_]?[qw]\d+)?",
    rf"((?<!-)\d\d?-?)?({_MONTHS})({_YEAR})?",
    r"part[-_ ]?\d+",
)
_DATE = re.compile(
    rf"(?<![a-z\d])({'|'.join(_DATES)})(?![a-z\d])( \(\d\)|[-_ ]to(?=[-_ ]))?", re.IGNORECASE
)
# These could as well be a turbine's number, so they count only if the readings begin then.
_OWN_DATES = r"%y-?%m-?%d|%d[.-]?%m[.-]?%y|(0?{day}-?)?%b-?%y|%Y-0?{month}-0?{day}"
_OWN_MONTH = r"|(?<=\d_)(?<!_\d_)(?<!_\d\d_)%m_%Y"


def turbine_of_file(path: PurePath, first: pd.Timestamp, last: pd.Timestamp) -> str:
    """Its name without dates. A year well before the readings is a number, as in WTG_2001."""

    def unless_date(found: re.Match) -> str:
        years = map(int, re.findall(_YEAR, found[0]))
        return found[0] if max(years, default=first.year) < first.year - 1 else ""

    bare = re.sub(r"(\.[a-zA-Z]+)+$", "", path.name)
    spellings = _OWN_DATES + _OWN_MONTH * (last - first < pd.Timedelta(days=32))
    days = (first + pd.to_timedelta([0, 14, -12], "h")).dropna()  # in any zone
    own = "|".join(day.strftime(spellings).format(month=day.month, day=day.day) for day in days)
    bare = re.sub(rf"(?i)(?<![a-z\d])({own})$", "", bare)
    bare = _DATE.sub(unless_date, bare)
    return re.sub(r"([-_. ])[-_. ]+", r"\1", bare).strip("-_. ") or path.parent.name


def refuse_fragments(times: Mapping[str, pd.Series], step: pd.Timedelta) -> None:
    """Turbines that each begin where another ends are one, whose files have a counter or date."""
    ends = {own.max().floor(step) + step: name for name, own in times.items()}
    starts = {name: own.min().floor(step) for name, own in times.items()}
    pairs = [(ends[start], name) for name, start in starts.items() if start in ends]
    if len(pairs) > 1:
        raise WindtwinError(
            f"by their files' names, {' and '.join(pairs[0])} are two turbines, but one begins "
            "where the other ends; set --turbine-name, or name the files like WT01_2024-05-31.csv"
        )
