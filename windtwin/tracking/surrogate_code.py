"""The code that MLflow stores with a surrogate and runs to load it, so that nothing is pickled."""

from pathlib import Path
from typing import Any

import mlflow
import numpy as np
import pandas as pd
from mlflow.pyfunc import PythonModel

from windtwin.data.tables import Table
from windtwin.models.surrogate import Surrogate


class SurrogateModel(PythonModel):
    def load_context(self, context: Any) -> None:
        self.surrogate = Surrogate.load(Path(context.artifacts["model"]))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """Also takes a mapping of columns, which is how MLflow's server passes `inputs`."""
        if isinstance(model_input, dict):
            model_input = pd.DataFrame({name: np.ravel(v) for name, v in model_input.items()})
        return self.surrogate.predict(Table(model_input)).set_axis(model_input.index)


mlflow.models.set_model(SurrogateModel())
