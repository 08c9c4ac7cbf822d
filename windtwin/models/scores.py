"""How close predictions come to the truth."""

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats
from windtwin.models.card import Scores

NEAR_ZERO = 0.02  # of the median size


def score(outputs: list[str], rows: pd.DataFrame, predicted: pd.DataFrame) -> Scores:
    """Each output's measures, with the share of rows inside its interval if there is one."""
    scores = {}
    for name in outputs:
        true = rows[name].to_numpy(float)
        scores[name] = measures(true, predicted[name].to_numpy())
        if f"{name}_low" in predicted:
            low, high = (predicted[f"{name}_{end}"].to_numpy() for end in ("low", "high"))
            slack = 1e-12 * abs(true)
            inside = ((low <= true + slack) & (true - slack <= high))[~np.isnan(true + low)]
            scores[name]["coverage"] = float(inside.mean()) if len(inside) else None
    return scores


def measures(true: Floats, predicted: Floats) -> dict[str, float | None]:
    """R² = 1 - SSE / SST, mean absolute error, and that in percent; None where undefined.

    Percentages say little about an output that comes near zero. `error` always has a meaning: it
    is `mape`, or for such an output the mean absolute error in percent of the mean size.
    """
    known = ~np.isnan(true)
    true, errors = true[known], abs(predicted - true)[known]
    if not len(true) or not np.isfinite(errors).all():
        return dict.fromkeys(("r2", "mae", "mape", "error"))
    mape = None if reaches_zero(true) else float(100 * np.mean(errors / abs(true)))
    return {
        "r2": float(1 - np.mean(errors**2) / true.var()) if np.ptp(true) else None,
        "mae": float(errors.mean()),
        "mape": mape,
        "error": float(100 * np.mean(errors / yardstick(true))),
    }


def yardstick(values: Floats) -> Floats:
    """What errors are a share of: each value's size, or the mean size in a column near zero."""
    sizes = abs(values)
    is_small = sizes.min(axis=0) < NEAR_ZERO * np.median(sizes, axis=0)
    typical = np.where(sizes.any(axis=0), sizes.mean(axis=0), 1)
    return np.where(reaches_zero(values) | is_small, typical, sizes)


def reaches_zero(values: Floats) -> np.ndarray:
    """For each column."""
    return (np.nanmin(values, axis=0) <= 0) & (np.nanmax(values, axis=0) >= 0)
