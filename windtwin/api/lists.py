"""Lists as the verbs take them: a sequence, or text with commas."""

import csv
from collections.abc import Sequence


def listed(names: str | Sequence[str]) -> list[str]:
    """Split as a line of CSV, so that a name with a comma can be quoted."""
    if isinstance(names, str):
        names = next(csv.reader([names.replace("\n", " ")], skipinitialspace=True), [])
    return [text for name in names if (text := str(name).strip())]
