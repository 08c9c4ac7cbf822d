"""What `train` is asked to learn, checked before any server starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.common.settings import checked
from windtwin.data.results import read_results
from windtwin.data.tables import Table
from windtwin.data.workbench import labelled_columns
from windtwin.models.card import Card
from windtwin.models.fitting import distinct_designs
from windtwin.models.settings import ModelSettings


@dataclass(frozen=True)
class Assignment:
    name: str
    card: Card
    rows: pd.DataFrame
    cheap: pd.DataFrame | None
    notes: list[str]


def assign(
    name: str,
    table: Table,
    outputs: Sequence[str],
    inputs: Sequence[str] = (),
    cheap: Table | None = None,
    other_results: Sequence[str] = (),
    **settings: Any,
) -> Assignment:
    """A model of mock results is named `<name>-mock`. Settings that are None keep their default."""
    results = read_results(table, outputs, inputs, other_results)
    tables, notes = [results.rows], results.notes
    if cheap is not None:
        many = read_results(cheap, results.outputs, results.inputs, units=results.units)
        if not inputs:
            _refuse_further_inputs(cheap, table, results.outputs, other_results)
        if many.mock != results.mock:
            raise WindtwinError("one table is mock and the other is not; the two never mix")
        columns = many.rows.set_axis(results.rows.columns, axis=1)
        if list(columns.dtypes) != list(results.rows.dtypes):
            raise WindtwinError(f"{cheap.source}: an input is text in one table only")
        tables, notes = [*tables, columns], notes + many.notes
    if name.lower().endswith("-mock") and not results.mock:
        raise WindtwinError(f"'{name}': names that end in -mock are kept for mock results")
    card = Card.covering(
        pd.concat(tables),
        results.inputs,
        results.outputs,
        settings=checked(ModelSettings, {k: v for k, v in settings.items() if v is not None}),
        units=results.units,
        aliases=results.ids,
        mock=results.mock,
        provenance={"table": table.source} | ({"cheap_table": cheap.source} if cheap else {}),
    )
    designs = [distinct_designs(card, rows) for rows in tables]
    if repeats := sum(map(len, tables)) - sum(map(len, designs)):
        notes.append(f"Averaged {repeats} rows with others that have the same inputs")
    label = f"{name.removesuffix('-mock')}-mock" if results.mock else name
    return Assignment(label, card, results.rows, tables[1] if cheap else None, notes)


def _refuse_further_inputs(
    cheap: Table, table: Table, outputs: list[str], other_results: Sequence[str]
) -> None:
    alone = read_results(cheap, outputs, (), other_results)
    for name in alone.inputs:
        if alone.rows[name].nunique() > 1 and not labelled_columns(table)[0].find(name):
            raise WindtwinError(
                f"{cheap.source}: '{name}' varies, but {table.source} lacks it; add it there, "
                "or name the inputs with --inputs"
            )
