"""A user's table, and checked access to its columns."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from unicodedata import normalize

import numpy as np
import pandas as pd

from windtwin.common.errors import WindtwinError, suggest
from windtwin.data.tables.notation import (
    AMBIGUOUS,
    MISSING,
    choose_marks,
    is_number,
    parse,
    proven_marks,
    typed,
)
from windtwin.data.tables.units import check_unit, is_part_of, split_unit

FRACTIONS = "fractions"  # the unit of cells that showed a percent sign


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    source: str = "the table"
    units: dict[str, str] = field(default_factory=dict)  # by the user's column name
    preamble: list[list[str]] = field(default_factory=list)  # the rows above the header
    lines: pd.Index | None = None  # where each row is in the file
    decimal_marks: Mapping[str, Set[str]] = field(default_factory=dict)  # by column

    def __post_init__(self) -> None:
        frame = with_labels(self.frame).rename(columns=lambda name: str(name).strip())
        in_header = {name: unit for name in frame.columns if (unit := split_unit(name)[1])}
        object.__setattr__(self, "frame", frame.reset_index(drop=True))
        object.__setattr__(self, "units", in_header | self.units)
        for name, cells in self.frame.items():
            if cells.dtype.kind == "O" and _trimmed(cells.head(20)).str.endswith("%").any():
                self._read_percent(str(name), _trimmed(cells))

    def _read_percent(self, column: str, cells: pd.Series) -> None:
        """10% is 10 under a header in percent, and otherwise 0.1."""
        bare = cells.str.removesuffix("%").str.rstrip()
        marks = choose_marks(bare, proven_marks(bare), self.decimal_marks.get(column, set()))
        if (values := typed(bare, marks)).dtype.kind not in "if":
            return
        if not self.is_in_percent(column):
            values = values / np.where(bare == cells, 1, 100)
            self.units.setdefault(column, FRACTIONS)
        self.frame[column] = values

    def is_in_percent(self, column: str) -> bool:
        header = f"{column} {self.units.get(column, '')}"
        return bool(re.search(r"(?i)%|(?<![a-z])(percent|pct)(?![a-z])", header))

    def find(self, name: str) -> str | None:
        """The user's column for `name`, whatever its letter case, word breaks and unit."""
        matches = [
            column
            for column in self.frame.columns
            if name_key(name) in (name_key(column), bare_key(column))
        ]
        if len(matches) > 1:
            raise WindtwinError(
                f"{self.source}: columns '{matches[0]}' and '{matches[1]}' both stand for "
                f"'{name}'; rename or delete one"
            )
        return matches[0] if matches else None

    def numbers(self, name: str, unit: str = "", *, allow_empty: bool = False) -> np.ndarray:
        """Finite floats. If `unit` is given, the table must state that unit or none."""
        column = self.column(name)
        for stated in (self.units.get(column), split_unit(column)[1]):
            if unit and stated and not is_part_of(name, stated):
                check_unit(self.source, column, stated, unit)
        cells = self.frame[column]
        if cells.dtype.kind in "iuf":
            values = cells.to_numpy(float, copy=True, na_value=np.nan)
            empty = np.isnan(values)
        else:
            cells = _trimmed(cells)
            marks = self.decimal_marks.get(column)
            values = parse(
                cells, choose_marks(cells, proven_marks(cells)) if marks is None else marks
            )
            empty = cells.isin(MISSING).to_numpy()
        if len(bad := np.flatnonzero(~np.isfinite(values) & ~(empty & allow_empty))):
            fault = "has no value; fill it in" if empty[bad[0]] else _fault(str(cells[bad[0]]))
            raise WindtwinError(f"{self.place(bad[0])}: column '{column}' {fault}")
        return values

    def texts(self, name: str) -> list[str]:
        """Trimmed text, with '' for an empty cell."""
        cells = _trimmed(self.frame[self.column(name)]).str.replace("\N{NO-BREAK SPACE}", " ")
        return cells.str.normalize("NFC").tolist()

    def place(self, row: int) -> str:
        """Where the user finds the row at this position, to begin a message with."""
        where = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return f"{self.source}, {where}"

    def column(self, name: str) -> str:
        """As `find`, for a column that must be there."""
        if (column := self.find(name)) is None:
            hint = suggest(name, self.frame.columns)
            raise WindtwinError(f"{self.source}: has no column '{name}'; {hint}")
        return column


def with_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """An index with a name holds data, such as a row's label, so it becomes a column."""
    return frame.reset_index([name for name in frame.index.names if name and name not in frame])


def name_key(name: str) -> str:
    """The same for names that differ only in letter case and word breaks."""
    return re.sub(r"[\s_-]+", "_", normalize("NFC", name).lstrip("#").strip().casefold())


def bare_key(column: str) -> str:
    return name_key(split_unit(column)[0])


def _trimmed(cells: pd.Series) -> pd.Series:
    return cells.astype("str").fillna("").str.strip()


def _fault(cell: str) -> str:
    if re.fullmatch(AMBIGUOUS, cell):
        whole, fraction = re.sub("[.,]", "", cell), cell.replace(",", ".")
        return f"has '{cell}', which can be read two ways; write {whole} or {fraction}0"
    if cell.startswith("="):
        return f"has the formula '{cell[:60]}' but no result; open the file in Excel and save it"
    if is_number(cell) and not cell.endswith(("inf", "%")) and re.search("[.,]", cell):
        return f"has '{cell}', unlike the other numbers; write it without thousands separators"
    return f"has {cell[:60]!r}, which is not a finite number; correct it"
