"""The generator mount: two rubber layers between three conical steel sheets."""

import math
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from windtwin.common.arrays import Floats
from windtwin.fem.parts.base import Part
from windtwin.fem.section import Layer, Section

MM = {"unit": "mm"}


class LaminatedCone(Part):
    """A reconstruction: the paper prints the dimensions but not the drawing.

    With s along the slant from the small end and n outward from the inner sheet's inner face,

        r = inner_radius + s sin(taper) + n cos(taper),    z = s cos(taper) - n sin(taper).

    A layer spans a <= s + stagger (n - sheet_thickness) <= length - a. At fraction e through
    rubber of thickness t, a = setback + 4 edge_depth t e (1 - e); in the middle sheet a = setback.
    The defaults of the last three fields were fitted to the paper's twelve printed designs.
    """

    outer_rubber: float = Field(gt=0, json_schema_extra=MM)
    inner_rubber: float = Field(gt=0, json_schema_extra=MM)
    sheet_thickness: float = Field(gt=0, json_schema_extra=MM)
    taper: float = Field(ge=0, le=90, json_schema_extra={"unit": "deg"})
    length: float = Field(gt=0, json_schema_extra=MM)
    inner_radius: float = Field(gt=0, json_schema_extra=MM)
    setback: float = Field(2.5, ge=0, json_schema_extra=MM)
    stagger: float = Field(0.4, ge=-1, le=1)
    edge_depth: float = Field(0.35, ge=0, le=0.5)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        thickest = max(self.inner_rubber, self.outer_rubber)
        edges = 2 * (self.setback + self.edge_depth * thickest)
        if self.length <= edges:
            raise ValueError(
                f"length {self.length:g} mm leaves no rubber: the two free edges of a "
                f"{thickest:g} mm layer take {edges:g} mm; lengthen it or thin the rubber"
            )
        section = self.section()
        if min(layer.outline(2)[:, 0].min() for layer in (*section.layers, section.moving)) <= 0:
            raise ValueError(
                f"inner_radius {self.inner_radius:g} mm lets the layers cross the axis; "
                "enlarge it or reduce stagger"
            )
        return self

    def section(self) -> Section:
        sheet = self.sheet_thickness
        stack: list[tuple[str, Literal["rubber", "sheet"], float, float]] = [
            ("inner sheet", "sheet", sheet, 0.0),
            ("inner rubber", "rubber", self.inner_rubber, self.setback),
            ("middle sheet", "sheet", sheet, self.setback),
            ("outer rubber", "rubber", self.outer_rubber, self.setback),
            ("outer sheet", "sheet", sheet, 0.0),
        ]
        bases = np.cumsum([0, *(thickness for _, _, thickness, _ in stack[:-1])])
        fixed, *layers, moving = (
            self._layer(*row, base) for row, base in zip(stack, bases, strict=True)
        )
        return Section(fixed, tuple(layers), moving)

    def _layer(
        self,
        name: str,
        kind: Literal["rubber", "sheet"],
        thickness: float,
        setback: float,
        base: float,
    ) -> Layer:
        sin, cos = math.sin(math.radians(self.taper)), math.cos(math.radians(self.taper))
        hollow = 4 * self.edge_depth * thickness if kind == "rubber" else 0.0

        def place(along: Floats, through: Floats) -> tuple[Floats, Floats]:
            n = base + thickness * through
            edge = setback + hollow * through * (1 - through)
            s = edge + along * (self.length - 2 * edge) - self.stagger * (n - self.sheet_thickness)
            return self.inner_radius + s * sin + n * cos, s * cos - n * sin

        return Layer(name, kind, place)
