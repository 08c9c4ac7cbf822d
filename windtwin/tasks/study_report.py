"""The report of a study."""

from functools import partial
from pathlib import Path

from windtwin.fem.backends.base import SolveError
from windtwin.fem.batch import Batch
from windtwin.fem.evaluator import Design
from windtwin.fem.gates import Evidence
from windtwin.fem.pool import run_one
from windtwin.fem.portrait import portray
from windtwin.reports.dataset_chapters import failures_chapter, sample_chapter
from windtwin.reports.design_chapter import design_chapter, values_table
from windtwin.reports.gate_chapters import mesh_chapter, validation_chapter
from windtwin.reports.model_chapter import model_chapter
from windtwin.reports.page import Chapter, Report
from windtwin.study import MountStudy, Study
from windtwin.tasks.dataset import Dataset
from windtwin.tasks.job import Job, step
from windtwin.tasks.training import Trained


def solved_design_chapter(heading: str, study: Study, design: Design, batch: Batch) -> Chapter:
    [result] = batch(study.evaluator, [design])
    try:
        if result.status != "ok":
            return Chapter(heading, [f"No result ({result.status}): {result.detail}."])
        if not isinstance(study, MountStudy):
            return Chapter(heading, [values_table(result.outputs, study.units, "Output")])
        portrait = run_one(partial(portray, study.evaluator), design, study.solver)
    except SolveError as error:
        return Chapter(
            heading, [f"The curves could not be traced ({error.cause}): {error.detail}."]
        )
    outputs = {name: result.outputs[name] for name in study.reported}
    return design_chapter(heading, outputs, result.outputs["rubber_stress"], portrait, study.units)


@step("Write the report")
def report_study(
    job: Job, study: Study, evidence: Evidence, dataset: Dataset, trained: Trained, batch: Batch
) -> Path:
    sampled, units = study.space.sampled, study.units
    chapters = [
        solved_design_chapter("The nominal design", study, study.space.design(), batch),
        mesh_chapter(evidence.mesh, units),
        validation_chapter(evidence.validation, units),
        sample_chapter(dataset.frame, sampled, units),
        model_chapter(trained.card, trained.held_out, trained.predicted),
        failures_chapter(dataset.frame, sampled, units),
    ]
    facts = {
        "Back end": f"{study.backend}, version {study.evaluator.backend_version}",
        "Dataset": dataset.path.relative_to(job.workspace.root).as_posix(),
        "Model": f"{job.name}, version {trained.version}",
    }
    return job.publish(
        Report(study.label, study.description, chapters, study.caveats + evidence.caveats, facts)
    )
