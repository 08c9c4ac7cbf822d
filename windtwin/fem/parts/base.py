"""What every family of parts provides."""

from abc import abstractmethod
from typing import ClassVar

from windtwin.common.settings import Settings, quantity
from windtwin.fem.assemblies import Assembly, SinglePiece
from windtwin.fem.backends.base import Simulation
from windtwin.fem.section import Section


class Part(Settings):
    """One design of a family. Its fields are the dimensions that a study can fix or sample."""

    default_outputs: ClassVar[tuple[str, ...]] = (
        "vertical_stiffness",
        "lateral_stiffness",
        "rubber_stress",
        "rubber_mass",
    )
    is_clamped: ClassVar[bool] = False  # and so has a `preload` output

    extra_mass: float = quantity("kg", 0.0, ge=0, description="Housings and pins, for `mass`.")

    @abstractmethod
    def section(self) -> Section:
        """The geometry of one bonded piece, which every back end reads."""

    def assemble(self, simulation: Simulation) -> Assembly:
        return SinglePiece(simulation)

    @classmethod
    def units(cls) -> dict[str, str]:
        fields = cls.model_json_schema()["properties"]
        return {name: field.get("unit", "") for name, field in fields.items()}
