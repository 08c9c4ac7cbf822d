"""Stress and tangent of the mixed hyperelastic energy at all integration points.

The energy per unit reference volume is

    W(I1, I2) + p (J - 1) + k (J - 1)² - p² / (2 (K - 2 k)),

with W the `Polynomial` in the isochoric invariants, p the pressure unknown and K the bulk
modulus. The weak pressure field lets J stray from 1 at single points, and bonded corners then
fold; the k term resists that and, being taken out of K, leaves the material unchanged.

Everything is differentiated by the current base vectors g[a] = dx / d(element coordinate a), so
that element integrals become products with tables that are the same for every element. Arrays
end in the point axis, which lets the compiler vectorise.
"""

import numpy as np
from numba import njit

from windtwin.common.arrays import Floats
from windtwin.common.compiled import compiled

FLAT = 0.25


@compiled
def first_invariant_slopes(
    excess: float, c10: float, c20: float, c30: float
) -> tuple[float, float]:
    """dW/dI1 and d²W/dI1² at I1 - 3 = `excess`.

    With c30 < 0 the cubic turns over, far beyond any data it was fitted to, and the material
    would collapse. Past its maximum dW/dI1 is therefore held.
    """
    if c30 < 0 < c20:
        excess = min(excess, -c20 / (3 * c30))
    return c10 + excess * (2 * c20 + 3 * c30 * excess), 2 * c20 + 6 * c30 * excess


@compiled
def kinematics(g: Floats, metric: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """From base vectors g (3, 3, n) and the inverse reference metric (3, 3, n), return

    f = dI1/dg / 2, the left Cauchy-Green tensor b, m = dI2/dg / 2 and the cofactors of g, each
    (3, 3, n), and the rows I1, I2 (of b, not isochoric) and det g.
    """
    n = g.shape[2]
    f, b, m, cofactor = np.empty_like(g), np.empty_like(g), np.empty_like(g), np.empty_like(g)
    scalars = np.zeros((3, n))
    for a in range(3):
        for i in range(3):
            a1, a2, i1, i2 = (a + 1) % 3, (a + 2) % 3, (i + 1) % 3, (i + 2) % 3
            for p in range(n):
                f[a, i, p] = _dot(metric, a, g, i, p)
            for p in range(n):
                cofactor[a, i, p] = g[a1, i1, p] * g[a2, i2, p] - g[a1, i2, p] * g[a2, i1, p]
    for i in range(3):
        for j in range(3):
            for p in range(n):
                b[i, j, p] = _dot(f, i, g, j, p)
        for p in range(n):
            scalars[0, p] += b[i, i, p]
            scalars[2, p] += g[0, i, p] * cofactor[0, i, p]
    for a in range(3):
        for i in range(3):
            for p in range(n):
                turned = b[i, 0, p] * f[a, 0, p] + b[i, 1, p] * f[a, 1, p] + b[i, 2, p] * f[a, 2, p]
                m[a, i, p] = scalars[0, p] * f[a, i, p] - turned
            for p in range(n):
                scalars[1, p] += 0.5 * m[a, i, p] * g[a, i, p]
    return f, b, m, cofactor, scalars


@njit(inline="always")
def _dot(left: Floats, i: int, right: Floats, j: int, p: int) -> float:
    """Entry (i, j) of leftᵀ right at point p."""
    return (
        left[0, i, p] * right[0, j, p]
        + left[1, i, p] * right[1, j, p]
        + left[2, i, p] * right[2, j, p]
    )


@compiled
def respond(
    g: Floats,
    pressure: Floats,
    metric: Floats,
    jacobian: Floats,
    volume: Floats,
    constants: Floats,
    tangent: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Derivatives of the energy, each times the point's `volume`.

    `jacobian` (n,) is det g before loading, and `constants` (5, n) holds c10, c20, c30, c01, k.
    Returns the stress d/dg (3, 3, n), J (n,) and the coupling dJ/dg (3, 3, n). Unless it is
    empty, `tangent[a, b, i, j]` is filled with d²/(dg[a, i] dg[b, j]).
    """
    n = g.shape[2]
    f, b, m, cofactor, scalars = kinematics(g, metric)
    ratio = scalars[2] / jacobian
    # Derivatives by I1, I2 and L = ln J. Those by L are divided by det g, once for each L, since
    # dL/dg is the cofactor over det g.
    d1, d2, dl = np.empty(n), np.empty(n), np.empty(n)
    d11, d1l, d2l, dll = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    for p in range(n):
        j, per_det, w = ratio[p], 1 / scalars[2, p], volume[p]
        s = np.exp(-2 / 3 * np.log(j))
        i1, i2 = s * scalars[0, p], s * s * scalars[1, p]
        w1, w11 = first_invariant_slopes(i1 - 3, constants[0, p], constants[1, p], constants[2, p])
        w2, k = constants[3, p], constants[4, p]
        squeeze = j * (pressure[p] + 2 * k * (j - 1))
        d1[p], d2[p], d11[p] = w * w1 * s, w * w2 * s * s, w * w11 * s * s
        dl[p] = w * per_det * (squeeze - 2 / 3 * w1 * i1 - 4 / 3 * w2 * i2)
        d1l[p] = -2 / 3 * w * per_det * s * (w1 + w11 * i1)
        d2l[p] = -4 / 3 * per_det * d2[p]
        curvature = 4 / 9 * i1 * (w1 + w11 * i1) + 16 / 9 * w2 * i2 + squeeze + 2 * k * j * j
        dll[p] = w * per_det * per_det * curvature

    stress, coupling = np.empty_like(g), np.empty_like(g)
    for a in range(3):
        for i in range(3):
            for p in range(n):
                h = cofactor[a, i, p]
                stress[a, i, p] = 2 * (d1[p] * f[a, i, p] + d2[p] * m[a, i, p]) + dl[p] * h
            for p in range(n):
                coupling[a, i, p] = cofactor[a, i, p] * volume[p] / jacobian[p]
    if tangent.size == 0:
        return stress, ratio, coupling

    h, t, direct = cofactor, np.empty_like(g), np.empty(n)
    swap = dl / scalars[2]
    for a in range(3):
        for i in range(3):
            for p in range(n):
                t[a, i, p] = (
                    2 * (d1l[p] * f[a, i, p] + d2l[p] * m[a, i, p]) + dll[p] / 2 * h[a, i, p]
                )
    for a in range(3):
        for c in range(a, 3):
            for p in range(n):
                ff = f[a, 0, p] * f[c, 0, p] + f[a, 1, p] * f[c, 1, p] + f[a, 2, p] * f[c, 2, p]
                direct[p] = 2 * ((d1[p] + d2[p] * scalars[0, p]) * metric[a, c, p] - d2[p] * ff)
            for i in range(3):
                for j in range(3):
                    out, delta = tangent[a, c, i, j], 1.0 if i == j else 0.0
                    for p in range(n):
                        out[p] = (
                            4 * (d11[p] + d2[p]) * f[a, i, p] * f[c, j, p]
                            + t[a, i, p] * h[c, j, p]
                            + h[a, i, p] * t[c, j, p]
                            - swap[p] * h[c, i, p] * h[a, j, p]
                            - 2 * d2[p] * (f[c, i, p] * f[a, j, p] + b[i, j, p] * metric[a, c, p])
                            + delta * direct[p]
                        )
                    for p in range(n if c > a else 0):
                        tangent[c, a, j, i, p] = out[p]
    return stress, ratio, coupling


@compiled
def stop_rollover(
    g: Floats, normal: Floats, strength: Floats, stress: Floats, tangent: Floats
) -> None:
    """Add to `stress` and `tangent` the energy strength (FLAT - rise)³ / 3, where rise < FLAT.

    Hard-pressed rubber bulges until it lies on the steel. With no contact it would curl on through
    the sheet, at a load that depends only on the mesh. This stands in for that contact: `rise`,
    the part of a line through the layer that is still `normal` (3, n) to the layer, starts at 1
    and is resisted as it nears 0.
    """
    for p in range(g.shape[2]):
        gap = FLAT - normal[0, p] * g[1, 0, p] - normal[2, p] * g[1, 2, p]
        if gap > 0:
            for i in range(3):
                stress[1, i, p] -= strength[p] * gap * gap * normal[i, p]
                for j in range(3 if tangent.size else 0):
                    tangent[1, 1, i, j, p] += 2 * strength[p] * gap * normal[i, p] * normal[j, p]
