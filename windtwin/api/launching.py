"""Starting a flow on a study, after the last checks that need no server."""

from pathlib import Path
from typing import Any

from windtwin.common.workspace import Workspace
from windtwin.examples import find_study
from windtwin.flows.launch import launch
from windtwin.study import Study
from windtwin.study.earlier_results import earlier_results


def launch_on_study(
    flow: str, file: str | Path, study: Study, workspace: str | Path | None, **parameters: Any
) -> Any:
    study.solver.require_backend()
    study.finest.solver.require_backend()
    earlier_results(study)
    return launch(
        f"windtwin.flows.{flow}", Workspace.at(workspace), study=str(find_study(file)), **parameters
    )
