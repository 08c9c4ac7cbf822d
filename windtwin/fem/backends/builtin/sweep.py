"""Bases round the axis. The displacement is a sum of section functions times these."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.polynomial import legendre

from windtwin.common.arrays import Floats

RADIAL, HOOP, AXIAL = np.eye(3)[:, :, None]
END_CROWDING = 1.0


@dataclass(frozen=True, eq=False)
class Sweep:
    """Vector functions v(angle) at k quadrature angles, in each angle's (r, hoop, z) frame.

    Some functions are rigid translations. Only those are alive on the moving sheet, where all
    nodes share one unknown for each; these unknowns are the mount's deflections.
    """

    angles: Floats  # (k,) radians
    weights: Floats  # (k,) radians, mirror images included
    value: Floats  # (function, 3, k)
    turn: Floats  # (function, 3, k): dv/d angle
    pressure: Floats  # (mode, k)
    translations: tuple[int, ...]  # which functions move the sheet: vertically, then laterally

    def beyond(self, smaller: "Sweep") -> "Sweep":
        """The functions that this basis adds to one that it begins with."""
        skip, skip_pressure = len(smaller.value), len(smaller.pressure)
        moving = tuple(index - skip for index in self.translations if index >= skip)
        functions = self.value[skip:], self.turn[skip:], self.pressure[skip_pressure:]
        return Sweep(self.angles, self.weights, *functions, moving)

    @cached_property
    def gains(self) -> Floats:
        """(a, function, 3 k): base vector a gains this times the section function's `shape[a]`."""
        return np.stack([self.value, self.value, self.turn]).reshape(3, len(self.value), -1)


@cache
def fourier(harmonics: int) -> Sweep:
    """A full ring, symmetric about the plane of the lateral load. Zero harmonics is axisymmetry.

    Radial and axial displacement and pressure go as cos(n angle), hoop displacement as
    sin(n angle). A basis begins with the whole of every smaller one.
    """
    count = harmonics + 2 if harmonics else 1
    angle = (np.arange(count) + 0.5) * np.pi / count
    one, zero = np.ones(count), np.zeros(count)
    functions = [(AXIAL * one, AXIAL * zero), (RADIAL * one, RADIAL * zero)]
    for n in range(1, harmonics + 1):
        cos, sin = np.cos(n * angle), np.sin(n * angle)
        functions += [
            (RADIAL * cos - HOOP * sin, -n * (RADIAL * sin + HOOP * cos)),
            (RADIAL * cos + HOOP * sin, -n * (RADIAL * sin - HOOP * cos)),
            (AXIAL * cos, -n * AXIAL * sin),
        ]
    pressure = np.cos(np.arange(harmonics + 1)[:, None] * angle)
    weights = np.full(count, 2 * np.pi / count)
    return _sweep(angle, weights, functions, pressure, (0, 2) if harmonics else (0,))


@lru_cache(maxsize=16)
def arc(half_angle: float, terms: int, sideways: bool = False, extra_points: int = 1) -> Sweep:
    """A shell that spans ±`half_angle` radians about its crown, in Legendre polynomials.

    There are `terms` polynomials per component for loads towards the crown, which are symmetric,
    and `sideways` appends as many of the other parity. Their variable x is stretched near the free
    ends, angle = half_angle sin(c x) / sin(c), because the rubber bulges within one layer
    thickness of them. A translation stands in for the lowest radial polynomial of each parity.
    """
    x, weights = legendre.leggauss(2 * (terms + extra_points))
    if not sideways:
        x, weights = x[x > 0], 2 * weights[x > 0]
    scale = half_angle / np.sin(END_CROWDING)
    angle, rate = scale * np.sin(END_CROWDING * x), scale * END_CROWDING * np.cos(END_CROWDING * x)
    value = legendre.legval(x, np.eye(2 * terms))
    slope = legendre.legval(x, legendre.legder(np.eye(2 * terms))) / rate
    cos, sin = np.cos(angle), np.sin(angle)
    translations = [RADIAL * cos - HOOP * sin, RADIAL * sin + HOOP * cos]

    functions, pressure = [], []
    for parity in (0, 1) if sideways else (0,):
        functions.append((translations[parity], -_swing(translations[parity])))
        for direction, lowest in ((RADIAL, parity + 2), (HOOP, 1 - parity), (AXIAL, parity)):
            degrees = range(lowest, 2 * terms, 2)
            functions += [(direction * value[n], direction * slope[n]) for n in degrees]
        pressure += list(value[parity::2])
    return _sweep(
        angle, weights * rate, functions, np.array(pressure), (0, 3 * terms)[: 1 + sideways]
    )


def _sweep(
    angles: Floats,
    weights: Floats,
    functions: list[tuple[Floats, Floats]],
    pressure: Floats,
    translations: tuple[int, ...],
) -> Sweep:
    """Each function is given as its components and their derivatives by the angle."""
    value, slope = np.array(functions).swapaxes(0, 1)
    return Sweep(angles, weights, value, slope + _swing(value), pressure, translations)


def _swing(vectors: Floats) -> Floats:
    """What the turning of the frame adds to a derivative by the angle."""
    return np.cross(AXIAL, vectors, axis=-2)
