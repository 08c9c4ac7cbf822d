"""Ranges as users type them: NAME=LOW:HIGH, with either end left open."""

import math

from windtwin.common.errors import WindtwinError


def parse_window(text: str) -> tuple[str, float, float]:
    """The name and its two limits, infinite where open. A bare name has no limits."""
    name, equals, limits = (part.strip() for part in text.partition("="))
    low, colon, high = limits.partition(":")
    try:
        window = float(low.strip() or "-inf"), float(high.strip() or "inf")
    except ValueError:
        window = math.nan, math.nan
    if (equals and not colon) or not window[0] < window[1]:
        raise WindtwinError(
            f"'{text}': write NAME=LOW:HIGH with LOW below HIGH, such as {name}=9:11.5"
        )
    return name, *window
