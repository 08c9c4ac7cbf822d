"""From physical tests to a calibrated copy of the study."""

from pathlib import Path
from typing import Any

from prefect import flow

from windtwin.common.errors import WindtwinError
from windtwin.common.files import unused
from windtwin.data.study_file import write_calibrated
from windtwin.examples import EXAMPLES, find_study
from windtwin.flows.choices import BackendName
from windtwin.study import load_study
from windtwin.tasks.calibration import compare_with_tests, fit_unknowns, report_calibration
from windtwin.tasks.study_job import open_study_job


@flow(name="calibrate")
def calibrate_study(
    study: str,
    fit: list[str] | None = None,
    backend: BackendName | None = None,
    out: str | None = None,
    workspace: str | None = None,
) -> dict[str, Any]:
    """Fit a study's unknowns to its physical tests, and write a calibrated copy of it.

    Args:
        study: A study file, or a shipped example.
        fit: The unknowns, each as NAME or NAME=LOW:HIGH. The study's own if left out.
        backend: The solver. The study's own if left out.
        out: The copy to write. A new file beside the study if left out.
        workspace: The folder that holds data and mlruns.
    """
    plan = load_study(study, {"solver.backend": backend, "calibration.unknowns": fit})
    unknowns = plan.unknowns()
    if out and Path(out).suffix.lower() != ".toml":
        raise WindtwinError(f"{out}: end the name in .toml")
    if out and Path(out).exists() and Path(out).samefile(find_study(study)):
        raise WindtwinError(f"{out}: is the study itself; write the calibrated copy somewhere else")
    with open_study_job(workspace, "calibrate", plan) as (job, batch):
        before = compare_with_tests(plan, {}, batch)
        found = fit_unknowns(job, plan, unknowns, batch)
        after = compare_with_tests(plan, found.values, batch)
        report = report_calibration(job, plan, found, before, after)
        copy = None
        if not found.doubts and not plan.is_mock:
            source = find_study(study)
            folder = job.workspace.root if source in EXAMPLES.values() else source.parent
            copy = Path(out) if out else unused(folder / f"{source.stem}-calibrated.toml")
            write_calibrated(source, copy, found.values, plan.calibration_tests)
            job.run.file(copy, "study")
        tests = after.tests.assign(
            simulated_before=before.tests.simulated, error_before=before.tests.error
        )
        return {
            "mock": plan.is_mock,
            "determined": not found.doubts,
            "doubts": found.doubts,
            "values": found.values,
            "unknowns": found.unknowns.to_dict("index"),
            "tests": tests.to_dict("records"),
            "verdict": after.verdict,
            "faults": after.faults,
            "study": copy and str(copy),
            "report": str(report),
            "mlflow_run": job.run.id,
        }
