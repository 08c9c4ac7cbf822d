"""fit-material."""

from pathlib import Path
from typing import Annotated

import typer

import windtwin
from windtwin.cli.app import Json, WorkspaceOption, app, show
from windtwin.common.files import unused
from windtwin.common.workspace import Workspace

CurveFile = Annotated[Path | None, typer.Option(help="A test curve in this mode.")]


@app.command()
def fit_material(
    law: Annotated[
        str | None, typer.Option(help="neo-hooke, mooney-rivlin or yeoh (default).")
    ] = None,
    uniaxial: CurveFile = None,
    equibiaxial: CurveFile = None,
    pure_shear: CurveFile = None,
    shore_a: Annotated[
        float | None, typer.Option(help="With no curves: estimate from hardness.")
    ] = None,
    stress: Annotated[
        str | None, typer.Option(help="nominal or true, if a file does not say.")
    ] = None,
    strain: Annotated[str | None, typer.Option(help="nominal, true or percent, likewise.")] = None,
    compression: Annotated[
        bool, typer.Option("--compression", help="The uniaxial file counts compression positive.")
    ] = False,
    gauge_length: Annotated[float | None, typer.Option(help="mm, for a displacement.")] = None,
    area: Annotated[float | None, typer.Option(help="mm², for a force.")] = None,
    max_stretch: Annotated[float | None, typer.Option(help="Leave out readings beyond it.")] = None,
    stable: Annotated[bool, typer.Option(help="Keep the fit stable over its data.")] = True,
    plot: Annotated[Path | None, typer.Option(help="Default: a new material-fit.png.")] = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Fit a rubber law to test curves."""
    fit = windtwin.fit_material(
        law,
        shore_a=shore_a,
        stable=stable,
        plot=plot or unused(Workspace.at(workspace).root / "material-fit.png"),
        uniaxial=uniaxial,
        equibiaxial=equibiaxial,
        pure_shear=pure_shear,
        stress=stress,
        strain=strain,
        compression=compression,
        gauge_length=gauge_length,
        area=area,
        max_stretch=max_stretch,
    )
    lines = [f"# {fit['origin']}", f'law = "{fit["law"]}"']
    lines += [f"{name} = {value:.6g}" for name, value in fit["constants"].items()] + [""]
    for mode, (low, high) in fit["stable_stretch"].items():
        error = fit["errors"].get(mode)
        misfit = (
            "error {percent:.1f}% over {points} readings".format(**error) if error else "not tested"
        )
        lines.append(f"{mode:<12} stable from stretch {low:.3g} to {high:.3g}; {misfit}")
    show(fit, as_json, [*lines, f"Plot: {fit['plot']}"])
