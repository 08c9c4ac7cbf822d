"""The user's own function as an evaluator, so that any part in any solver can be studied."""

import math
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import ClassVar, Self

from windtwin.common.files import file_hash
from windtwin.common.settings import fingerprint
from windtwin.common.user_code import load_user_object, source_hash
from windtwin.fem.backends import Solver
from windtwin.fem.backends.base import SolveError
from windtwin.fem.evaluator import Design, Result


@dataclass(frozen=True)
class FunctionEvaluator:
    """Calls `function(design) -> outputs`, both dictionaries by name.

    A SolveError that it raises becomes that design's cause. Any other exception counts as a crash,
    and the design is tried again in the next run.
    """

    function: str
    outputs: tuple[str, ...]
    depends_on: tuple[Path, ...]
    solver: Solver
    loads: ClassVar[None] = None

    def __call__(self, design: Design) -> Result:
        try:
            with redirect_stdout(sys.stderr):
                given = load_user_object(self.function)(dict(design))
        except SolveError as error:
            return Result.of(error)
        for name in self.outputs:
            value = given.get(name) if isinstance(given, Mapping) else None
            if not isinstance(value, Real) or not math.isfinite(value):
                return Result("crashed", detail=f"the function gave {value!r} for {name}")
        return Result("ok", {name: float(given[name]) for name in self.outputs})

    def under(self, loads: None) -> Self:
        return self

    def key(self, design: Design) -> str:
        return fingerprint(self.physics, design)

    @cached_property
    def physics(self) -> str:
        digests = [file_hash(path) for path in self.depends_on]
        return fingerprint(self.backend_version, sorted(self.outputs), digests)

    @property
    def backend_version(self) -> str:
        return source_hash(self.function)
