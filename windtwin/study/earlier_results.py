"""The table of results that a study can start from."""

import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.data.designs import designs_from_table
from windtwin.data.results import read_results
from windtwin.data.tables import Table, read_table
from windtwin.study.base import Study


def earlier_results(study: Study) -> pd.DataFrame:
    """Its rows as a dataset has them. An empty cell leaves that one output unknown."""
    if study.sampling.start_from is None:
        return pd.DataFrame()
    table, space = read_table(study.sampling.start_from), study.space
    held = {name: value for name, value in study.vocabulary.held.items() if table.find(name)}
    inputs = [*space.sampled, *held, *filter(table.find, space.derived)]
    results = read_results(table, study.targets, inputs, units=study.units)
    if results.mock:
        raise WindtwinError(f"{table.source}: holds mock results, which cannot start a real study")
    rows = results.rows.set_axis([*inputs, *study.targets], axis=1).reset_index(drop=True)
    designs, _ = designs_from_table(study.vocabulary, Table(rows[inputs], table.source), {})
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
