"""optimize."""

from pathlib import Path
from typing import Annotated

import typer

import windtwin
from windtwin.cli.app import (
    Backend,
    Json,
    StudyArgument,
    Waive,
    WorkspaceOption,
    app,
    assignments,
    show,
)
from windtwin.common.errors import WindtwinError

Texts = list[str] | None


@app.command()
def optimize(
    study: StudyArgument,
    require: Annotated[
        Texts, typer.Option(metavar="NAME=LOW:HIGH", help="A window; either end may be left out.")
    ] = None,
    minimize: Annotated[
        Texts, typer.Option(metavar="NAME", help="Several aims give a Pareto front.")
    ] = None,
    maximize: Annotated[Texts, typer.Option(metavar="NAME")] = None,
    bounds: Annotated[
        Texts,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Fix a parameter, or bound it by LOW:HIGH."
        ),
    ] = None,
    compound: Annotated[Texts, typer.Option(metavar="NAME", help="A compound on offer.")] = None,
    scatter: Annotated[
        Texts,
        typer.Option(metavar="NAME=DEVIATION", help="Of a parameter, or of hardness in Shore A."),
    ] = None,
    pass_share: Annotated[
        float | None, typer.Option(help="Percent of parts that must pass.")
    ] = None,
    max_solves: Annotated[int | None, typer.Option(help="Default: 20, or 100 for a front.")] = None,
    out: Annotated[Path | None, typer.Option(help="Also write the designs to this table.")] = None,
    backend: Backend = None,
    waive: Waive = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Find designs that meet a specification, and solve them to be sure."""
    done = windtwin.optimize(
        study,
        require=require or (),
        minimize=minimize or (),
        maximize=maximize or (),
        set=bounds or (),
        compounds=compound or (),
        scatter=assignments(scatter, "--scatter"),
        pass_share=pass_share,
        max_solves=max_solves,
        backend=backend,
        waive=waive or (),
        out=out,
        workspace=workspace,
    )
    designs = done["designs"]
    shown = designs.filter([*done["varied"], *done["outputs"], "pass_share"]).rename(
        index=lambda n: f"design {n + 1}"
    )
    lines = [shown.map(lambda v: v if isinstance(v, str) else f"{v:.6g}").T.to_string()]
    lines += [f"Mesh check: {fault}" for fault in done["mesh_faults"]]
    lines.append(
        f"Every value is solved ({done['solves']} solves in the search). Report: {done['report']}"
    )
    show(done | {"designs": designs.to_dict("records")}, as_json, lines)
    if not done["feasible"]:
        raise WindtwinError(
            f"no design meets the specification, so the nearest is shown; {done['why_not']}"
        )
