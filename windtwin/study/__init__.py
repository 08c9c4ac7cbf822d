"""The study file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from windtwin.common.settings import checked
from windtwin.data.study_file import read_study_file
from windtwin.examples import find_study
from windtwin.study.base import Study
from windtwin.study.function import FunctionStudy
from windtwin.study.mount import MountStudy

__all__ = ["FunctionStudy", "MountStudy", "Study", "load_study"]


def load_study(study: str | Path, changes: Mapping[str, Any] | None = None) -> Study:
    """Read and check a study file or shipped example.

    `changes` replaces values by dotted name, such as "solver.backend", unless they are None.
    """
    path = find_study(study)
    content = read_study_file(path, changes or {})
    kind = FunctionStudy if "evaluator" in content else MountStudy
    return checked(kind, content, f"{path.name}: ")
