"""Excel workbooks: the one visible sheet that holds a table."""

import io
import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice, zip_longest
from typing import Any
from zipfile import ZipFile

import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.data.tables.grid import NO_HEADER, Grid
from windtwin.data.tables.layout import HEAD_ROWS, Row, find_layout
from windtwin.data.tables.limits import check_size

_PERCENT_FORMAT = r'[^"%]*(?<!\\)%.*'  # a quoted or escaped sign does not scale the number


def read_workbook(data: bytes) -> Grid:
    from openpyxl import load_workbook

    check_size(bytes=sum(part.file_size for part in ZipFile(io.BytesIO(data)).infolist()))
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, never values
        results, typed = (
            load_workbook(io.BytesIO(data), read_only=True, data_only=only)
            for only in (True, False)
        )
        sheet = _choose_sheet([s for s in results.worksheets if s.sheet_state == "visible"])
        rows = list(_values(typed[sheet.title]))
        if any(isinstance(value, str) and value[:1] == "=" for row in rows for value in row):
            # A formula that was never calculated must not pass for an empty cell.
            rows = [
                [formula if value is None else value for formula, value in zip_longest(*pair)]
                for pair in zip(rows, _values(sheet), strict=True)
            ]
    while not rows[-1]:
        rows.pop()
    width = max(map(len, rows))
    check_size(cells=width * len(rows))
    rows = [row + [None] * (width - len(row)) for row in rows]
    texts = [_texts(row) for row in rows]
    if (layout := find_layout(texts[:HEAD_ROWS])) is None:
        raise WindtwinError(NO_HEADER)
    numbers = [[value if type(value) in (int, float) else None for value in row] for row in rows]
    lines = range(1, len(rows) + 1)
    cells = pd.DataFrame(texts, lines, dtype="str").iloc[layout.start :]
    return Grid(layout, cells, stored=pd.DataFrame(numbers, lines, dtype=float), point_likely=True)


def _choose_sheet(sheets: list[Any]) -> Any:
    def merit(sheet: Any) -> tuple[int, int]:
        rows = [_texts(row) for row in islice(_values(sheet), HEAD_ROWS)]
        if layout := find_layout(rows):
            return min(layout.numbers, 2), min(sum(map(bool, layout.header)), 2)
        return 0, 0 if any(map(any, rows)) else -1

    merits = [merit(sheet) for sheet in sheets]
    best = [sheet for sheet, own in zip(sheets, merits, strict=True) if own == max(merits)]
    if not best or max(merits) == (0, -1):
        raise WindtwinError("is empty")
    if len(best) > 1:
        titles = ", ".join(f"'{sheet.title}'" for sheet in best)
        raise WindtwinError(f"has tables on sheets {titles}; hide all but one, or save one as CSV")
    return best[0]


def _values(sheet: Any) -> Iterator[list[object]]:
    sheet.reset_dimensions()  # exporters often state a wrong size
    cells = 0
    for count, row in enumerate(sheet.iter_rows(), 1):
        values = [_value(cell) for cell in row]
        while values and values[-1] is None:  # formatting alone can reach the sheet's far edge
            values.pop()
        check_size(rows=count, columns=len(values), cells=(cells := cells + len(values)))
        yield values


def _value(cell: Any) -> object:
    if cell.data_type == "f":
        return "=" + str(getattr(cell.value, "text", cell.value)).lstrip("=")
    if type(cell.value) in (int, float) and re.fullmatch(_PERCENT_FORMAT, cell.number_format):
        return f"{100 * Decimal(str(cell.value)).normalize():f}%"  # as it shows, and as in CSV
    return "" if cell.value is None and cell.data_type == "str" else cell.value


def _texts(row: list[object]) -> Row:
    return ["" if value is None else str(value).strip() for value in row]
