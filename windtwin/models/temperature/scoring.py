"""How a model and its rivals do on the held-out period."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from windtwin.models.temperature.model import TemperatureModel
from windtwin.models.temperature.published import WINDOW
from windtwin.models.temperature.published.training import Published
from windtwin.models.temperature.track import Period, Track
from windtwin.models.temperature.what_if import known_load

KNOWN_LOAD = "what-if"  # given the load and ambient that came
_LABELS = ["turbine", "time", "horizon", "measured", "age"]


def held_out_forecasts(
    model: TemperatureModel, tracks: list[Track], rivals: Sequence[Published] = ()
) -> pd.DataFrame:
    """A row for each forecast that can be checked, and a column for each model.

    A model with an interval also has `<model>_low` and `<model>_high`.
    """
    horizons, parts = model.card.training.horizons, []
    for track in tracks:
        at = np.flatnonzero(track.period == Period.HELD_OUT)
        own = model.forecast(track, at[0])
        rows = own[_LABELS[:3]].assign(
            measured=np.column_stack([track.ahead(track.values, h)[at] for h in horizons]).ravel(),
            age=track.age[at].repeat(len(horizons)),
            persistence=track.values[at].repeat(len(horizons)),
            **{r.name: r.predict(track.windows(WINDOW)[at]).ravel() for r in rivals},
        )
        rows[_with_interval("default")] = own[["forecast", "low", "high"]]
        if model.expectation and model.carryover:
            expected, answers = model.expectation(track.turbine, track.rows, track.step), []
            for h in horizons:
                added = model.carryover(known_load(track, expected, h)[0][at], np.full(len(at), h))
                answers.append(track.ahead(expected, h)[at, None] + added)
            rows[_with_interval(KNOWN_LOAD)] = np.stack(answers, 1).reshape(-1, 3)
        parts.append(rows.dropna(subset="measured"))
    return pd.concat(parts, ignore_index=True)


def score(forecasts: pd.DataFrame) -> dict[str, dict[str, dict[str, Any]]]:
    """By model, then horizon: `rmse` and `mae` in °C, `r2` = 1 - SSE/SST, and any `coverage`."""
    scores: dict[str, dict[str, dict[str, Any]]] = {}
    for name in forecasts.columns.drop(_LABELS):
        if name.endswith(("_low", "_high")):
            continue
        for horizon, rows in forecasts.dropna(subset=name).groupby("horizon"):
            errors, variance = rows.measured - rows[name], rows.measured.var(ddof=0)
            own = {
                "rmse": float((errors**2).mean() ** 0.5),
                "mae": float(errors.abs().mean()),
                "r2": float(1 - (errors**2).mean() / variance) if variance else None,
            }
            if f"{name}_low" in rows:
                inside = rows.measured.between(rows[f"{name}_low"], rows[f"{name}_high"])
                own["coverage"] = float(inside.mean())
            scores.setdefault(name, {})[str(horizon)] = own
    return scores


def _with_interval(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]
