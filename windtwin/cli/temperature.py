"""temperature example, train, forecast and monitor."""

from pathlib import Path
from typing import Annotated, Any

import typer

from windtwin.api import temperature
from windtwin.cli.app import Json, Out, WorkspaceOption, aligned, app, assignments, show
from windtwin.common.errors import SYNTHETIC_WARNING, WindtwinError

commands = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(commands, name="temperature", help="Forecast and monitor gearbox temperature.")


Model = Annotated[str, typer.Argument(metavar="NAME", help="The model.")]
Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="SCADA exports, or folders.")]
Timezone = Annotated[
    str | None, typer.Option(metavar="ZONE", help="Of times that state none, like Europe/Paris.")
]
DateOrder = Annotated[
    str | None, typer.Option(metavar="ORDER", help="day-first or month-first, if in doubt.")
]
TurbineName = Annotated[
    str | None, typer.Option(metavar="NAME", help="For files that name none. Default: the file's.")
]


def _column(holding: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"{holding}. Default: found by name.")


@commands.command()
def example(
    folder: Annotated[Path, typer.Argument(help="Where to write.")] = Path("synthetic-scada"),
    as_json: Json = False,
) -> None:
    """Write a small synthetic farm's exports, to try the other commands on."""
    files = temperature.example(folder)
    show({"files": files, "synthetic": True}, as_json, [f"Wrote {file}" for file in files])


@commands.command()
def train(
    files: Files,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The temperature, in °C.")],
    name: Annotated[str, typer.Option(help="The model's name.")] = "temperature",
    time: Annotated[str | None, _column("Times")] = None,
    turbine: Annotated[str | None, _column("Turbine names")] = None,
    power: Annotated[str | None, _column("Active power")] = None,
    speed: Annotated[str | None, _column("Generator or rotor speed")] = None,
    ambient: Annotated[str | None, _column("Outdoor temperature")] = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    turbine_name: TurbineName = None,
    horizons: Annotated[str, typer.Option(help="Steps ahead.")] = "1,6,36",
    held_out: Annotated[float, typer.Option(help="The last share, kept for scoring.")] = 0.2,
    compare: Annotated[
        bool, typer.Option("--compare", help="Also train the hybrid's five published rivals.")
    ] = False,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Import exports, then train, compare and register forecasters."""
    if not all(step.strip().isdecimal() for step in horizons.split(",")):
        raise WindtwinError(f"--horizons {horizons}: write whole numbers of steps, like 1,6,36")
    done = temperature.train(
        files,
        target,
        name,
        horizons=[int(step) for step in horizons.split(",")],
        held_out=held_out,
        compare=compare,
        workspace=workspace,
        time=time,
        turbine=turbine,
        power=power,
        speed=speed,
        ambient=ambient,
        timezone=timezone,
        date_order=date_order,
        turbine_name=turbine_name,
    )
    default = done["metrics"]["default"]
    rank = "the champion" if done["champion"] else "an earlier version stays the champion"
    lines = {
        "Columns": ", ".join(f"{role} {column}" for role, column in done["columns"].items()),
        "Held-out RMSE (°C) at": "".join(f"{horizon:>8}" for horizon in default) + " steps",
        **{
            f"  {model}": "".join(f"{own['rmse']:8.3f}" for own in scores.values())
            for model, scores in done["metrics"].items()
        },
        "90% intervals cover": "".join(f"{own['coverage']:8.0%}" for own in default.values()),
        "Model": f"{name}, version {done['model_version']} ({rank})",
    }
    _show(done, as_json, lines)


@commands.command()
def forecast(
    name: Model,
    files: Files,
    out: Out,
    from_all: Annotated[bool, typer.Option("--all", help="From every reading.")] = False,
    assume: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="What if power, speed or ambient stayed at this?"),
    ] = None,
    plan: Annotated[Path | None, typer.Option(help="What if they followed this table?")] = None,
    steps: Annotated[int | None, typer.Option(help="How far a what-if looks ahead.")] = None,
    limit: Annotated[float | None, typer.Option(help="Say when this many °C is reached.")] = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    turbine_name: TurbineName = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Forecast each turbine from its last reading, with 90% intervals."""
    done: Any = temperature.forecast(
        name,
        files,
        from_all=from_all,
        plan=plan,
        assume=assignments(assume, "--assume") or None,
        steps=steps,
        limit=limit,
        out=out,
        workspace=workspace,
        timezone=timezone,
        date_order=date_order,
        turbine_name=turbine_name,
    ).attrs
    lines = {"Forecasts": f"{done['rows']} written to {out}"}
    for own in done["crossings"]:
        when = [f"{key} {_minute(own[key])}" for key in ("likely", "earliest") if own[key]]
        verdict = ", ".join(when) or "not within the forecast"
        lines[f"  {own['turbine']}"] = f"reaches {limit:g} °C: {verdict}"
    _show(done, as_json, lines)


@commands.command()
def monitor(
    name: Model,
    files: Files,
    out: Out,
    baseline: Annotated[
        list[str] | None,
        typer.Option(metavar="TURBINE=DATE", help="Learn a new normal after a repair."),
    ] = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    turbine_name: TurbineName = None,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Rank turbines by how much hotter they run than load and ambient explain, and raise alarms."""
    done: Any = temperature.monitor(
        name,
        files,
        baseline=assignments(baseline, "--baseline"),
        out=out,
        workspace=workspace,
        timezone=timezone,
        date_order=date_order,
        turbine_name=turbine_name,
    ).attrs
    raised = [f"{own['turbine']} from {_minute(own['start'])}" for own in done["new_alarms"]]
    lines = {
        "Table": f"{done['rows']} rows written to {out}, {done['new_rows']} of them new",
        "New alarms": "; ".join(raised) or "none",
    }
    for own in done["ranking"]:
        excess = "" if own["excess"] is None else f"{own['excess']:+5.1f} °C  "
        lines[f"  {own['turbine']}"] = excess + own["status"]
    _show(done, as_json, lines)


def _show(done: dict[str, Any], as_json: bool, lines: dict[str, str]) -> None:
    rows = sum(own["rows"] for own in done["turbines"])
    masked = sum(entry["count"] for entry in done["masked"])
    read = f"{rows} of {len(done['turbines'])} turbine(s); {masked} values or rows masked"
    summary = {"Readings": read, **lines, "Report": done["report"]}
    notes = [f"Note: {note}" for note in done["notes"]]
    show(done, as_json, [SYNTHETIC_WARNING] * done["synthetic"] + aligned(summary) + notes)


def _minute(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"
