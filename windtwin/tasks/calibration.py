"""Fitting a study's unknowns to its tests."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.common.console import console
from windtwin.fem.batch import Batch
from windtwin.fem.calibration import Calibration, Unknown, calibrate
from windtwin.fem.evaluator import MountEvaluator
from windtwin.fem.validation import Validation, simulate_tests, validate
from windtwin.reports.calibration_report import calibration_report
from windtwin.study import Study
from windtwin.tasks.job import Job, step


@step("Fit the unknowns")
def fit_unknowns(
    job: Job, study: Study, unknowns: Mapping[str, Unknown], batch: Batch
) -> Calibration:
    console.print(f"Fitting {', '.join(unknowns)}")
    tests = [study.tests[position] for position in study.calibration_tests]

    evaluator = study.evaluator
    if isinstance(evaluator, MountEvaluator):
        evaluator = replace(evaluator, curves=any(test.curve for test in tests))
    misfits = [test.misfit(evaluator.loads) for test in tests]

    def errors(values: Mapping[str, float]) -> Floats:
        results = simulate_tests(tests, evaluator, study.space.with_nominal(values), batch)
        return np.concatenate(
            [m(result.outputs) for m, result in zip(misfits, results, strict=True)]
        )

    fit = calibrate(errors, unknowns)
    job.run.metrics(fit.unknowns[["before", "after", "uncertainty"]].to_dict())  # type: ignore[arg-type]
    return fit


@step("Compare with tests")
def compare_with_tests(study: Study, values: Mapping[str, float], batch: Batch) -> Validation:
    used = study.calibration_tests
    tests = [test.model_copy(update={"fitted": n in used}) for n, test in enumerate(study.tests)]
    return validate(tests, study.evaluator, study.space.with_nominal(values), batch)


@step("Write the report")
def report_calibration(
    job: Job, study: Study, fit: Calibration, before: Validation, after: Validation
) -> Path:
    job.run.metrics(
        {"worst_error": {"before": before.tests.error.max(), "after": after.tests.error.max()}}
    )
    return job.publish(
        calibration_report(study.label, fit, before, after, study.units, study.caveats)
    )
