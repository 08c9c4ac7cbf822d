"""A job on a study: its settings recorded, and its solves stored and sent where they belong."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from windtwin.data.store import SolveStore
from windtwin.fem.batch import Batch
from windtwin.study import Study
from windtwin.tasks.cluster import solving_place
from windtwin.tasks.job import Job, open_job


@contextmanager
def open_study_job(workspace: str | None, kind: str, study: Study) -> Iterator[tuple[Job, Batch]]:
    with (
        open_job(workspace, kind, study.label, study.is_mock) as job,
        solving_place(study.solver) as run,
    ):
        solver = study.solver.model_dump(include={"mesh_level", study.backend})
        own_table = "calibration" if kind == "calibrate" else kind
        job.run.params(
            {"study": study.name, "solver": solver | {"backend": study.backend}}
            | study.specification
            | study.model_dump(include={"model", "correction", own_table})
        )
        batch = Batch(SolveStore(job.folder), run)
        try:
            yield job, batch
        finally:
            _file_logs(job, batch)


def _file_logs(job: Job, batch: Batch) -> None:
    """What an outside solver wrote in this run goes with the MLflow run, as one archive."""
    if files := [file for key in batch.fresh for file in (batch.logs / key).glob("*/*")]:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "solver-logs.zip")
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for file in files:
                    archive.write(file, file.relative_to(batch.logs))
            job.run.file(path)
