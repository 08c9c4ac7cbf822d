"""The study file. Each package owns the settings of its own table; this joins and checks them."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, ValidationError, field_validator, model_validator

from windtwin.common.errors import WindtwinError, suggest
from windtwin.common.expressions import evaluate
from windtwin.common.settings import Settings, explain, fingerprint
from windtwin.common.user_code import anchored
from windtwin.common.workspace import NAME_RULE, is_plain_name
from windtwin.data.designs import Vocabulary
from windtwin.data.sampling import Sampling
from windtwin.data.space import DesignSpace, Parameter
from windtwin.examples import find_study
from windtwin.fem.backends import Solver
from windtwin.fem.backends.base import SolveError
from windtwin.fem.evaluator import MATERIAL_PARAMETERS, MountEvaluator
from windtwin.fem.gates import Gates
from windtwin.fem.loads import Loads
from windtwin.fem.materials import Compound, Steel
from windtwin.fem.outputs import DIAGNOSTICS, OUTPUTS, UNITS
from windtwin.fem.parts import Part, part_family
from windtwin.fem.validation import PhysicalTest
from windtwin.models.settings import ModelSettings

MAX_FILE_BYTES = 1_000_000
MAX_CORNERS = 256


class Study(Settings):
    name: str
    description: str = ""
    part: str
    outputs: tuple[str, ...] = Field((), description="The part's usual ones if left out.")
    constraints: tuple[str, ...] = ()
    parameters: dict[str, Parameter]
    compounds: dict[str, Compound] = Field(min_length=1)
    steel: Steel = Steel()
    loads: Loads
    tests: tuple[PhysicalTest, ...] = ()
    gates: Gates = Gates()
    solver: Solver = Solver()
    sampling: Sampling = Sampling()
    model: ModelSettings = ModelSettings()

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

    @property
    def targets(self) -> list[str]:
        """The outputs that are gated, stored and learnt."""
        return list(self.outputs or self.family.default_outputs)

    @property
    def reported(self) -> list[str]:
        return [*self.targets, *DIAGNOSTICS]

    @property
    def vocabulary(self) -> Vocabulary:
        numbers = {**self.family.units(), "modulus_scale": ""}
        return Vocabulary(self.space, numbers, {"compound": list(self.compounds)}, list(self.units))

    @property
    def units(self) -> dict[str, str]:
        return self.family.units() | UNITS | {"last_load": "kN"}

    @property
    def specification(self) -> dict[str, Any]:
        """What determines the dataset, as plain values and without this machine's paths."""
        tables = {"outputs", "constraints", "parameters", "compounds", "steel", "loads", "sampling"}
        plain = self.model_dump(mode="json", include=tables, exclude_none=True)
        return {"part": Path(self.part).name, **plain}

    @property
    def physics(self) -> str:
        """A hash that two studies share only if the same sampled values give the same results."""
        formulas = [self.parameters[name].formula for name in self.space.derived]
        used = self.space.parameters["compound"]
        compounds = [self.compounds[str(name)] for name in used.choices or (used.default,)]
        return fingerprint(self.evaluator.physics, self.space.fixed, formulas, compounds)

    @property
    def is_mock(self) -> bool:
        return self.solver.backend == "mock"

    @property
    def label(self) -> str:
        """The name of the study's folder, experiment and model. The mock has its own."""
        return f"{self.name}-mock" if self.is_mock else self.name

    def with_outputs(self, more: Sequence[str]) -> Self:
        outputs = list(dict.fromkeys([*self.targets, *more]))
        try:
            return (
                self.model_validate(
                    {key: getattr(self, key) for key in self.model_fields_set}
                    | {"outputs": outputs}
                )
                if more
                else self
            )
        except ValidationError as error:
            raise WindtwinError(explain(error)[0]) from None

    def require_sampled(self) -> None:
        if not self.space.sampled:
            raise WindtwinError("parameters: nothing is sampled; give one a low and a high")

    def check_design(self, design: Mapping[str, Any]) -> None:
        try:
            self.evaluator.build(design)
        except SolveError as error:
            raise WindtwinError(error.detail) from None

    @field_validator("name")
    @classmethod
    def _name_is_plain(cls, name: str) -> str:
        if not is_plain_name(f"{name}-mock") or not name or name.lower().endswith("-mock"):
            raise ValueError(f"'{name}' will not do; {NAME_RULE}, and not ending in -mock")
        return name

    @field_validator("part")
    @classmethod
    def _part_exists(cls, part: str) -> str:
        part_family(part)
        return part

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        known = [*self.family.model_fields, *MATERIAL_PARAMETERS]
        for name in self.parameters:
            if name not in known:
                raise ValueError(f"parameters: unknown key '{name}'; {suggest(name, known)}")
        if "compound" not in self.parameters and len(self.compounds) > 1:
            raise ValueError(f"parameters.compound: is missing; {suggest('', self.compounds)}")
        nominal = self.space.design()
        self._check_design("parameters", nominal)
        for rule, holds in self.space.rules(nominal).items():
            if not holds:
                raise ValueError(f"constraints: the nominal design breaks '{rule}'")
        for corner in self._corners():
            where = ", ".join(f"{name} = {corner[name]}" for name in self.space.sampled)
            self._check_design(f"parameters: the ranges reach an impossible part ({where})", corner)
        if len(set(self.outputs)) < len(self.outputs):
            raise ValueError("outputs: one is named twice")
        for name in self.outputs:
            self._check_output("outputs", name)
        for number, test in enumerate(self.tests, 1):
            self._check_output(f"tests.{number}.output", test.output)
            self._check_design(f"tests.{number}.design", self.space.design(test.design))
            test.measured(self.loads)
        for fault, condition in self.solver.mock:
            try:
                evaluate(condition or "0", nominal)
            except ValueError as error:
                raise ValueError(f"solver.mock.{fault}: {error}") from None
        return self

    def _check_design(self, place: str, design: Mapping[str, Any]) -> None:
        try:
            self.evaluator.build(design)
        except SolveError as error:
            raise ValueError(f"{place}: {error.detail}") from None

    def _check_output(self, place: str, name: str) -> None:
        offered = [output for output in OUTPUTS if output != "preload" or self.family.is_clamped]
        if name not in offered:
            raise ValueError(f"{place}: unknown output '{name}'; {suggest(name, offered)}")
        if name == "natural_frequency":
            if name not in self.outputs or not self.loads.weight:
                raise ValueError(
                    f"{place}: {name} must be among the outputs, and needs loads.weight"
                )
            used = self.space.parameters["compound"]
            for compound in used.choices or (used.default,):
                if not self.compounds[str(compound)].dynamic_factor:
                    raise ValueError(f"compounds.{compound}.dynamic_factor: {name} needs it")

    def _corners(self) -> Iterator[dict[str, Any]]:
        """The designs at the ends of the ranges, and with each choice, that constraints allow."""
        parameters = [self.space.parameters[name] for name in self.space.sampled]
        ends = [p.choices or (p.low, p.high) for p in parameters]
        # Reversed too, so that a long list still tries both ends of every range.
        for ordered in (ends, [end[::-1] for end in ends]):
            for values in islice(product(*ordered), MAX_CORNERS // 2):
                design = self.space.design(dict(zip(self.space.sampled, values, strict=True)))
                if all(self.space.rules(design).values()):
                    yield design
            if np.prod([len(end) for end in ends]) <= MAX_CORNERS // 2:
                break


def load_study(study: str | Path, changes: Mapping[str, Any] | None = None) -> Study:
    """Read and check a study file or shipped example.

    `changes` replaces values by dotted name, such as "solver.backend", unless they are None.
    """
    path = find_study(study)
    content = _read_toml(path)
    content.setdefault("name", path.stem)
    for dotted, value in (changes or {}).items():
        table, _, key = dotted.rpartition(".")
        if value is not None and isinstance(
            inner := content.setdefault(table, {}) if table else content, dict
        ):
            inner[key] = value
    _anchor_files(content, path.parent)
    try:
        return Study.model_validate(content)
    except ValidationError as error:
        faults = explain(error)
        raise WindtwinError("\n".join(f"{path.name}: {fault}" for fault in faults[:6])) from None


def _read_toml(path: Path) -> dict[str, Any]:
    from charset_normalizer import from_bytes

    if path.stat().st_size > MAX_FILE_BYTES:
        raise WindtwinError(f"{path.name}: is over 1 MB, so it cannot be a study file")
    text = from_bytes(
        path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    try:
        return tomllib.loads("\n".join(str(text).splitlines()))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise WindtwinError(
            f"{path.name}: is not valid TOML: {error}. Text needs straight quotes, "
            "numbers a decimal point, and paths forward slashes"
        ) from None


def _anchor_files(content: dict[str, Any], folder: Path) -> None:
    """Files that a study names lie relative to it, wherever the command is run."""
    if isinstance(part := content.get("part"), str) and ":" in part:
        content["part"] = anchored(part, folder)
    for test in content["tests"] if isinstance(content.get("tests"), list) else ():
        if isinstance(test, dict) and isinstance(test.get("curve"), str):
            test["curve"] = folder / test["curve"]
