"""Finding the header and the units row among the first rows of a table."""

import re
from dataclasses import dataclass

from windtwin.data.tables.notation import MISSING, is_number
from windtwin.data.tables.units import is_unit

HEAD_ROWS = 200
Row = list[str]


@dataclass(frozen=True)
class Layout:
    preamble: list[Row]
    header: Row
    units: Row
    start: int  # position of the first row under the header and units
    numbers: int  # how many numbers a row of data has


def find_layout(rows: list[Row]) -> Layout | None:
    """The header is the row that best names the cells of the first clear row of data."""
    candidates = [at for at, row in enumerate(rows) if any(row) and not is_comment(row)]
    if not candidates:
        return None
    first = max(candidates, key=lambda at: _likeness_to_data(rows[at]))
    data = rows[first]
    numeric = [column for column, cell in enumerate(data) if is_number(cell)]

    def names(row: Row) -> set[str]:
        return {cell for cell, below in zip(row, data, strict=False) if below and _is_name(cell)}

    def states_units(row: Row) -> bool:
        if {*row} - {""} == {"-"}:
            return True
        cells = [row[c] for c in numeric if c < len(row) and row[c] not in MISSING]
        return not any(map(is_number, cells)) and 2 * sum(map(is_unit, cells)) >= len(cells) > 0

    def likeness_to_header(at: int) -> tuple[int, ...]:
        row, count = rows[at], len(names(rows[at]))
        gaps_above = sum(not any(above) for above in rows[:at])
        # Titles and settings are narrow and come first; a wide row of words further down is data.
        order = at if count <= 2 else -at
        return count, not is_comment(row), not states_units(row), gaps_above, order

    if not numeric:
        at = max(candidates, key=lambda at: sum(map(bool, rows[at])))
    else:
        at = max(range(first), key=likeness_to_header, default=first)
        found = names(rows[at])
        unnamed_index = not any(rows[at][:1])
        if not found or 2 * (sum(map(_is_name, rows[at])) + unnamed_index) <= len(numeric):
            return None
        if at == first and len(found) <= len(numeric):
            return None
        # A log that repeats or extends its header starts at the first one.
        at = next((i for i in range(at) if len(rows[i]) > 1 and set(rows[i]) <= found), at)
    below = next((i for i in range(at + 1, len(rows)) if any(rows[i])), at)
    if below > at and states_units(rows[below]):
        return Layout(rows[:at], rows[at], rows[below], below + 1, len(numeric))
    return Layout(rows[:at], rows[at], [], at + 1, len(numeric))


def is_comment(row: Row) -> bool:
    """'#1', '#N/A' and '#REF!' are values, and so is a label such as '#A1' beside other cells."""
    if not any(row[1:]):
        return bool(row and re.match(r"#(?!\d|N/A|[A-Z/0]+[!?])", row[0]))
    return bool(re.match(r"#+(\s|$)", row[0])) and 2 * sum(map(is_number, row)) < len(row) - 1


def _is_name(cell: str) -> bool:
    return cell not in MISSING and not re.match(r"=|[-+.]?\d+(?![a-z]{2}|\d)", cell)


def _likeness_to_data(row: Row) -> tuple[int, int, bool]:
    """A setting above the table, such as 'Thickness, 3', has a label and a single number."""
    filled = [cell for cell in row if cell]
    numbers = sum(map(is_number, filled))
    if numbers >= 2:
        return 2, 0, False
    return numbers, min(len(filled), 3), not _is_name(filled[0])
