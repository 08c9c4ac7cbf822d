"""Numbers as people write them: either decimal mark, grouped thousands, gaps."""

import re
from collections.abc import Set
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

MISSING = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "NaN", "None"} | {
    spelling
    for word in ("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none")
    for spelling in (word, word.upper())
}
AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '")
_GROUPING = {".": ", '", ",": ". '"}
_NUMBER = {
    mark: rf"[+-]?(?:(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:[eE][+-]?\d+)?|inf)"
    for mark, grouping in _GROUPING.items()
}
_EITHER = re.compile("|".join(_NUMBER.values()), re.ASCII)
_IDENTIFIER = r"0\d+|[+-]?\d{16,}"  # a float would lose its zeros or its last digits
_FIRST_LOOK = 1000  # cells that usually settle a question about a long column


def is_number(cell: str) -> bool:
    return bool(_EITHER.fullmatch(cell.translate(_TYPOGRAPHY).removesuffix("%").rstrip()))


def proven_marks(cells: pd.Series) -> set[str]:
    """The decimal marks that some cell proves: 1,5 and 1.234,5 do, 1,234 does not."""

    def proves(part: pd.Series, mark: str) -> bool:
        part = _plain(part[part.str.contains(mark, regex=False)])
        return bool((part.str.fullmatch(_NUMBER[mark]) & ~part.str.fullmatch(AMBIGUOUS)).any())

    return {m for m in _NUMBER if proves(cells.head(_FIRST_LOOK), m) or proves(cells, m)}


def choose_marks(
    cells: pd.Series, own: Set[str], in_file: Set[str] = frozenset(), point_likely: bool = True
) -> Set[str]:
    """A column's own proof outranks the file's. Both marks, or neither, leave 1,234 in doubt."""
    if not own and point_likely and not cells.str.contains(",", regex=False).any():
        return in_file | {"."}
    return own or in_file


def parse(cells: pd.Series, marks: Set[str]) -> np.ndarray:
    """Floats, with NaN for whatever is not a number beyond doubt, given the marks in use."""
    for mark, grouping in _GROUPING.items():
        if marks == {mark} and not cells.str.contains(grouping[0], regex=False).any():
            with suppress(ValueError):  # a clean column needs no pattern matching
                return _floats(cells.mask(cells == ""), mark)
    values = np.full(len(cells), np.nan)
    rest = _plain(cells).reset_index(drop=True)
    if len(marks) != 1:
        rest = rest[~rest.str.fullmatch(AMBIGUOUS)]
    for mark in sorted(marks) or ["."]:
        fits = rest.str.fullmatch(_NUMBER[mark])
        digits, rest = rest[fits], rest[~fits]
        values[digits.index] = _floats(
            digits.str.replace(f"[{_GROUPING[mark]}]", "", regex=True), mark
        )
    return values


def typed(cells: pd.Series, marks: Set[str], stored: pd.Series | None = None) -> pd.Series:
    """The column as numbers if nothing is lost by it, else as text.

    `stored` has the values of the cells that a workbook holds as numbers.
    """
    text = cells.mask(cells == "")
    if not all(cell in MISSING or is_number(cell) for cell in cells.head(20)):
        return text
    values = pd.Series(parse(cells, marks), cells.index)
    if stored is not None:
        values = stored.fillna(values)
    gaps = values.isna()
    if not cells[gaps].isin(MISSING).all() or (gaps.all() and text.notna().any()):
        return text
    if (values.round() == values)[~gaps].all():
        if cells.str.fullmatch(_IDENTIFIER).any():
            return text
        if cells.str.fullmatch(r"[+-]?\d+").all():
            return values.astype("int64")
    return values


def _floats(digits: pd.Series, mark: str) -> np.ndarray:
    digits = digits if mark == "." else digits.str.replace(mark, ".")
    return np.array(pa.array(digits).cast(pa.float64()))


def _plain(cells: pd.Series) -> pd.Series:
    unusual = ~cells.str.isascii()
    return (
        cells.mask(unusual, cells[unusual].str.translate(_TYPOGRAPHY)) if unusual.any() else cells
    )
