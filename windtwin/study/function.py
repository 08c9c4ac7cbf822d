"""A study of any model at all, behind the user's own Python function."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, FilePath, field_validator

from windtwin.common.errors import WindtwinError, suggest
from windtwin.common.user_code import load_user_object
from windtwin.data.designs import Vocabulary
from windtwin.data.results import BOOKKEEPING
from windtwin.fem.function_evaluator import FunctionEvaluator
from windtwin.study.base import Study


class FunctionStudy(Study):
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
        if "backend" in self.solver.model_fields_set or self.correction:
            raise ValueError("a study with its own evaluator takes no solver.backend or correction")
        names = [*self.parameters, *self.outputs, *BOOKKEEPING, "key", "fresh"]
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
