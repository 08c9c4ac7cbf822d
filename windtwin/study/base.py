"""What every study has. Each package owns the settings of its own table; this joins them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from windtwin.common.errors import MOCK_WARNING, WindtwinError, suggest
from windtwin.common.expressions import evaluate
from windtwin.common.files import file_hash
from windtwin.common.settings import Settings, checked, fingerprint
from windtwin.common.workspace import NAME_RULE, is_plain_name
from windtwin.data.designs import Vocabulary, design_from_values
from windtwin.data.sampling import Sampling
from windtwin.data.space import DesignSpace, Parameter
from windtwin.fem.backends import Solver
from windtwin.fem.calibration import CalibrationSettings, Unknown, find_unknowns
from windtwin.fem.evaluator import MountEvaluator
from windtwin.fem.function_evaluator import FunctionEvaluator
from windtwin.fem.gates import Gates
from windtwin.fem.validation import PhysicalTest
from windtwin.models.search.specification import Specification
from windtwin.models.settings import ModelSettings

TABLE_WARNING = "The rows of start_from are taken as solved with this study's loads and materials."


class Correction(Settings):
    """A few solves of higher fidelity, from which the model learns what the cheap ones miss."""

    backend: Literal["builtin", "ansys"] = "ansys"
    mesh_level: int | None = Field(None, ge=1, le=5)
    count: int = Field(20, ge=4, le=1000)


class Study(Settings):
    name: str
    description: str = ""
    outputs: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    parameters: dict[str, Parameter]
    tests: tuple[PhysicalTest, ...] = ()
    calibration: CalibrationSettings = CalibrationSettings()
    gates: Gates = Gates()
    solver: Solver = Solver()
    sampling: Sampling = Sampling()
    model: ModelSettings = ModelSettings()
    correction: Correction | None = None
    optimize: Specification = Specification()

    @property
    @abstractmethod
    def evaluator(self) -> MountEvaluator | FunctionEvaluator: ...

    @property
    @abstractmethod
    def vocabulary(self) -> Vocabulary: ...

    @property
    def space(self) -> DesignSpace:
        return DesignSpace(self.parameters, self.constraints)

    @property
    def backend(self) -> str:
        return self.solver.backend

    @property
    def targets(self) -> list[str]:
        """The outputs that are gated, stored and learnt."""
        return list(self.outputs)

    @property
    def reported(self) -> list[str]:
        return self.targets

    @property
    def units(self) -> dict[str, str]:
        return {**self.vocabulary.numbers, **self.vocabulary.results}

    @property
    def specification(self) -> dict[str, Any]:
        """What determines the dataset, as plain values and without this machine's paths."""
        tables = {"outputs", "constraints", "parameters", "compounds", "steel", "loads"}
        plain = self.model_dump(mode="json", include=tables, exclude_none=True)
        return plain | {
            "sampling": self.sampling.model_dump(exclude={"start_from"}, exclude_none=True)
        }

    @property
    def physics(self) -> str:
        """A hash that two studies share only if the same sampled values give the same results."""
        formulas = [self.parameters[name].formula for name in self.space.derived]
        table = self.sampling.start_from and file_hash(self.sampling.start_from)
        return fingerprint(self.evaluator.physics, self.space.fixed, formulas, table)

    @property
    def is_mock(self) -> bool:
        return self.backend == "mock"

    @property
    def label(self) -> str:
        """The name of the study's folder, experiment and model. The mock has its own."""
        return f"{self.name}-mock" if self.is_mock else self.name

    @property
    def caveats(self) -> list[str]:
        """What a reader must know before trusting the numbers."""
        return [MOCK_WARNING] * self.is_mock + [TABLE_WARNING] * bool(self.sampling.start_from)

    @property
    def finest(self) -> Self:
        """The study on the solver whose results it claims: its correction's, if it has one."""
        if self.correction is None or self.is_mock:
            return self
        solver = self.correction.model_dump(exclude={"count"}, exclude_none=True)
        return self.changed(
            correction=None, solver=self.solver.model_dump(exclude_unset=True) | solver
        )

    def changed(self, **tables: Any) -> Self:
        """A checked copy with other tables."""
        fields = type(self).model_fields
        given = {fields[key].alias or key: getattr(self, key) for key in self.model_fields_set}
        return checked(type(self), given | tables)

    def with_outputs(self, more: Sequence[str]) -> Self:
        added = [name for name in dict.fromkeys(more) if name not in self.targets]
        return self.changed(outputs=[*self.targets, *added]) if added else self

    def scatter(self, design: Mapping[str, Any]) -> dict[str, tuple[float, float]]:
        """The nominal value and standard deviation of each parameter that scatters."""
        nominal = {**self.vocabulary.defaults, **design}
        free = [
            n for n in self.vocabulary.numbers if nominal.get(n) and n not in self.space.derived
        ]
        given = self._deviations(design)
        for name in given.keys() - set(free):
            raise WindtwinError(f"scatter: '{name}' cannot scatter; {suggest(name, free)}")
        return {name: (nominal[name], deviation) for name, deviation in given.items()}

    def _deviations(self, design: Mapping[str, Any]) -> dict[str, float]:
        return self.optimize.scatter

    @property
    def calibration_tests(self) -> list[int]:
        """Positions of the tests marked `fitted`, or of all if none is."""
        marked = [position for position, test in enumerate(self.tests) if test.fitted]
        return marked or list(range(len(self.tests)))

    def unknowns(self) -> dict[str, Unknown]:
        if not self.tests:
            raise WindtwinError("tests: the study has none to calibrate to")
        return find_unknowns(self.calibration, self.vocabulary)

    def require_sampled(self) -> None:
        if not self.space.sampled:
            raise WindtwinError("parameters: nothing is sampled; give one a low and a high")

    def fault_in(self, design: Mapping[str, Any]) -> str:
        """Why the design cannot be made, if that is known without solving it."""
        return ""

    @abstractmethod
    def _check_output(self, name: str) -> None: ...

    @abstractmethod
    def _check_names(self) -> None: ...

    @field_validator("name")
    @classmethod
    def _name_is_plain(cls, name: str) -> str:
        if not is_plain_name(f"{name}-mock") or name.lower().endswith("-mock"):
            raise ValueError(f"'{name}' will not do; {NAME_RULE}, and not ending in -mock")
        return name

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        self._check_names()
        nominal = self.space.design()
        designs = {"parameters": nominal}
        for corner in self.space.corners():
            where = ", ".join(f"{name} = {corner[name]}" for name in self.space.sampled)
            designs[f"parameters: the ranges reach an impossible part ({where})"] = corner
        for number, test in enumerate(self.tests, 1):
            designs[f"tests.{number}.design"] = self.space.design(test.design)
        for place, design in designs.items():
            if fault := self.fault_in(design):
                raise ValueError(f"{place}: {fault}")
        for number, test in enumerate(self.tests, 1):
            try:
                design_from_values(self.vocabulary, test.design, f"tests.{number}.design: ")
            except WindtwinError as error:
                raise ValueError(error) from None
        for rule, holds in self.space.rules(nominal).items():
            if not holds:
                raise ValueError(f"constraints: the nominal design breaks '{rule}'")
        if len(set(self.outputs)) < len(self.outputs):
            raise ValueError("outputs: one is named twice")
        for name in (*self.outputs, *(test.output for test in self.tests)):
            self._check_output(name)
        for test in self.tests:
            test.measured(self.evaluator.loads)
        if self.sampling.start_from and (self.is_mock or self.correction):
            raise ValueError("sampling.start_from: cannot be mixed with the mock or a correction")
        for fault, condition in self.solver.mock:
            try:
                evaluate(condition or "0", nominal)
            except ValueError as error:
                raise ValueError(f"solver.mock.{fault}: {error}") from None
        return self
