"""The mesh gate: a mesh is fine enough when it is close to every finer one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats
from windtwin.fem.batch import Solve, tabulate
from windtwin.fem.evaluator import Design, MountEvaluator
from windtwin.fem.outputs import OUTPUTS

FINER_LEVELS = 2


def gap_to_finer(values: Floats) -> Floats:
    """For meshes from coarse to fine, each one's greatest gap to a finer one, in percent."""
    gaps = 100 * abs(values[:, None] / values[None, :] - 1)
    return np.triu(gaps, 1).max(axis=1)[:-1]


def extrapolate(levels: Sequence[int], values: Floats) -> float:
    """Richardson's limit: f in the least-squares fit of f + c / level.

    It takes the error as proportional to element size: bonded corners allow no better rate.
    """
    return float(np.polyfit(1 / np.array(levels), values, 1)[1])


@dataclass(frozen=True)
class MeshStudy:
    level: int  # the one that the study uses
    meshes: pd.DataFrame  # outputs and status, by level
    checks: pd.DataFrame  # value, gap, estimated_error and tolerance (percent), by output

    @property
    def faults(self) -> list[str]:
        if self.checks.empty:
            failed = self.meshes.loc[self.level :].query("status != 'ok'").iloc[0]
            return [f"mesh level {failed.name} gives no result ({failed.status}): {failed.detail}"]
        return [
            f"{name} at mesh level {self.level} is {check.gap:.1f}% from a finer mesh "
            f"(limit {check.tolerance:g}%); raise solver.mesh_level"
            for name, check in self.checks.iterrows()
            if not check.gap <= check.tolerance
        ]


def study_mesh(
    evaluator: MountEvaluator, design: Design, outputs: Sequence[str], solve: Solve
) -> MeshStudy:
    """Solve `design` from the coarsest mesh to two levels past the evaluator's own."""
    level = evaluator.solver.mesh_level
    levels = range(1, level + FINER_LEVELS + 1)
    results = [solve(evaluator.on_mesh(each), [design])[0] for each in levels]
    meshes = tabulate(results, outputs).set_axis(pd.Index(levels, name="level"))
    usable = meshes.loc[level:].query("status == 'ok'")
    checks = {}
    if len(usable) > 1 and usable.index[0] == level:
        for name in outputs:
            values = usable[name].to_numpy()
            if not values.any():  # such as the stress in a middle sheet that is not there
                values = np.ones_like(values)
            gap = gap_to_finer(values)[0]
            error = 100 * abs(values[0] / extrapolate(list(usable.index), values) - 1)
            checks[name] = {
                "value": usable[name].iloc[0],
                "gap": gap,
                "estimated_error": max(gap, error),
                "tolerance": OUTPUTS[name].mesh_tolerance,
            }
    return MeshStudy(level, meshes, pd.DataFrame.from_dict(checks, orient="index"))
