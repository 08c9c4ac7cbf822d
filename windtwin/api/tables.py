"""Tables into and out of the verbs: a DataFrame or a file either way."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from windtwin.common.errors import WindtwinError

if TYPE_CHECKING:
    import pandas as pd

    from windtwin.data.tables import Table


def tabular(given: Any) -> pd.DataFrame | str | Path:
    """A file as it is; and one design, a list of them or columns as a DataFrame."""
    import pandas as pd

    if isinstance(given, str | Path | pd.DataFrame):
        return given
    if isinstance(given, Mapping | pd.Series):
        given = dict(given)
        given = given if any(map(pd.api.types.is_list_like, given.values())) else [given]
    try:
        return pd.DataFrame(given)
    except ValueError as error:
        raise WindtwinError(f"give a DataFrame or a file, not this: {error}") from None


def open_table(table: pd.DataFrame | str | Path) -> Table:
    from windtwin.data.tables import Table, read_table

    return read_table(Path(table).expanduser()) if isinstance(table, str | Path) else Table(table)


@contextmanager
def as_file(given: Any, stem: str) -> Iterator[Any]:
    """For what takes only paths, as a flow does: a DataFrame as a file, and all else as it is."""
    import pandas as pd

    if not isinstance(given, pd.DataFrame):
        yield given
        return
    dated = given.index.dtype.kind not in "iuf"  # perhaps as text
    with tempfile.TemporaryDirectory() as scratch:
        # The SCADA import's cache goes by the last three parts of a path.
        path = Path(scratch, "given", "frames", f"{stem}.parquet")
        deliver(given.reset_index() if dated else given, path)
        yield path


def check_out(out: str | Path | None, given: Any = None, study: str | Path | None = None) -> None:
    """It must replace neither the table `given`, nor a file that the `study` names."""
    from windtwin.data.study_file import files_named_in
    from windtwin.data.tables import check_writable
    from windtwin.examples import find_study

    if out is not None:
        sources = [Path(given).expanduser()] if isinstance(given, str | Path) else []
        sources += files_named_in(find_study(study)) if study else []
        check_writable(Path(out).expanduser(), *sources)


def deliver(frame: pd.DataFrame, out: str | Path | None) -> pd.DataFrame:
    from windtwin.data.tables import write_table
    from windtwin.data.tables.table import with_labels

    if out is not None:
        write_table(with_labels(frame), Path(out).expanduser())
    return frame


def extended(given: pd.DataFrame | str | Path, table: Table, added: pd.DataFrame) -> pd.DataFrame:
    """The user's rows with new columns. One of theirs with a new one's name gains `_given`."""
    renames = {}
    for name in added:
        if column := table.find(str(name)):
            renames[column] = f"{column}_given"
            while renames[column] in table.frame:
                renames[column] += "_given"
    own = table.frame.rename(columns=renames)
    if isinstance(given, str | Path):
        return own.join(added)
    labels = own.shape[1] - given.shape[1]  # the columns that came from its index
    return own.iloc[:, labels:].join(added).set_axis(given.index)
