"""The study file. Each package owns the settings of its own table; this joins and checks them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, FilePath, field_validator, model_validator

from windtwin.common.errors import MOCK_WARNING, WindtwinError, suggest
from windtwin.common.expressions import evaluate
from windtwin.common.settings import Settings, checked, fingerprint
from windtwin.common.user_code import load_user_object
from windtwin.common.workspace import NAME_RULE, is_plain_name
from windtwin.data.designs import Vocabulary
from windtwin.data.sampling import Sampling
from windtwin.data.space import DesignSpace, Parameter
from windtwin.data.study_file import read_study_file
from windtwin.examples import find_study
from windtwin.fem.backends import Solver
from windtwin.fem.backends.base import SolveError
from windtwin.fem.calibration import CalibrationSettings, Unknown, find_unknowns
from windtwin.fem.evaluator import MATERIAL_PARAMETERS, MountEvaluator
from windtwin.fem.fitting.fit import resolve_compound
from windtwin.fem.function_evaluator import FunctionEvaluator
from windtwin.fem.gates import Gates
from windtwin.fem.loads import Loads
from windtwin.fem.materials import Compound, Steel
from windtwin.fem.outputs import DIAGNOSTICS, OUTPUTS, UNITS
from windtwin.fem.parts import Part, part_family
from windtwin.fem.validation import PhysicalTest
from windtwin.models.settings import ModelSettings

# Columns that a dataset has beside its parameters and outputs.
RESERVED = ("status", "detail", "last_load", "key", "held_out", "backend", "mock", "in_range")


class Study(Settings):
    """What every study has, whatever turns its designs into outputs."""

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
        return plain | {"sampling": self.sampling.model_dump(include={"count", "seed"})}

    @property
    def physics(self) -> str:
        """A hash that two studies share only if the same sampled values give the same results."""
        formulas = [self.parameters[name].formula for name in self.space.derived]
        return fingerprint(self.evaluator.physics, self.space.fixed, formulas)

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
        return [MOCK_WARNING] * self.is_mock

    def with_outputs(self, more: Sequence[str]) -> Self:
        if set(more) <= set(self.targets):
            return self
        given = {key: getattr(self, key) for key in self.model_fields_set}
        return checked(type(self), given | {"outputs": list(dict.fromkeys([*self.targets, *more]))})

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
        for rule, holds in self.space.rules(nominal).items():
            if not holds:
                raise ValueError(f"constraints: the nominal design breaks '{rule}'")
        if len(set(self.outputs)) < len(self.outputs):
            raise ValueError("outputs: one is named twice")
        for name in (*self.outputs, *(test.output for test in self.tests)):
            self._check_output(name)
        for test in self.tests:
            test.measured(self.evaluator.loads)
        for fault, condition in self.solver.mock:
            try:
                evaluate(condition or "0", nominal)
            except ValueError as error:
                raise ValueError(f"solver.mock.{fault}: {error}") from None
        return self


class MountStudy(Study):
    """A family of rubber-metal parts, solved by a back end."""

    part: str
    compounds: dict[str, Annotated[Compound, BeforeValidator(resolve_compound)]] = Field(
        min_length=1
    )
    steel: Steel = Steel()
    loads: Loads

    @cached_property
    def family(self) -> type[Part]:
        return part_family(self.part)

    @cached_property
    def space(self) -> DesignSpace:
        compound = self.parameters.get("compound", Parameter(nominal=next(iter(self.compounds))))
        return DesignSpace(self.parameters | {"compound": compound}, self.constraints)

    @cached_property
    def evaluator(self) -> MountEvaluator:
        frequency = "natural_frequency" in self.outputs
        return MountEvaluator(
            self.part, self.compounds, self.steel, self.loads, self.solver, frequency
        )

    @cached_property
    def vocabulary(self) -> Vocabulary:
        numbers = self.family.units() | {"modulus_scale": ""}
        optional = {
            name: f.default for name, f in self.family.model_fields.items() if not f.is_required()
        }
        results = UNITS | {"last_load": "kN"}
        categories = {"compound": list(self.compounds)}
        return Vocabulary(
            self.space, numbers, categories, results, optional | {"modulus_scale": 1.0}
        )

    @property
    def used_compounds(self) -> dict[str, Compound]:
        used = self.space.parameters["compound"]
        return {str(name): self.compounds[str(name)] for name in used.choices or (used.default,)}

    @property
    def targets(self) -> list[str]:
        return list(self.outputs or self.family.default_outputs)

    @property
    def reported(self) -> list[str]:
        return [*self.targets, *DIAGNOSTICS]

    @property
    def specification(self) -> dict[str, Any]:
        return {"part": Path(self.part).name} | super().specification

    @property
    def physics(self) -> str:
        return fingerprint(super().physics, self.used_compounds)

    @property
    def caveats(self) -> list[str]:
        estimates = {name: c.origin for name, c in self.used_compounds.items() if c.is_estimate}
        return super().caveats + [
            f"The constants of {n} are {how}." for n, how in estimates.items()
        ]

    def fault_in(self, design: Mapping[str, Any]) -> str:
        try:
            self.evaluator.build(design)
        except SolveError as error:
            return error.detail
        return ""

    @field_validator("part")
    @classmethod
    def _part_exists(cls, part: str) -> str:
        part_family(part)
        return part

    def _check_names(self) -> None:
        known = [*self.family.model_fields, *MATERIAL_PARAMETERS]
        for name in self.parameters:
            if name not in known:
                raise ValueError(f"parameters: unknown key '{name}'; {suggest(name, known)}")
        if "compound" not in self.parameters and len(self.compounds) > 1:
            raise ValueError(f"parameters.compound: is missing; {suggest('', self.compounds)}")

    def _check_output(self, name: str) -> None:
        offered = [output for output in OUTPUTS if output != "preload" or self.family.is_clamped]
        if name not in offered:
            raise ValueError(f"unknown output '{name}'; {suggest(name, offered)}")
        if name == "natural_frequency":
            if name not in self.outputs or not self.loads.weight:
                raise ValueError(f"{name} must be among the outputs, and needs loads.weight")
            for label, compound in self.used_compounds.items():
                if not compound.dynamic_factor:
                    raise ValueError(f"compounds.{label}.dynamic_factor: {name} needs it")


class FunctionStudy(Study):
    """Any model at all, behind the user's own Python function."""

    function: str = Field(alias="evaluator")
    outputs: tuple[str, ...] = Field(min_length=1)
    depends_on: tuple[FilePath, ...] = Field(
        (), description="Files whose change calls for new solves."
    )
    stated_units: dict[str, str] = Field({}, alias="units")

    @cached_property
    def evaluator(self) -> FunctionEvaluator:
        return FunctionEvaluator(self.function, self.outputs, self.depends_on, self.solver)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        categories = {
            name: [str(choice) for choice in p.choices or (p.nominal,)]
            for name, p in self.parameters.items()
            if p.formula is None and isinstance(p.default, str)
        }
        numbers = {n: self.stated_units.get(n, "") for n in self.parameters if n not in categories}
        results = {name: self.stated_units.get(name, "") for name in (*self.outputs, "last_load")}
        return Vocabulary(self.space, numbers, categories, results)

    @property
    def backend(self) -> str:
        return "function"

    @property
    def specification(self) -> dict[str, Any]:
        return {"evaluator": Path(self.function).name} | super().specification

    def with_outputs(self, more: Sequence[str]) -> Self:
        for name in set(more) - set(self.outputs):
            raise WindtwinError(f"unknown output '{name}'; {suggest(name, self.outputs)}")
        return self

    @field_validator("function")
    @classmethod
    def _is_callable(cls, function: str) -> str:
        if not callable(load_user_object(function)):
            raise ValueError(f"{Path(function).name} is not a function")
        return function

    def _check_names(self) -> None:
        if "backend" in self.solver.model_fields_set:
            raise ValueError("solver.backend: a study with its own evaluator has no back end")
        names = [*self.parameters, *self.outputs, *RESERVED]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"'{name}' is taken; give each parameter and output its own name")
        for number, test in enumerate(self.tests, 1):
            if test.model_fields_set & {"curve", "load", "weight", "stiffness"}:
                raise ValueError(
                    f"tests.{number}: with your own evaluator a test gives just a value"
                )
            for name in test.design.keys() - self.parameters.keys():
                raise ValueError(
                    f"tests.{number}.design: unknown key '{name}'; {suggest(name, self.parameters)}"
                )

    def _check_output(self, name: str) -> None:
        if name not in self.outputs:
            raise ValueError(f"unknown output '{name}'; {suggest(name, self.outputs)}")


def load_study(study: str | Path, changes: Mapping[str, Any] | None = None) -> Study:
    """Read and check a study file or shipped example.

    `changes` replaces values by dotted name, such as "solver.backend", unless they are None.
    """
    path = find_study(study)
    content = read_study_file(path, changes or {})
    kind = FunctionStudy if "evaluator" in content else MountStudy
    return checked(kind, content, f"{path.name}: ")
