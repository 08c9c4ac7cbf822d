"""Ansys Workbench's design-point exports, whose columns are ids that a comment explains."""

import re
from collections import Counter
from dataclasses import replace

from windtwin.data.tables import Table

_DEFINITION = re.compile(r"#?\s*(P\d+) - (.+)")


def labelled_columns(table: Table) -> tuple[Table, dict[str, str]]:
    """The table with `P2` renamed after the comment `P2 - length [mm]`, and each id's new name.

    Any other table comes back as it is. A label that two parameters share keeps its id.
    """
    found = [match for row in table.preamble for c in row if (match := _DEFINITION.fullmatch(c))]
    labels = {match[1]: match[2] for match in found if match[1] in table.frame}
    uses = Counter(name.casefold() for name in (*table.frame, *labels.values()))
    names = {
        key: label if uses[label.casefold()] == 1 else f"{key} - {label}"
        for key, label in labels.items()
    }
    renamed = replace(
        table,
        frame=table.frame.rename(columns=names),
        decimal_marks={names.get(key, key): marks for key, marks in table.decimal_marks.items()},
    )
    return renamed, names
