"""Monitoring from run to run: each turbine's standing, the alarms raised, the repairs made."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from windtwin.common.errors import WindtwinError, suggest
from windtwin.common.files import atomic
from windtwin.common.settings import fingerprint
from windtwin.data.scada.columns import signal_key
from windtwin.data.scada.fleet import Fleet
from windtwin.models.temperature.alarms import episodes, judge
from windtwin.models.temperature.memory import Memory
from windtwin.models.temperature.model import TemperatureModel

STALE = pd.Timedelta("7D")  # behind the fleet's last reading, after which an excess is old news
FARTHEST_REPAIR = pd.Timedelta("30D")
CLOCK_SLACK = pd.Timedelta("1D")


class Log(BaseModel):
    format_version: int = 1
    baselines: dict[str, list[datetime]] = {}  # by turbine
    alarms: dict[str, list[tuple[datetime, datetime]]] = {}  # the spans already announced


@dataclass(frozen=True)
class Findings:
    rows: pd.DataFrame  # one for each reading given
    ranking: list[dict[str, Any]]  # the turbines, hottest first
    alarms: list[dict[str, Any]]
    new_rows: int
    notes: list[str]


class Monitor:
    """The caller holds the model's lock. Nothing counts as announced until `commit`."""

    def __init__(self, model: TemperatureModel, model_id: str, folder: Path) -> None:
        model.card.require_load()
        self.model = model
        watched = signal_key(model.card.columns.target), model.card.step_seconds
        self.folder = folder / fingerprint(*watched)
        self.memory = Memory(model, model_id, self.folder)
        self.log_file = self.folder / "log.json"
        try:
            text = self.log_file.read_bytes() if self.log_file.exists() else "{}"
            self.log = Log.model_validate_json(text)
        except ValidationError:
            raise WindtwinError(
                f"{self.log_file} is damaged; delete it, and give each --baseline again"
            ) from None

    def check(self, fleet: Fleet, baselines: Mapping[str, datetime | None]) -> Findings:
        """Judge the fleet, with earlier runs' readings as history. A baseline of None forgets."""
        readings = {name: _until_now(name, rows) for name, rows in fleet.unmasked.items()}
        for turbine, since in baselines.items():
            if turbine not in fleet.unmasked:
                hint = suggest(turbine, fleet.unmasked)
                raise WindtwinError(f"--baseline: the files hold no turbine '{turbine}'; {hint}")
            if since and since > fleet.unmasked[turbine].index[-1] + FARTHEST_REPAIR:
                raise WindtwinError(
                    f"--baseline {turbine}: {since:%Y-%m-%d} is long after its readings; "
                    "check the date, or give newer files"
                )
            known = self.log.baselines.get(turbine, [])
            self.log.baselines[turbine] = sorted({*known, since}) if since else []
        remembered = {
            name: self.memory.add(name, rows, partial(self._judge, name))
            for name, rows in readings.items()
        }
        card, latest = self.model.card, max(rows.index[-1] for rows, *_ in remembered.values())
        tables, ranking, alarms, notes, new_rows = [], [], [], [], 0
        for turbine, (history, added, outdated) in remembered.items():
            given, judged = readings[turbine], self._judge(turbine, history)
            alarms += [
                {"turbine": turbine, **alarm, "new": is_new}
                | {end: alarm[end].isoformat() for end in ("start", "end")}
                for alarm in episodes(judged)
                if (is_new := self._announce(turbine, alarm)) or alarm["end"] >= given.index[0]
            ]
            ranking.append(
                {
                    "turbine": turbine,
                    **_standing(judged, latest),
                    "threshold": card.threshold(turbine),
                }
            )
            tables.append(judged.loc[given.index].reset_index().assign(turbine=turbine))
            new_rows += added
            if ranking[-1]["status"] == "unknown":
                notes.append(
                    f"{turbine} cannot be judged: it has too few recent readings that show it "
                    "running. Check its sensors, and that power and speed have training's units."
                )
            if outdated:
                notes.append(
                    f"{turbine}: its earlier readings lack a signal as this model needs it, so "
                    "they stay as they were judged, and no earlier --baseline shifts new "
                    "readings. Give those files again to judge them anew."
                )
            if turbine not in card.turbines and not self.log.baselines.get(turbine):
                notes.append(
                    f"{turbine} was not in training and is compared with the fleet's normal; "
                    f"--baseline {turbine}=DATE learns its own."
                )
            if (outside := 1 - judged.in_range.loc[judged.index[-1] - STALE :].mean()) > 0.2:
                notes.append(
                    f"{turbine}: {outside:.0%} of the last week's load or ambient lies outside "
                    "what training saw, so its excess is less sure; train on more seasons."
                )
        notes += self._absentees(fleet, latest)
        first = ["turbine", "time", "measured", "expected", "alarm", "excess"]
        rows = pd.concat(tables, ignore_index=True)
        ranking.sort(key=lambda own: np.inf if own["excess"] is None else -own["excess"])
        return Findings(rows[[*first, *rows.columns.drop(first)]], ranking, alarms, new_rows, notes)

    def commit(self) -> None:
        with atomic(self.log_file) as scratch:
            scratch.write_text(self.log.model_dump_json(indent=1), encoding="utf-8")

    def _absentees(self, fleet: Fleet, latest: pd.Timestamp) -> Iterator[str]:
        """A turbine whose files stop coming must not be forgotten, least of all in alarm."""
        for turbine, history, file in self.memory.others(fleet.unmasked):
            status = _standing(self._judge(turbine, history), latest)["status"]
            if status in ("alarm", "unknown"):
                yield (
                    f"{turbine} is not in these files. Its status is {status}, and its last "
                    f"reading of {history.index[-1]:%Y-%m-%d}. To forget it, delete {file}."
                )

    def _judge(self, turbine: str, history: pd.DataFrame) -> pd.DataFrame:
        card, repairs = self.model.card, self.log.baselines.get(turbine, [])
        return judge(history, card.threshold(turbine), card.step, repairs)

    def _announce(self, turbine: str, alarm: dict[str, Any]) -> bool:
        """Record an alarm, and say whether it overlaps none that was recorded before."""
        spans = self.log.alarms.get(turbine, [])
        met = [span for span in spans if span[0] <= alarm["end"] and alarm["start"] <= span[1]]
        ends = [alarm["start"], alarm["end"], *(end for span in met for end in span)]
        self.log.alarms[turbine] = [*(s for s in spans if s not in met), (min(ends), max(ends))]
        return not met


def _until_now(turbine: str, rows: pd.DataFrame) -> pd.DataFrame:
    """A reading from the future would stay the latest. Empty rows may wait to be filled."""
    to_come = rows.index > pd.Timestamp.now("UTC") + CLOCK_SLACK
    if to_come.all() or rows[to_come].count().any():
        raise WindtwinError(
            f"{turbine}: has readings up to {rows.index[-1]:%d %B %Y}, which is yet to come; "
            "check --date-order and the logger's clock"
        )
    return rows[~to_come]


def _standing(judged: pd.DataFrame, latest: pd.Timestamp) -> dict[str, Any]:
    """A turbine that cannot be judged must never pass for a healthy one."""
    last = judged.iloc[-1]
    counted = judged.index[judged.running & (judged.measured - judged.expected).notna()]
    is_stale = counted.empty or counted[-1] < latest - STALE
    if last.alarm:
        status = "alarm"
    elif last.learning and not is_stale:
        status = "learning"
    else:
        status = "unknown" if is_stale or pd.isna(last.excess) else "ok"
    return {
        "status": status,
        "excess": None if pd.isna(last.excess) else float(last.excess),
        "as_of": counted[-1].isoformat() if len(counted) else None,
    }
