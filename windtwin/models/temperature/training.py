"""From a fleet's readings to a temperature model. Nothing here sees the held-out period."""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.common.processes import Aside
from windtwin.data.scada.fleet import Fleet
from windtwin.models.temperature.alarms import threshold_for
from windtwin.models.temperature.candidates import Candidates
from windtwin.models.temperature.card import TemperatureCard, Training
from windtwin.models.temperature.expected import Drivers, fit_expectation
from windtwin.models.temperature.model import TemperatureModel, compared
from windtwin.models.temperature.published import COMPARISONS, HYBRID, WINDOW
from windtwin.models.temperature.published.training import Published, examples_of, fit_published
from windtwin.models.temperature.track import Period, Track, tracks_of
from windtwin.models.temperature.what_if import Carryover

LEAST_EXAMPLES = {Period.TRAINING: 200, Period.VALIDATION: 40, Period.HELD_OUT: 10}


def stages(training: Training) -> int:
    return 2 + len(training.horizons) + len(COMPARISONS) * training.compare


def fit_model(
    fleet: Fleet,
    training: Training,
    show: Callable[[int], None] = lambda done: None,
    aside: Aside = lambda call: call,
) -> tuple[TemperatureModel, list[Published]]:
    """The model, and the published networks that it is to be compared with, the hybrid first."""
    tracks, done = tracks_of(fleet, training.held_out), count(1)
    _require_enough(tracks, max(training.horizons[-1], WINDOW))
    examples = examples_of(tracks, [Period.TRAINING], training.horizons)
    networks: list[Callable] = [
        partial(fit_published, name, examples, training.horizons)
        for name in (HYBRID, *COMPARISONS * training.compare)
    ]
    networks[::2] = map(aside, networks[::2])  # the hybrid takes about as long as all the rest
    named, candidates, published = list(fleet.columns.roles.values()), [], []
    for horizon in training.horizons:
        candidates.append(Candidates.fit(tracks, named, horizon))
        show(next(done))
    thresholds, monitoring = _fit_monitoring(tracks, fleet.columns.drivers)
    show(next(done))
    for trained in networks:
        published.append(trained())
        show(next(done))
    hybrid = [
        published[0].predict(t.windows(WINDOW)[t.period == Period.VALIDATION]) for t in tracks
    ]
    forecasters = [
        own.blend(tracks, [ahead[:, at] for ahead in hybrid]) for at, own in enumerate(candidates)
    ]
    card = TemperatureCard(
        columns=fleet.columns,
        training=training,
        step_seconds=fleet.step.total_seconds(),
        signals=sorted({*named, *(n for own in forecasters for n in own.features.columns)}),
        units=_units(fleet),
        turbines={t.turbine: t.rows.index[max(t.held_out_from - 1, 0)] for t in tracks},
        synthetic=fleet.is_synthetic,
        thresholds=thresholds,
    )
    blended = published[0] if any(HYBRID in own.weights for own in forecasters) else None
    model = TemperatureModel(card=card, forecasters=forecasters, hybrid=blended, **monitoring)
    return model, published


def _units(fleet: Fleet) -> dict[str, str]:
    """Power without a unit is in kW, if no other would give a wind turbine's rating."""
    if power := fleet.columns.power:
        rating = pd.concat([rows[power] for rows in fleet.turbines.values()]).quantile(0.999)
        if 150 < rating < 30_000:
            return {power: "kW"} | fleet.units
    return fleet.units


def _fit_monitoring(
    tracks: list[Track], columns: dict[str, str]
) -> tuple[dict[str, float], dict[str, Any]]:
    """Thresholds and the carryover come from a first fit's errors on the validation period."""
    columns = {
        role: name
        for role, name in columns.items()
        if any(track.rows[name][track.period == Period.TRAINING].std() > 0 for track in tracks)
    }
    if not {"power", "speed"} & set(columns):
        return {}, {}
    drivers = Drivers.fit(tracks, columns)
    if (first := fit_expectation(tracks, drivers, Period.TRAINING)) is None:
        return {}, {}
    thresholds, expected = {}, []
    for track in tracks:
        rows = compared(first, track.turbine, track.rows, track.target, track.step)
        expected.append(rows.expected.to_numpy())
        rows = rows[rows.running & (track.period == Period.VALIDATION)]
        if threshold := threshold_for((rows.measured - rows.expected).dropna(), track.step):
            thresholds[track.turbine] = threshold
    if not thresholds or (carryover := Carryover.fit(tracks, expected)) is None:
        return {}, {}
    final = fit_expectation(tracks, drivers, Period.VALIDATION)
    return thresholds, {"expectation": final, "carryover": carryover}


def _require_enough(tracks: list[Track], horizon: int) -> None:
    periods = np.concatenate([t.period[np.isfinite(t.change(horizon))] for t in tracks])
    for period, least in LEAST_EXAMPLES.items():
        if (found := int((periods == period).sum())) < least:
            raise WindtwinError(
                f"too few readings: the {period.name.lower().replace('_', '-')} period has "
                f"{found} that are followed by {horizon} more without a gap, and needs {least}; "
                "add data, or shorten --horizons"
            )
