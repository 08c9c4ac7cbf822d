"""The reports of training, forecasting and monitoring a temperature."""

from typing import Any

import pandas as pd

from windtwin.common.errors import SYNTHETIC_WARNING
from windtwin.data.scada.cleaning import spoken
from windtwin.data.scada.fleet import Fleet
from windtwin.models.temperature.card import TemperatureCard
from windtwin.models.temperature.model import TemperatureModel
from windtwin.models.temperature.monitor import Findings
from windtwin.models.temperature.question import Question
from windtwin.models.temperature.scoring import KNOWN_LOAD, score
from windtwin.reports import temperature_figures as figures
from windtwin.reports.page import Chapter, Picture, Report

UNTESTED = (
    "The alarm has been tested on injected drifts only, never on a real failure. An alarm is a "
    "reason to inspect the gearbox, its cooler and its sensor."
)


def training_report(
    name: str, model: TemperatureModel, fleet: Fleet, forecasts: pd.DataFrame, notes: list[str]
) -> Report:
    card = model.card
    held_out = Chapter(
        "Held-out errors",
        [
            f"The last {card.training.held_out:.0%} of each turbine's readings, which nothing was "
            "trained or chosen on. Persistence repeats the last reading."
            + f" The {KNOWN_LOAD} is told the load and ambient that came."
            * bool(card.thresholds),
            Picture("errors", figures.errors_by_horizon(card), "Errors by horizon."),
            _scores(card),
            Picture(
                "forecasts",
                figures.against_measured(card, forecasts),
                "The last readings of the turbine with most held-out data, with 90% intervals.",
            ),
            Picture("residuals", figures.residuals(card, forecasts), "Measured minus forecast."),
            "RMSE in °C of each turbine:",
            _by_turbine(card, forecasts),
        ],
    )
    limits = pd.DataFrame(card.thresholds.items(), columns=["Turbine", "Threshold (°C)"]).round(1)
    alarms = Chapter("Alarm thresholds", ["From the validation period. " + UNTESTED, limits])
    chapters = [held_out, _choice(model), *[alarms] * bool(card.thresholds), _readings(fleet)]
    return _report(f"{name}: training", card, fleet, chapters, notes)


def forecast_report(
    name: str,
    card: TemperatureCard,
    fleet: Fleet,
    rows: pd.DataFrame,
    question: Question,
    crossings: list[dict],
    notes: list[str],
) -> Report:
    latest = rows.groupby(["turbine", "horizon"]).tail(1)
    listed = latest[
        latest.horizon.isin([*card.training.horizons, latest.horizon.max()])
    ].sort_values(["horizon", "forecast"], ascending=[True, False])
    assumed = ", ".join(
        f"{key} stays at {value:g}" for key, value in (question.assume or {}).items()
    )
    premise = assumed or ("load and ambient follow the plan" if question.plan else "")
    picture = figures.outlook(card, fleet, latest, question.limit)
    chapters = [
        Chapter(
            f"What if {premise}?" if premise else "From the last reading",
            [Picture("outlook", picture, _shown("90% intervals", fleet)), _table(listed)],
        )
    ]
    if crossings:
        reached = _table(crossings, "likely", "earliest").fillna("not within the forecast")
        meaning = "Likely: the forecast reaches it. Earliest: the top of its interval does."
        chapters.append(Chapter(f"Reaching {question.limit:g} °C", [meaning, reached]))
    chapters += [Chapter("Held-out errors in training", [_scores(card)]), _readings(fleet)]
    return _report(f"{name}: forecast", card, fleet, chapters, notes)


def monitor_report(
    name: str, card: TemperatureCard, fleet: Fleet, found: Findings, notes: list[str]
) -> Report:
    meaning = (
        "The excess is the median of measured minus expected over the last 24 running hours, in "
        "°C. The expected temperature comes from load and ambient alone."
    )
    caption = _shown("Daily means while running, and the excess; alarms are shaded", fleet)
    chapters = [
        Chapter("The fleet, hottest first", [meaning, _table(found.ranking, "as_of")]),
        Chapter(
            "Alarms", [_table(found.alarms, "start", "end") if found.alarms else "None.", UNTESTED]
        ),
        Chapter("Measured and expected", [Picture("excess", figures.excess(card, found), caption)]),
        _readings(fleet),
    ]
    return _report(f"{name}: monitoring", card, fleet, chapters, notes)


def _report(
    title: str, card: TemperatureCard, fleet: Fleet, chapters: list[Chapter], notes: list[str]
) -> Report:
    lead = f"{card.columns.target}, read every {spoken(card.step)}. Times are UTC."
    warnings = [SYNTHETIC_WARNING] * (card.synthetic or fleet.is_synthetic) + notes
    columns = ", ".join(f"{role}: {name}" for role, name in card.columns.roles.items())
    return Report(title, lead, chapters, warnings, {"Columns": columns})


def _scores(card: TemperatureCard) -> pd.DataFrame:
    rows = [
        {
            "Ahead": spoken(horizon * card.step),
            "Model": model,
            "RMSE (°C)": own["rmse"],
            "MAE (°C)": own["mae"],
            "R²": own["r2"],
            "In the 90% interval (%)": round(100 * own["coverage"], 1)
            if "coverage" in own
            else None,
        }
        for horizon in card.training.horizons
        for model, scores in card.metrics.items()
        if (own := scores.get(str(horizon)))
    ]
    return pd.DataFrame(rows).round(3)


def _by_turbine(card: TemperatureCard, forecasts: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {"Turbine": turbine, "Model": model}
        | {spoken(int(horizon) * card.step): own["rmse"] for horizon, own in scores.items()}
        for turbine, own_rows in forecasts.groupby("turbine")
        for model, scores in score(own_rows).items()
        if model in ("persistence", "default")
    ]
    return pd.DataFrame(rows).round(3)


def _choice(model: TemperatureModel) -> Chapter:
    columns, signals = {}, []
    for own in model.forecasters:
        ahead = spoken(own.horizon * model.card.step)
        columns[f"RMSE, {ahead}"] = pd.Series(own.validation_rmse).round(3)
        columns[f"Weight, {ahead}"] = pd.Series(own.weights).round(2)
        others = own.features.signals[own.features.named :]
        signals.append([ahead, len(others), ", ".join(others[:8])])
    order = list(model.forecasters[0].validation_rmse)
    return Chapter(
        "How the default was chosen",
        [
            "The default blends these candidates, weighed on the validation period: the last "
            "fifth of what is not held out. RMSE is in °C.",
            pd.DataFrame(columns, order).reset_index(names="Candidate"),
            pd.DataFrame(signals, columns=["Ahead", "Further signals", "The most useful"]),
        ],
    )


def _readings(fleet: Fleet) -> Chapter:
    masked: list[Any] = ["Masked or dropped:", _table(fleet.masked)]
    overview = _table(fleet.overview, "first", "last")
    return Chapter(
        "The readings", [overview, *(masked if fleet.masked else ["Nothing was masked."])]
    )


def _table(records: Any, *times: str) -> pd.DataFrame:
    table = pd.DataFrame(records)
    for name in table.columns.intersection(["time", *times]):
        table[name] = pd.to_datetime(table[name], utc=True).dt.strftime("%Y-%m-%d %H:%M")
    for name in table.select_dtypes(bool).columns:
        table[name] = table[name].map({True: "yes", False: "no"})
    for name in table.select_dtypes(float).columns:
        table[name] = table[name].round(1) + 0.0  # never -0
    return table.rename(columns=lambda name: name.replace("_", " ").capitalize())


def _shown(caption: str, fleet: Fleet) -> str:
    cut = len(fleet.turbines) > figures.MOST_TURBINES
    return f"{caption}." + f" The {figures.MOST_TURBINES} hottest turbines." * cut
