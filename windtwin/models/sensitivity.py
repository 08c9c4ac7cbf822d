"""Which parameters matter: Sobol indices and response curves, from a surrogate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import sobol_indices, uniform

from windtwin.common.arrays import Floats
from windtwin.data.space import Columns, DesignSpace

BASE_SAMPLES = 1024
CURVE_POINTS = 21


@dataclass(frozen=True)
class Sensitivity:
    """Shares of each output's variance (columns) by parameter (rows), over uniform ranges."""

    alone: pd.DataFrame  # first order
    total: pd.DataFrame  # with all interactions
    curves: dict[str, pd.DataFrame]  # by parameter: the outputs, indexed by its value


def sensitivity(
    space: DesignSpace,
    predict: Callable[[Columns], Mapping[str, Floats]],
    through: Mapping[str, object],
    samples: int = BASE_SAMPLES,
) -> Sensitivity:
    """The curves vary one parameter at a time from the design `through`.

    Sobol indices need independent parameters, so they take no notice of constraints.
    """
    curves = {}
    for name in space.sampled:
        parameter = space.parameters[name]
        values = np.array(parameter.choices or parameter.from_unit(np.linspace(0, 1, CURVE_POINTS)))
        curves[name] = pd.DataFrame(
            predict(space.complete({**through, name: values})), index=values
        )
    outputs = list(curves[space.sampled[0]])

    def model(unit: Floats) -> Floats:
        return np.array(list(predict(space.columns(unit.T)).values()))

    with np.errstate(invalid="ignore", divide="ignore"):  # a constant output has no shares
        found = sobol_indices(func=model, n=samples, dists=[uniform()] * len(space.sampled), rng=0)
    alone, total = (
        pd.DataFrame(np.reshape(shares, (len(outputs), -1)).T.clip(0, 1), space.sampled, outputs)
        for shares in (found.first_order, found.total_order)
    )
    return Sensitivity(alone, total, curves)
