"""A calibration: the unknowns and the tests, before and after."""

import pandas as pd

from windtwin.fem.calibration import LEAST_SCATTER, MAX_UNCERTAINTY, Calibration
from windtwin.fem.validation import Validation
from windtwin.reports.gate_chapters import validation_chapter
from windtwin.reports.page import Chapter, Report, labelled


def calibration_report(
    name: str,
    fit: Calibration,
    before: Validation,
    after: Validation,
    units: dict[str, str],
    warnings: list[str],
) -> Report:
    unknowns = fit.unknowns
    table = pd.DataFrame(
        {
            "Unknown": [labelled(unknown, units) for unknown in unknowns.index],
            "Before": unknowns.before,
            "After": unknowns.after,
            "Uncertainty (%)": [
                f"{u:.1f}" if u <= MAX_UNCERTAINTY else "undetermined" for u in unknowns.uncertainty
            ],
        }
    )
    note = (
        f"The uncertainty is one standard deviation, if each test scatters by {LEAST_SCATTER:.0%} "
        "or by the misfit that remains, whichever is more."
    )
    chapters = [
        Chapter("The unknowns", [table, note]),
        validation_chapter(before, units, "Before"),
        validation_chapter(after, units, "After"),
    ]
    doubts = [f"Not calibrated: {doubt}." for doubt in fit.doubts]
    return Report(
        f"Calibration of {name}", "Unknowns fitted to physical tests.", chapters, warnings + doubts
    )
