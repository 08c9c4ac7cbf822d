"""A study of a family of rubber-metal parts, solved by a back end."""

import math
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from windtwin.common.errors import suggest
from windtwin.common.settings import fingerprint
from windtwin.data.designs import Vocabulary
from windtwin.data.space import DesignSpace, Parameter
from windtwin.fem.backends.base import SolveError
from windtwin.fem.evaluator import MATERIAL_PARAMETERS, MountEvaluator
from windtwin.fem.fitting.fit import resolve_compound, stiffening_per_shore
from windtwin.fem.loads import Loads
from windtwin.fem.materials import Compound, Steel
from windtwin.fem.outputs import DIAGNOSTICS, OUTPUTS, UNITS
from windtwin.fem.parts import Part, part_family
from windtwin.study.base import Study


class MountStudy(Study):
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

    def _deviations(self, design: Mapping[str, Any]) -> dict[str, float]:
        """Scatter in `hardness`, in points of Shore A, becomes scatter of the modulus."""
        given = dict(self.optimize.scatter)
        if points := given.pop("hardness", 0):
            scale = design.get("modulus_scale", 1)
            shear = scale * self.compounds[design["compound"]].energy.shear_modulus
            spread = scale * points * stiffening_per_shore(shear)
            given["modulus_scale"] = math.hypot(spread, given.get("modulus_scale", 0))
        return given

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
            given = self.parameters[name]
            if name != "compound" and any(
                isinstance(v, str) for v in given.choices or [given.nominal]
            ):
                raise ValueError(f"parameters.{name}: write numbers without quotes")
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
