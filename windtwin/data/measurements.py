"""Columns of test-machine exports: finding them by their usual names, and converting units."""

import re

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.common.errors import WindtwinError
from windtwin.data.tables import Table
from windtwin.data.tables.units import BRACKETS, is_unit, split_unit, usual_spelling

FORCE = r"\b(force|load|kraft|standardkraft)\b"
DISPLACEMENT = r"\b(displacement|extension|deflection|travel|stroke|position|elongation|weg)\b"
# How many of our unit one of the file's is.
_SIZES = {
    "kN": {
        "kn": 1,
        "n": 1e-3,
        "dan": 1e-2,
        "kgf kg": 9.80665e-3,
        "lbf lb lbs": 4.448222e-3,
        "kip kips": 4.448222,
    },
    "mm": {
        "mm": 1,
        "cm": 10,
        "m": 1e3,
        "µm μm um micron microns": 1e-3,
        "in inch inches": 25.4,
        "mil mils thou": 0.0254,
    },
    "mm²": {"mm2": 1, "cm2": 100, "m2": 1e6, "in2": 645.16},
    "MPa": {
        "mpa": 1,
        "kpa kn/m2": 1e-3,
        "pa n/m2": 1e-6,
        "gpa": 1e3,
        "bar": 0.1,
        "n/cm2": 0.01,
        "kgf/cm2 kg/cm2": 0.0980665,
        "kgf/mm2 kg/mm2": 9.80665,
        "psi": 6.894757e-3,
        "ksi": 6.894757,
    },
}
FACTORS = {
    unit: {name: size for names, size in sizes.items() for name in names.split()}
    for unit, sizes in _SIZES.items()
}


def words(column: str) -> str:
    return re.sub(r"[\W_]+", " ", split_unit(column)[0]).strip().casefold()


def matching(table: Table, pattern: str) -> list[str]:
    return [column for column in table.frame.columns if re.search(pattern, words(column))]


def only_column(table: Table, pattern: str, meaning: str, remedy: str) -> str:
    """The one column whose name fits `pattern`."""
    found = matching(table, pattern)
    if len(found) != 1:
        seen = ", ".join(found or table.frame.columns)
        fault = "several columns could be" if found else "no column looks like"
        raise WindtwinError(f"{table.source}: {fault} the {meaning} ({seen}); {remedy}")
    return found[0]


def stated_unit(table: Table, column: str) -> str:
    """From a units row, brackets anywhere in the name, or its end: `force_kN`, `force in kN`."""
    *before, last = column.replace("_", " ").split()
    if column not in table.units and before[-1:] == ["in"] and is_unit(last):
        return last
    hints = map(_spelling, [*re.findall(BRACKETS, column), last, words(column).rpartition(" ")[2]])
    known = (hint for hint in hints if any(hint in factors for factors in FACTORS.values()))
    return table.units.get(table.find(column) or column, next(known, ""))


def factor(stated: str, unit: str, place: str) -> float:
    if (spelling := _spelling(stated)) not in FACTORS[unit]:
        raise WindtwinError(
            f"{place} is in '{stated}', which cannot be converted; give it in {unit}"
        )
    return FACTORS[unit][spelling]


def _spelling(unit: str) -> str:
    return usual_spelling(unit).replace("²", "2").replace("^", "")


def last_rise(values: Floats, reaching: float) -> slice:
    """The readings from a trough to the top of the last cycle that gets to `reaching`."""
    from scipy.signal import find_peaks

    padded = np.r_[values.min() - 1e-12, values, values.min() - 1e-12]
    peaks = find_peaks(padded, prominence=0.3 * min(reaching, np.ptp(values)))[0] - 1
    last = np.flatnonzero(values[peaks] >= reaching)[-1]
    peak, before = peaks[last], peaks[last - 1] if last else 0
    trough = before + int(values[before : peak + 1].argmin())
    # A hold at the top adds creep, not deflection under load.
    return slice(
        trough, trough + int(np.argmax(values[trough : peak + 1] >= 0.995 * values[peak])) + 1
    )
