"""predict."""

from pathlib import Path
from typing import Annotated

import typer

import windtwin
from windtwin.cli.app import Json, Out, WorkspaceOption, app, show


@app.command()
def predict(
    name: Annotated[str, typer.Argument(help="The model, named after its study.")],
    table: Annotated[Path, typer.Argument(help="Designs, one to a row.")],
    out: Out,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Add a model's predictions, with 90% intervals, to a table of designs."""
    rows = windtwin.predict(name, table, out=out, workspace=workspace)
    outside = int((~rows.in_range).sum())
    result = {"out": out, "rows": len(rows), "out_of_range": outside, "mock": "mock" in rows}
    show(
        result,
        as_json,
        [f"Wrote {len(rows)} predictions to {out}; {outside} lie outside the training range"],
    )
