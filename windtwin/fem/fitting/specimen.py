"""A specimen's sizes, from the rows above a test file's header or from the user."""

import math
import re
from statistics import fmean

from windtwin.common.errors import WindtwinError
from windtwin.data.measurements import factor, words
from windtwin.data.tables import Table
from windtwin.data.tables.units import is_part_of, split_unit

LABELS = {
    "gauge-length": r"^(?!.*\b(overall|total)\b).*\b(gau?ge|specimen) length\b",
    "area": r"\b(area|cross section)\b",
    "width": r"^(?!.*\b(overall|total|grips?|tabs?|ends?)\b).*\bwidth\b",
    "thickness": r"\bthickness\b",
}
# A dumbbell is measured in its narrow part. A thickness gauge is an instrument.
GAUGE = r"(?<!thickness[ _])(gau?ge|narrow|parallel)"
AFTERWARDS = r"\b(final|after|break|fracture|reduction)\b"
SCATTER = 1.05  # of repeated measurements, which are averaged


def gauge_length(table: Table, given: float | None) -> float:
    """In mm."""
    return _agreed(table, "gauge-length", _stated(table, "gauge-length"), given)


def area(table: Table, given: float | None) -> float:
    """In mm², before loading."""
    stated = _stated(table, "area") or {
        width * thickness
        for width in _stated(table, "width")
        for thickness in _stated(table, "thickness")
    }
    return _agreed(table, "area", stated, given)


def _agreed(table: Table, name: str, stated: set[float], given: float | None) -> float:
    said = " or ".join(f"{size:g}" for size in sorted(stated))
    if not given:
        if len(stated) == 1:
            return stated.pop()
        fault = f"gives {said} as" if stated else "does not give"
        raise WindtwinError(f"{table.source}: {fault} the specimen's {name}; set {name}")
    if stated and not any(math.isclose(size, given, rel_tol=0.01) for size in stated):
        raise WindtwinError(
            f"{table.source}: gives {said} as the specimen's {name}, but {given:g} was set; "
            "state each specimen's size in its own file, or delete the wrong row"
        )
    return given


def _stated(table: Table, name: str) -> set[float]:
    """From rows such as `Width (mm); 6` or `Width, 6, mm`."""
    unit, sizes = "mm²" if name == "area" else "mm", []
    for label, value, after, *_ in ([*row, "", "", ""] for row in table.preamble):
        fits = re.search(LABELS[name], words(label)) and not re.search(AFTERWARDS, words(label))
        if fits and re.fullmatch(r"\d+([.,]\d+)?", value):
            bracketed = split_unit(label)[1]
            is_remark = " " in bracketed and is_part_of(label, bracketed)
            stated = (not is_remark and bracketed) or after or unit
            scale = factor(stated, unit, f"{table.source}: '{label}'")
            if size := float(value.replace(",", ".")) * scale:
                sizes.append((size, re.search(GAUGE, label.casefold())))
    found = [size for size, in_gauge in sizes if in_gauge] or [size for size, _ in sizes]
    return {fmean(found)} if found and max(found) < SCATTER * min(found) else set(found)
