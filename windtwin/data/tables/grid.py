"""From a file's cells to a table: drops what is not data, names the columns, types them."""

import logging
import re
from dataclasses import dataclass, field

import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.data.tables.layout import Layout, Row, is_comment
from windtwin.data.tables.notation import choose_marks, is_number, proven_marks, typed
from windtwin.data.tables.table import Table
from windtwin.data.tables.units import bare_unit

NO_HEADER = "has no row of column names that fits its data; add one, with a name for each cell"
_FOOTER_ROWS = 20
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
_STATISTIC = re.compile(r"(mean|average|avg|median|min|max|std|count)\w*\W*", re.IGNORECASE)
_PROSE = re.compile(r"(?=.* ).*[^\W\d]{3}.*|[-=*_`]{3,}|END|EOF")


@dataclass(frozen=True)
class Grid:
    layout: Layout
    cells: pd.DataFrame  # trimmed text under the header, indexed by line
    ragged: dict[int, int] = field(default_factory=dict)  # cell counts of lines that do not fit
    stored: pd.DataFrame | None = None  # the cells that a workbook holds as numbers
    point_likely: bool = False  # whether 1.234 is a fraction when nothing says otherwise


def to_table(grid: Grid, source: str) -> Table:
    cells = _data_rows(grid, source)
    stored = None if grid.stored is None else grid.stored.loc[cells.index]
    written = cells if stored is None else cells.where(stored.isna(), "")
    proven = {at: proven_marks(written[at]) for at in cells}
    in_file = set().union(*proven.values())
    header, units_row = dict(enumerate(grid.layout.header)), dict(enumerate(grid.layout.units))
    columns, units, marks = {}, {}, {}
    for at in range(cells.shape[1]):
        if not header.get(at) and (cells[at] == "").all():
            continue
        name = header.get(at) or f"column {at + 1}"
        if name in columns:
            raise WindtwinError(f"has two columns named '{name}'; rename or delete one")
        marks[name] = choose_marks(cells[at], proven[at], in_file, grid.point_likely)
        columns[name] = typed(cells[at], marks[name], None if stored is None else stored[at])
        if unit := bare_unit(units_row.get(at, "")):
            units[name] = unit
    frame = pd.DataFrame(columns).reset_index(drop=True)
    return Table(frame, source, units, grid.layout.preamble, cells.index, marks)


def _data_rows(grid: Grid, source: str) -> pd.DataFrame:
    cells = grid.cells[(grid.cells != "").any(axis=1)]
    header, units = (_filled(row) for row in (grid.layout.header, grid.layout.units))
    signs = [name for name in [*header[:2], *units[:1]] if not is_number(name)]
    suspects = cells[0].str.startswith("#") | cells.isin(signs).any(axis=1)
    skipped = []
    for line, *row in cells[suspects].itertuples(name=None):
        repeated = row == grid.layout.header and line not in grid.ragged
        comment = row[0].startswith("#") if line in grid.ragged else is_comment(row)
        if repeated or comment or _filled(row) == units:
            skipped.append(line)
        elif len({*row} & {*header}) > 1 and not any(map(is_number, row)):
            raise WindtwinError(f"the columns change on line {line}; split the file there")
    cells = cells.drop(index=skipped)
    fewest = max(len(cells) - _FOOTER_ROWS, 1)
    while len(cells) > fewest and _ends_in_footer(cells, grid):
        logging.getLogger(__name__).warning("%s: skipped footer line %d", source, cells.index[-1])
        cells = cells.iloc[:-1]
    if len(ragged := cells.index.intersection(list(grid.ragged))):
        raise WindtwinError(
            f"the header has {len(grid.layout.header)} cells but line {ragged[0]} has "
            f"{grid.ragged[ragged[0]]}; complete the line, or quote cells that hold the separator"
        )
    if cells.empty:
        raise WindtwinError("has no rows of data under its header")
    return cells


def _ends_in_footer(cells: pd.DataFrame, grid: Grid) -> bool:
    """A design may be called 'max' or 'Mount B', so such a label must also look out of place."""
    line, row = cells.index[-1], cells.iloc[-1].tolist()
    label, *others = _filled(row)
    under_values = cells.iloc[0].tolist()[row.index(label)].lstrip("+-")[:1].isdigit()
    if _STATISTIC.fullmatch(label):
        return under_values and label == row[0]
    if not others and label == row[0] and len(row) > 1 and _PROSE.fullmatch(label):
        return under_values or line in grid.ragged or line - cells.index[-2] > 1
    return bool(_TOTAL.fullmatch(label))


def _filled(row: Row) -> Row:
    return [cell for cell in row if cell]
