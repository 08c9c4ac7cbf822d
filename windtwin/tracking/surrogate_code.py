"""The code that MLflow stores with a surrogate and runs to load it, so that nothing is pickled."""

from pathlib import Path
from typing import Any

import mlflow
from mlflow.pyfunc import PythonModel

from windtwin.data.tables import Table
from windtwin.models.surrogate import Surrogate


class SurrogateModel(PythonModel):
    def load_context(self, context: Any) -> None:
        self.surrogate = Surrogate.load(Path(context.artifacts["model"]))

    # MLflow would read annotations here as a schema, and has none for a DataFrame.
    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        return self.surrogate.predict(Table(model_input))


mlflow.models.set_model(SurrogateModel())
