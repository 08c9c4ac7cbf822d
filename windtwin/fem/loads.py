"""The `[loads]` table of a study, and the two definitions of stiffness."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from windtwin.common.settings import Settings

GRAVITY = 9.81  # m/s²
Definition = Literal["chord", "secant"]


class Turbine(Settings):
    """A machine on n mounts in two rows, `spacing` apart across its shaft.

    Each mount carries the weight G / n, and at rated torque T the pressed row's carry
    G / n + 2 T / (n spacing).
    """

    mass: float = Field(gt=0, description="kg")
    torque: float = Field(ge=0, description="kN m")
    spacing: float = Field(ge=50, description="mm")
    mounts: int = Field(4, ge=2, multiple_of=2)

    def loads(self) -> dict[str, float]:
        weight = self.mass * GRAVITY / 1000 / self.mounts
        couple = 2 * self.torque * 1000 / (self.mounts * self.spacing)
        return {"weight": weight, "vertical": weight + couple}


class Loads(Settings):
    """Forces in kN on one mount."""

    vertical: float = Field(gt=0, description="The rated load.")
    lateral: float = Field(gt=0)
    weight: float = Field(0, ge=0, description="What the mount carries at rest.")
    stiffness: Definition = "chord"

    @model_validator(mode="before")
    @classmethod
    def _from_turbine(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "turbine" not in given:
            return given
        if twice := {"vertical", "weight"} & set(given):
            raise ValueError(f"{min(twice)} follows from turbine; give one or the other")
        others = {key: value for key, value in given.items() if key != "turbine"}
        return others | Turbine.model_validate(given["turbine"]).loads()


def span(definition: Definition, load: float) -> tuple[float, float]:
    """The two forces between which stiffness is measured, on a rig and in a simulation alike."""
    return (0.9 * load, 1.1 * load) if definition == "chord" else (0.0, load)


def trace(definition: Definition, load: float) -> list[float]:
    """The forces at which calibration compares whole curves. A curve's ends are its least sure."""
    return [share * span(definition, load)[1] for share in np.linspace(0.1, 0.93, 8).tolist()]


def stiffness(forces: tuple[float, float], deflections: ArrayLike) -> float:
    """K = (F2 - F1) / (S(F2) - S(F1)) in kN/mm, from a `span` and the deflections at its ends."""
    return float(np.diff(forces)[0] / np.diff(deflections)[0])
