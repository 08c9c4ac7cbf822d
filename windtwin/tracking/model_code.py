"""The code that MLflow stores with a model and runs to load it, so that nothing is pickled."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.pyfunc import PythonModel


class WindtwinModel(PythonModel):
    def load_context(self, context: Any) -> None:
        if not find_spec("windtwin"):
            sys.path.append(context.artifacts["source"])
        from windtwin.models.serving import served

        self.answer = served(Path(context.artifacts["model"]))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        return self.answer(model_input)


mlflow.models.set_model(WindtwinModel())
