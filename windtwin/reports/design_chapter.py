"""One design: its outputs, its stress field and its curves."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from windtwin.fem.evaluator import Result
from windtwin.fem.portrait import Portrait
from windtwin.reports.mount_figures import curves_figure, section_figure
from windtwin.reports.page import Chapter, Picture

PEAK_NOTE = (
    "rubber_stress is the von Mises stress that 99% of the rubber stays below. The peak lies at a "
    "bonded corner and grows with every finer mesh, so do not design to it. rollover_share is the "
    "part of the load that passes through rubber bulging onto the steel."
)


def values_table(values: Mapping[str, Any], units: dict[str, str], heading: str) -> pd.DataFrame:
    return pd.DataFrame(
        {heading: name, "Value": value, "Unit": units.get(name)} for name, value in values.items()
    )


def design_chapter(
    heading: str, result: Result, shown: list[str], portrait: Portrait | None, units: dict[str, str]
) -> Chapter:
    if result.status != "ok":
        return Chapter(heading, [f"No result ({result.status}): {result.detail}."])
    table = values_table({name: result.outputs[name] for name in shown}, units, "Output")
    if portrait is None:
        return Chapter(heading, [table])
    section = None
    if portrait.shape is not None:
        caption = "The section, with steel in grey. The deformation is to scale."
        section = Picture(
            "section", section_figure(portrait, result.outputs["rubber_stress"]), caption
        )
    curves = Picture("force-deflection", curves_figure(portrait), "Force against deflection.")
    return Chapter(heading, [section, table, PEAK_NOTE, curves])
