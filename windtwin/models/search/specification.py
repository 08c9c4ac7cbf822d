"""The `[optimize]` table of a study: what the customer requires, and what is to be best."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from windtwin.common.errors import WindtwinError
from windtwin.common.settings import Settings
from windtwin.common.windows import parse_window


@dataclass(frozen=True)
class Requirement:
    name: str
    low: float
    high: float

    def margins(self, values: Any) -> list[Any]:
        """How far inside each finite limit the values are, as a share of that limit."""
        ends = [(self.low, 1), (self.high, -1)]
        width = self.high - self.low
        return [
            sign * (values - limit) / (abs(limit) or (width if math.isfinite(width) else 1))
            for limit, sign in ends
            if math.isfinite(limit)
        ]

    def margin(self, values: Any) -> Any:
        return np.min(self.margins(values), axis=0)

    @property
    def window(self) -> str:
        if math.isinf(self.low):
            return f"at most {self.high:g}"
        return (
            f"at least {self.low:g}" if math.isinf(self.high) else f"{self.low:g} to {self.high:g}"
        )

    def __str__(self) -> str:
        return f"{self.name} {self.window}"


class Specification(Settings):
    require: tuple[str, ...] = Field((), description="NAME=LOW:HIGH; either end may be left out.")
    minimize: tuple[str, ...] = ()
    maximize: tuple[str, ...] = ()
    set: tuple[str, ...] = Field(
        (), description="NAME=VALUE fixes a parameter; NAME=LOW:HIGH bounds it."
    )
    compounds: tuple[str, ...] = Field((), description="Those on offer.")
    scatter: dict[str, float] = Field(
        default_factory=dict, description="Standard deviations in production."
    )
    pass_share: float | None = Field(
        None, gt=0, le=99.5, description="Percent of parts that must pass."
    )
    max_solves: int | None = Field(None, ge=1, le=10_000, description="Beyond the study's dataset.")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        try:
            for requirement in self.requirements:
                if not requirement.margins(0):
                    raise ValueError(
                        f"require: '{requirement.name}' has no limit; write NAME=LOW:HIGH"
                    )
        except WindtwinError as error:
            raise ValueError(f"require: {error}") from None
        for names in ([r.name for r in self.requirements], [*self.minimize, *self.maximize]):
            for name in names:
                if names.count(name) > 1:
                    raise ValueError(f"'{name}' is named twice")
        if any(spread <= 0 for spread in self.scatter.values()):
            raise ValueError("scatter: a standard deviation must be positive")
        if self.pass_share and self.pass_share <= 1:
            raise ValueError("pass_share: is in percent; write 95, not 0.95")
        if (self.scatter or self.pass_share) and not (self.scatter and self.require):
            raise ValueError("a pass share needs both scatter and a requirement")
        return self

    @property
    def requirements(self) -> list[Requirement]:
        return [Requirement(*parse_window(text)) for text in self.require]

    @property
    def objectives(self) -> dict[str, int]:
        """The sign that makes each one a cost."""
        return dict.fromkeys(self.minimize, 1) | dict.fromkeys(self.maximize, -1)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*(r.name for r in self.requirements), *self.objectives]))

    def least_margin(self, values: Mapping[str, Any]) -> Any:
        return np.min([r.margin(values[r.name]) for r in self.requirements] or [np.inf], axis=0)
