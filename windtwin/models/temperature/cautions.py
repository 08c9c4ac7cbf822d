"""What a user should know before acting on a model's numbers."""

import pandas as pd

from windtwin.data.scada.fleet import Fleet
from windtwin.models.temperature.alarms import LEAST_THRESHOLD
from windtwin.models.temperature.card import TemperatureCard
from windtwin.models.temperature.model import TemperatureModel


def training_cautions(model: TemperatureModel, fleet: Fleet) -> list[str]:
    card, notes = model.card, []
    for horizon, own in card.metrics["default"].items():
        if own["rmse"] >= card.metrics["persistence"][horizon]["rmse"]:
            notes.append(f"At horizon {horizon} the forecast is no better than the last reading.")
        if not 0.85 <= own["coverage"] <= 0.95:
            covered = f"{own['coverage']:.0%} of the held-out readings"
            notes.append(f"At horizon {horizon} the 90% intervals covered {covered}.")
    if not card.thresholds:
        return [*notes, "Monitoring and what-ifs are off: they need two weeks of power or speed."]
    months = {month for rows in fleet.turbines.values() for month in rows.index.month.unique()}  # type: ignore[attr-defined]
    if not card.columns.ambient:
        notes.append("Without --ambient, a hot spell can raise an alarm.")
    elif len(months) < 9:
        notes.append("The readings do not cover all seasons; train again as the year goes on.")
    return notes + [
        f"{turbine} was unsteady in the validation period, so it alarms only above "
        f"{threshold:.1f} °C; check that it was healthy then."
        for turbine, threshold in card.thresholds.items()
        if threshold > 2 * LEAST_THRESHOLD
    ]


def forecast_cautions(card: TemperatureCard, fleet: Fleet, rows: pd.DataFrame) -> list[str]:
    notes = []
    if strangers := [name for name in fleet.turbines if name not in card.turbines]:
        notes.append(f"Not in training, and forecast as the fleet's usual: {', '.join(strangers)}.")
    doubts = {
        "complete": "lack an input, which was estimated from the others",
        "in_range": "assume a load or ambient beyond what training saw",
    }
    return notes + [
        f"{count} of {len(rows)} forecasts {doubt} (column '{flag}')."
        for flag, doubt in doubts.items()
        if flag in rows and (count := int((~rows[flag]).sum()))
    ]
