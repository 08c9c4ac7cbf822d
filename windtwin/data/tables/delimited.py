"""Text files: the separator is chosen on the first lines, and Arrow parses the rest."""

import csv
import io
import re
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from windtwin.common.errors import WindtwinError
from windtwin.data.tables.grid import NO_HEADER, Grid
from windtwin.data.tables.layout import HEAD_ROWS, Row, find_layout
from windtwin.data.tables.limits import check_size
from windtwin.data.tables.notation import is_number
from windtwin.data.tables.write import GUARD
from windtwin.data.text import decode

_HEAD_CHARACTERS = 130_000  # within what the csv module allows a single cell
# Runs of spaces that may part columns; the last spares 'length [mm]' and '# name'.
_ALIGNED = {"  ": r" {2,}", " ": r"(?<![\w#]) +|(?<=\w) +(?![\[( ])"}
_SEPARATORS = [",", "\t", ";", "|", *_ALIGNED]
_END = "\x00"  # a last row, which only an unclosed quote can swallow


def read_delimited(data: bytes) -> Grid:
    text = decode(data).rstrip("\n\x1a")
    if _END in text:
        raise WindtwinError("is not readable text; save it as CSV in UTF-8, or as xlsx")
    if not text or text.isspace():
        raise WindtwinError("is empty")
    head = text[:_HEAD_CHARACTERS]
    if stated := re.match(r'"?sep=(.)"?\W*?\n', head):
        separator, text = stated[1], text[stated.end() - 1 :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _merit(head, candidate))
    point_likely = separator not in ";\t"
    text, separator = _standardize(text, separator)
    rows, ends = _head_rows(text[:_HEAD_CHARACTERS], separator)
    if (layout := find_layout(rows)) is None:
        raise WindtwinError(NO_HEADER)
    check_size(columns=len(layout.header), cells=len(layout.header) * text.count("\n"))
    above = ends[layout.start - 1]
    body = "".join(text.split("\n", above)[above:])
    cells, ragged = _parse_body(body, separator, layout.header, above + 1)
    return Grid(layout, cells, ragged, point_likely=point_likely)


def _merit(head: str, candidate: str) -> tuple[bool, bool, int, int]:
    """The right separator gives a header as wide as the rows under it, and whole numbers."""
    rows, _ = _head_rows(*_standardize(head, candidate))
    digits = sum(len(cell) for row in rows for cell in row if is_number(cell))
    fitting = 0
    if (layout := find_layout(rows)) and len(layout.header) > 1:
        fitting = sum(len(row) >= len(layout.header) for row in rows[layout.start :])
    if candidate in _ALIGNED:
        return bool(fitting and digits), False, digits if fitting or not layout else 0, 0
    return bool(fitting), bool(fitting and digits), digits, fitting


def _standardize(text: str, separator: str) -> tuple[str, str]:
    """Rewrite aligned columns and padded quotes, neither of which Arrow reads."""
    if separator in _ALIGNED:
        text = "\n".join(line.strip() for line in text.split("\n"))
        gaps = rf'("[^"\n]*")|{_ALIGNED[separator]}'
        return re.sub(gaps, lambda found: found[1] or "\t", text), "\t"
    if f'{separator} "' in text:
        text = re.sub(rf'("[^"]*")|(?<={re.escape(separator)}) +(?=")', r"\1", text)
    return text, separator


def _head_rows(head: str, separator: str) -> tuple[list[Row], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(head), delimiter=separator)
    found = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
    rows = [[re.sub(GUARD, r"\1", cell.strip()) for cell in row] for row, _ in found]
    return rows, [end for _, end in found]


def _parse_body(
    body: str, separator: str, header: Row, first_line: int
) -> tuple[pd.DataFrame, dict[int, int]]:
    width, named = len(header), max(at + 1 for at, name in enumerate(header) if name)
    odd: dict[int, Row] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number - 1] = next(csv.reader([row.text[:_HEAD_CHARACTERS]], delimiter=separator))
        return "skip"

    names = [str(at) for at in range(width)]
    data = f"{body}\n{_END}{separator * (width - 1)}\n".encode()
    cells = arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas()
    cells.columns = range(width)
    if odd:
        cells.index = np.delete(np.arange(len(cells) + len(odd)), list(odd))
        padded = [(row + [""] * width)[:width] for row in odd.values()]
        cells = pd.concat([cells, pd.DataFrame(padded, list(odd), dtype="str")]).sort_index()
    lines = first_line + np.arange(len(cells))
    if body.count("\n") + 2 != len(cells):  # some quoted cells span lines
        breaks = sum(cells[at].str.count("\n").to_numpy() for at in cells)
        lines += np.cumsum(breaks) - breaks
    if cells.iat[-1, 0] != _END:
        raise WindtwinError(f'a quote (") on line {lines[-1]} is never closed; close or delete it')
    cells = cells.set_axis(lines).iloc[:-1].apply(lambda column: column.str.strip())
    if "'" in body:
        cells = cells.apply(lambda column: column.str.replace(GUARD, r"\1", regex=True))
    misfits = (at for at, row in odd.items() if len(row) < named or "".join(row[width:]).strip())
    return cells, {int(lines[at]): len(odd[at]) for at in misfits}
