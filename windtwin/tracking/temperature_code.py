"""The code that MLflow stores with a temperature model and runs to load it; nothing is pickled."""

from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.pyfunc import PythonModel

from windtwin.data.scada.fleet import fleet_from_frame
from windtwin.models.temperature.model import TemperatureModel
from windtwin.models.temperature.track import tracks_of


class TemperatureForecaster(PythonModel):
    """Takes rows of an export, and forecasts from each turbine's last."""

    def load_context(self, context: Any) -> None:
        self.model = TemperatureModel.load(Path(context.artifacts["model"]))

    # MLflow would read annotations here as a schema, and has none for a DataFrame.
    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        card = self.model.card
        fleet = fleet_from_frame(model_input, card.reading(), card.needs())
        return pd.concat(map(self.model.forecast, tracks_of(fleet)), ignore_index=True)


mlflow.models.set_model(TemperatureForecaster())
