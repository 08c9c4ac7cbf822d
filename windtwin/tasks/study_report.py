"""The report of a study."""

from functools import partial
from importlib.metadata import version
from pathlib import Path

from windtwin.common.settings import fingerprint
from windtwin.fem.backends.base import SolveError
from windtwin.fem.batch import Batch
from windtwin.fem.evaluator import Design
from windtwin.fem.gates import Evidence
from windtwin.fem.pool import run_one
from windtwin.fem.portrait import Portrait, portray
from windtwin.models.sensitivity import sensitivity
from windtwin.models.store import ModelStore
from windtwin.models.surrogate import Surrogate
from windtwin.reports.dataset_chapters import failures_chapter, sample_chapter
from windtwin.reports.design_chapter import design_chapter
from windtwin.reports.gate_chapters import mesh_chapter, validation_chapter
from windtwin.reports.model_chapter import model_chapter
from windtwin.reports.page import Report
from windtwin.reports.sensitivity_chapter import sensitivity_chapter
from windtwin.study import MountStudy, Study
from windtwin.tasks.dataset import Dataset
from windtwin.tasks.job import Job, step
from windtwin.tasks.training import Trained


def portrait_of(study: Study, design: Design) -> Portrait | None:
    """None for the user's own evaluator, or if the curves cannot be traced."""
    if not isinstance(study, MountStudy):
        return None
    try:
        return run_one(partial(portray, study.evaluator), design, study.solver)
    except SolveError:
        return None


@step("Write the report")
def report_study(
    job: Job, study: Study, evidence: Evidence, dataset: Dataset, trained: Trained, batch: Batch
) -> Path:
    tests = evidence.validation.tests.to_csv() if evidence.validation else None
    texts = [study.description, study.caveats, evidence.caveats, tests, version("windtwin")]
    key = fingerprint(dataset.path.name, trained.card.recipe, trained.version, texts)[:8]
    if unchanged := job.republish(key):
        return unchanged

    sampled, units, nominal = study.space.sampled, study.units, study.space.design()
    [result] = batch(study.evaluator, [nominal])
    surrogate = Surrogate.load(ModelStore(job.workspace, job.name).path(trained.version))
    chapters = [
        design_chapter(
            "The nominal design", result, study.reported, portrait_of(study, nominal), units
        ),
        mesh_chapter(evidence.mesh, units),
        validation_chapter(evidence.validation, units),
        sample_chapter(dataset.frame, sampled, units),
        model_chapter(trained.card, trained.held_out, trained.predicted),
        sensitivity_chapter(
            sensitivity(study.space, surrogate.values, nominal), units, "the nominal design"
        ),
        failures_chapter(dataset.frame, sampled, units),
    ]
    facts = {
        "Back end": f"{study.backend}, version {study.evaluator.backend_version}",
        "Dataset": dataset.path.relative_to(job.workspace.root).as_posix(),
        "Model": f"{job.name}, version {trained.version}",
    }
    return job.publish(
        Report(study.label, study.description, chapters, study.caveats + evidence.caveats, facts),
        key,
    )
