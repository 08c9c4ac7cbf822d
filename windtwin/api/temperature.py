"""Gearbox temperature. Readings are a DataFrame, a file or a folder, or a list of files or folders.

`forecast` and `monitor` return their table, with the run's summary in its `attrs`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from windtwin.api.tables import as_file, check_out, tabular
from windtwin.common.errors import WindtwinError
from windtwin.common.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

    from windtwin.data.scada.columns import Columns
    from windtwin.models.temperature.card import TemperatureCard

    Readings = pd.DataFrame | str | Path | Sequence[str | Path]


def example(folder: str | Path = "synthetic-scada") -> list[Path]:
    """Write a small synthetic farm's exports: healthy history, then a month with a fault."""
    from windtwin.data.scada.synthetic import write_example

    return write_example(Path(folder))


def train(
    readings: Readings,
    target: str,
    name: str = "temperature",
    *,
    horizons: Sequence[int] | None = None,
    held_out: float = 0.2,
    compare: bool = False,
    workspace: str | Path | None = None,
    **columns: str | None,
) -> dict[str, Any]:
    """Train, compare and register forecasters. Returns their scores and where everything is.

    `columns` are `time`, `turbine`, `power`, `speed` and `ambient`, and how to read them:
    `timezone`, `date_order` and `turbine_name`.
    """
    from windtwin.common.settings import checked
    from windtwin.data.scada.columns import Columns
    from windtwin.models.store import ModelStore
    from windtwin.models.temperature.card import Training, require_own_name

    place, training = Workspace.at(workspace), Training.of(horizons, held_out, compare)
    require_own_name(ModelStore(place, name))
    reading = checked(Columns, {"target": target, **columns})
    given = training.model_dump() | reading.model_dump(exclude={"timezone_for"})
    return _launch("train_temperature", place, name, readings, reading, given)


def forecast(
    name: str,
    readings: Readings,
    *,
    from_all: bool = False,
    plan: pd.DataFrame | str | Path | None = None,
    assume: Mapping[str, Any] | None = None,
    steps: int | None = None,
    limit: float | None = None,
    out: str | Path | None = None,
    workspace: str | Path | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    turbine_name: str | None = None,
) -> pd.DataFrame:
    """`turbine`, `time`, `horizon`, `forecast`, `low` and `high`, from the last reading or all.

    A what-if takes future `power`, `speed` and `ambient`: steady ones in `assume`, or a `plan`.
    """
    from windtwin.common.settings import checked
    from windtwin.models.temperature.plan import planned_values
    from windtwin.models.temperature.question import Question

    place = Workspace.at(workspace)
    card = _card(place, name, out, plan)
    reading = {"timezone": timezone, "date_order": date_order, "turbine_name": turbine_name}
    with as_file(plan if plan is None else tabular(plan), "plan") as file:
        asked = {"from_all": from_all, "assume": assume, "steps": steps, "limit": limit}
        question = checked(Question, asked | {"plan": file and _full(file)})
        if future := question.future():
            card.require_load()
            planned_values(future, card)
        given = question.model_dump() | reading | {"out": out and _full(out)}
        done = _launch(
            "forecast_temperature", place, name, readings, card.reading(**reading), given
        )
    return _table(done)


def monitor(
    name: str,
    readings: Readings,
    *,
    baseline: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    workspace: str | Path | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    turbine_name: str | None = None,
) -> pd.DataFrame:
    """`turbine`, `time`, `measured`, `expected`, `alarm` and `excess`, for each reading.

    `baseline` gives by turbine the date of a repair, which is remembered. `attrs` has the
    fleet's `ranking`, and the `new_alarms` that no earlier run announced.
    """
    from windtwin.models.temperature.question import read_baselines

    place = Workspace.at(workspace)
    (card := _card(place, name, out)).require_load()
    dates = {str(turbine): str(date) for turbine, date in (baseline or {}).items()}
    read_baselines(dates, None)
    reading = {"timezone": timezone, "date_order": date_order, "turbine_name": turbine_name}
    given = {"baseline": dates, "out": out and _full(out), **reading}
    done = _launch("monitor_temperature", place, name, readings, card.reading(**reading), given)
    return _table(done)


def _card(place: Workspace, name: str, out: str | Path | None, plan: Any = None) -> TemperatureCard:
    from windtwin.models.store import ModelStore
    from windtwin.models.temperature.card import TemperatureCard

    check_out(out, plan)
    return TemperatureCard.load(ModelStore(place, name).path())


def _launch(
    flow: str, place: Workspace, name: str, readings: Readings, columns: Columns, given: dict
) -> dict[str, Any]:
    from windtwin.data.scada.export import list_files, open_export
    from windtwin.data.scada.times import UnknownDateOrderError
    from windtwin.flows.launch import launch

    with as_file(readings, "turbine") as named:
        paths = [named] if isinstance(named, str | Path) else named
        if not all(isinstance(path, str | Path) for path in paths):
            raise WindtwinError("give one DataFrame of readings, or files and folders")
        first, *others = list_files(paths, given.get("out"))
        # A mistake is refused before any server starts; the flow finds this file already parsed.
        with suppress(*[UnknownDateOrderError] * bool(others)):
            open_export(first, columns, place.folder("scada", name))
        files = list(map(_full, paths))
        return launch(f"windtwin.flows.temperature:{flow}", place, name=name, files=files, **given)


def _full(path: str | Path) -> str:
    return str(Path(path).expanduser().resolve())


def _table(summary: dict[str, Any]) -> pd.DataFrame:
    from windtwin.data.parquet import read_parquet

    rows, _ = read_parquet(Path(summary["table"]))
    rows.attrs.update(summary)
    return rows
