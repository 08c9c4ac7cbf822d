"""A mount's shape: a stack of bonded layers in the (r, z) plane, swept about the z axis."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from windtwin.common.arrays import Floats

Kind = Literal["rubber", "sheet"]
LATTICE = np.mgrid[0:1:9j, 0:1:9j]


@dataclass(frozen=True)
class Layer:
    """One rubber layer or steel sheet.

    `place(along, through)` maps the unit square to (r, z) in mm. `along` runs from one free edge
    to the other; `through` runs from the face on the layer before to the face on the next.
    """

    name: str
    kind: Kind
    place: Callable[[Floats, Floats], tuple[Floats, Floats]]

    def outline(self, points_per_side: int = 13) -> Floats:
        """The closed boundary as (r, z) rows, without a repeated point."""
        return np.column_stack(self.place(*_round_the_square(points_per_side)))

    def volume_per_radian(self) -> float:
        """Integral of r over the layer in mm³: half the integral of r² dz round its boundary."""
        along, through = _round_the_square(129, closed=True)
        r, z = self.place(along, through)
        return abs(float((r[1:] ** 2 + r[1:] * r[:-1] + r[:-1] ** 2) @ (z[1:] - z[:-1]))) / 6


@cache
def _round_the_square(points_per_side: int, closed: bool = False) -> Floats:
    turn = np.arange(4 * (points_per_side - 1) + closed) / (points_per_side - 1)
    return np.array(
        [np.interp(turn, range(5), corners) for corners in ([0, 1, 1, 0, 0], [0, 0, 1, 1, 0])]
    )


@dataclass(frozen=True)
class Section:
    """Layers bonded between a fixed sheet and a rigid sheet that translates without rotating.

    A full ring is loaded vertically along +z. A shell that spans `half_angle` degrees either side
    of its crown is loaded vertically from the axis towards the crown. If `mirrored`, the layers
    describe the half with z >= 0, and `along` = 0 lies on the plane of symmetry.
    """

    fixed: Layer
    layers: tuple[Layer, ...]
    moving: Layer
    half_angle: float = 180.0
    mirrored: bool = False

    def __post_init__(self) -> None:
        if not any(layer.kind == "rubber" for layer in self.layers):
            raise ValueError("a section needs a rubber layer")
        if not 0 < self.half_angle <= 180:
            raise ValueError("half_angle must lie between 0 and 180 degrees")
        if self.mirrored and self.is_ring:
            raise ValueError("a ring is loaded along z, so it cannot be mirrored in z")

    @property
    def is_ring(self) -> bool:
        return self.half_angle == 180

    @property
    def stack(self) -> tuple[Layer, ...]:
        return (self.fixed, *self.layers, self.moving)

    def volume(self, kind: Kind) -> float:
        """Volume of all layers of one kind, in mm³."""
        swept = 2 * np.radians(self.half_angle) * (1 + self.mirrored)
        return swept * sum(layer.volume_per_radian() for layer in self.stack if layer.kind == kind)

    def check(self) -> None:
        """Raise ValueError unless the layers are solid, off the axis and bonded face to face."""
        grids = [np.array(layer.place(*LATTICE)) for layer in self.layers]
        for layer, (r, z) in zip(self.layers, grids, strict=True):
            # Twice each cell's area, as the cross product of its diagonals.
            area = (r[1:, 1:] - r[:-1, :-1]) * (z[:-1, 1:] - z[1:, :-1])
            area -= (z[1:, 1:] - z[:-1, :-1]) * (r[:-1, 1:] - r[1:, :-1])
            if not (area * area[0, 0] > 0).all():
                raise ValueError(f"the {layer.name} has no thickness or folds over itself")
            if r.min() < 0:
                raise ValueError(f"the {layer.name} crosses the axis")
        for layer, before, after in zip(self.layers[1:], grids, grids[1:], strict=False):
            if abs(before[..., -1] - after[..., 0]).max() > 1e-6:
                raise ValueError(f"the {layer.name} does not meet the layer before it face to face")
