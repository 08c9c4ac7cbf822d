"""Least-squares constants that are stable over their data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.common.errors import WindtwinError, suggest
from windtwin.fem.fitting.curves import Curve, Curves
from windtwin.fem.fitting.modes import (
    THINNING,
    nominal_stress,
    slope_per_constant,
    stable_range,
    stress_per_constant,
)
from windtwin.fem.materials import LAWS, Polynomial, usual_law_name

# The least slope that a stable fit keeps, as a share of its slope at rest.
MARGIN = 0.02


@dataclass(frozen=True)
class MaterialFit:
    law: str
    constants: dict[str, float]
    curves: list[Curve]
    origin: str

    @property
    def energy(self) -> Polynomial:
        return Polynomial(**self.constants)

    @property
    def errors(self) -> dict[str, dict[str, float]]:
        """By mode: the root mean square error in MPa, and in percent of the stress's own."""
        errors: dict[str, dict[str, float]] = {}
        for curve in self.curves:
            misfit = np.linalg.norm(
                nominal_stress(self.energy, curve.mode, curve.stretch) - curve.stress
            )
            errors[curve.mode] = {
                "rms": float(misfit / np.sqrt(len(curve.stress))),
                "percent": float(100 * misfit / np.linalg.norm(curve.stress)),
                "points": len(curve.stress),
            }
        return errors

    @property
    def stable_stretch(self) -> dict[str, tuple[float, float]]:
        return {mode: stable_range(self.energy, mode) for mode in THINNING}


def fit_law(law: str, curves: list[Curve], stable: bool = True) -> MaterialFit:
    """Minimise the squared error of nominal stress, which is linear in the constants.

    If `stable`, force must rise with stretch in all three modes over the stretches of the data,
    whichever modes were tested.
    """
    if (law := usual_law_name(law)) not in LAWS:
        raise WindtwinError(f"unknown law '{law}'; {suggest(law, LAWS)}")
    if not curves:
        raise WindtwinError(
            "give a uniaxial, equibiaxial or pure-shear curve, or a Shore A hardness"
        )
    names = LAWS[law]
    used = [Polynomial._fields.index(name) for name in names]
    terms = np.vstack([stress_per_constant(curve.mode, curve.stretch) for curve in curves])[:, used]
    scale = np.linalg.norm(terms, axis=0) + 1e-300
    if np.linalg.matrix_rank(terms / scale, 1e-8) < len(names):
        raise WindtwinError(
            f"these readings cannot determine {', '.join(names)}; add stretches or another mode, "
            "or fit neo-hooke"
        )
    limits = np.eye(4)[:1]  # c10 is never negative
    if stable:
        stretch = np.concatenate([[1.0], *(curve.stretch for curve in curves)])
        grid = np.geomspace(stretch.min() / 1.005, stretch.max() * 1.005, 200)
        rows = [
            slope_per_constant(m, grid) - MARGIN * slope_per_constant(m, np.ones(1))
            for m in THINNING
        ]
        limits = np.vstack([limits - 1e-3 * np.array([1, 0, 0, 1]), [1, 0, 0, 1], *rows])
    stress = np.concatenate([curve.stress for curve in curves])
    values = _least_squares_in_cone(terms / scale, stress, limits[:, used] / scale) / scale
    origin = f"fitted to {', '.join(curve.source for curve in curves)}"
    return MaterialFit(law, dict(zip(names, values.tolist(), strict=True)), curves, origin)


def estimate_from_shore(hardness: float) -> MaterialFit:
    if not 20 <= hardness <= 85:
        raise WindtwinError(f"Shore A {hardness:g} is outside 20 to 85, where the estimate holds")
    return MaterialFit(
        "neo-hooke",
        {"c10": _gent(hardness) / 6},
        [],
        f"estimated from Shore A {hardness:g}, not measured",
    )


def stiffening_per_shore(shear_modulus: float) -> float:
    """The share by which one more point of Shore A raises a compound's modulus."""
    hardness = np.arange(20, 91.0)
    moduli = _gent(hardness)
    return float(np.interp(3 * shear_modulus, moduli, np.gradient(np.log(moduli))))


def _gent(hardness: Any) -> Any:
    """Gent's relation between Shore A hardness and Young's modulus in MPa."""
    return 0.0981 * (56 + 7.62336 * hardness) / (0.137505 * (254 - 2.54 * hardness))


def resolve_compound(given: Any) -> Any:
    """A study's compound table with `curves` or `shore_a` replaced by constants."""
    if not isinstance(given, dict) or not {"curves", "shore_a"} & set(given):
        return given
    rest = dict(given)
    curves, hardness = rest.pop("curves", None), rest.pop("shore_a", None)
    if None not in (curves, hardness) or set(rest) & set(Polynomial._fields):
        raise ValueError("give constants, curves or shore_a, but only one of them")
    try:
        if curves is not None:
            fit = fit_law(str(rest.get("law", "")), Curves.model_validate(curves).read())
        elif not isinstance(hardness, int | float):
            raise ValueError(f"shore_a should be a number, not {hardness!r}")
        else:
            fit = estimate_from_shore(hardness)
    except WindtwinError as error:
        raise ValueError(str(error)) from None
    return {"law": fit.law, **rest, **fit.constants, "origin": fit.origin}


def _least_squares_in_cone(terms: Floats, target: Floats, limits: Floats) -> Floats:
    """Minimise |terms c - target| subject to limits c >= 0.

    With terms = Q R and u = R c this projects Qᵀ target on a cone, and what the projection
    removes is a non-negative least-squares problem.
    """
    from scipy.optimize import nnls

    q, r = np.linalg.qr(terms)
    normals = np.linalg.solve(r.T, limits.T)
    normals /= np.linalg.norm(normals, axis=0)
    free = q.T @ target
    return np.linalg.solve(r, free + normals @ nnls(normals, -free)[0])
