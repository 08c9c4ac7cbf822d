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
    held = [name for name in space.fixed if table.find(name)]
    results = read_results(table, study.targets, [*space.sampled, *held], units=study.units)
    if results.mock:
        raise WindtwinError(f"{table.source}: holds mock results, which cannot start a real study")
    rows = results.rows.set_axis([*space.sampled, *held, *study.targets], axis=1).reset_index(
        drop=True
    )
    designs, _ = designs_from_table(
        study.vocabulary, Table(rows[space.sampled + held], table.source), {}
    )
    frame = pd.DataFrame(designs)
    for name in held:
        if (others := frame[name][frame[name] != space.fixed[name]]).size:
            raise WindtwinError(
                f"{table.source}: has rows with {name} = {others.iloc[0]}, but the study fixes it "
                f"at {space.fixed[name]}; sample it, or leave those rows out"
            )
    return frame.join(rows[study.targets]).assign(status="ok", detail="", backend="table")
