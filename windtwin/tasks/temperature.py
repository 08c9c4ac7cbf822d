"""Training a temperature model, and using it."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.data.scada.fleet import Fleet
from windtwin.fem.workers import second_core
from windtwin.models.store import ModelStore
from windtwin.models.temperature.card import TemperatureCard, Training
from windtwin.models.temperature.cautions import forecast_cautions
from windtwin.models.temperature.model import TemperatureModel
from windtwin.models.temperature.monitor import Findings, Monitor
from windtwin.models.temperature.plan import Plan
from windtwin.models.temperature.scoring import held_out_forecasts, score
from windtwin.models.temperature.track import tracks_of
from windtwin.models.temperature.training import fit_model, stages
from windtwin.reports.page import Report
from windtwin.tasks.job import Job, step
from windtwin.tracking.registry import register


@dataclass(frozen=True)
class Trained:
    model: TemperatureModel
    version: int
    is_champion: bool
    forecasts: pd.DataFrame  # on the held-out period


@step("Train and compare")
def train_forecasters(job: Job, fleet: Fleet, training: Training) -> Trained:
    job.run.params(training.model_dump())
    with job.progress("Training", stages(training)) as show, second_core() as aside:
        model, published = fit_model(fleet, training, show, aside)
    forecasts = held_out_forecasts(model, tracks_of(fleet, training.held_out), published)
    model.card.metrics = score(forecasts)
    job.run.metrics(
        {
            "held_out": model.card.metrics,
            "validation_rmse": {own.horizon: own.validation_rmse for own in model.forecasters},
            "weight": {own.horizon: own.weights for own in model.forecasters},
        }
    )
    store = ModelStore(job.workspace, job.name)
    version = store.add(model.save)
    if _deserves_crown(model.card, store, fleet):
        store.crown(version)
    tags = {"target": fleet.columns.target, "synthetic": fleet.is_synthetic}
    register(job.run, store, version, tags)
    return Trained(model, version, store.champion == version, forecasts)


def _deserves_crown(new: TemperatureCard, store: ModelStore, fleet: Fleet) -> bool:
    """A champion stays if it answers the same question clearly better, on rows new to both."""
    try:
        old = TemperatureModel.load(store.path())
    except WindtwinError:  # there is none, or it is damaged
        return True
    question, tracks = (
        {"columns", "training", "step_seconds"},
        tracks_of(fleet, new.training.held_out),
    )
    comparable = (
        old.card.model_dump(include=question) == new.model_dump(include=question)
        and old.card.turbines.keys() == new.turbines.keys()
        and all(seen <= new.turbines[name] for name, seen in old.card.turbines.items())
        and {*old.card.signals} <= {*tracks[0].rows.columns}
    )
    if not comparable:
        return True
    rival = score(held_out_forecasts(old, tracks))["default"]
    ratios = [own["rmse"] / rival[h]["rmse"] for h, own in new.metrics["default"].items()]
    return sum(ratios) / len(ratios) < 1.05


@step("Load the champion")
def load_champion(job: Job) -> tuple[TemperatureModel, Path]:
    folder = ModelStore(job.workspace, job.name).path()
    job.run.params({"model": job.name, "model_version": folder.name})
    return TemperatureModel.load(folder), folder


@step("Forecast")
def forecast_fleet(
    job: Job,
    model: TemperatureModel,
    fleet: Fleet,
    from_all: bool,
    plan: Plan | None,
    steps: int | None,
) -> tuple[pd.DataFrame, list[str]]:
    """The forecasts, and what to bear in mind about them."""
    tracks = tracks_of(fleet)
    if plan:
        rows, refusals = model.what_ifs(tracks, plan, steps)
    else:
        parts = [model.forecast(track, 0 if from_all else -1) for track in tracks]
        rows, refusals = pd.concat(parts, ignore_index=True), []
    job.run.metrics({"forecasts": len(rows), "hottest": rows.forecast.max()})
    return rows, fleet.notes + refusals + forecast_cautions(model.card, fleet, rows)


@step("Compare with the expected temperature")
def check_fleet(job: Job, monitor: Monitor, fleet: Fleet, baselines: dict) -> Findings:
    found = monitor.check(fleet, baselines)
    job.run.metrics(
        {
            "new_rows": found.new_rows,
            "new_alarms": sum(alarm["new"] for alarm in found.alarms),
            "active_alarms": sum(alarm["active"] for alarm in found.alarms),
            "excess": {own["turbine"]: own["excess"] for own in found.ranking},
        }
    )
    return found


@step("Write the report")
def publish_report(job: Job, report: Report, version: int, key: str | None = None) -> Path:
    """A report with the `key` of an earlier one is not drawn again."""
    report.facts["Model"] = f"{job.name}, version {version}"
    return (key and job.republish(key)) or job.publish(report, key)
