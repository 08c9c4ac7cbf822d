"""A user's own table of designs and results, made ready to learn from."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from windtwin.common.errors import WindtwinError
from windtwin.data.designs import ROW_LABEL
from windtwin.data.tables import Table
from windtwin.data.tables.notation import MISSING, is_number
from windtwin.data.tables.table import bare_key
from windtwin.data.tables.units import is_part_of, is_unit, split_unit
from windtwin.data.workbench import labelled_columns

MOST_CATEGORIES = 30
MOST_ROWS, MOST_COLUMNS = 200_000, 200
LARGEST = 1e30
BOOKKEEPING = {"status", "detail", "last_load", "held_out", "backend", "mock", "in_range"}
NO_CATEGORY = MISSING - {"none", "None", "NONE"}
REMARKS = r"(?i)(remark|note|comment|description)s?"
SURE_LABEL = (
    r"(?i)(.*[\s_])?(id|no\.?|nr\.?|#|index)|name|row|run|dp|design|case|sample|column 1|unnamed: 0"
)
GRADE = r"\d*[A-Za-z]+[ -]?\d"  # S355 or 42CrMo4, but no error code and no 12mm
ADDED_ENDING = r"(_low|_high)?(_given)*$"  # by predict and solve


@dataclass(frozen=True)
class Results:
    """`rows` has numbers, with NaN for a missing output, and text for categories."""

    rows: pd.DataFrame
    inputs: list[str]
    outputs: list[str]
    units: dict[str, str]
    ids: dict[str, str]  # Workbench's, of the inputs
    mock: bool
    notes: list[str]  # what was left out, and why


def read_results(
    table: Table,
    outputs: Sequence[str],
    inputs: Sequence[str] = (),
    other_results: Sequence[str] = (),
    units: dict[str, str] | None = None,
    categories: Collection[str] = (),
) -> Results:
    """Without `inputs`, every column is one that is not a label, a result or bookkeeping.

    `other_results` names columns that are known to be results. `units` are the ones expected,
    and `categories` are inputs that are text even where they look like numbers.
    """
    table, ids = labelled_columns(table)
    if not outputs:
        raise WindtwinError("name at least one output")
    wanted = [table.column(ids.get(name.upper(), name)) for name in outputs]
    given = [table.column(ids.get(name.upper(), name)) for name in inputs]
    notes: list[str] = []
    given = given or _likely_inputs(table, wanted, other_results, notes)
    names = _plain_names(table, given, wanted)
    # An output that was asked for by its id or its whole header is predicted under that name.
    names |= {c: n for c, n in zip(wanted, outputs, strict=True) if n == c or n.upper() in ids}
    expected = {column: (units or {}).get(name, "") for column, name in names.items()}
    texts = {*map(table.find, categories), *(c for c in given if not _is_numeric(table, c))}
    columns = {
        c: _categories(table, c) if c in texts else _numbers(table, c, expected[c]) for c in given
    }
    rows = pd.DataFrame(columns | {c: _numbers(table, c, expected[c]) for c in wanted})
    _check_categories(table, rows)
    faults = {
        "an empty input": rows[given].isna().any(axis=1),
        "no output": rows[wanted].isna().all(axis=1),
    }
    for fault, rows_at_fault in faults.items():
        if count := rows_at_fault.sum():
            first = table.place(int(rows_at_fault.argmax()))
            notes.append(f"Left out {count} of {len(rows)} rows with {fault}, first at {first}")
    rows = rows[~pd.DataFrame(faults).any(axis=1)]
    if not (rows[given].nunique() > 1).any():
        raise WindtwinError(
            f"{table.source}: has no two complete rows whose inputs differ. {'. '.join(notes)}"
        )
    return Results(
        rows.rename(columns=names).reset_index(drop=True),
        [names[column] for column in given],
        [names[column] for column in wanted],
        {name: unit for column, name in names.items() if (unit := _unit(table, column))},
        {names[column]: key for key, column in ids.items() if column in given},
        _is_mock(table),
        notes,
    )


def _likely_inputs(
    table: Table, outputs: list[str], other_results: Sequence[str], notes: list[str]
) -> list[str]:
    known = {*outputs, *(table.find(name) for name in (*BOOKKEEPING, *other_results))}
    results = {bare_key(name) for name in (*outputs, *BOOKKEEPING, *other_results)}
    inputs = []
    for column in table.frame.columns.difference([*filter(None, known)], sort=False):
        cells = [cell for cell in table.texts(column) if cell not in NO_CATEGORY]
        distinct, is_sparse = len(set(cells)), 2 * len(cells) < len(table.frame)
        if not cells:
            notes.append(f"'{column}' is not an input: it is empty")
        elif (stem := re.sub(ADDED_ENDING, "", column)) != column and bare_key(stem) in results:
            notes.append(f"'{column}' is not an input: it is an earlier result")
        elif _labels_rows(table, column, cells):
            notes.append(f"'{column}' is not an input: it labels the rows")
        elif not _is_numeric(table, column) and (is_sparse or re.fullmatch(REMARKS, column)):
            notes.append(f"'{column}' is not an input: it looks like remarks")
        elif not _is_numeric(table, column) and distinct > min(MOST_CATEGORIES, len(cells) / 2):
            notes.append(f"'{column}' is not an input: it holds {distinct} different texts")
        else:
            inputs.append(column)
    return inputs


def _labels_rows(table: Table, column: str, cells: list[str]) -> bool:
    """By its name, unless it is a dimension such as an inner diameter called ID."""
    values = table.frame[column]
    if values.dtype.kind == "f" and (values.dropna() % 1).any():
        return False
    if column == "Name" and all(cell.startswith("DP ") for cell in cells):
        return True
    # A Reynolds number is no label, so a less sure name must also count the rows.
    counts = values.dtype.kind in "iuf" and values.sort_values().diff().median() == 1
    is_named = re.fullmatch(SURE_LABEL, column) or (counts and re.fullmatch(ROW_LABEL, column))
    return bool(is_named) and column not in table.units and len(set(cells)) > len(cells) / 2


def _is_numeric(table: Table, column: str) -> bool:
    """Mostly numbers, so that a typing error is reported and does not turn them into categories.

    A few values that all recur are categories even so, as the steel grades 1.4301 and S355 are.
    """
    if table.frame[column].dtype.kind in "iuf":
        return True
    cells = [cell for cell in table.texts(column) if cell not in MISSING]
    counts = Counter(cells)
    words = [cell for cell in counts if not _is_quantity(cell)]
    graded = words and all(re.match(GRADE, word) for word in words)
    if graded and len(counts) <= MOST_CATEGORIES and min(counts.values()) >= 3:
        return False
    return 2 * sum(map(counts.__getitem__, words)) < len(cells)


def _is_quantity(cell: str) -> bool:
    number, _, unit = cell.partition(" ")
    return is_number(cell) or (is_number(number) and is_unit(unit))


def _categories(table: Table, column: str) -> list[str | None]:
    cells = table.texts(column)
    # "None" is a fair name for a category, so only an empty cell is a gap.
    spellings = {cell.casefold(): cell for cell, _ in Counter(cells).most_common()[::-1] if cell}
    if len(spellings) > MOST_CATEGORIES:
        raise WindtwinError(
            f"{table.source}: column '{column}' holds {len(spellings)} different texts, but a "
            f"category can have {MOST_CATEGORIES}; leave it out of the inputs"
        )
    return [spellings.get(cell.casefold()) for cell in cells]


def _numbers(table: Table, column: str, unit: str) -> np.ndarray:
    values = table.numbers(column, unit, allow_empty=True)
    if len(huge := np.flatnonzero(abs(values) >= LARGEST)):
        raise WindtwinError(
            f"{table.place(huge[0])}: column '{column}' has {values[huge[0]]:g}, which looks like "
            "the mark of a failed solve; empty the cell"
        )
    return values


def _check_categories(table: Table, rows: pd.DataFrame) -> None:
    """A model gives each value of a category a column of its own."""
    texts = rows.select_dtypes(exclude="number")
    if (width := rows.shape[1] - texts.shape[1] + texts.nunique().sum()) > MOST_COLUMNS:
        raise WindtwinError(
            f"{table.source}: training takes up to {MOST_COLUMNS} columns, and with one for each "
            f"value of a category this has {width}; name fewer inputs"
        )


def _plain_names(table: Table, inputs: list[str], outputs: list[str]) -> dict[str, str]:
    """Each column's name without its unit, so that `mass [kg]` is predicted as `mass`."""
    columns = [*inputs, *outputs]
    if len(table.frame) > MOST_ROWS or len(columns) > MOST_COLUMNS:
        raise WindtwinError(
            f"{table.source}: training takes up to {MOST_ROWS:,} rows and {MOST_COLUMNS} columns"
        )
    if twice := [column for column, count in Counter(columns).items() if count > 1]:
        raise WindtwinError(f"'{twice[0]}' is named twice among the inputs and outputs")
    uses = Counter(split_unit(column)[0].casefold() for column in table.frame.columns)
    bare = {column: split_unit(column)[0] if _unit(table, column) else column for column in columns}
    names = {
        column: name if uses[name.casefold()] == 1 else column for column, name in bare.items()
    }
    made = {f"{names[column]}_{end}" for column in outputs for end in ("low", "high")}
    for column, name in names.items():
        if name in {"in_range", "held_out", "mock"} or (column in outputs and name in made):
            raise WindtwinError(f"{table.source}: windtwin uses the name '{name}'; rename it")
    return names


def _unit(table: Table, column: str) -> str:
    unit = table.units.get(column, "")
    return "" if is_part_of(column, unit) else unit


def _is_mock(table: Table) -> bool:
    marks = np.zeros(len(table.frame), bool)
    for column, words in (("mock", ["true", "1", "1.0"]), ("backend", ["mock"])):
        if table.find(column):
            marks |= np.isin(np.char.lower(table.texts(column)), words)
    if marks.any() and not marks.all():
        raise WindtwinError(
            f"{table.place(int(marks.argmax()))}: is a mock result among real ones; delete it"
        )
    return bool(marks.any())
