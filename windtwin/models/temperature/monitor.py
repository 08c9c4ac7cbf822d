"""Monitoring from run to run: the readings seen so far, the alarms raised, the repairs made."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from windtwin.common.errors import WindtwinError, suggest
from windtwin.common.files import atomic
from windtwin.common.settings import fingerprint
from windtwin.data.parquet import read_or_set_aside, write_parquet
from windtwin.data.scada.cleaning import masked
from windtwin.data.scada.columns import signal_key
from windtwin.data.scada.fleet import Fleet
from windtwin.models.temperature.alarms import episodes, judge
from windtwin.models.temperature.expected import MEMORY
from windtwin.models.temperature.model import TemperatureModel

STALE = pd.Timedelta("7D")  # behind the fleet's last reading, after which an excess is old news
JUDGED = ["measured", "expected", "running", "in_range"]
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
        self.model, self.model_id = model, model_id
        watched = signal_key(model.card.columns.target), model.card.step_seconds
        self.folder = folder / fingerprint(*watched)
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
        for turbine, rows in fleet.unmasked.items():
            if rows.index[-1] > pd.Timestamp.now("UTC") + CLOCK_SLACK:  # it would stay the latest
                raise WindtwinError(
                    f"{turbine}: has a reading of {rows.index[-1]:%d %B %Y}, which is yet to come; "
                    "check --date-order and the logger's clock"
                )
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
        remembered = {name: self._remember(name, rows) for name, rows in fleet.unmasked.items()}
        card, latest = self.model.card, max(rows.index[-1] for rows, _ in remembered.values())
        tables, ranking, alarms, notes, new_rows = [], [], [], [], 0
        for turbine, (history, added) in remembered.items():
            given, judged = fleet.unmasked[turbine], self._judge(turbine, history)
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

    def _file(self, turbine: str) -> Path:
        return self.folder / f"{fingerprint(turbine)}.parquet"

    def _absentees(self, fleet: Fleet, latest: pd.Timestamp) -> Iterator[str]:
        """A turbine whose files stop coming must not be forgotten, least of all in alarm."""
        for file in sorted({*self.folder.glob("*.parquet")} - {*map(self._file, fleet.unmasked)}):
            if (rows := read_or_set_aside(file)) is None:
                continue
            turbine, history = rows.attrs["turbine"], rows.set_index("time")[JUDGED]
            status = _standing(self._judge(turbine, history), latest)["status"]
            if status in ("alarm", "unknown"):
                yield (
                    f"{turbine} is not in these files. Its status is {status}, and its last "
                    f"reading of {history.index[-1]:%Y-%m-%d}. To forget it, delete {file}."
                )

    def _judge(self, turbine: str, history: pd.DataFrame) -> pd.DataFrame:
        card, repairs = self.model.card, self.log.baselines.get(turbine, [])
        return judge(history, card.threshold(turbine), card.step, repairs)

    def _remember(self, turbine: str, given: pd.DataFrame) -> tuple[pd.DataFrame, int]:
        """The turbine's history, in which `given` replaces the same times, and how much is new.

        Readings are kept unmasked, since a dead sensor shows only across several days' files.
        Expected temperatures are worked out again only from the first reading that differs.
        """
        roles = self.model.card.columns.roles
        given = given[list(roles.values())].set_axis(list(roles), axis=1)
        file = self._file(turbine)
        stored = read_or_set_aside(file)
        stored = given.iloc[:0].assign(model="") if stored is None else stored.set_index("time")
        seen = stored.reindex(columns=given.columns).astype("float32")
        readings = pd.concat([seen[~seen.index.isin(given.index)], given]).sort_index()
        both = pd.concat([seen[stored.model == self.model_id], readings]).reset_index()
        changed = both.time[~both.duplicated(keep=False)]
        if changed.empty:
            return stored[JUDGED], 0
        clean = masked(readings.rename(columns=roles), roles, Counter())
        fresh = readings.join(
            self.model.expect(turbine, clean.loc[changed.min() - MEMORY :]), how="inner"
        )
        history = fresh.loc[changed.min() :].assign(model=self.model_id)
        # A new model may need a signal that was not kept; such readings stay as they were judged.
        lacking = history.expected.isna() & history[given.columns].isna().any(axis=1)
        if len(old := history.index[lacking].difference(given.index)):
            history.loc[old, JUDGED] = stored.loc[old, JUDGED]
        if len(kept := stored[stored.index < changed.min()]):
            history = pd.concat([kept, history])
        write_parquet(history.reset_index(), file, {"turbine": turbine, "columns": roles})
        return history[JUDGED], int(given.index.isin(changed).sum())

    def _announce(self, turbine: str, alarm: dict[str, Any]) -> bool:
        """Record an alarm, and say whether it overlaps none that was recorded before."""
        spans = self.log.alarms.get(turbine, [])
        met = [span for span in spans if span[0] <= alarm["end"] and alarm["start"] <= span[1]]
        ends = [alarm["start"], alarm["end"], *(end for span in met for end in span)]
        self.log.alarms[turbine] = [*(s for s in spans if s not in met), (min(ends), max(ends))]
        return not met


def _standing(judged: pd.DataFrame, latest: pd.Timestamp) -> dict[str, Any]:
    """A turbine that cannot be judged must never pass for a healthy one."""
    last = judged.iloc[-1]
    counted = judged.index[judged.running & (judged.measured - judged.expected).notna()]
    if last.alarm or last.learning:
        status = "alarm" if last.alarm else "learning"
    else:
        status = "unknown" if pd.isna(last.excess) or counted[-1] < latest - STALE else "ok"
    return {
        "status": status,
        "excess": None if pd.isna(last.excess) else float(last.excess),
        "as_of": counted[-1].isoformat() if len(counted) else None,
    }
