"""The contract between load procedures and back ends. Units are mm, kN and MPa."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.common.settings import Settings
from windtwin.fem.materials import Compound, Steel
from windtwin.fem.section import Section

# "setup" is a model that the solver could not build as described, such as one that does not mesh.
Cause = Literal[
    "overloaded", "diverged", "invalid", "timeout", "crashed", "setup", "licence", "disconnected"
]
PASSING_CAUSES = ("licence", "disconnected")  # worth another try in a moment


class SolveError(Exception):
    """A design that gave no result, and the last load in kN at which it was in equilibrium."""

    def __init__(self, cause: Cause, detail: str, last_load: float = np.nan) -> None:
        super().__init__(cause, detail, last_load)
        self.cause, self.detail, self.last_load = cause, detail, last_load


@dataclass(frozen=True)
class Specimen:
    """One bonded piece to be meshed and loaded."""

    section: Section
    compound: Compound
    steel: Steel
    mesh_level: int
    design: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Load:
    """Forces on the moving sheet. With `by_travel`, `vertical` is a deflection instead."""

    vertical: float
    lateral: float = 0.0
    by_travel: bool = False


@dataclass(frozen=True)
class State:
    """The moving sheet in equilibrium: its vertical force and travel, and its lateral sway."""

    force: float
    travel: float
    sway: float = 0.0


@dataclass(frozen=True)
class Field:
    """Values at points, and the volume that each point stands for."""

    values: Floats
    volumes: Floats


@dataclass(frozen=True)
class Stresses:
    rubber: Field  # Cauchy von Mises
    strain: Field  # largest principal nominal strain in the rubber
    sheet: Field  # von Mises in the middle sheets; empty without any
    rubber_peak: float
    rollover_share: float = 0.0  # of the load, carried by rubber that lies on the steel


@dataclass(frozen=True)
class Shape:
    """The solved field at s x s points per element, at k angles from the crown."""

    angles: Floats  # (k,) radians; an axisymmetric field has one
    position: Floats  # (s, s, element, 2): unloaded r and z
    displacement: Floats  # (k, s, s, element, 3): r, hoop and z
    stress: Floats  # (k, s, s, element)
    strain: Floats  # (k, s, s, element)
    is_rubber: np.ndarray  # (element,)


class Simulation(ABC):
    """One specimen in one back end. Rubber has no memory, so loads may come in any order."""

    # Part of every stored solve's key: raise it with any change that moves a result.
    version: ClassVar[str]
    # Takes the options, solves something with a known answer, and raises SolveError on a miss.
    proof: ClassVar[Callable[[Any], object] | None] = None

    def __init__(self, specimen: Specimen, options: Settings | None = None) -> None:
        self.specimen, self.options = specimen, options

    @classmethod  # noqa: B027
    def require(cls, options: Any) -> None:
        """Raise WindtwinError, naming what is missing, if no solve could start. It is quick."""

    @classmethod
    def identity(cls, options: Any) -> str:
        """The version, with whatever else in the options or the installation moves a result."""
        return cls.version

    @abstractmethod
    def apply(self, loads: list[Load]) -> list[State]:
        """The equilibrium under each load. Raises SolveError if one cannot be reached."""

    @abstractmethod
    def stresses(self, load: Load) -> Stresses:
        """The stresses under a vertical load that has been applied."""

    def shape(self, load: Load) -> Shape | None:
        """The field under a vertical load that has been applied, if the back end can give it."""
        return None

    def close(self) -> None:  # noqa: B027
        """Let go of whatever the back end holds."""
