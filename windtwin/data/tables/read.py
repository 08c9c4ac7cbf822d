"""Opening a table. Its first bytes tell the format, since suffixes often lie."""

import gzip
import zlib
from pathlib import Path
from zipfile import BadZipFile

import pyarrow as pa

from windtwin.common.errors import WindtwinError
from windtwin.data.tables.delimited import read_delimited
from windtwin.data.tables.grid import to_table
from windtwin.data.tables.limits import check_size, check_text_size
from windtwin.data.tables.table import Table
from windtwin.data.tables.workbook import read_workbook

# What the gzip, zip, XML and Parquet readers raise on a broken file.
_DAMAGE = (OSError, EOFError, zlib.error, BadZipFile, KeyError, SyntaxError, ValueError)
_PARQUET, _ZIP = b"PAR1\x15", b"PK\x03\x04"


def check_readable(path: Path) -> None:
    """What can be refused without opening it."""
    if not path.is_file():
        raise WindtwinError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
    try:
        check_size(bytes=path.stat().st_size)
    except WindtwinError as error:
        raise WindtwinError(f"{path.name}: {error}") from None


def read_table(path: Path) -> Table:
    """Read delimited text (gzipped or not), an xlsx workbook or Parquet."""
    check_readable(path)
    try:
        return _read(_content(path), path.name)
    except WindtwinError as error:
        raise WindtwinError(f"{path.name}: {error}") from None
    except PermissionError as error:
        raise WindtwinError(f"{path}: cannot be opened; close it or check its rights") from error
    except (*_DAMAGE, pa.ArrowException) as error:
        raise WindtwinError(
            f"{path.name}: is damaged, cut short or not a table; save it again as CSV or xlsx"
        ) from error


def _content(path: Path) -> bytes:
    """Text is measured a block at a time first, so that refusing it takes little memory."""
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file
        if not file.peek().startswith((_PARQUET, _ZIP)):
            check_text_size(iter(lambda: stream.read(1 << 22), b""))
            stream.seek(0)
        return stream.read()


def _read(data: bytes, source: str) -> Table:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise WindtwinError(
            "is an old (.xls) or password-protected workbook; save it as plain xlsx"
        )
    if data.startswith(_PARQUET):
        return _read_parquet(data, source)
    reader = read_workbook if data.startswith(_ZIP) else read_delimited
    return to_table(reader(data), source)


def _read_parquet(data: bytes, source: str) -> Table:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(data))
    size = file.metadata
    unpacked = sum(size.row_group(at).total_byte_size for at in range(size.num_row_groups))
    rows, columns = size.num_rows, size.num_columns
    check_size(bytes=unpacked, rows=rows, columns=columns, cells=rows * columns)
    if not rows:
        raise WindtwinError("has no rows of data")
    return Table(file.read().to_pandas(), source)
