"""Stress and strain at any points of a solved body."""

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.common.compiled import compiled
from windtwin.fem.backends.builtin.grid import Points
from windtwin.fem.backends.builtin.material_point import first_invariant_slopes, kinematics
from windtwin.fem.materials import Compound, Steel


def stress_and_strain(
    points: Points, nodal: Floats, compound: Compound, steel: Steel
) -> tuple[Floats, Floats]:
    """Cauchy von Mises stress (MPa) and largest principal nominal strain, each of shape (n,)."""
    g = points.base + points.change_of_base(nodal)
    _, b, _, _, scalars = kinematics(g, points.metric)
    energies = np.array([steel.energy, compound.energy])
    return _from_stretch(b, scalars[2] / points.jacobian, points.is_rubber, energies)


@compiled
def _from_stretch(
    b: Floats, ratio: Floats, is_rubber: np.ndarray, energies: Floats
) -> tuple[Floats, Floats]:
    """With x the eigenvalues of the isochoric left Cauchy-Green tensor, the principal stresses are

        s = 2 (W1 x - W2 / x) / J + pressure,

    and von Mises stress does not depend on the pressure.
    """
    stress, strain = np.empty(len(ratio)), np.empty(len(ratio))
    for p in range(len(ratio)):
        # Between integration points a bonded corner may fold; it must rank high, not vanish.
        j = max(abs(ratio[p]), 1e-3)
        largest, middle = _two_largest_eigenvalues(b, p)
        scale = np.exp(-2 / 3 * np.log(j))
        x1, x2 = scale * largest, scale * middle
        x3 = 1 / (x1 * x2)
        c10, c20, c30, c01 = energies[int(is_rubber[p])]
        w1, _ = first_invariant_slopes(x1 + x2 + x3 - 3, c10, c20, c30)
        s1, s2, s3 = w1 * x1 - c01 / x1, w1 * x2 - c01 / x2, w1 * x3 - c01 / x3
        stress[p] = np.sqrt(2 * ((s1 - s2) ** 2 + (s2 - s3) ** 2 + (s3 - s1) ** 2)) / j
        strain[p] = np.sqrt(largest) - 1
    return stress, strain


@compiled
def _two_largest_eigenvalues(b: Floats, p: int) -> tuple[float, float]:
    """The trigonometric solution of the characteristic cubic of the symmetric b[:, :, p]."""
    mean = (b[0, 0, p] + b[1, 1, p] + b[2, 2, p]) / 3
    xx, yy, zz = b[0, 0, p] - mean, b[1, 1, p] - mean, b[2, 2, p] - mean
    xy, yz, zx = b[0, 1, p], b[1, 2, p], b[2, 0, p]
    radius = np.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + yz * yz + zx * zx)) / 6)
    determinant = xx * yy * zz + 2 * xy * yz * zx - xx * yz * yz - yy * zx * zx - zz * xy * xy
    cos = np.cos(np.arccos(min(1.0, max(-1.0, determinant / (2 * radius**3 + 1e-300)))) / 3)
    return mean + 2 * radius * cos, mean + radius * (np.sqrt(3 * (1 - cos * cos)) - cos)
