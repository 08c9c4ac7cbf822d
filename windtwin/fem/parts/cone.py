"""Rubber layers between conical sheets: the generator mount, and anything from a bush to a pad."""

import math
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from windtwin.common.arrays import Floats
from windtwin.common.settings import quantity
from windtwin.fem.parts.base import Part
from windtwin.fem.section import Kind, Layer, Section


class LaminatedCone(Part):
    """A reconstruction: the paper prints the dimensions but not the drawing.

    With s along the slant from the small end and n outward from the inner sheet's inner face,

        r = inner_radius + s sin(taper) + n cos(taper),    z = s cos(taper) - n sin(taper).

    A layer spans a <= s + stagger (n - sheet_thickness) <= length - a. At fraction e through
    rubber of thickness t, a = setback + 4 edge_depth t e (1 - e); in middle sheets a = setback.
    The defaults of those three were fitted to the paper's twelve printed designs.

    Rubber thickness runs evenly from `inner_rubber` to `outer_rubber`, which is the same if left
    out.
    """

    outer_rubber: float | None = quantity("mm", None, gt=0)
    inner_rubber: float = quantity("mm", gt=0)
    sheet_thickness: float = quantity("mm", gt=0)
    taper: float = quantity("deg", ge=0, le=90)
    length: float = quantity("mm", gt=0)
    inner_radius: float = quantity("mm", ge=0)
    rubber_layers: int = Field(2, ge=1, le=30)
    setback: float = quantity("mm", 2.5, ge=0)
    stagger: float = Field(0.4, ge=-1, le=1)
    edge_depth: float = Field(0.35, ge=-0.5, le=0.5)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.rubber_layers == 1 and self.outer_rubber not in (None, self.inner_rubber):
            raise ValueError("outer_rubber has no meaning with one rubber layer; leave it out")
        thickest = max(self._thicknesses())
        edges = 2 * (self.setback + max(self.edge_depth, 0) * thickest)
        if self.length <= edges:
            raise ValueError(
                f"length {self.length:g} mm leaves no rubber: the two free edges of a "
                f"{thickest:g} mm layer take {edges:g} mm; lengthen it or thin the rubber"
            )
        across = np.linspace(0, 1, 5)
        if min(layer.place(0 * across, across)[0].min() for layer in self.section().layers) < 0:
            raise ValueError(
                f"inner_radius {self.inner_radius:g} mm lets the layers cross the axis; "
                "enlarge it or reduce stagger"
            )
        return self

    def section(self) -> Section:
        sheet = self.sheet_thickness
        stack, base = [self._layer("inner sheet", "sheet", 0, sheet, 0)], sheet
        for number, rubber in enumerate(self._thicknesses(), 1):
            name, setback = f"middle sheet {number}", self.setback
            if number == self.rubber_layers:
                name, setback = "outer sheet", 0
            stack.append(self._layer(f"rubber {number}", "rubber", base, rubber, self.setback))
            stack.append(self._layer(name, "sheet", base + rubber, sheet, setback))
            base += rubber + sheet
        return Section(stack[0], tuple(stack[1:-1]), stack[-1])

    def _thicknesses(self) -> list[float]:
        outer = self.outer_rubber or self.inner_rubber
        return np.linspace(self.inner_rubber, outer, self.rubber_layers).tolist()

    def _layer(self, name: str, kind: Kind, base: float, thickness: float, setback: float) -> Layer:
        sin, cos = math.sin(math.radians(self.taper)), math.cos(math.radians(self.taper))
        hollow = 4 * self.edge_depth * thickness if kind == "rubber" else 0.0

        def place(along: Floats, through: Floats) -> tuple[Floats, Floats]:
            n = base + thickness * through
            edge = setback + hollow * through * (1 - through)
            s = edge + along * (self.length - 2 * edge) - self.stagger * (n - self.sheet_thickness)
            return self.inner_radius + s * sin + n * cos, s * cos - n * sin

        return Layer(name, kind, place)
