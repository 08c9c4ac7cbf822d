"""The gearbox mount: laminated half shells clamped round the torque-arm pin."""

import math
from typing import Self

from pydantic import model_validator

from windtwin.common.arrays import Floats
from windtwin.common.settings import quantity
from windtwin.fem.assemblies import Assembly, ClampedShells
from windtwin.fem.backends.base import Simulation
from windtwin.fem.parts.base import Part
from windtwin.fem.section import Kind, Layer, Section


class HalfShells(Part):
    """A reconstruction: the paper prints neither the drawing nor the pin, length and clamping.

    From the pin outward come a cover sheet, rubber, the middle sheet, rubber and a cover sheet.
    They span `half_angle` either side of the crown, and |z| <= length / 2 - (r - r_mid)
    tan(end_angle), with r_mid the middle of the stack. The inner cover moves with the pin.
    """

    default_outputs = ("vertical_stiffness", "lateral_stiffness", "rubber_stress", "mass")
    is_clamped = True

    cover_sheet: float = quantity("mm", gt=0)
    inner_rubber: float = quantity("mm", gt=0)
    middle_sheet: float = quantity("mm", gt=0)
    outer_rubber: float = quantity("mm", gt=0)
    end_angle: float = quantity("deg", ge=-45, le=45)
    pin_radius: float = quantity("mm", gt=0)
    length: float = quantity("mm", gt=0)
    precompression: float = quantity("mm", ge=0, description="Of each half shell.")
    half_angle: float = quantity("deg", 85, ge=30, le=90)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        lost = self._depth * abs(math.tan(math.radians(self.end_angle)))
        if self.length <= lost:
            raise ValueError(
                f"length {self.length:g} mm leaves nothing of a cover sheet: end_angle takes "
                f"{lost:.3g} mm"
            )
        if self.precompression >= (self.inner_rubber + self.outer_rubber) / 2:
            raise ValueError(
                f"precompression {self.precompression:g} mm is half the rubber or more"
            )
        return self

    @property
    def _depth(self) -> float:
        return 2 * self.cover_sheet + self.inner_rubber + self.middle_sheet + self.outer_rubber

    def section(self) -> Section:
        inward: list[tuple[str, Kind, float]] = [
            ("outer cover", "sheet", self.cover_sheet),
            ("outer rubber", "rubber", self.outer_rubber),
            ("middle sheet", "sheet", self.middle_sheet),
            ("inner rubber", "rubber", self.inner_rubber),
            ("inner cover", "sheet", self.cover_sheet),
        ]
        stack, radius = [], self.pin_radius + self._depth
        for name, kind, thickness in inward:
            stack.append(self._layer(name, kind, radius, thickness))
            radius -= thickness
        return Section(stack[0], tuple(stack[1:-1]), stack[-1], self.half_angle, mirrored=True)

    def assemble(self, simulation: Simulation) -> Assembly:
        return ClampedShells(simulation, self.precompression)

    def _layer(self, name: str, kind: Kind, outer_radius: float, thickness: float) -> Layer:
        middle, slope = self.pin_radius + self._depth / 2, math.tan(math.radians(self.end_angle))

        def place(along: Floats, through: Floats) -> tuple[Floats, Floats]:
            r = outer_radius - thickness * through
            return r, along * (self.length / 2 - (r - middle) * slope)

        return Layer(name, kind, place)
