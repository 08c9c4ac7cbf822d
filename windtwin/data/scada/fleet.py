"""The clean readings of several turbines, gathered from any number of exports."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple

import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.data.scada.cleaning import Tally, find_step, masked, regular, spoken
from windtwin.data.scada.columns import Columns, signal_key, with_drivers
from windtwin.data.scada.export import Export, open_export, parse_export
from windtwin.data.scada.file_names import refuse_fragments
from windtwin.data.scada.times import UnknownDateOrderError
from windtwin.data.tables import Table
from windtwin.data.tables.units import check_unit

SYNTHETIC = "SYNTHETIC"  # begins the name of each generated turbine


class Needs(NamedTuple):
    """What a trained model asks of further readings."""

    step: pd.Timedelta
    signals: list[str]
    units: Mapping[str, str] = {}


@dataclass(frozen=True)
class Fleet:
    turbines: dict[str, pd.DataFrame]  # float32 signals, indexed by UTC time
    columns: Columns
    step: pd.Timedelta
    masked: list[dict] = field(default_factory=list)  # turbine, column, cause, count
    notes: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)  # of the signals that state one
    # The target and drivers before masking, also of the turbines that were left out.
    unmasked: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def is_synthetic(self) -> bool:
        return any(name.startswith(SYNTHETIC) for name in self.turbines)

    @property
    def overview(self) -> list[dict]:
        return [
            {
                "turbine": name,
                "first": rows.index[0].isoformat(),
                "last": rows.index[-1].isoformat(),
                "rows": len(rows),
                "usable": int(rows[self.columns.target].count()),
                "gaps": int((rows.index.diff() > self.step).sum()),
            }
            for name, rows in self.turbines.items()
        ]


def read_fleet(
    files: Sequence[Path],
    columns: Columns,
    *,
    needs: Needs | None = None,
    cache: Path | None = None,
    show: Callable[[int], None] = lambda done: None,
) -> Fleet:
    """Import exports one at a time."""
    return _gather(_exports(files, columns, cache, show), columns, needs)


def fleet_from_frame(frame: pd.DataFrame, columns: Columns, needs: Needs | None = None) -> Fleet:
    return _gather([parse_export(Table(frame), columns, PurePath("turbine"))], columns, needs)


def _exports(
    files: Sequence[Path], columns: Columns, cache: Path | None, show: Callable[[int], None]
) -> Iterator[Export]:
    """A file of one day's readings may need the others to tell its day from its month."""
    waiting, orders = [], set()
    for done, file in enumerate(files):
        try:
            export = open_export(file, columns, cache)
        except UnknownDateOrderError:
            waiting.append(file)
            continue
        orders |= {export.facts["date_order"]} - {None}
        show(done + 1 - len(waiting))
        yield export
    if len(orders) == 1:
        columns = columns.model_copy(update={"date_order": orders.pop()})
    yield from (open_export(file, columns, cache) for file in waiting)
    show(len(files))


def _gather(exports: Iterable[Export], columns: Columns, needs: Needs | None) -> Fleet:
    pieces: dict[str, list[pd.DataFrame]] = defaultdict(list)
    facts: list[dict] = []
    unreadable: Counter[str] = Counter()
    units = dict(needs.units if needs else {})
    for export in exports:
        # A model keeps its own spelling of the columns, and training takes the first file's.
        if not needs and not facts:
            columns = columns.model_copy(update=export.facts["roles"])
        spelling = _spelling(export, columns, needs.signals if needs else [])
        rows = export.rows.rename(columns=spelling)
        if needs:
            rows = rows.filter(["turbine", "time", *needs.signals])
        for own, unit in export.facts["units"].items():
            if (name := spelling.get(own, own)) in rows:
                check_unit(export.facts["source"], own, unit, units.setdefault(name, unit))
        for name, own in rows.groupby("turbine"):
            pieces[str(name)].append(own.drop(columns="turbine"))
        facts.append(export.facts)
        unreadable.update(export.facts["unreadable"])

    names = list(dict.fromkeys(n for own in pieces.values() for p in own for n in p.columns[1:]))
    times = [pd.concat([piece.time for piece in own]) for own in pieces.values()]
    notes: list[str] = []
    if needs:
        step = _check_needs(times, names, needs.step, needs.signals)
    else:
        step, (columns, notes) = find_step(times), with_drivers(columns, names)
    if all(fact["named_by_file"] for fact in facts):
        refuse_fragments(dict(zip(pieces, times, strict=True)), step)
    if ambient := columns.ambient:
        check_unit(facts[0]["source"], ambient, units.setdefault(ambient, "°C"), "°C")
    if len(orders := {fact["date_order"] for fact in facts} - {None}) == 1:
        columns = columns.model_copy(update={"date_order": orders.pop()})
    elif doubtful := [fact["source"] for fact in facts if fact["order_assumed"]]:
        raise WindtwinError(
            f"{doubtful[0]}: its dates can be read two ways, and other files contradict "
            f"{columns.date_order}; set --date-order, or give each kind of file by itself"
        )
    assumed = any(fact["utc_assumed"] for fact in facts)
    # Later files, plans and dates that state no zone are read alike.
    zone = zones.pop() if len(zones := {fact["zone"] for fact in facts}) == 1 else None
    if needs or (zone and not assumed):
        columns = columns.model_copy(update={"timezone": zone})
    lines = sorted({fact["zone_line"] for fact in facts} - {None})
    columns = columns.model_copy(update={"timezone_for": lines})
    if assumed:
        notes.append("Times carry no UTC offset and were taken as UTC; if local, set --timezone.")

    turbines, unmasked = {}, {}
    removed = [("(any)", name, "not a number", n) for name, n in unreadable.items()]
    for name in sorted(pieces):
        tally: Tally = Counter()
        rows = pd.concat(pieces.pop(name)).reindex(columns=["time", *names])
        rows = regular(rows, step, name, tally).astype("float32")
        unmasked[name] = rows[list(columns.roles.values())]
        rows = masked(rows, columns.roles, tally)
        removed += [(name, *key, count) for key, count in tally.items() if count]
        notes += [
            f"{name}: {count / len(rows):.0%} of {column} was masked ({cause}); check the sensor."
            for (column, cause), count in tally.items()
            if column in columns.roles.values() and count > len(rows) / 10
        ]
        if rows[columns.target].count():
            turbines[name] = rows
        else:
            notes.append(f"{name} was left out: it has no usable value of {columns.target}.")
    if not turbines:
        raise WindtwinError(
            f"'{columns.target}' has no usable value; it must be a temperature in °C that varies"
        )
    fields = ("turbine", "column", "cause", "count")
    report = [dict(zip(fields, row, strict=True)) for row in removed]
    return Fleet(turbines, columns, step, report, notes, units, unmasked)


def _spelling(export: Export, columns: Columns, signals: list[str]) -> dict[str, str]:
    """Our names for the export's columns."""
    spare = {signal_key(own): own for own in export.rows.columns if own not in signals}
    absent = [name for name in signals if name not in export.rows and signal_key(name) in spare]
    roles = {own: columns.roles[role] for role, own in export.facts["roles"].items()}
    return {spare[signal_key(n)]: n for n in absent if n not in roles.values()} | roles


def _check_needs(
    times: list[pd.Series], names: list[str], step: pd.Timedelta, signals: list[str]
) -> pd.Timedelta:
    if absent := [name for name in signals if name not in names]:
        raise WindtwinError(
            f"the model needs the columns {', '.join(absent)}; export them, "
            "or train a model on files like these"
        )
    if max(own.nunique() for own in times) > 5 and (found := find_step(times)) != step:
        raise WindtwinError(
            f"the readings are {spoken(found)} apart but the model's are {spoken(step)}; "
            "export at that step, or train a model on these"
        )
    return step
