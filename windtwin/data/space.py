"""A study's parameters: what is fixed, what is sampled, what follows, and what is allowed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from windtwin.common.arrays import Floats
from windtwin.common.expressions import evaluate
from windtwin.common.settings import Settings

Columns = dict[str, Any]


class Parameter(Settings):
    """A plain value, a range, a list of choices, or a formula that a range may constrain."""

    nominal: float | str | None = None
    low: float | None = None
    high: float | None = None
    choices: tuple[float | str, ...] | None = Field(None, min_length=1)
    formula: str | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _from_plain_value(cls, given: Any, validate: Any) -> Any:
        if isinstance(given, list | bool):
            raise ValueError("give a value, { low = ..., high = ... } or { choices = [...] }")
        if isinstance(given, float) and not np.isfinite(given):
            raise ValueError(f"should be a finite number, not {given}")
        return validate(given if isinstance(given, dict | cls) else {"nominal": given})

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        low, high, nominal = self.low, self.high, self.nominal
        if low is not None and high is not None and low >= high:
            raise ValueError(f"low {low:g} must be below high {high:g}; to fix it, give one value")
        if self.formula is not None:
            if nominal is not None or self.choices:
                raise ValueError("a formula takes no nominal value or choices")
        elif self.choices:
            if low is not None or high is not None or len(set(self.choices)) < len(self.choices):
                raise ValueError("choices must all differ, and take no low or high")
            if nominal not in (None, *self.choices):
                raise ValueError(f"nominal {nominal!r} is not among the choices")
        elif low is not None and high is not None:
            if nominal is not None and (isinstance(nominal, str) or not low <= nominal <= high):
                raise ValueError(f"nominal {nominal!r} lies outside the range {low:g} to {high:g}")
        elif low is not None or high is not None or nominal is None:
            raise ValueError("a range needs both low and high")
        return self

    @property
    def is_sampled(self) -> bool:
        return self.formula is None and (self.low is not None or len(self.choices or ()) > 1)

    @property
    def default(self) -> float | str:
        if self.nominal is not None:
            return self.nominal
        return self.choices[0] if self.choices else float(self.from_unit(np.array(0.5)))

    @property
    def limits(self) -> Floats:
        return np.array([self.low, self.high], float)

    def from_unit(self, unit: Floats) -> np.ndarray:
        if self.choices:
            count = len(self.choices)
            return np.array(self.choices)[np.minimum(unit * count, count - 1).astype(int)]
        low, high = self.limits
        return low + unit * (high - low)

    def to_unit(self, value: Any) -> float:
        """Not a number for a value that is not among the choices."""
        if self.choices:
            known = value in self.choices
            return (self.choices.index(value) + 0.5) / len(self.choices) if known else np.nan
        low, high = self.limits
        return (value - low) / (high - low)


@dataclass(frozen=True)
class DesignSpace:
    parameters: Mapping[str, Parameter]
    constraints: tuple[str, ...] = ()

    @cached_property
    def sampled(self) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.is_sampled]

    @cached_property
    def derived(self) -> list[str]:
        return [
            name for name, parameter in self.parameters.items() if parameter.formula is not None
        ]

    @cached_property
    def fixed(self) -> dict[str, float | str]:
        varied = self.sampled + self.derived
        return {name: p.default for name, p in self.parameters.items() if name not in varied}

    @property
    def is_constrained(self) -> bool:
        limits = [(self.parameters[name].low, self.parameters[name].high) for name in self.derived]
        return bool(self.constraints) or any(pair != (None, None) for pair in limits)

    def with_nominal(self, values: Mapping[str, float]) -> Self:
        """The same space round another nominal design."""
        changed = {
            name: self.parameters.get(name, Parameter(nominal=value)).model_copy(
                update={"nominal": value}
            )
            for name, value in values.items()
        }
        return replace(self, parameters={**self.parameters, **changed})

    def complete(self, given: Mapping[str, Any]) -> Columns:
        """Numbers or columns for every parameter: those given, nominal values, and what follows."""
        values = {n: p.default for n, p in self.parameters.items() if p.formula is None} | dict(
            given
        )
        for name in self.derived:
            try:
                values[name] = evaluate(str(self.parameters[name].formula), values)
            except ValueError as error:
                raise ValueError(f"parameters.{name}.formula: {error}") from None
        return {name: values[name] for name in (*self.parameters, *given)}

    def design(self, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """One design in plain Python values: the nominal one, but for what is given."""
        values = self.complete(given or {})
        return {name: str(v) if isinstance(v, str) else float(v) for name, v in values.items()}

    def corners(self) -> Iterator[dict[str, Any]]:
        """The designs at the ends of the ranges, and with each choice, that constraints allow."""
        ends = [
            self.parameters[name].choices or (self.parameters[name].low, self.parameters[name].high)
            for name in self.sampled
        ]
        # From both ends, so that a list too long to finish still tries both limits of each range.
        forward, backward = product(*ends), product(*(end[::-1] for end in ends))
        for values in dict.fromkeys([*islice(forward, 64), *islice(backward, 64)]):
            design = self.design(dict(zip(self.sampled, values, strict=True)))
            if all(self.rules(design).values()):
                yield design

    def columns(self, unit: Floats) -> Columns:
        """The designs at rows of the unit cube, which has one axis per sampled parameter."""
        axes = zip(self.sampled, unit.T, strict=True)
        return self.complete({name: self.parameters[name].from_unit(axis) for name, axis in axes})

    def designs(self, unit: Floats) -> pd.DataFrame:
        return pd.DataFrame(self.columns(unit), index=range(len(unit)))

    def to_unit(self, designs: Sequence[Mapping[str, Any]]) -> Floats:
        rows = [[self.parameters[n].to_unit(design[n]) for n in self.sampled] for design in designs]
        return np.reshape(rows, (len(designs), len(self.sampled)))

    def centred(self, unit: Floats) -> Floats:
        """The same designs, with each choice at the one place that stands for it."""
        counts = np.array([len(self.parameters[name].choices or ()) for name in self.sampled])
        return np.where(counts, (np.floor(unit * counts) + 0.5) / np.maximum(counts, 1), unit)

    def contains(self, design: Mapping[str, Any]) -> bool:
        """Whether the design has the fixed values, lies in the ranges and meets the constraints."""
        inside = abs(self.to_unit([design]) - 0.5) <= 0.5 + 1e-12
        fixed = all(design[name] == value for name, value in self.fixed.items())
        return bool(fixed and inside.all() and all(self.rules(dict(design)).values()))

    def rounded(self, point: Floats) -> dict[str, Any]:
        """The design at a point, to about a thousandth of each range if that breaks no limit."""
        exact = self.design(
            {
                name: values[0]
                for name, values in self.columns(point[None]).items()
                if name in self.sampled
            }
        )
        neat = {}
        for name in self.sampled:
            p = self.parameters[name]
            digits = 0 if p.choices else 3 - math.floor(math.log10(np.ptp(p.limits)))
            neat[name] = (
                exact[name] if p.choices else float(np.clip(round(exact[name], digits), *p.limits))
            )
        return design if self.contains(design := self.design(neat)) else exact

    def rules(self, values: Columns, slack: bool = False) -> dict[str, Any]:
        """Whether each constraint holds or, with `slack`, by how much; by its text."""
        places = {text: f"constraints.{number}" for number, text in enumerate(self.constraints, 1)}
        for name in self.derived:
            limits = {">=": self.parameters[name].low, "<=": self.parameters[name].high}
            places |= {
                f"{name} {sign} {limit}": name
                for sign, limit in limits.items()
                if limit is not None
            }
        holds = {}
        for text, place in places.items():
            try:
                holds[text] = evaluate(text, values, slack)
                if not slack and np.asarray(holds[text]).dtype != bool:
                    raise ValueError(f"'{text}' compares nothing; use <, <=, > or >=")
            except ValueError as error:
                raise ValueError(f"{place}: {error}") from None
        return holds

    def allows(self, unit: Floats) -> np.ndarray:
        """Which rows of the unit cube meet every constraint."""
        allowed = np.ones(len(unit), bool)
        for holds in self.rules(self.columns(unit)).values() if self.is_constrained else ():
            allowed &= holds
        return allowed
