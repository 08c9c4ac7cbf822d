"""One export as UTC times, turbine names and numbers, kept as Parquet so that it is parsed once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.common.files import file_hash
from windtwin.common.settings import fingerprint
from windtwin.data.parquet import read_parquet, write_parquet
from windtwin.data.scada.columns import Columns, named_like, turbine_names
from windtwin.data.scada.file_names import turbine_of_file
from windtwin.data.scada.times import read_times, zone_line
from windtwin.data.tables import Table, check_readable, read_table
from windtwin.data.tables.notation import MISSING, parse
from windtwin.data.tables.units import is_part_of

READER_VERSION = 3  # raise it when a file would be read differently
SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".xlsx", ".parquet"}
# What historians write for a sensor that is out.
OUTAGE = r"(?i)bad|err|fault|fail|invalid|no ?(?:good )?data|i/o|comm|shutdown|off|^#[a-z]|^[-?*]+$"
KEYS = ["turbine", "time"]


@dataclass(frozen=True)
class Export:
    rows: pd.DataFrame  # turbine, time, then float32 signals
    facts: dict[str, Any]  # roles, units, how the times were read, and unreadable cells


def list_files(given: Sequence[str | Path], out: str | Path | None = None) -> list[Path]:
    """The files named, and the tables anywhere in the folders named, none of which may be `out`."""
    files = []
    for path in (Path(name).expanduser().resolve() for name in given):
        if not path.exists():
            raise WindtwinError(f"{path}: no such file or folder")
        if out is not None and Path(out).expanduser().resolve().is_relative_to(path):
            raise WindtwinError(f"{out} is among the readings; write the results somewhere else")
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if file.is_file() and file.suffix.lower() in SUFFIXES
            if not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        ]
        if path.is_dir() and not inside:
            raise WindtwinError(f"{path}: holds no CSV, xlsx or Parquet files")
        files += inside or [path]
    if not files:
        raise WindtwinError("name at least one SCADA export, or a folder of them")
    for file in files:
        check_readable(file)
    return list(dict.fromkeys(files))


def open_export(path: Path, columns: Columns, cache: Path | None = None) -> Export:
    """Read a file, or what the `cache` folder holds for the same bytes and settings."""
    if cache is None:
        return parse_export(read_table(path), columns, path)
    digest = file_hash(path)
    # Named after the file, not its bytes, so that one that grows leaves no old copies behind.
    kept = cache / f"{fingerprint(READER_VERSION, path.parts[-3:], columns)}.parquet"
    with suppress(OSError, ValueError):  # missing or damaged, and made again below
        rows, facts = read_parquet(kept)
        if facts.get("sha256") == digest:
            return Export(rows, facts)
    export = parse_export(read_table(path), columns, path)
    write_parquet(export.rows, kept, export.facts | {"sha256": digest})
    return export


def parse_export(table: Table, columns: Columns, path: PurePath) -> Export:
    roles = {role: _required(table, role, name) for role, name in columns.roles.items()}
    turbines = pd.Series(turbine_names(table, columns), table.frame.index, dtype="str")
    times = read_times(table, columns, turbines)
    named_by_file = bool((turbines == "").all())
    turbines = turbines.replace("", turbine_of_file(path, times.utc.min(), times.utc.max()))
    labels = {
        columns.turbine,
        columns.time,
        *named_like("turbine", list(table.frame.columns)),
        *KEYS,
    }
    signals, unreadable = {}, {}
    for name in (name for name in table.frame.columns if name not in labels):
        values, faults = _numbers(table, name)
        readable = np.isfinite(values).sum()
        if len(faults) > readable and not faults.str.contains(OUTAGE).all():
            if name not in roles.values():
                continue
            if not readable or faults.str.contains(r"\d").any():  # labels, or garbled numbers
                table.numbers(name, allow_empty=True)  # raises, with the line and the cell
        if name in roles.values() or not _is_counter(values):
            with np.errstate(over="ignore"):
                signals[name] = values.astype("float32")
            unreadable[name] = len(faults)
    rows = pd.DataFrame({"turbine": turbines, "time": times.utc, **signals})
    facts = {
        "source": table.source,
        "roles": roles,
        "named_by_file": named_by_file,
        "units": {
            name: unit
            for name, unit in table.units.items()
            if name in signals and not is_part_of(name, unit)
        },
        "date_order": times.date_order,
        "order_assumed": times.order_assumed,
        "zone": times.zone,
        "zone_line": zone_line(table),
        "utc_assumed": times.utc_assumed,
        "unreadable": {name: count for name, count in unreadable.items() if count},
    }
    return Export(rows, facts)


def _required(table: Table, role: str, name: str) -> str:
    """The column as this file spells it. No rows are needed to check its presence and unit."""
    header = Table(table.frame.head(0), table.source, table.units)
    if name in table.frame:  # it outranks names that differ only in case or unit
        header = Table(header.frame[[name]], table.source, table.units)
    header.numbers(name, "°C" if role in ("target", "ambient") else "")
    return header.column(name)


def _numbers(table: Table, name: str) -> tuple[np.ndarray, pd.Series]:
    """A column's values, and the cells that hold something else, such as 'Bad' or '#REF!'."""
    cells = table.frame[name]
    if cells.dtype.kind in "iufb":
        return cells.to_numpy(float, na_value=np.nan), cells[:0]
    cells = cells.astype("str").fillna("").str.strip()
    values = parse(cells, table.decimal_marks.get(name, {"."}))
    return values, cells[np.isnan(values) & ~cells.isin(MISSING)]


def _is_counter(values: np.ndarray) -> bool:
    """Row numbers and running totals tell the date, from which a model would learn nothing."""
    steps = np.diff(values[:200])
    return len(steps) > 100 and bool((steps >= 1).all())
