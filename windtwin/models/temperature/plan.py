"""The future load and ambient of a what-if."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from windtwin.common.errors import WindtwinError, suggest
from windtwin.data.results import REMARKS
from windtwin.data.scada.columns import Columns, DateOrder
from windtwin.data.scada.times import clock_beside, dated_columns, read_times
from windtwin.data.tables import Table
from windtwin.models.temperature.card import TemperatureCard
from windtwin.models.temperature.question import MOST_STEPS
from windtwin.models.temperature.track import Track


@dataclass(frozen=True)
class Plan:
    source: str
    values: pd.DataFrame  # by the export's columns
    starts: pd.DatetimeIndex | None  # without them, the rows are consecutive steps

    @classmethod
    def read(
        cls,
        table: Table,
        card: TemperatureCard,
        reading: Columns,
        zone: str | None = None,
        date_order: DateOrder | None = None,
    ) -> Self:
        """A zone and date order that the plan leaves open are those given, or the `reading`'s."""
        values, time = planned_values(table, card)
        if not time:
            return cls(table.source, values, None)
        timed = reading.changed(time=time, timezone=zone, date_order=date_order)
        times = read_times(table, timed, pd.Series("", table.frame.index))
        if times.utc_assumed:
            raise WindtwinError(
                f"{table.source}: its times could be UTC or local; add offsets, or set --timezone"
            )
        if times.utc.isna().any():
            raise WindtwinError(
                f"{table.place(int(times.utc.isna().argmax()))}: daylight saving skips or repeats "
                "this time; leave the row out, or give all times in UTC"
            )
        return cls(table.source, values, pd.DatetimeIndex(times.utc))

    def rows(self, drivers: dict[str, str], track: Track, steps: int) -> pd.DataFrame:
        """The drivers at each step after the track's last reading, for at least `steps`.

        Each row holds until the next, and the last to the end. A driver that the plan leaves out
        stays as it is, except that speed follows power.
        """
        now, starts = track.rows.index[-1], self.starts
        if starts is None:
            starts = pd.date_range(now + track.step, periods=len(self.values), freq=track.step)
        if not (starts.is_monotonic_increasing and starts.is_unique and starts[-1] > now):
            raise WindtwinError(
                f"{self.source}: times must rise, and go past the last reading of "
                f"{track.turbine} at {now:%Y-%m-%d %H:%M} UTC"
            )
        if (count := max(steps, -((now - starts[-1]) // track.step))) > MOST_STEPS:
            raise WindtwinError(f"{self.source}: reaches {count} steps ahead; at most {MOST_STEPS}")
        times = pd.date_range(now + track.step, periods=count, freq=track.step)
        future = self.values.set_axis(starts).reindex(times, method="ffill")
        held = track.rows[list(drivers.values())].iloc[-1].astype(float)
        if drivers.get("power") in self.values and "speed" in drivers:
            held[drivers["speed"]] = np.nan
        return future.reindex(columns=held.index).fillna(held)


def planned_values(table: Table, card: TemperatureCard) -> tuple[pd.DataFrame, str | None]:
    """A plan's values in the export's columns and units, and its column of times if it has one."""
    drivers = card.columns.drivers
    found = {name: table.find(role) or table.find(name) for role, name in drivers.items()}
    time = next(iter(dated_columns(table)), None) or table.find(card.columns.time or "time")
    known = [time, *found.values(), time and clock_beside(table, time)]
    for name in table.frame.columns.difference([*filter(None, known)]):
        if not re.fullmatch(REMARKS, name):
            hint = suggest(name, [*drivers, "time"])
            raise WindtwinError(f"{table.source}: the model takes no '{name}'; {hint}")
    if not any(found.values()) or table.frame.empty:
        raise WindtwinError(f"{table.source}: give a value of {' or '.join(drivers)}")
    values = {n: table.numbers(own, card.units.get(n, "")) for n, own in found.items() if own}
    return pd.DataFrame(values), time
