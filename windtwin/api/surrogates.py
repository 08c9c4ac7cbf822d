"""Verbs on surrogates."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from windtwin.api.tables import check_out, deliver, extended, open_table

if TYPE_CHECKING:
    import pandas as pd


def predict(
    model: str,
    table: pd.DataFrame | str | Path,
    *,
    out: str | Path | None = None,
    workspace: str | Path | None = None,
) -> pd.DataFrame:
    """The table with each output of the champion, its 90% interval, and `in_range`."""
    from windtwin.common.workspace import Workspace
    from windtwin.models.store import ModelStore

    check_out(out)
    folder, rows = ModelStore(Workspace.at(workspace), model).path(), open_table(table)

    from windtwin.models.surrogate import Surrogate

    return deliver(extended(table, rows, Surrogate.load(folder).predict(rows)), out)
