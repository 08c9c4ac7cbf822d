"""The evidence that a simulation can be trusted: mesh convergence and agreement with tests."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from windtwin.fem.convergence import MeshStudy
from windtwin.fem.validation import TOLERANCE, Validation
from windtwin.reports.page import Chapter, Picture, labelled
from windtwin.reports.style import BLUE, GREEN, GREY, ORANGE, panels, styled


def mesh_chapter(mesh: MeshStudy | None, units: dict[str, str]) -> Chapter:
    heading = "Mesh convergence"
    if mesh is None or mesh.checks.empty:
        return Chapter(heading, [*mesh.faults] if mesh else ["Not run."])
    checks = mesh.checks
    table = pd.DataFrame(
        {
            "Output": [labelled(name, units) for name in checks.index],
            f"At level {mesh.level}": checks.value,
            "From finer meshes (%)": checks.gap.round(2),
            "Limit (%)": checks.tolerance,
            "Estimated error (%)": checks.estimated_error.round(2),
        }
    )
    unsolved = [
        f"Level {level} gave no result and is left out: {row.detail}."
        for level, row in mesh.meshes.query("status != 'ok'").iterrows()
    ]
    return Chapter(
        heading,
        [
            "The simulation divides the part into a mesh of elements, finer at each level. "
            f"Results use level {mesh.level}, which must lie within the limit of every finer mesh. "
            "The error is estimated by extrapolating to an infinitely fine one.",
            table,
            *mesh.faults,
            *unsolved,
            Picture(
                "convergence",
                _convergence(mesh),
                "The band is the limit; the ring marks the mesh in use.",
            ),
        ],
    )


def validation_chapter(
    validation: Validation | None, units: dict[str, str], heading: str = "Agreement with tests"
) -> Chapter:
    if validation is None:
        return Chapter(heading, ["Not run."])
    blocks: list = [f"Verdict: {validation.verdict}.", *validation.faults]
    if not validation.tests.empty:
        for fitted, tests in validation.tests.groupby("fitted"):
            used = "Tests that the model was calibrated to. Agreement with them proves little:"
            blocks += [used if fitted else "Independent tests:", tests_table(tests, units)]
        caption = f"Simulation against each test. The band is the {TOLERANCE:g}% limit."
        blocks.append(
            Picture(heading.lower().replace(" ", "-"), _deviations(validation.tests), caption)
        )
    return Chapter(heading, blocks)


def tests_table(tests: pd.DataFrame, units: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Test": tests["name"],
            "Source": tests.source,
            "Output": [labelled(name, units) for name in tests.output],
            "Tested": tests.measured,
            "Simulated": tests.simulated,
            "Error (%)": tests.error.round(1),
        }
    )


@styled()
def _convergence(mesh: MeshStudy) -> Figure:
    figure, all_axes = panels(len(mesh.checks))
    for axes, (name, check) in zip(all_axes, mesh.checks.iterrows(), strict=True):
        values = mesh.meshes[str(name)].dropna()
        change = 100 * (values / values.iloc[-1] - 1).fillna(0)
        axes.axhspan(-check.tolerance, check.tolerance, color=GREEN, alpha=0.12, linewidth=0)
        axes.plot(change, marker="o", markersize=4)
        axes.plot(
            mesh.level, change[mesh.level], "o", markersize=11, fillstyle="none", color=ORANGE
        )
        axes.set(title=name, xlabel="mesh level", xticks=mesh.meshes.index)
    all_axes[0].set_ylabel("from the finest mesh (%)")
    return figure


@styled()
def _deviations(tests: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(7, 0.9 + 0.3 * min(len(tests), 60)), layout="constrained")
    axes = figure.add_subplot()
    deviation = 100 * (tests.simulated / tests.measured - 1)
    axes.axvspan(-TOLERANCE, TOLERANCE, color=GREEN, alpha=0.12, linewidth=0)
    axes.barh(range(len(tests)), deviation, 0.5, color=np.where(tests.fitted, GREY, BLUE))
    names = [
        name[:40] + " (fitted)" * fitted
        for name, fitted in zip(tests["name"], tests.fitted, strict=True)
    ]
    axes.set_yticks(range(len(tests)), names)
    axes.set(xlabel="simulated above tested (%)", ylim=(len(tests) - 0.4, -0.6))
    axes.axvline(0, color="black", linewidth=0.6)
    return figure
