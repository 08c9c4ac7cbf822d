"""Mixed Mooney-Rivlin for FElupe's integral forms, with derivatives in closed form for speed."""

from dataclasses import dataclass

import numpy as np
from felupe.math import det, dot, inv, transpose

from windtwin.common.arrays import Floats


@dataclass
class MixedMooneyRivlin:
    """W = c10 J^(-2/3) I1 + c01 J^(-4/3) I2 + p (J - 1) - p² / (2 bulk) + k (J - 1)².

    The constants hold one value per cell. Tensors have shape (3, 3, points, cells).
    """

    c10: Floats
    c01: Floats
    bulk: Floats
    k: float

    def gradient(self, fields: list[Floats]) -> list[Floats | None]:
        """The derivatives of W by F and p, and the state variables, of which there are none."""
        f, (p,), *_ = fields
        j, g, i1, i2, di2, a, b = self._invariants(f)
        by_log_j = j * (p + 2 * self.k * (j - 1)) - 2 / 3 * a * i1 - 4 / 3 * b * i2
        return [2 * a * f + b * di2 + by_log_j * g, (j - 1 - p / self.bulk)[None], None]

    def hessian(self, fields: list[Floats]) -> list[Floats]:
        """The second derivatives of W by (F, F), (F, p) and (p, p)."""
        f, (p,), *_ = fields
        j, g, i1, i2, di2, a, b = self._invariants(f)
        by_log_j = j * (p + 2 * self.k * (j - 1)) - 2 / 3 * a * i1 - 4 / 3 * b * i2
        by_log_j_twice = j * (p + 2 * self.k * (2 * j - 1)) + 4 / 9 * a * i1 + 16 / 9 * b * i2
        m = by_log_j_twice / 2 * g - 4 / 3 * (a * f + b * di2)

        tangent = np.einsum("nij...,nkl...->ijkl...", [m, g, 4 * b * f], [g, m, f])
        tangent -= np.einsum("nil...,nkj...->ijkl...", [by_log_j * g, 2 * b * f], [g, f])
        right, left = 2 * b * dot(transpose(f), f), 2 * b * dot(f, transpose(f))
        for i in range(3):
            right[i, i] -= 2 * (a + b * i1)
        for i in range(3):
            tangent[i, :, i, :] -= right
            tangent[:, i, :, i] -= left
        return [tangent, j * g, -np.ones_like(j) / self.bulk]

    def _invariants(self, f: Floats) -> tuple[Floats, ...]:
        """J, the inverse transpose of F, I1, I2, dI2/dF, dW/dI1 and dW/dI2."""
        j, c = det(f), dot(transpose(f), f)
        if j.min() <= 0:
            raise FloatingPointError("an element turned inside out")
        i1 = np.trace(c)
        i2 = (i1**2 - (c * c).sum(axis=(0, 1))) / 2
        scale = np.cbrt(j) ** -2
        g, di2 = transpose(inv(f, determinant=j)), 2 * (i1 * f - dot(f, c))
        return j, g, i1, i2, di2, self.c10 * scale, self.c01 * scale**2
