"""Writing a table at full precision, with text that no spreadsheet will run."""

import math
import os
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype, is_float, is_integer
from pyarrow import csv as arrow_csv

from windtwin.common.errors import WindtwinError
from windtwin.common.files import atomic
from windtwin.data.tables.notation import is_number

_FORMULA = r"'*\s*[-=+@]"
GUARD = rf"^'({_FORMULA})"  # the apostrophe that disarms a formula in CSV; reading removes it
_SHEET_ROWS = 1_048_575


def check_writable(path: Path, *sources: Path) -> None:
    """Refuse a path that `write_table` could not write, before any long work.

    Nor may it be one of the `sources`, whose titles, notes and other sheets would be lost.
    """
    if path.exists() and any(own.exists() and path.samefile(own) for own in sources):
        raise WindtwinError(f"{path}: is also an input; write the results somewhere else")
    if path.is_dir():
        raise WindtwinError(f"{path}: is a folder; name a file, such as {path / 'results.csv'}")
    if path.suffix.lower() not in _WRITERS:
        raise WindtwinError(f"{path}: end the name in one of {', '.join(_WRITERS)}")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise WindtwinError(f"{path}: cannot write in {folder}; choose another folder")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write the columns of `frame`, without its index, in the format that the suffix names."""
    check_writable(path)
    frame = frame.set_axis([str(name) for name in frame], axis=1).reset_index(drop=True)
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise WindtwinError(f"{path}: two columns are named '{repeated[0]}'; rename one")
    if path.suffix.lower() == ".xlsx" and len(frame) > _SHEET_ROWS:
        raise WindtwinError(f"{path}: a sheet holds {_SHEET_ROWS:,} rows; use .csv or .parquet")
    try:
        with atomic(path) as scratch:
            _WRITERS[path.suffix.lower()](frame, scratch)
    except OSError as error:
        raise WindtwinError(
            f"{path}: cannot be written ({error.strerror}); close it if open, or choose another"
        ) from error


def _write_csv(frame: pd.DataFrame, path: Path) -> None:
    columns = [
        cells if cells.dtype.kind in "iuf" else _disarmed(cells) for _, cells in frame.items()
    ]
    # Excel takes a file for UTF-8 only if it has the byte-order mark.
    header = pd.DataFrame(columns=_disarmed(frame.columns.to_series()))
    header.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\n")
    with path.open("ab") as file:  # Arrow writes numbers ten times as fast as pandas
        rows = pa.table([pa.array(cells) for cells in columns], list(frame.columns))
        arrow_csv.write_csv(rows, file, arrow_csv.WriteOptions(include_header=False))


def _disarmed(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    live = [cell for cell in text[text.str.match(_FORMULA)].unique() if not is_number(cell)]
    return text.mask(text.isin(live), "'" + text) if live else text


def _write_xlsx(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Table")

    def to_cell(value: Any) -> Any:
        if pd.isna(value) is True:
            return None
        # Given a float, openpyxl would round it to 16 digits; given '=1', it would make a formula.
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
        fits = (is_float(value) and math.isfinite(value)) or (
            is_integer(value) and abs(int(value)) < 1e15
        )
        cell.data_type = "n" if fits else "s"
        return cell

    sheet.append([to_cell(name) for name in frame.columns])
    for row in frame.itertuples(index=False, name=None):
        sheet.append([to_cell(value) for value in row])
    book.save(path)


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    mixed = [n for n, cells in frame.items() if "mixed" in infer_dtype(cells)]
    frame.astype(dict.fromkeys(mixed, "str")).to_parquet(path, index=False)


_WRITERS = {".csv": _write_csv, ".xlsx": _write_xlsx, ".parquet": _write_parquet}
