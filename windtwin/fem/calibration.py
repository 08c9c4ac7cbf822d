"""Fitting a few unknowns to physical tests, and telling whether the tests can fix them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import Field

from windtwin.common.arrays import Floats
from windtwin.common.errors import WindtwinError, suggest
from windtwin.common.settings import Settings
from windtwin.common.windows import parse_window
from windtwin.data.designs import Vocabulary
from windtwin.data.space import Parameter

# A rig is taken to repeat no better than this, however well the fit comes out.
LEAST_SCATTER = 0.01
# An unknown whose standard uncertainty is above this percentage counts as undetermined.
MAX_UNCERTAINTY = 25.0
DERIVATIVE_STEP = 5e-3


class CalibrationSettings(Settings):
    unknowns: tuple[str, ...] = Field(
        ("modulus_scale",), min_length=1, description="NAME or NAME=LOW:HIGH"
    )


@dataclass(frozen=True)
class Unknown:
    start: float
    low: float
    high: float


def find_unknowns(settings: CalibrationSettings, vocabulary: Vocabulary) -> dict[str, Unknown]:
    """Each unknown starts at its nominal value.

    Unless told otherwise it keeps within its range or, if it is fixed, within a factor of three.
    """
    space, unknowns = vocabulary.space, {}
    nominal = {**vocabulary.defaults, **space.design()}
    free = [
        name
        for name in vocabulary.numbers
        if name not in space.derived and nominal.get(name) is not None
    ]
    for name, low, high in map(parse_window, settings.unknowns):
        parameter = space.parameters.get(name, Parameter(nominal=0))
        if name not in free or parameter.choices:
            raise WindtwinError(
                f"'{name}' cannot be calibrated; {suggest(name, set(free) - {name})}"
            )
        start = nominal[name]
        usual = parameter.limits if parameter.is_sampled else sorted([start / 3, 3 * start])
        low, high = (
            given if np.isfinite(given) else end
            for given, end in zip((low, high), usual, strict=True)
        )
        if not low < high or (parameter.is_sampled and not usual[0] <= low < high <= usual[1]):
            raise WindtwinError(
                f"{name} needs bounds, within its range if it has one: write {name}=LOW:HIGH"
            )
        unknowns[name] = Unknown(float(np.clip(start, low, high)), float(low), float(high))
    return unknowns


@dataclass(frozen=True)
class Calibration:
    unknowns: pd.DataFrame  # before, after, low, high and uncertainty (percent), by name

    @property
    def values(self) -> dict[str, float]:
        return {str(name): float(f"{value:.5g}") for name, value in self.unknowns.after.items()}

    @property
    def doubts(self) -> list[str]:
        table, doubts = self.unknowns, []
        if vague := list(table.index[~(table.uncertainty <= MAX_UNCERTAINTY)]):
            doubts.append(
                f"the tests cannot determine {', '.join(vague)}: other values fit as well; fit "
                "fewer unknowns, or add tests in another direction or at another load"
            )
        margin = 1e-3 * (table.high - table.low)
        for name in table.index[
            (table.after < table.low + margin) | (table.after > table.high - margin)
        ]:
            if name not in vague:
                doubts.append(
                    f"{name} ran into its bound at {table.after[name]:.4g}; "
                    "widen it, or fit something else"
                )
        return doubts


def calibrate(
    errors: Callable[[Mapping[str, float]], Floats], unknowns: Mapping[str, Unknown]
) -> Calibration:
    """Minimise the squares of the tests' relative `errors`, which are NaN without a result.

    Uncertainties come from the derivatives J at the fit: the covariance is scatter² (JᵀJ)⁻¹.
    """
    from scipy.optimize import least_squares

    start, low, high = np.array([(u.start, u.low, u.high) for u in unknowns.values()]).T
    scale = np.where(start != 0, abs(start), (high - low) / 2)

    def misfit(scaled: Floats) -> Floats:
        return errors(dict(zip(unknowns, (scaled * scale).tolist(), strict=True)))

    def derivatives(scaled: Floats) -> Floats:
        steps = DERIVATIVE_STEP * np.where((scaled + DERIVATIVE_STEP) * scale > high, -1, 1)
        here = misfit(scaled)
        return np.nan_to_num(
            np.column_stack([misfit(scaled + step) - here for step in np.diag(steps)]) / steps
        )

    if not np.isfinite(misfit(start / scale)).all():
        raise WindtwinError("a tested design has no result before calibration; try it with solve")
    fit = least_squares(
        misfit,
        start / scale,
        derivatives,
        (low / scale, high / scale),
        xtol=1e-4,
        ftol=1e-6,
        max_nfev=40,
    )
    spare = len(fit.fun) - len(unknowns)
    scatter = max(LEAST_SCATTER, np.sqrt(fit.fun @ fit.fun / spare) if spare > 0 else 0)
    variance = np.linalg.inv(fit.jac.T @ fit.jac + 1e-10 * np.eye(len(unknowns))).diagonal()
    columns = {"before": start, "after": fit.x * scale, "low": low, "high": high}
    uncertainty = 100 * scatter * np.sqrt(variance)
    return Calibration(pd.DataFrame(columns | {"uncertainty": uncertainty}, index=list(unknowns)))
