"""Material test files, whatever they measure in, as stretch and nominal stress."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from windtwin.common.arrays import Floats, Ints
from windtwin.common.errors import WindtwinError
from windtwin.common.settings import Settings
from windtwin.data.measurements import (
    DISPLACEMENT,
    FORCE,
    factor,
    last_rise,
    matching,
    stated_unit,
    words,
)
from windtwin.data.tables import Table, read_table
from windtwin.data.tables.table import FRACTIONS
from windtwin.fem.fitting import specimen
from windtwin.fem.fitting.modes import THINNING, Mode

NOMINAL, TRUE = r"\b(nominal|nom|engineering|eng)\b", r"\b(true|log\w*|hencky|cauchy)\b"
# What a column can be, the most direct first.
DEFORMATIONS = {
    "stretch": r"\b(stretch|lambda|λ|extension ratio)\b",
    "nominal": rf"^(?=.*{NOMINAL}).*\bstrain\b",
    "true": rf"^(?=.*{TRUE}).*\bstrain\b",
    "unsaid": r"\b(strain|dehnung)\b",
    "displacement": DISPLACEMENT,
}
STRESSES = {
    "nominal": rf"^(?=.*{NOMINAL}).*\bstress\b|\b(pk1|piola)\b",
    "true": rf"^(?=.*{TRUE}).*\bstress\b|\bcauchy\b",
    "unsaid": r"\b(stress|spannung)\b",
    "force": FORCE,
}
# Not just the word, since a tensile specimen may be compression moulded.
COMPRESSION_TITLE = r"^(?!.*\b(tens|zug)).*\b(compression test|uniaxial compression|druckversuch)"
MAX_STRETCH = 16
NEAR_ZERO = 0.05  # as a share of the largest reading


class Curves(Settings):
    """Test files, and what they leave unsaid. A size that a file contradicts is refused."""

    uniaxial: Path | None = None
    equibiaxial: Path | None = None
    pure_shear: Path | None = None
    stress: Literal["nominal", "true"] | None = None
    strain: Literal["nominal", "true", "percent"] | None = None
    compression: bool = Field(False, description="The uniaxial file counts compression positive.")
    gauge_length: float | None = Field(None, gt=0, description="mm")
    area: float | None = Field(None, gt=0, description="mm², before loading")
    max_stretch: float | None = Field(None, gt=1, description="Leave out readings beyond it.")

    def read(self) -> list["Curve"]:
        return [_read(path, mode, self) for mode in THINNING if (path := getattr(self, mode))]


@dataclass(frozen=True)
class Curve:
    mode: Mode
    source: str
    stretch: Floats
    stress: Floats  # nominal, MPa


def _read(path: Path, mode: Mode, given: Curves) -> Curve:
    table = read_table(path)
    stress_kind, stress_column = _find(table, STRESSES, "stress or force")
    stress_kind = given.stress or "" if stress_kind == "unsaid" else stress_kind
    if not stress_kind:
        raise WindtwinError(
            f"{table.source}: is '{stress_column}' nominal or true stress? "
            "Say so in the header, or set stress to nominal or true"
        )
    stress = table.numbers(stress_column)
    stretch = _stretch(table, given, mode, stress_kind)
    unit, place = stated_unit(table, stress_column), f"{table.source}: column '{stress_column}'"
    if stress_kind == "force":
        if not unit:
            raise WindtwinError(f"{place} has no unit; write it in the header, as in 'force (N)'")
        stress *= 1000 * factor(unit, "kN", place) / specimen.area(table, given.area)
    else:
        stress *= factor(unit or "MPa", "MPa", place) / (stretch if stress_kind == "true" else 1)
    if stress @ (stretch - 1) < 0:  # compression written as a positive stress
        stress = -stress
    if not 0.01 < (modulus := abs(stress).max() / max(abs(stretch - 1).max(), 1e-12)) < 500:
        raise WindtwinError(
            f"{place} gives a modulus near {modulus:.3g} MPa, which is no rubber's; check the units"
        )
    _check_zero(table, stretch, stress)

    used = _last_loading(np.log(stretch), stress)
    used = used[stretch[used] <= (given.max_stretch or np.inf)]
    return Curve(mode, table.source, stretch[used], stress[used])


def _check_zero(table: Table, stretch: Floats, stress: Floats) -> None:
    """A crosshead's zero can be anywhere, which makes the first reading far too soft."""
    if abs(stretch - 1).min() > 0.1 * np.ptp(stretch):
        moduli = stress / (stretch - stretch**-2)
        if moduli[0] < 0.5 * np.median(moduli):
            raise WindtwinError(
                f"{table.place(0)}: has a stretch of {stretch[0]:.3g} with hardly any load; "
                "count the deformation from where the load begins"
            )


def _last_loading(strain: Floats, stress: Floats) -> Ints:
    """Drops earlier cycles, unloading and whatever follows a break, of a test in one direction.

    Rubber softens from cycle to cycle, so the last full one is told by how far it stretches.
    """
    every, top = np.arange(len(stress)), abs(stress).argmax()
    if not strain[top]:
        return every
    strain, stress = strain * np.sign(strain[top]), stress * np.sign(stress[top])
    reverse = strain < -NEAR_ZERO * strain.max()  # where a platen may merely have lifted off
    if reverse.any() and -stress[reverse].mean() > NEAR_ZERO / 2 * stress[top]:
        return every
    far = 0.9 * strain[top]
    end = every[(strain >= far) & (stress > 0.3 * stress[top])][-1]
    rise = every[last_rise(strain[: end + 1], far)]
    rise = rise[: stress[rise].argmax() + 1]
    return rise if len(rise) >= 3 else every


def _stretch(table: Table, given: Curves, mode: Mode, stress_kind: str) -> Floats:
    kind, column = _find(table, DEFORMATIONS, "stretch, strain or displacement")
    values, unit = table.numbers(column), stated_unit(table, column)
    place = f"{table.source}: column '{column}'"
    if table.is_in_percent(column) or unit == FRACTIONS:
        values /= 1 if unit == FRACTIONS else 100
        kind = "nominal" if kind == "displacement" else kind
    elif kind == "displacement":
        values *= factor(unit or "mm", "mm", place) / specimen.gauge_length(
            table, given.gauge_length
        )
    elif kind != "stretch" and given.strain == "percent" and not unit:
        values /= 100
    if kind == "unsaid" and stress_kind == "true" and not given.strain:
        raise WindtwinError(f"{place} may be nominal or true strain; set strain to nominal or true")
    title = words(" ".join(cell for row in table.preamble for cell in row))
    said = "compress" in words(column) or re.search(COMPRESSION_TITLE, title)
    squeezed = mode == "uniaxial" and (given.compression or said)
    if squeezed and kind != "stretch" and values.mean() > 0:
        values = -values
    if kind == "true" or (kind == "unsaid" and given.strain == "true"):
        stretch = np.exp(values.clip(-20, 20))
    else:
        stretch = values if kind == "stretch" else 1 + values
    if stretch.min() <= 0 or stretch.max() > MAX_STRETCH:
        row = int(stretch.argmin() if stretch.min() <= 0 else stretch.argmax())
        raise WindtwinError(
            f"{table.place(row)}: '{column}' gives a stretch of {stretch[row]:.3g}; if it is a "
            "strain in percent, head it 'strain (%)'"
        )
    return stretch


def _find(table: Table, kinds: dict[str, str], meaning: str) -> tuple[str, str]:
    for kind, pattern in kinds.items():
        if len(found := matching(table, pattern)) > 1:
            raise WindtwinError(f"{table.source}: keep only one of the columns {', '.join(found)}")
        if found:
            return kind, found[0]
    raise WindtwinError(
        f"{table.source}: no column is headed {meaning}; it has {', '.join(table.frame.columns)}"
    )
