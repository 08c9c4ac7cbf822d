"""What Ansys is asked to model: which layers, how far round the axis, and how they are held."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from windtwin.fem.backends.ansys.profile import thickness
from windtwin.fem.section import Layer, Section

FIXED, MOVING, MIRROR, START, END = (
    f"NS_{name}" for name in ("FIXED", "MOVING", "MIRROR", "START", "END")
)
OUTLINE_TOLERANCE = 0.003  # of the thinnest rubber layer


@dataclass(frozen=True)
class Piece:
    """Layers swept about z. The fixed and moving sheets are rigid, so only their faces appear."""

    layers: tuple[Layer, ...]
    angles: tuple[float, float]  # degrees from x, where the sweep starts and ends
    holds: dict[str, str]  # the axes along which each named selection cannot move
    vertical: str
    lateral: str
    share: float = 1.0  # of the whole specimen, and so of its forces
    rigid: bool = True  # or else the moving face may spread and shrink in its plane

    @classmethod
    def of(cls, section: Section) -> Self:
        """Half of a ring or of a mirrored shell: the loads leave one plane of symmetry."""
        if section.is_ring:
            return cls(
                section.layers, (0, 180), {FIXED: "XYZ", START: "Y", END: "Y"}, "Z", "X", 0.5
            )
        angles = (-section.half_angle, section.half_angle)
        if section.mirrored:
            return cls(section.layers, angles, {FIXED: "XYZ", MIRROR: "Z"}, "X", "Y", 0.5)
        return cls(section.layers, angles, {FIXED: "XYZ"}, "X", "Y")

    @property
    def sweep(self) -> float:
        return self.angles[1] - self.angles[0]

    @property
    def thinnest_rubber(self) -> float:
        return min(thickness(layer) for layer in self.layers if layer.kind == "rubber")

    @property
    def tolerance(self) -> float:
        return OUTLINE_TOLERANCE * self.thinnest_rubber

    @property
    def touches_axis(self) -> bool:
        return min(layer.outline()[:, 0].min() for layer in self.layers) < self.tolerance

    def volume(self, layer: Layer) -> float:
        return layer.volume_per_radian() * np.radians(self.sweep)


def layer_selection(number: int, faces: str = "") -> str:
    """Names the body of a layer, counted from 1, or its start, end, before or after faces."""
    return f"NS_LAYER{number}_{faces.upper() or 'BODY'}"
