"""Tables into and out of the verbs: a DataFrame or a file either way."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from windtwin.data.tables import Table


def open_table(table: pd.DataFrame | str | Path) -> Table:
    from windtwin.data.tables import Table, read_table

    return read_table(Path(table)) if isinstance(table, str | Path) else Table(table)


def check_out(out: str | Path | None) -> None:
    from windtwin.data.tables import check_writable

    if out is not None:
        check_writable(Path(out))


def deliver(frame: pd.DataFrame, out: str | Path | None) -> pd.DataFrame:
    from windtwin.data.tables import write_table

    if out is not None:
        write_table(frame, Path(out))
    return frame


def extended(given: pd.DataFrame | str | Path, table: Table, added: pd.DataFrame) -> pd.DataFrame:
    """The user's rows with new columns. One of theirs with a new one's name gains `_given`."""
    renames = {}
    for name in added:
        if column := table.find(str(name)):
            renames[column] = f"{column}_given"
            while renames[column] in table.frame:
                renames[column] += "_given"
    frame = table.frame.rename(columns=renames).join(added)
    return frame if isinstance(given, str | Path) else frame.set_axis(given.index)
