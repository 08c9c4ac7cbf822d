"""A stored model of either kind as a function from rows to rows, for a model server."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from windtwin.data.scada.fleet import fleet_from_frame
from windtwin.data.tables import Table
from windtwin.models.surrogate import Surrogate
from windtwin.models.temperature.card import FILE


def served(folder: Path) -> Callable[[Any], pd.DataFrame]:
    """It also takes a mapping of columns, which is how MLflow's server passes `inputs`."""
    answer = (
        _forecaster(folder)
        if (folder / FILE).exists()
        else partial(_predict, Surrogate.load(folder))
    )

    def call(rows: Any) -> pd.DataFrame:
        if isinstance(rows, Mapping):
            rows = {name: np.ravel(values) for name, values in rows.items()}
        return answer(pd.DataFrame(rows))

    return call


def _predict(surrogate: Surrogate, designs: pd.DataFrame) -> pd.DataFrame:
    return surrogate.predict(Table(designs)).set_axis(designs.index)


def _forecaster(folder: Path) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """Takes rows of an export, and forecasts from each turbine's last."""
    from windtwin.models.temperature.model import TemperatureModel  # it imports PyTorch
    from windtwin.models.temperature.track import tracks_of

    model = TemperatureModel.load(folder)

    def forecast(readings: pd.DataFrame) -> pd.DataFrame:
        if isinstance(readings.index, pd.DatetimeIndex):
            readings = readings.reset_index()
        fleet = fleet_from_frame(readings, model.card.reading(), model.card.needs())
        for note in fleet.notes:
            warnings.warn(note, stacklevel=2)
        return pd.concat(map(model.forecast, tracks_of(fleet)), ignore_index=True)

    return forecast
