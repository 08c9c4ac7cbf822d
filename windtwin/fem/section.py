"""A mount's shape: a stack of bonded layers in the (r, z) plane, swept about the z axis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from windtwin.common.arrays import Floats


@dataclass(frozen=True)
class Layer:
    """One rubber layer or steel sheet.

    `place(along, through)` maps the unit square to (r, z) in mm. `along` runs from one free edge
    to the other; `through` runs from the face on the layer before to the face on the next.
    """

    name: str
    kind: Literal["rubber", "sheet"]
    place: Callable[[Floats, Floats], tuple[Floats, Floats]]

    def outline(self, points_per_side: int = 13) -> Floats:
        """The closed boundary as (r, z) rows, without a repeated point."""
        rise = np.linspace(0, 1, points_per_side)[:-1]
        zero, one = np.zeros_like(rise), np.ones_like(rise)
        along = np.concatenate([rise, one, 1 - rise, zero])
        through = np.concatenate([zero, rise, one, 1 - rise])
        return np.column_stack(self.place(along, through))

    def volume_per_radian(self) -> float:
        """Integral of r over the layer in mm³, from its outline as a fine polygon."""
        r, z = self.outline(201).T
        r_next, z_next = np.roll(r, -1), np.roll(z, -1)
        return abs(float(np.sum((r + r_next) * (r * z_next - r_next * z)))) / 6


@dataclass(frozen=True)
class Section:
    """Layers bonded between a fixed sheet and a rigid sheet that translates without rotating."""

    fixed: Layer
    layers: tuple[Layer, ...]
    moving: Layer

    def volume(self, kind: str) -> float:
        """Volume of all layers of one kind, in mm³."""
        stack = (self.fixed, *self.layers, self.moving)
        return 2 * np.pi * sum(layer.volume_per_radian() for layer in stack if layer.kind == kind)
