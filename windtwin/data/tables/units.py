"""Units as people write them beside or under a column name."""

import re

from windtwin.common.errors import WindtwinError

# East Asian keyboards type full-width brackets.
_OPEN, _CLOSE = "[(\uff08\uff3b\u3010", "])\uff09\uff3d\u3011"
BRACKETS = rf"[{re.escape(_OPEN)}]([^{re.escape(_OPEN + _CLOSE)}]*)[{re.escape(_CLOSE)}]"
_BRACKETED = re.compile(f"{BRACKETS}$")
_SYNONYMS = [
    "mm millimetre millimetres millimeter millimeters",
    "deg ° degree degrees",
    "°c ℃ c degc celsius degreesc",
    "°f ℉ f degf fahrenheit degreesf",
    "k kelvin degk",
    "w watt watts",
    "kw kilowatt kilowatts",
    "mw megawatt megawatts",
    "m/s ms-1 m/sec",
    "mpa n/mm2 n/mm² n/mm^2 megapascal",
    "kn kilonewton kilonewtons",
    "n newton newtons",
    "kg kilogram kilograms",
    "s sec second seconds",
    "rpm 1/min r/min",
]
_USUAL_SPELLING = {word: words.split()[0] for words in _SYNONYMS for word in words.split()}
_OTHERS = (
    'm cm µm um in inch inches " ft rad % pa kpa gpa bar psi ksi lbf lb lbs kgf g t ms min h hz'
)
_KNOWN = {*_USUAL_SPELLING, *_OTHERS.casefold().split(), "kwh", "nm", "knm"}


def split_unit(header: str) -> tuple[str, str]:
    """'length [mm]' gives ('length', 'mm')."""
    if (found := _BRACKETED.search(header)) and found.start():
        return header[: found.start()].strip(), bare_unit(found[1])
    return header, ""


def bare_unit(cell: str) -> str:
    """A unit without its brackets; a dash stands for none."""
    unit = cell.strip(f"# {_OPEN}{_CLOSE}")
    return "" if unit in {"-", "\N{EN DASH}"} else unit


def usual_spelling(unit: str) -> str:
    unit = re.sub(r"\s+(\w+)\^-(?:1|(\d))", r"/\1\2", unit)  # as Workbench writes: kN mm^-1
    unit = unit.casefold().replace(" ", "").replace("º", "°").rstrip(".")
    return _USUAL_SPELLING.get(unit, unit)


def check_unit(source: str, column: str, stated: str, wanted: str) -> None:
    if usual_spelling(stated) != usual_spelling(wanted):
        raise WindtwinError(f"{source}: column '{column}' is in {stated}; convert it to {wanted}")


def is_unit(cell: str) -> bool:
    factors = re.split(r"[/*·]", usual_spelling(bare_unit(cell)))
    return bool(_BRACKETED.match(cell)) or all(f.rstrip("^23²³") in _KNOWN for f in factors)


def without_unit(header: str) -> str:
    name, unit = split_unit(header)
    return header if is_part_of(header, unit) else name


def is_part_of(name: str, bracketed: str) -> bool:
    """Whether what looks like a unit only qualifies the name, as in 'radius (inner)'."""
    return name.endswith(f"({bracketed})") and not is_unit(bracketed)
