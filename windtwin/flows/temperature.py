"""From SCADA exports to a tracked temperature model, its forecasts and its alarms."""

from pathlib import Path
from typing import Any

from prefect import flow

from windtwin.common.settings import checked, fingerprint
from windtwin.data.scada.columns import Columns, DateOrder
from windtwin.data.scada.export import list_files
from windtwin.data.scada.fleet import Fleet
from windtwin.data.tables import check_writable
from windtwin.models.store import ModelStore
from windtwin.models.temperature.card import Training, require_own_name
from windtwin.models.temperature.cautions import training_cautions
from windtwin.models.temperature.monitor import Monitor
from windtwin.models.temperature.plan import Plan
from windtwin.models.temperature.question import Question, read_baselines
from windtwin.models.temperature.what_if import crossings
from windtwin.reports.temperature import forecast_report, monitor_report, training_report
from windtwin.tasks.job import Job, open_job
from windtwin.tasks.temperature import (
    check_fleet,
    forecast_fleet,
    load_champion,
    publish_report,
    train_forecasters,
)
from windtwin.tasks.temperature_readings import import_readings, store_readings, store_table


@flow(name="train-temperature")
def train_temperature(
    files: list[str],
    target: str,
    name: str = "temperature",
    time: str | None = None,
    turbine: str | None = None,
    power: str | None = None,
    speed: str | None = None,
    ambient: str | None = None,
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    turbine_name: str | None = None,
    horizons: list[int] | None = None,
    held_out: float = 0.2,
    compare: bool = False,
    workspace: str | None = None,
) -> dict[str, Any]:
    """Import SCADA exports, then train, compare and register temperature forecasters.

    Args:
        files: SCADA exports, or folders of them.
        target: The column of the temperature, in °C.
        name: The model's name.
        time: The column of times. Found if left out, as are the next four.
        turbine: The column of turbine names.
        power: The column of active power.
        speed: The column of generator or rotor speed.
        ambient: The column of outdoor temperature, in °C.
        timezone: The zone of times whose file states none, such as Europe/Paris.
        date_order: How to read 01/02/2024, if the files do not show it.
        turbine_name: The turbine of files that name none.
        horizons: How many steps ahead to forecast. 1, 6 and 36 if left out.
        held_out: The last share of each turbine's readings, kept for scoring alone.
        compare: Also train the five networks that the published hybrid is compared with.
        workspace: The folder that holds data and mlruns.
    """
    named = {"target": target, "time": time, "turbine": turbine, "turbine_name": turbine_name}
    drivers = {"power": power, "speed": speed, "ambient": ambient}
    columns = checked(Columns, named | drivers | {"timezone": timezone, "date_order": date_order})
    training = Training.of(horizons, held_out, compare)
    with open_job(workspace, "temperature-train", name) as job:
        require_own_name(ModelStore(job.workspace, name))
        fleet = import_readings(job, list_files(files), columns)
        dataset = store_readings(job, fleet)
        trained = train_forecasters(job, fleet, training)
        card, notes = trained.model.card, fleet.notes + training_cautions(trained.model, fleet)
        report = training_report(name, trained.model, fleet, trained.forecasts, notes)
        return _summary(job, fleet, trained.version, notes, card.synthetic) | {
            "champion": trained.is_champion,
            "columns": card.columns.roles,
            "metrics": card.metrics,
            "weights": {str(own.horizon): own.weights for own in trained.model.forecasters},
            "thresholds": card.thresholds,
            "dataset": str(dataset),
            "report": str(publish_report(job, report, trained.version)),
        }


@flow(name="forecast-temperature")
def forecast_temperature(
    name: str,
    files: list[str],
    out: str | None = None,
    from_all: bool = False,
    plan: str | None = None,
    assume: dict[str, float] | None = None,
    steps: int | None = None,
    limit: float | None = None,
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    turbine_name: str | None = None,
    workspace: str | None = None,
) -> dict[str, Any]:
    """Forecast each turbine's temperature, with 90% intervals.

    Args:
        name: The model.
        files: SCADA exports, or folders of them.
        out: A table to write: .csv, .xlsx or .parquet.
        from_all: Forecast from every reading, not only the last.
        plan: For a what-if, a table of future power, speed and ambient.
        assume: For a what-if, steady values of power, speed and ambient.
        steps: How far a what-if looks ahead.
        limit: A temperature in °C, to learn when it would be reached.
        timezone: The zone of times whose file states none. As in training if left out.
        date_order: How to read 01/02/2024. As in training if left out.
        turbine_name: The turbine of files that name none.
        workspace: The folder that holds data and mlruns.
    """
    asked = {"from_all": from_all, "plan": plan, "assume": assume, "steps": steps, "limit": limit}
    question = checked(Question, asked)
    if out and plan:
        check_writable(Path(out), Path(plan))
    with open_job(workspace, "temperature-forecast", name) as job:
        job.run.params(asked)
        model, folder = load_champion(job)
        card, future, version = model.card, question.future(), int(folder.name)
        columns = card.reading(timezone=timezone, date_order=date_order, turbine_name=turbine_name)
        needs = card.needs(load_only=future is not None)
        fleet = import_readings(job, list_files(files, out), columns, needs)
        planned = Plan.read(future, card, fleet.columns, timezone, date_order) if future else None
        rows, notes = forecast_fleet(job, model, fleet, from_all, planned, steps)
        table = store_table(job, rows, out)
        reached = [] if limit is None else crossings(rows, limit)
        report = forecast_report(name, card, fleet, rows, question, reached, notes)
        return _summary(job, fleet, version, notes, card.synthetic) | {
            "rows": len(rows),
            "limit": limit,
            "crossings": reached,
            "out": out,
            "table": str(table),
            "report": str(publish_report(job, report, version)),
        }


@flow(name="monitor-temperature")
def monitor_temperature(
    name: str,
    files: list[str],
    out: str | None = None,
    baseline: dict[str, str] | None = None,
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    turbine_name: str | None = None,
    workspace: str | None = None,
) -> dict[str, Any]:
    """Find the gearboxes that run hotter than load and ambient explain.

    Args:
        name: The model.
        files: SCADA exports, or folders of them. Only what is new is worked out.
        out: A table to write: .csv, .xlsx or .parquet.
        baseline: By turbine, the date of a repair, from which its normal is learned anew.
        timezone: The zone of times whose file states none. As in training if left out.
        date_order: How to read 01/02/2024. As in training if left out.
        turbine_name: The turbine of files that name none.
        workspace: The folder that holds data and mlruns.
    """
    with open_job(workspace, "temperature-monitor", name) as job:
        model, folder = load_champion(job)
        card, version = model.card, int(folder.name)
        monitor = Monitor(model, (folder / "id").read_text(), job.folder / "monitor")
        columns = card.reading(timezone=timezone, date_order=date_order, turbine_name=turbine_name)
        fleet = import_readings(job, list_files(files, out), columns, card.needs(load_only=True))
        repairs = read_baselines(baseline or {}, timezone or fleet.columns.timezone)
        found = check_fleet(job, monitor, fleet, repairs)
        table, notes = store_table(job, found.rows, out), fleet.notes + found.notes
        shown = [version, fleet.overview, found.ranking, found.alarms, notes]
        key = None if found.new_rows else fingerprint(shown)[:8]
        report = publish_report(job, monitor_report(name, card, fleet, found, notes), version, key)
        monitor.commit()  # last, so that a run that fails announces its alarms again
        return _summary(job, fleet, version, notes, card.synthetic) | {
            "rows": len(found.rows),
            "new_rows": found.new_rows,
            "ranking": found.ranking,
            "new_alarms": [alarm for alarm in found.alarms if alarm["new"]],
            "known_alarms": [alarm for alarm in found.alarms if not alarm["new"]],
            "out": out,
            "table": str(table),
            "report": str(report),
        }


def _summary(
    job: Job, fleet: Fleet, version: int, notes: list[str], synthetic_model: bool
) -> dict[str, Any]:
    return {
        "model": job.name,
        "model_version": version,
        "synthetic": fleet.is_synthetic or synthetic_model,
        "turbines": fleet.overview,
        "masked": fleet.masked,
        "notes": notes,
        "mlflow_run": job.run.id,
    }
