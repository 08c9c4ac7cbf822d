"""A design against its specification, for a reader who has never seen this tool."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from windtwin.models.search.specification import Specification
from windtwin.models.search.tolerance import DRAWS, Spread
from windtwin.models.search.verified import Candidate, Outcome
from windtwin.reports.page import Chapter, Picture, labelled
from windtwin.reports.style import GREEN, ORANGE, panels, styled

MEANINGS = {
    "vertical_stiffness": "Force per mm of deflection under the rated load",
    "lateral_stiffness": "Force per mm of sideways deflection",
    "rubber_stress": "Von Mises stress that 99% of the rubber stays below",
    "rubber_strain": "Stretching that 99% of the rubber stays below; 1 doubles a length",
    "sheet_stress": "Von Mises stress that 99% of the middle steel stays below",
    "sheet_utilisation": "That stress over the allowable one",
    "deflection": "Under the rated load",
    "natural_frequency": "Of the carried mass, bouncing on the mount",
    "preload": "Clamping force",
}


def requirements_chapter(
    chosen: Candidate,
    specification: Specification,
    units: dict[str, str],
    mesh_errors: dict[str, float],
) -> Chapter:
    requirements, values = specification.requirements, chosen.values
    margins = {r.name: 100 * float(r.margin(values[r.name])) for r in requirements}
    table = pd.DataFrame(
        {
            "Quantity": labelled(r.name, units),
            "Meaning": MEANINGS.get(r.name, ""),
            "Required": r.window,
            "Calculated": values[r.name],
            "Margin (%)": round(margins[r.name], 2),
            "Met": "yes" if margins[r.name] >= 0 else "NO",
        }
        for r in requirements
    )
    blocks: list = [
        "Every value below comes from a simulation of this very design. The margin is its distance "
        "from the nearer limit, as a share of that limit.",
        table if requirements else None,
    ]
    for name, sign in specification.objectives.items():
        aim = "low" if sign > 0 else "high"
        value = f"{values[name]:.4g} {units.get(name, '')}".strip()
        blocks.append(f"{name} was to be as {aim} as possible, and is {value}.")
    if tight := [
        name for name, margin in margins.items() if 0 <= margin < mesh_errors.get(name, 0)
    ]:
        blocks.append(
            f"The margin on {', '.join(tight)} is smaller than the simulation's estimated "
            "numerical error. A real part may fall either side of the limit; narrow the window to "
            "leave room."
        )
    return Chapter("The requirements", blocks)


def front_chapter(
    outcome: Outcome,
    chosen: Candidate,
    specification: Specification,
    columns: list[str],
    units: dict[str, str],
) -> Chapter:
    rows = pd.DataFrame([candidate.values for candidate in outcome.designs])
    table = rows[list(dict.fromkeys([*specification.names, *columns]))].rename(
        columns=lambda n: labelled(n, units)
    )
    position = outcome.designs.index(chosen)
    return Chapter(
        "The trade-off",
        [
            "The aims compete: among these designs, gaining in one costs in another. All were "
            f"simulated and meet the requirements. This report describes number {position + 1}.",
            Picture(
                "pareto-front",
                _front(rows, list(specification.objectives), position, units),
                "The ring marks it.",
            ),
            table.set_axis(range(1, len(table) + 1)).T.reset_index(names="Number"),
        ],
    )


def tolerance_chapter(
    chosen: Candidate, spread: Spread, specification: Specification, units: dict[str, str]
) -> Chapter:
    drawn, units = spread.drawn(chosen.values), units | {"hardness": "Shore A"}
    scatter = ", ".join(
        f"{name} {value:g} {units.get(name, '')}".strip()
        for name, value in specification.scatter.items()
    )
    wanted = (
        f" At least {specification.pass_share:g}% were required."
        if specification.pass_share
        else ""
    )
    table = pd.DataFrame(
        {
            "Requirement": str(r),
            "Parts that pass (%)": round(100 * (r.margin(drawn[r.name]) >= 0).mean(), 1),
            "Main cause of scatter": max(
                spread.causes[r.name], key=spread.causes[r.name].__getitem__
            ),
        }
        for r in specification.requirements
    )
    return Chapter(
        "Manufacturing scatter",
        [
            f"An estimated {spread.pass_share(chosen.values, specification):.1f}% of parts would "
            f"meet every requirement.{wanted} This takes independent, normal scatter with the "
            f"standard deviations {scatter}, and carries simulations either side of the design "
            f"over to {DRAWS} drawn parts.",
            table,
            Picture(
                "scatter", _histograms(drawn, specification, units), "The band is what is required."
            ),
        ],
    )


@styled()
def _front(
    rows: pd.DataFrame, objectives: list[str], position: int, units: dict[str, str]
) -> Figure:
    first, *others = objectives
    figure, all_axes = panels(len(others), height=3.4)
    for axes, name in zip(all_axes, others, strict=True):
        axes.plot(rows[first], rows[name], "o")
        axes.plot(
            rows[first][position],
            rows[name][position],
            "o",
            markersize=13,
            fillstyle="none",
            color=ORANGE,
        )
        for row, point in enumerate(zip(rows[first], rows[name], strict=True), 1):
            axes.annotate(str(row), point, (7, 5), textcoords="offset points")
        axes.set(xlabel=labelled(first, units), ylabel=labelled(name, units))
    return figure


@styled()
def _histograms(drawn: dict, specification: Specification, units: dict[str, str]) -> Figure:
    figure, all_axes = panels(len(specification.requirements), height=2.2)
    for axes, r in zip(all_axes, specification.requirements, strict=True):
        axes.hist(drawn[r.name], bins=25)
        seen = [*axes.get_xlim(), *(limit for limit in (r.low, r.high) if np.isfinite(limit))]
        pad = 0.05 * np.ptp(seen)
        left, right = min(seen) - pad, max(seen) + pad
        axes.axvspan(
            max(r.low, left), min(r.high, right), color=GREEN, alpha=0.15, linewidth=0, zorder=0
        )
        axes.set(xlabel=labelled(r.name, units), xlim=(left, right), yticks=[])
    return figure
