"""One design: its outputs, its stress field and its curves."""

import pandas as pd

from windtwin.fem.portrait import Portrait
from windtwin.reports.mount_figures import curves_figure, section_figure
from windtwin.reports.page import Chapter, Picture

PEAK_NOTE = (
    "rubber_stress is the von Mises stress that 99% of the rubber stays below. The peak lies at a "
    "bonded corner and grows with every finer mesh, so do not design to it."
)


def values_table(values: dict[str, float], units: dict[str, str], heading: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            heading: list(values),
            "Value": values.values(),
            "Unit": [units.get(n, "") for n in values],
        }
    )


def design_chapter(
    heading: str,
    outputs: dict[str, float],
    stress: float,
    portrait: Portrait,
    units: dict[str, str],
) -> Chapter:
    section = None
    if portrait.shape is not None:
        caption = "The section, with steel in grey. The deformation is to scale."
        section = Picture("section", section_figure(portrait, stress), caption)
    curves = Picture("force-deflection", curves_figure(portrait), "Force against deflection.")
    return Chapter(heading, [section, values_table(outputs, units, "Output"), PEAK_NOTE, curves])
