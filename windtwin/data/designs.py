"""Designs as users give them: typed values, or the rows of a table."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from windtwin.common.errors import WindtwinError, suggest
from windtwin.data.space import DesignSpace
from windtwin.data.tables import Table
from windtwin.data.tables.table import bare_key

MAX_ROWS = 1_000_000
ROUNDING = 0.01  # by which a typed value may differ from its formula's
ROW_LABEL = (
    r"(?i)(.*[\s_])?(id|no\.?|nr\.?|#|number|index|case|run|row|design|variant|sample)"
    r"|design[\s_]point|column \d+"
)
COMPOUND = r"(rubber_)?(compound|material|mix|grade|hardness|shore)(_(a|name|type))?|rubber(_type)?"


@dataclass(frozen=True)
class Vocabulary:
    """What a design of one study can say."""

    space: DesignSpace
    numbers: Mapping[str, str]  # with their units
    categories: Mapping[str, list[str]]
    results: Mapping[str, str]  # what a solved table also holds, with units
    defaults: Mapping[str, Any] = field(default_factory=dict)  # of what a study need not state

    @property
    def names(self) -> list[str]:
        return [*self.numbers, *self.categories]

    def alternatives(self, fixed: Mapping[str, Any]) -> dict[str, list[str]]:
        """Each category's choices but the one that a design would have without it."""
        design = self.space.design() | {name: str(value) for name, value in fixed.items()}
        return {
            name: [own for own in choices if own.casefold() != str(design.get(name)).casefold()]
            for name, choices in self.categories.items()
        }

    @property
    def held(self) -> dict[str, Any]:
        """What all designs share: the fixed values, and the defaults of what is left unsaid."""
        return {
            name: value
            for name, value in self.defaults.items()
            if name not in self.space.parameters and isinstance(value, int | float | str | None)
        } | self.space.fixed


def design_from_values(
    vocabulary: Vocabulary, given: Mapping[str, Any], place: str = ""
) -> dict[str, Any]:
    """The nominal design with the given changes, which may be text."""
    values: dict[str, Any] = {}
    for name, value in given.items():
        if name in vocabulary.categories:
            known = {choice.casefold(): choice for choice in vocabulary.categories[name]}
            if (choice := known.get(str(value).casefold())) is None:
                raise WindtwinError(
                    f"{place}unknown {name} '{value}'; {suggest(str(value), known.values())}"
                )
            values[name] = choice
        elif name in vocabulary.numbers:
            values[name] = _number(value, f"{place}{name}")
        else:
            raise WindtwinError(
                f"{place}unknown parameter '{name}'; {suggest(name, vocabulary.names)}"
            )
    design = vocabulary.space.design(values)
    for name in vocabulary.space.derived:
        if name in values and not math.isclose(values[name], design[name], rel_tol=ROUNDING):
            formula = vocabulary.space.parameters[name].formula
            raise WindtwinError(
                f"{place}{name} is {values[name]:g}, but the study derives {design[name]:g} from "
                f"{formula}; leave it out, or change the study"
            )
    return design


def designs_from_table(
    vocabulary: Vocabulary, table: Table, fixed: Mapping[str, Any]
) -> tuple[list[dict[str, Any]], pd.DataFrame]:
    """Each row's design, and columns for the values that were assumed or derived."""
    if not 0 < len(table.frame) <= MAX_ROWS:
        raise WindtwinError(
            f"{table.source}: has {len(table.frame):,} rows; give 1 to {MAX_ROWS:,}"
        )
    found = {name: column for name in vocabulary.names if (column := table.find(name))}
    if twice := [name for name in fixed if name in found]:
        raise WindtwinError(f"{table.source}: has a column '{twice[0]}', so it cannot also be set")
    space = vocabulary.space
    assumed = [name for name in space.sampled if name not in found and name not in fixed]
    _refuse_stray_columns(vocabulary, table, found, assumed, fixed)
    refuse_percent(vocabulary, table)
    columns = {
        name: table.texts(name)
        if name in vocabulary.categories
        else table.numbers(name, vocabulary.numbers[name])
        for name in found
    }
    designs = [
        design_from_values(
            vocabulary, {**fixed, **dict(zip(columns, row, strict=True))}, f"{table.place(n)}: "
        )
        for n, row in enumerate(zip(*columns.values(), strict=True))
    ]
    shown = dict.fromkeys(name for name in (*assumed, *fixed, *space.derived) if name not in found)
    return designs, pd.DataFrame(designs)[list(shown)]


def refuse_misspelt(
    table: Table, column: str, missing: list[str], alternatives: Mapping[str, list[str]]
) -> None:
    """A stray column may be a `missing` parameter by its name, or by the choices in its cells."""
    name = bare_key(column)
    cells = table.frame[[column]].iloc[:, 0]  # it may stand twice
    if re.fullmatch(COMPOUND, name) and cells.nunique() > 1:
        name = "compound"
    elif cells.dtype.kind == "O" and alternatives.keys() & missing:
        texts = {cell.strip().casefold() for cell in cells.astype("str").dropna().unique()}
        meant = (n for n in missing if texts & {own.casefold() for own in alternatives.get(n, ())})
        name = next(meant, name)
    if (hint := suggest(name, missing, cutoff=0.8)).startswith("did you"):
        raise WindtwinError(f"{table.source}: unknown column '{column}'; {hint}")


def refuse_percent(vocabulary: Vocabulary, table: Table) -> None:
    """What a part has with no unit is a ratio or a count."""
    for name in vocabulary.defaults.keys() & vocabulary.numbers.keys():
        column = table.find(name)
        if column and not vocabulary.numbers[name] and table.is_in_percent(column):
            raise WindtwinError(
                f"{table.source}: column '{column}' is in percent; write 1.1 for 110%"
            )


def _refuse_stray_columns(
    vocabulary: Vocabulary,
    table: Table,
    found: dict[str, str],
    assumed: list[str],
    fixed: Mapping[str, Any],
) -> None:
    """A misnamed column must not turn quietly into a nominal value."""
    if not found:
        raise WindtwinError(
            f"{table.source}: no column is a parameter; {suggest('', vocabulary.names)}"
        )
    known = {*found.values(), *(table.find(name) for name in vocabulary.results)}
    missing = [name for name in vocabulary.names if name not in found]
    alternatives = vocabulary.alternatives(fixed)
    for column in table.frame.columns:
        if column in known:
            continue
        refuse_misspelt(table, column, missing, alternatives)
        is_label = re.fullmatch(ROW_LABEL, column)
        if assumed and not is_label and table.frame[column].dtype.kind in "if":
            raise WindtwinError(
                f"{table.source}: has no column '{assumed[0]}', but an unknown one '{column}'; "
                f"rename it, or set {assumed[0]} for all rows"
            )


def _number(value: Any, name: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise WindtwinError(f"{name} should be a number such as 12.5, not {value!r}")
    return number
