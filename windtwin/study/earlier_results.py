"""The table of results that a study can start from."""

import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.data.designs import designs_from_table, refuse_misspelt, refuse_percent
from windtwin.data.results import read_results
from windtwin.data.tables import Table, read_table
from windtwin.data.workbench import labelled_columns
from windtwin.study.base import Study


def earlier_results(study: Study) -> pd.DataFrame:
    """Its rows as a dataset has them. An empty cell leaves that one output unknown."""
    if study.sampling.start_from is None:
        return pd.DataFrame()
    table, space = read_table(study.sampling.start_from), study.space
    vocabulary, (labelled, _) = study.vocabulary, labelled_columns(table)
    absent, alternatives = _absent(table, vocabulary.names), vocabulary.alternatives({})
    known = [*filter(None, map(labelled.find, [*vocabulary.names, *vocabulary.results]))]
    for column in labelled.frame.columns.difference(known):
        refuse_misspelt(labelled, column, absent, alternatives)
    refuse_percent(vocabulary, labelled)
    held = {name: value for name, value in vocabulary.held.items() if name not in absent}
    inputs = [*space.sampled, *held, *(name for name in space.derived if name not in absent)]
    results = read_results(
        table, study.targets, inputs, units=study.units, categories=vocabulary.categories
    )
    if results.mock:
        raise WindtwinError(f"{table.source}: holds mock results, which cannot start a real study")
    rows = results.rows.set_axis([*inputs, *study.targets], axis=1).reset_index(drop=True)
    designs, _ = designs_from_table(vocabulary, Table(rows[inputs], table.source), {})
    frame = pd.DataFrame(designs)
    for name, value in held.items():
        if (others := frame[name][frame[name] != value]).size:
            ours = "leaves it out" if value is None else f"fixes it at {value}"
            raise WindtwinError(
                f"{table.source}: has rows with {name} = {others.iloc[0]}, but the study {ours}; "
                "sample it, or leave those rows out"
            )
    return (
        frame[list(space.parameters)]
        .join(rows[study.targets])
        .assign(status="ok", last_load=float("nan"), detail="", backend="table")
    )


def with_other_outputs(study: Study, outputs: list[str]) -> Study:
    """The study with these outputs too. It starts afresh if its table lacks an added one."""
    wider, file = study.with_outputs(outputs), study.sampling.start_from
    if file and _absent(read_table(file), wider.targets[len(study.targets) :]):
        return wider.changed(sampling=study.sampling.model_copy(update={"start_from": None}))
    return wider


def _absent(table: Table, names: list[str]) -> list[str]:
    """The names that no column bears, nor any label of a Workbench export."""
    labelled, _ = labelled_columns(table)
    return [name for name in names if not table.find(name) and not labelled.find(name)]
