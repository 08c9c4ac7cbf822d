"""The validation gate: does the simulation agree with physical tests?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from windtwin.common.arrays import Floats
from windtwin.common.settings import Settings
from windtwin.data.space import DesignSpace
from windtwin.fem.batch import Solve
from windtwin.fem.evaluator import MountEvaluator, Result
from windtwin.fem.function_evaluator import FunctionEvaluator
from windtwin.fem.loads import Definition, Loads, span, stiffness, trace
from windtwin.fem.rig_curves import read_rig_curve

TOLERANCE = 10.0  # percent
AnyEvaluator = MountEvaluator | FunctionEvaluator


class PhysicalTest(Settings):
    """One measured value, or a rig's load-displacement export to take a stiffness from."""

    name: str = ""
    output: str
    value: float | None = None
    curve: Path | None = None
    source: Literal["rig", "published simulation"] = "rig"
    design: dict[str, float | str] = Field({}, description="Where it differs from the nominal.")
    load: float | None = Field(
        None, gt=0, description="kN in the output's direction, if not the study's."
    )
    weight: float | None = Field(None, ge=0, description="kN held during a lateral test, likewise.")
    stiffness: Definition | None = None
    force_column: str | None = None
    displacement_column: str | None = None
    fitted: bool = Field(False, description="Whether the study was calibrated to this test.")

    @model_validator(mode="after")
    def _has_one_measurement(self) -> Self:
        if (self.value is None) == (self.curve is None):
            raise ValueError("give either value or curve")
        if self.value == 0:
            raise ValueError("value cannot be 0, since the error is a percentage of it")
        if self.curve and not self.output.endswith("_stiffness"):
            raise ValueError("a curve gives vertical_stiffness or lateral_stiffness")
        return self

    @property
    def direction(self) -> str:
        return "lateral" if self.output == "lateral_stiffness" else "vertical"

    def loads(self, usual: Any) -> Any:
        """The study's `Loads`, if it has any, with this test's own in their place."""
        own = {self.direction: self.load, "weight": self.weight, "stiffness": self.stiffness}
        return usual and usual.model_copy(
            update={key: value for key, value in own.items() if value is not None}
        )

    def measured(self, usual: Loads | None) -> float:
        if self.curve is None:
            return float(self.value or 0)
        loads = self.loads(usual)
        forces = span(loads.stiffness, getattr(loads, self.direction))
        curve = read_rig_curve(self.curve, self.force_column, self.displacement_column)
        return stiffness(forces, curve.deflections(forces))

    def misfit(self, usual: Loads | None) -> Callable[[Mapping[str, float]], Floats]:
        """For calibration: a function of simulated outputs whose norm is the relative error.

        A curve is compared along its whole loading, apart from its offset. Its one chord would be
        too noisy to tell a modulus from a dimension.
        """
        measured = self.measured(usual)
        if self.curve is None:
            return lambda outputs: np.array([outputs.get(self.output, np.nan) / measured - 1])
        loads = self.loads(usual)
        forces = np.array(trace(loads.stiffness, getattr(loads, self.direction)))
        curve = read_rig_curve(self.curve, self.force_column, self.displacement_column)
        used = np.flatnonzero(forces >= min(curve.start(forces[-1]), forces[-2]))
        tested = curve.deflections(forces[used].tolist())

        def misfit(outputs: Mapping[str, float]) -> Floats:
            errors = [outputs.get(f"{self.direction} {n}", np.nan) for n in used] - tested
            return (errors - errors.mean()) / np.linalg.norm(tested - tested.mean())

        return misfit


def error_percent(test: float, simulation: float) -> float:
    return 100 * abs(simulation / test - 1)


def simulate_tests(
    tests: Sequence[PhysicalTest], evaluator: AnyEvaluator, space: DesignSpace, solve: Solve
) -> list[Result]:
    """Each test's design under that test's loads. Tests that share loads are solved together."""
    results: dict[int, Result] = {}
    all_loads = [test.loads(evaluator.loads) for test in tests]
    for loads in dict.fromkeys(all_loads):
        rows = [row for row, own in enumerate(all_loads) if own == loads]
        solved = solve(evaluator.under(loads), [space.design(tests[row].design) for row in rows])
        results.update(zip(rows, solved, strict=True))
    return [results[row] for row in range(len(tests))]


@dataclass(frozen=True)
class Validation:
    tests: pd.DataFrame  # name, output, source, measured, simulated, error, fitted, detail

    @property
    def faults(self) -> list[str]:
        return [
            f"{test['name']}: {test.detail}"
            if test.detail
            else f"{test['name']}: simulated {test.simulated:.4g} is {test.error:.1f}% from the "
            f"tested {test.measured:.4g} (limit {TOLERANCE:g}%); check the compound, or calibrate"
            for _, test in self.tests.iterrows()
            if not test.error <= TOLERANCE
        ]

    @property
    def verdict(self) -> str:
        if self.tests.empty:
            return "not validated: the study has no tests"
        if self.faults:
            return "failed"
        independent = self.tests[~self.tests.fitted]
        if independent.empty:
            return "calibrated, not validated"
        if (independent.source == "rig").any():
            return "validated"
        return "agrees with a published simulation; no rig test"


def validate(
    tests: Sequence[PhysicalTest], evaluator: AnyEvaluator, space: DesignSpace, solve: Solve
) -> Validation:
    results = simulate_tests(tests, evaluator, space, solve)
    rows = []
    for number, (test, result) in enumerate(zip(tests, results, strict=True), 1):
        measured, simulated = (
            test.measured(evaluator.loads),
            result.outputs.get(test.output, np.nan),
        )
        rows.append(
            {
                "name": test.name or f"test {number}",
                "output": test.output,
                "source": test.source,
                "measured": measured,
                "simulated": simulated,
                "error": error_percent(measured, simulated),
                "fitted": test.fitted,
                "detail": "" if result.status == "ok" else f"{result.status}: {result.detail}",
            }
        )
    return Validation(pd.DataFrame(rows))
