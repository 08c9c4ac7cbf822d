"""Designs in, outputs out: all that the rest of the product knows of a simulation."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from pydantic import ValidationError

from windtwin.common.errors import suggest
from windtwin.common.settings import explain, fingerprint
from windtwin.common.user_code import source_hash
from windtwin.fem.assemblies import Assembly
from windtwin.fem.backends import BACKENDS, Solver
from windtwin.fem.backends.base import SolveError, Specimen
from windtwin.fem.loads import Loads
from windtwin.fem.materials import Compound, Steel
from windtwin.fem.outputs import measure, measure_curves
from windtwin.fem.parts import Part, part_family

Design = Mapping[str, Any]
# Parameters that every part has, beside its dimensions.
MATERIAL_PARAMETERS = ("compound", "modulus_scale")
# Part of every stored solve's key: raise it when a part, a procedure or a definition changes.
PROCEDURE_VERSION = "1"


@dataclass(frozen=True)
class Result:
    """`status` is "ok" or the cause of a failure; `last_load` is then the last converged, in kN."""

    status: str
    outputs: dict[str, float] = field(default_factory=dict)
    detail: str = ""
    last_load: float = np.nan

    @classmethod
    def of(cls, error: SolveError) -> Self:
        return cls(error.cause, detail=error.detail, last_load=error.last_load)

    @property
    def is_final(self) -> bool:
        """Whether solving again would give the same. Accidents are tried again."""
        return self.status in ("ok", "overloaded", "diverged", "invalid")


class Evaluator(Protocol):
    """It must pickle, since worker processes call it."""

    @property
    def solver(self) -> Solver: ...

    def __call__(self, design: Design) -> Result: ...

    def key(self, design: Design) -> str: ...


@dataclass(frozen=True)
class MountEvaluator:
    """Builds a design's part, loads it in a back end and measures it."""

    part: str
    compounds: Mapping[str, Compound]
    steel: Steel
    loads: Loads
    solver: Solver
    frequency: bool = False
    curves: bool = False

    def __post_init__(self) -> None:
        if self.solver.backend == "builtin":  # it needs no licence, though the study may name seats
            object.__setattr__(self, "solver", self.solver.model_copy(update={"seats": None}))

    def __call__(self, design: Design) -> Result:
        try:
            with self.mount(design) as (part, mount):
                traced = measure_curves(mount, self.loads) if self.curves else {}
                outputs = measure(mount, self.loads, part.extra_mass, self.frequency)
                return Result("ok", outputs | traced)
        except SolveError as error:
            return Result.of(error)

    @contextmanager
    def mount(self, design: Design) -> Iterator[tuple[Part, Assembly]]:
        """The design, installed and ready for any loads."""
        part, specimen = self.build(design)
        with closing(BACKENDS[self.solver.backend](specimen, self.solver.options)) as simulation:
            yield part, part.assemble(simulation)

    def build(self, design: Design) -> tuple[Part, Specimen]:
        """Raises SolveError, naming the field, if no such part can be made."""
        try:
            part = self._family(**{k: v for k, v in design.items() if k not in MATERIAL_PARAMETERS})
            section = part.section()
            section.check()
            compound = self._compound(design)
        except ValidationError as error:
            raise SolveError("invalid", "; ".join(explain(error))) from None
        except ValueError as error:
            raise SolveError("invalid", str(error)) from None
        return part, Specimen(section, compound, self.steel, self.solver.mesh_level, design)

    def under(self, loads: Loads) -> Self:
        return replace(self, loads=loads)

    def on_mesh(self, level: int) -> Self:
        return replace(self, solver=self.solver.model_copy(update={"mesh_level": level}))

    def key(self, design: Design) -> str:
        """A hash of everything that determines the design's result, and of nothing else."""
        compound = self.compounds.get(design["compound"], design["compound"])
        dimensions = {name: value for name, value in design.items() if name != "compound"}
        return fingerprint(self.physics, dimensions, compound)

    @cached_property
    def physics(self) -> str:
        """A hash of what all designs share."""
        solver = self.solver
        return fingerprint(
            PROCEDURE_VERSION,
            source_hash(self.part) if ":" in self.part else self.part,
            self.steel,
            self.loads,
            (self.frequency, self.curves),
            (solver.backend, self.backend_version, solver.mesh_level),
            solver.mock.fail_when if solver.backend == "mock" else None,
        )

    @property
    def backend_version(self) -> str:
        return BACKENDS[self.solver.backend].identity(self.solver.options)

    @property
    def _family(self) -> type[Part]:
        return part_family(self.part)

    def _compound(self, design: Design) -> Compound:
        name, scale = design["compound"], design.get("modulus_scale", 1.0)
        if name not in self.compounds:
            raise ValueError(f"compound: unknown '{name}'; {suggest(str(name), self.compounds)}")
        if not scale > 0:
            raise ValueError(f"modulus_scale: should be greater than 0, not {scale:g}")
        return self.compounds[name].scaled(scale)
