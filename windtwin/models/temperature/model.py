"""A trained temperature model: its forecasts, what-if answers and expected temperatures."""

import gzip
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.models.temperature.card import FILE, TemperatureCard
from windtwin.models.temperature.expected import MEMORY, WARM_UP, Expectation
from windtwin.models.temperature.forecaster import RECORD, Forecaster
from windtwin.models.temperature.plan import Plan
from windtwin.models.temperature.published import WINDOW
from windtwin.models.temperature.published.training import Published
from windtwin.models.temperature.stored import Stored
from windtwin.models.temperature.track import Track
from windtwin.models.temperature.what_if import Carryover, departures

WEIGHTS = "weights.json.gz"
FEATURE_MEMORY = 3000  # older readings have a weight below 1e-12 in any feature


class TemperatureModel(Stored, frozen=True):
    card: TemperatureCard
    forecasters: list[Forecaster]
    hybrid: Published | None = None  # if any forecaster gives it weight
    expectation: Expectation | None = None
    carryover: Carryover | None = None

    def forecast(self, track: Track, first: int = -1) -> pd.DataFrame:
        """Forecasts at every horizon from each reading, beginning with the one at `first`.

        `complete` is false where an input was missing and had to be estimated.
        """
        horizons, count = self.card.training.horizons, len(track.rows[first:])
        recorded = count + RECORD + horizons[-1]
        track = replace(track, rows=track.rows.tail(recorded + FEATURE_MEMORY))
        start, parts = max(len(track.rows) - recorded, 0), []
        hybrid = self.hybrid.predict(track.windows(WINDOW)[start:]) if self.hybrid else None
        for at, own in enumerate(self.forecasters):
            predicted = own.predict(track, start, None if hybrid is None else hybrid[:, at])
            complete = track.rows[own.features.columns].notna().all(axis=1).to_numpy()[start:]
            labels = _labels(track, track.rows.index[start:], own.horizon)
            parts.append(labels.join(predicted).assign(complete=complete).tail(count))
        return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)

    def what_if(self, track: Track, plan: Plan, steps: int | None = None) -> pd.DataFrame:
        """A forecast for each step of the plan, from the last reading."""
        self.card.require_load()
        assert self.expectation
        assert self.carryover
        drivers, now = self.expectation.drivers, track.rows.index[-1]
        track = replace(track, rows=track.rows.loc[now - MEMORY :])
        steady = self.card.training.horizons[-1] * (len(plan.values) == 1)
        future = plan.rows(drivers.columns, track, steps or steady).iloc[:steps]
        rows = pd.concat([track.rows[future.columns], future])
        past, later = np.split(self.expectation(track.turbine, rows, track.step), [len(track.rows)])
        if np.isnan(past[-1]):
            raise WindtwinError(
                f"{track.turbine}: a what-if needs load and ambient for the "
                f"{WARM_UP.seconds // 3600} hours up to the last reading, {now:%Y-%m-%d %H:%M} UTC"
            )
        horizons = np.arange(1, len(later) + 1)
        state = np.tile(departures(track, past)[-1], (len(later), 1))
        added = self.carryover(np.column_stack([state, later - past[-1]]), horizons)
        forecast, low, high = later + added.T
        return _labels(track, now, horizons).assign(
            forecast=forecast,
            low=low,
            high=high,
            in_range=drivers.in_range(drivers.of(future)).to_numpy(),
        )

    def what_ifs(
        self, tracks: list[Track], plan: Plan, steps: int | None
    ) -> tuple[pd.DataFrame, list[str]]:
        """The answers, and why any turbine has none: one's outage must not stop the fleet's."""
        answers, refusals = [], []
        for track in tracks:
            try:
                answers.append(self.what_if(track, plan, steps))
            except WindtwinError as error:
                refusals.append(str(error))
        if not answers:
            raise WindtwinError(refusals[0])
        return pd.concat(answers, ignore_index=True), refusals

    def expect(self, turbine: str, rows: pd.DataFrame) -> pd.DataFrame:
        """`measured`, `expected`, `running` and `in_range`, indexed by time."""
        self.card.require_load()
        assert self.expectation
        return compared(self.expectation, turbine, rows, self.card.columns.target, self.card.step)

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(self.card.model_dump_json(indent=1), encoding="utf-8")
        (folder / WEIGHTS).write_bytes(gzip.compress(self.model_dump_json().encode(), 1))

    @classmethod
    def load(cls, folder: Path) -> Self:
        TemperatureCard.load(folder)  # refuses other kinds of model, and newer formats
        try:
            return cls.model_validate_json(gzip.decompress((folder / WEIGHTS).read_bytes()))
        except (OSError, EOFError, zlib.error, ValueError):
            raise WindtwinError(f"{folder / WEIGHTS} is damaged; train the model again") from None


def compared(
    expectation: Expectation, turbine: str, rows: pd.DataFrame, target: str, step: pd.Timedelta
) -> pd.DataFrame:
    drivers = expectation.drivers.of(rows)
    return pd.DataFrame(
        {
            "measured": rows[target].astype(float),
            "expected": expectation(turbine, rows, step),
            "running": expectation.drivers.running(drivers),
            "in_range": expectation.drivers.in_range(drivers),
        }
    )


def _labels(track: Track, origins: Any, horizons: np.ndarray | int) -> pd.DataFrame:
    times = origins + pd.to_timedelta(horizons * track.step.total_seconds(), unit="s")
    return pd.DataFrame({"turbine": track.turbine, "time": times, "horizon": horizons})
