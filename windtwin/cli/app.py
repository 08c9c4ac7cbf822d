"""The application, the options that commands share, and the two ways of printing a result."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from windtwin.common.errors import MOCK_WARNING, WindtwinError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

StudyArgument = Annotated[
    str, typer.Argument(metavar="STUDY", help="A study file, generator-mount or gearbox-mount.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
WorkspaceOption = Annotated[
    Path | None,
    typer.Option(help="Holds data/ and mlruns/. Default: $WINDTWIN_WORKSPACE or this folder."),
]
Backend = Annotated[str | None, typer.Option(help="builtin, ansys or mock. Default: the study's.")]
Count = Annotated[int | None, typer.Option(help="How many designs. Default: the study's.")]
Waive = Annotated[
    list[str] | None, typer.Option(metavar="GATE", help="Go on if mesh or validation fails.")
]
Out = Annotated[Path, typer.Option(help="The table to write: .csv, .xlsx or .parquet.")]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"windtwin {version('windtwin')}")
        raise typer.Exit


@app.callback()
def options(
    workspace: WorkspaceOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Simulate rubber-metal mounts and train surrogates. Units: mm, kN, MPa, kg, degrees."""
    if workspace:
        os.environ["WINDTWIN_WORKSPACE"] = str(workspace)


def show(result: Mapping[str, Any], as_json: bool, lines: Iterable[str]) -> None:
    if as_json:
        # Through JSON and back, so that NaN, which JSON lacks, becomes null.
        plain = json.loads(json.dumps(result, default=str), parse_constant=lambda _: None)
        typer.echo(json.dumps(plain))
    else:
        typer.echo("\n".join([MOCK_WARNING] * bool(result.get("mock")) + list(lines)))


def aligned(rows: Mapping[str, Any]) -> list[str]:
    width = max(map(len, rows), default=0)
    return [f"{name:<{width}}  {text}" for name, text in rows.items()]


def assignments(texts: list[str] | None, option: str) -> dict[str, str]:
    """NAME=VALUE arguments as a mapping."""
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or name in found:
            raise WindtwinError(f"{option} {text}: write NAME=VALUE, once for each name")
        found[name] = value
    return found
