"""init, sample and solve."""

from pathlib import Path
from typing import Annotated

import typer

import windtwin
from windtwin.cli.app import (
    Backend,
    Count,
    Json,
    Out,
    StudyArgument,
    WorkspaceOption,
    aligned,
    app,
    assignments,
    show,
)
from windtwin.common.errors import WindtwinError


@app.command()
def init(
    example: Annotated[str, typer.Argument(help="generator-mount or gearbox-mount.")],
    out: Annotated[Path | None, typer.Option(help="Default: EXAMPLE.toml.")] = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a commented study file to edit."""
    path = windtwin.init(example, out or (workspace and workspace / f"{example}.toml"))
    show({"study": path}, as_json, [f"Wrote {path}. Edit it, then: windtwin run {path}"])


@app.command()
def sample(
    study: StudyArgument,
    out: Out,
    count: Count = None,
    seed: Annotated[int | None, typer.Option(help="Default: the study's.")] = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write an optimal Latin hypercube of designs, without solving them."""
    rows = len(windtwin.sample(study, count, seed=seed, out=out))
    show({"out": out, "count": rows}, as_json, [f"Wrote {rows} designs to {out}"])


@app.command()
def solve(
    study: StudyArgument,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a parameter.")
    ] = None,
    table: Annotated[Path | None, typer.Option(help="Solve every row of this table.")] = None,
    out: Annotated[Path | None, typer.Option(help="Where the solved table goes.")] = None,
    also: Annotated[
        list[str] | None, typer.Option(metavar="OUTPUT", help="One more output.")
    ] = None,
    vtu: Annotated[Path | None, typer.Option(help="Write the field here, for ParaView.")] = None,
    picture: Annotated[Path | None, typer.Option(help="Draw the field in this .png.")] = None,
    backend: Backend = None,
    mesh_level: Annotated[int | None, typer.Option(help="1 to 5. Default: the study's.")] = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Solve the nominal design, a changed one, or a table of designs."""
    if (table is None) != (out is None):
        raise WindtwinError("--table and --out go together")
    solved = windtwin.solve(
        study,
        table,
        backend=backend,
        mesh_level=mesh_level,
        also=also or (),
        fixed=assignments(changes, "--set"),
        out=out,
        vtu=vtu,
        picture=picture,
    )
    if table is None:
        from windtwin.fem.outputs import UNITS

        numbers = {name: value for name, value in solved.items() if isinstance(value, float)}
        values = {name: f"{v:.4g} {UNITS.get(name, '')}".strip() for name, v in numbers.items()}
        show(solved, as_json, aligned(values))
        return
    ok = int((solved.status == "ok").sum())
    result = {"out": out, "solved": ok, "failed": len(solved) - ok, "mock": "mock" in solved}
    show(result, as_json, [f"Wrote {out}: {ok} solved, {len(solved) - ok} failed"])
