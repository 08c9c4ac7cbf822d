"""Closed forms for the three standard tests on incompressible rubber."""

from typing import Literal

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.materials import Polynomial

Mode = Literal["uniaxial", "equibiaxial", "pure_shear"]
# With stretch x, the free direction stretches by x to minus this power.
THINNING: dict[Mode, float] = {"uniaxial": 0.5, "equibiaxial": 2.0, "pure_shear": 1.0}
SEARCHED = (0.1, 10.0)


def stress_per_constant(mode: Mode, stretch: np.ndarray) -> Floats:
    """Nominal stress for a unit value of each `Polynomial` constant, shaped (n, 4).

    With principal stretches x, y and z, of which z is free: P = 2 (x² - z²)(W1 + y² W2) / x.
    """
    x, z = stretch, stretch ** -THINNING[mode]
    y = 1 / (x * z)
    excess = x**2 + y**2 + z**2 - 3
    slopes = np.column_stack([np.ones_like(x), 2 * excess, 3 * excess**2, y**2])
    return (2 * (x**2 - z**2) / x)[:, None] * slopes


def slope_per_constant(mode: Mode, stretch: Floats) -> Floats:
    """dP/dx likewise, by a complex step."""
    return stress_per_constant(mode, stretch + 1e-20j).imag / 1e-20


def nominal_stress(energy: Polynomial, mode: Mode, stretch: Floats) -> Floats:
    return stress_per_constant(mode, stretch) @ np.array(energy)


def stable_range(energy: Polynomial, mode: Mode) -> tuple[float, float]:
    """The stretches round 1, within `SEARCHED`, between which force rises with stretch."""
    ends = []
    for end in SEARCHED:
        stretch = np.geomspace(1, end, 2000)
        falling = slope_per_constant(mode, stretch) @ np.array(energy) <= 0
        ends.append(float(stretch[max(falling.argmax() - 1, 0)]) if falling.any() else end)
    return ends[0], ends[1]
