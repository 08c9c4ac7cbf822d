"""Time zones as people write them, in forms that pandas takes: Europe/Paris or UTC+02:00."""

import re
from functools import cache
from zoneinfo import available_timezones

# Only abbreviations with one meaning: BST, CST and IST each have several.
_REGIONS = {
    "Europe/Lisbon": {"WET": 0, "WEST": 1},
    "Europe/Berlin": {"CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2},
    "Europe/Athens": {"EET": 2, "EEST": 3},
}
_ZONE_OF = {letters: zone for zone, own in _REGIONS.items() for letters in own}
_HOURS_AHEAD = {letters: hours for own in _REGIONS.values() for letters, hours in own.items()}
_OFFSET = r"(?i:UTC|GMT)? ?([+-])(1[0-4]|0?\d):?([0-5]\d)?"
AFTER_CLOCK = rf"((?:UTC|GMT) ?[+-][\d:]+|{'|'.join(_HOURS_AHEAD)})$"
_IN_HEADER = rf"[A-Z]\w+/[\w/+-]+|(?i:UTC|GMT)(?: ?[+-][\d:]+)?|[+-]\d\d:\d\d|{'|'.join(_ZONE_OF)}"
_names = cache(available_timezones)  # it walks a folder


def zone_named(text: str) -> str | None:
    """For a whole file, an abbreviation stands for the local time, in summer and winter."""
    if offset := _offset(text):
        return f"UTC{offset}"
    if text.upper() in ("UTC", "GMT"):
        return "UTC"
    return _ZONE_OF.get(text) or (text if text in _names() else None)


def zone_in_header(header: str) -> str | None:
    return next(filter(None, map(zone_named, re.findall(_IN_HEADER, header))), None)


def offset_after_clock(text: str) -> str | None:
    return f"+0{_HOURS_AHEAD[text]}:00" if text in _HOURS_AHEAD else _offset(text)


def _offset(text: str) -> str | None:
    found = re.fullmatch(_OFFSET, text)
    return f"{found[1]}{found[2]:0>2}:{found[3] or '00'}" if found else None
