"""SCADA exports into a job, and its table of results out."""

from pathlib import Path

import pandas as pd

from windtwin.data.parquet import write_by_hash, write_parquet
from windtwin.data.scada.columns import Columns
from windtwin.data.scada.fleet import Fleet, Needs, read_fleet
from windtwin.data.tables import write_table
from windtwin.tasks.job import Job, step

KEPT_TABLES = 5  # a scheduled flow would otherwise fill the disk


@step("Import the exports")
def import_readings(
    job: Job, files: list[Path], columns: Columns, needs: Needs | None = None
) -> Fleet:
    cache = job.workspace.folder("scada", job.name)
    with job.progress("Importing", len(files)) as show:
        fleet = read_fleet(files, columns, needs=needs, cache=cache, show=show)
    job.run.params({"columns": fleet.columns.model_dump(), "step": fleet.step})
    job.run.tags({"synthetic": str(fleet.is_synthetic).lower()})
    job.run.metrics(
        {
            "files": len(files),
            "rows": sum(map(len, fleet.turbines.values())),
            "masked": sum(entry["count"] for entry in fleet.masked),
        }
    )
    return fleet


@step("Store the readings")
def store_readings(job: Job, fleet: Fleet) -> Path:
    """One Parquet file for each turbine. The path returned is that of their index."""
    about = {"columns": fleet.columns.model_dump(), "synthetic": fleet.is_synthetic}
    files = [
        write_by_hash(rows.reset_index().assign(turbine=name), job.datasets, about).name
        for name, rows in fleet.turbines.items()
    ]
    listed = pd.DataFrame(fleet.overview).assign(file=files)
    return job.store(listed, about | {"masked": fleet.masked})


@step("Write the table")
def store_table(job: Job, rows: pd.DataFrame, out: str | None) -> Path:
    """Write `out` if it is given, and a copy in the workspace, whose path is returned."""
    rows = rows.round(dict.fromkeys(rows.select_dtypes(float), 4))  # the rest is float32's noise
    if out is not None:
        write_table(rows, Path(out))
    folder = job.folder / "tables"
    for old in sorted(folder.glob("*.parquet"), key=lambda f: -f.stat().st_mtime)[KEPT_TABLES:]:
        old.unlink()
    write_parquet(rows, path := folder / f"{job.run.id}.parquet")
    return path
