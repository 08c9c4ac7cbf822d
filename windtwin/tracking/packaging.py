"""A stored model in MLflow's format, which can be served where windtwin is not installed."""

import re
import warnings
from importlib.metadata import requires, version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from mlflow.pyfunc import save_model

PACKAGE = Path(__file__).parents[1]


def package(folder: Path, scratch: Path) -> str:
    """Write the model under `scratch`, and return its folder.

    windtwin's source goes with it. As a requirement, MLflow would fetch whatever PyPI has under
    that name.
    """
    with ZipFile(
        source := scratch / "windtwin.zip", "w", ZIP_DEFLATED, strict_timestamps=False
    ) as archive:
        for file in sorted(PACKAGE.rglob("*.py")):
            archive.write(file, file.relative_to(PACKAGE.parent))
    names = [
        re.split(r"[^\w.-]", line)[0] for line in requires("windtwin") or () if ";" not in line
    ]
    with warnings.catch_warnings(record=True):
        save_model(
            str(scratch / "model"),
            python_model=str(Path(__file__).with_name("model_code.py")),
            artifacts={"model": str(folder), "source": str(source)},
            pip_requirements=[f"{name}=={version(name).partition('+')[0]}" for name in names],
        )
    return str(scratch / "model")
