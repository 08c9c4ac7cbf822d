"""The readings that the monitor has seen, with the temperatures that were expected of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from windtwin.common.settings import fingerprint
from windtwin.data.parquet import read_or_set_aside, write_parquet
from windtwin.data.scada.cleaning import masked
from windtwin.data.scada.columns import signal_key
from windtwin.data.tables.units import usual_spelling
from windtwin.models.temperature.expected import MEMORY
from windtwin.models.temperature.model import TemperatureModel

JUDGED = ["measured", "expected", "running", "in_range"]


class History(NamedTuple):
    rows: pd.DataFrame
    added: int
    outdated: bool  # whether some rows had to keep an earlier model's judgement


@dataclass(frozen=True)
class Memory:
    """Readings are kept unmasked, since a dead sensor shows only across several days' files."""

    model: TemperatureModel
    model_id: str
    folder: Path

    def add(
        self, turbine: str, given: pd.DataFrame, judge: Callable[[pd.DataFrame], pd.DataFrame]
    ) -> History:
        """The turbine's history, in which `given` replaces the same times.

        Expected temperatures are worked out again only from the first reading that differs.
        """
        roles, signals = self.model.card.columns.roles, self._signals()
        given = given[list(roles.values())].set_axis(list(roles), axis=1)
        stored = read_or_set_aside(self._file(turbine))
        before = {} if stored is None else stored.attrs.get("signals", {})
        stored = given.iloc[:0].assign(model="") if stored is None else stored.set_index("time")
        same = [role for role in roles if role == "target" or before.get(role) == signals[role]]
        seen = stored.filter(same).reindex(columns=given.columns).astype("float32")
        readings = pd.concat([seen[~seen.index.isin(given.index)], given]).sort_index()
        both = pd.concat([seen[stored.model == self.model_id], readings]).reset_index()
        changed = both.time[~both.duplicated(keep=False)]
        if changed.empty:
            return History(stored[JUDGED], 0, False)
        clean = masked(readings.rename(columns=roles), roles, Counter())
        fresh = readings.join(
            self.model.expect(turbine, clean.loc[changed.min() - MEMORY :]), how="inner"
        )
        history = fresh.loc[changed.min() :].assign(model=self.model_id)
        lacking = history.expected.isna() & history[given.columns].isna().any(axis=1)
        outdated = history.index[lacking].difference(given.index)
        if len(outdated) and len(outdated := outdated[stored.expected[outdated].notna()]):
            history.loc[outdated, JUDGED] = _settled(judge(stored[JUDGED])).loc[outdated, JUDGED]
        if len(kept := stored[stored.index < changed.min()]):
            history = pd.concat([kept, history])
        about = {"turbine": turbine, "signals": signals}
        write_parquet(history.reset_index(), self._file(turbine), about)
        return History(history[JUDGED], int(given.index.isin(changed).sum()), len(outdated) > 0)

    def others(self, turbines: Iterable[str]) -> Iterator[tuple[str, pd.DataFrame, Path]]:
        """The name, history and file of each remembered turbine but these."""
        for file in sorted({*self.folder.glob("*.parquet")} - {*map(self._file, turbines)}):
            if (rows := read_or_set_aside(file)) is not None:
                yield rows.attrs["turbine"], rows.set_index("time")[JUDGED], file

    def _signals(self) -> dict[str, list[str]]:
        """Each role's signal and unit: a generator's speed must not be reused as the rotor's."""
        card = self.model.card
        return {
            role: [signal_key(name), usual_spelling(card.units.get(name, ""))]
            for role, name in card.columns.roles.items()
        }

    def _file(self, turbine: str) -> Path:
        return self.folder / f"{fingerprint(turbine)}.parquet"


def _settled(judged: pd.DataFrame) -> pd.DataFrame:
    """With each baseline worked in, so that none is learned again and added to another model."""
    return judged.assign(expected=judged.expected.mask(judged.learning, judged.measured))
