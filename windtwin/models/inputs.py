"""From designs to a matrix of numbers, and whether they lie among the training designs."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats, Ints
from windtwin.common.errors import WindtwinError, suggest
from windtwin.data.designs import ROUNDING, refuse_misspelt
from windtwin.data.tables import Table
from windtwin.models.card import Card

Columns = Mapping[str, Any] | pd.DataFrame


def read_inputs(card: Card, table: Table) -> dict[str, Any]:
    """A user's table as checked columns. Inputs that never varied may be left out."""
    columns: dict[str, Any] = {}
    for name, spec in card.inputs.items():
        alias = card.aliases.get(name, name)
        column = alias if table.find(alias) and not table.find(name) else name
        if spec.is_constant and not table.find(column):
            columns[name] = np.full(len(table.frame), [*spec.categories, spec.low][0])
        elif spec.categories:
            columns[name] = table.texts(column)
        else:
            columns[name] = table.numbers(column, card.units.get(name, ""))
    if card.fixed or card.derived:
        _check_other_columns(card, table, columns)
    return columns


def numbered(row: int) -> str:
    return f"design {row + 1}"


def encode(card: Card, columns: Columns, place: Callable[[int], str] = numbered) -> Floats:
    """(rows, features): numbers as they are, and a column of 0 and 1 for each category."""
    features: list[Any] = []
    for name, spec in card.inputs.items():
        if not spec.categories:
            features.append(np.asarray(columns[name], float))
            continue
        codes, given = pd.factorize(np.atleast_1d(np.asarray(columns[name], object)), False, False)
        known = [*map(_category_key, spec.categories)]
        for code, text in enumerate(map(str, given)):
            if _category_key(text) not in known:
                raise WindtwinError(
                    f"{place(int(np.argmax(codes == code)))}: unknown {name} '{text}'; "
                    f"{suggest(text, spec.categories)}"
                )
        positions = np.array([known.index(_category_key(str(text))) for text in given], int)[codes]
        features += [positions == position for position in range(len(known))]
    return np.column_stack(np.broadcast_arrays(*features)).astype(float, copy=False)


def _category_key(text: str) -> str:
    """The steel 1.4310 is read as the number 1.431 where no other grade makes its column text."""
    return text.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.\d+", text) else text.casefold()


def positions(raw: Floats, among: Floats) -> Ints:
    """Where each design is among the others, or -1. Round-off from a file does not hide it."""
    known = {row.tobytes(): at for at, row in enumerate(among.astype(np.float32))}
    return np.array([known.get(row.tobytes(), -1) for row in raw.astype(np.float32)], int)


@dataclass(frozen=True)
class Region:
    """Each input's range, cut down to a generous ellipsoid round the training rows.

    The ellipsoid catches designs that break a tie between inputs, such as a long thin part
    where all long ones were thick. It clears the corners of a box that is evenly filled.
    """

    low: Floats
    high: Floats
    centre: Floats
    whiten: Floats  # takes the ellipsoid to the unit ball

    @classmethod
    def fit(cls, card: Card, raw: Floats) -> Self:
        ends = [
            pair
            for spec in card.inputs.values()
            for pair in [(0.0, 1.0)] * len(spec.categories) or [(spec.low, spec.high)]
        ]
        low, high = np.array(ends).T
        slack = 1e-9 * np.maximum(abs(low), abs(high))
        centre, span = raw.mean(axis=0), np.where(high > low, high - low, np.inf)
        unit = (raw - centre) / span
        variances, axes = np.linalg.eigh(unit.T @ unit / len(raw))
        whiten = axes / np.sqrt(variances + 1e-4)
        reach = max(3 * len(low), np.square(unit @ whiten).sum(axis=1).max())
        return cls(low - slack, high + slack, centre, whiten / span[:, None] / np.sqrt(2 * reach))

    def holds(self, raw: Floats) -> np.ndarray:
        in_box = ((raw >= self.low) & (raw <= self.high)).all(axis=1)
        offsets = raw.clip(self.low, self.high) - self.centre
        return in_box & (np.square(offsets @ self.whiten).sum(axis=1) <= 1)


def _check_other_columns(card: Card, table: Table, inputs: Mapping[str, Any]) -> None:
    """A column that the model cannot heed must not ask for another part than it answers for."""
    found = {name: table.find(name) for name in (*card.fixed, *card.derived)}
    known = {*found.values(), *map(table.find, [*inputs, *card.aliases.values(), *card.outputs])}
    for column in table.frame.columns.difference([*filter(None, known)]):
        refuse_misspelt(
            table, column, [name for name, own in found.items() if not own], card.alternatives
        )
    values = card.complete({name: np.asarray(column) for name, column in inputs.items()})
    for name in filter(found.get, found):
        if (value := values[name]) is None:
            raise WindtwinError(
                f"{table.source}: the study leaves {name} out, so the model cannot heed it; "
                "delete the column, or run a study that samples it"
            )
        if isinstance(value, str):
            given = np.array(table.texts(name), str)
            same = np.char.lower(given) == value.lower()
        else:
            given = table.numbers(name, card.units.get(name, ""))
            same = np.isclose(given, value, ROUNDING if name in card.derived else 1e-5)
        if not same.all():
            row = int(same.argmin())
            ours = card.derived[name].formula if name in card.derived else value
            raise WindtwinError(
                f"{table.place(row)}: {name} is {given[row]}, but the model only knows "
                f"{name} = {ours}; run a study that samples it"
            )
