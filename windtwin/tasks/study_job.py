"""A job on a study: its settings recorded, and its solves stored and sent where they belong."""

from collections.abc import Iterator
from contextlib import contextmanager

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
        solver = study.solver.model_dump(include={"mesh_level", study.backend}) | {
            "backend": study.backend
        }
        tables = study.model_dump(
            include={"model", "correction", "calibration" if kind == "calibrate" else kind}
        )
        job.run.params({"study": study.name, "solver": solver, **study.specification, **tables})
        yield job, Batch(SolveStore(job.folder), run)
