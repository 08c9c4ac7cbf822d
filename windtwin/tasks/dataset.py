"""From a study to its Parquet dataset."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from windtwin.common.files import file_hash
from windtwin.data.store import is_held_out, sample
from windtwin.fem.batch import Batch, tabulate
from windtwin.fem.gates import Evidence
from windtwin.study import Study
from windtwin.tasks.job import Job, step


@dataclass(frozen=True)
class Dataset:
    frame: pd.DataFrame
    path: Path
    provenance: dict[str, Any]
    counts: dict[str, int]  # of designs solved in this run, reused and failed

    @property
    def usable(self) -> pd.DataFrame:
        return self.frame[self.frame.status == "ok"]


@step("Sample designs")
def sample_designs(job: Job, study: Study, count: int) -> pd.DataFrame:
    sampling = study.sampling.model_copy(update={"count": count})
    return study.space.designs(sample(study.space, sampling, job.folder))


@step("Solve designs")
def solve_designs(job: Job, study: Study, designs: pd.DataFrame, batch: Batch) -> pd.DataFrame:
    """The designs with their results, and whether each is `fresh` from this run."""
    records = [study.space.design(row) for row in designs.to_dict("records")]  # type: ignore[arg-type]
    with job.progress("Solving", len(records)) as show:
        results = batch(study.evaluator, records, show)
    fresh = [study.evaluator.key(record) in batch.fresh for record in records]
    frame = designs.reset_index(drop=True).join(tabulate(results, study.reported))
    return frame.assign(backend=study.backend, fresh=fresh)


@step("Store the dataset")
def store_dataset(job: Job, study: Study, solved: pd.DataFrame, evidence: Evidence) -> Dataset:
    ok, fresh = solved.status == "ok", solved.fresh.eq(True)
    kinds = {"solved": ok & fresh, "reused": ok & ~fresh, "failed": ~ok}
    counts = {kind: int(rows.sum()) for kind, rows in kinds.items()}
    frame = solved.drop(columns="fresh").assign(held_out=is_held_out(solved[study.space.sampled]))
    provenance = {
        "study": study.name,
        "backend": study.backend,
        "backend_version": study.evaluator.backend_version,
        "mesh_level": study.solver.mesh_level,
        "mock": study.is_mock,
        "physics": study.physics,
        "gates": evidence.verdicts,
        "waivers": evidence.waivers,
    }
    units = {name: study.units[name] for name in frame.columns if study.units.get(name)}
    metadata = {"units": units, **provenance, "settings": study.specification}
    path = job.store(frame, metadata)
    return Dataset(frame, path, provenance | {"dataset_sha256": file_hash(path)}, counts)
