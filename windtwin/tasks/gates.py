"""The two gates, on the nominal design."""

from windtwin.common.console import console
from windtwin.fem.batch import Batch
from windtwin.fem.convergence import MeshStudy, study_mesh
from windtwin.fem.evaluator import Design
from windtwin.fem.gates import Evidence
from windtwin.fem.validation import Validation, validate
from windtwin.study import MountStudy, Study
from windtwin.tasks.job import Job, step


@step("Check the mesh")
def check_mesh(job: Job, study: MountStudy, batch: Batch) -> MeshStudy:
    console.print("Checking the mesh")
    mesh = study_mesh(study.evaluator, study.space.design(), study.targets, batch)
    job.run.curves({"mesh.value": mesh.meshes[study.targets].to_dict("list")}, first_step=1)
    job.run.metrics({"mesh": mesh.checks.filter(["gap", "estimated_error"]).to_dict()})
    return mesh


@step("Check the design's mesh")
def check_design_mesh(study: MountStudy, design: Design, batch: Batch) -> MeshStudy:
    return study_mesh(study.evaluator, design, study.targets, batch)


@step("Compare with tests")
def check_tests(job: Job, study: Study, batch: Batch) -> Validation:
    validation = validate(study.tests, study.evaluator, study.space, batch)
    errors = validation.tests.get("error", ())
    job.run.metrics({"validation.error": {f"test_{n}": e for n, e in enumerate(errors, 1)}})
    return validation


def pass_gates(job: Job, study: Study, tested: Study, batch: Batch) -> Evidence:
    """Stops at the first gate that fails without a waiver. The mock has no mesh and no physics."""
    evidence = Evidence(waived=study.gates.waive)
    try:
        if isinstance(study, MountStudy) and not study.is_mock:
            evidence = Evidence(check_mesh(job, study, batch), None, evidence.waived)
            evidence.enforce()
        if not study.is_mock:
            evidence = Evidence(evidence.mesh, check_tests(job, tested, batch), evidence.waived)
            evidence.enforce()
    finally:
        job.run.tags({"gate": evidence.verdicts, "waiver": evidence.waivers})
    return evidence
