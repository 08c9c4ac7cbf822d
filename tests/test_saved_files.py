"""Every kind of table, saved with any mix of people's habits, gives the clean file's result."""

import csv
import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from windtwin.data.designs import designs_from_table
from windtwin.data.results import read_results
from windtwin.data.scada.columns import Columns
from windtwin.data.scada.fleet import read_fleet
from windtwin.data.tables import read_table
from windtwin.fem.fitting.curves import Curves
from windtwin.fem.rig_curves import read_rig_curve
from windtwin.models.card import Card
from windtwin.models.inputs import encode, read_inputs
from windtwin.study import load_study

STEPS = np.arange(12)
DESIGNS = {
    ("length", "mm"): 60.25 + 3 * STEPS,
    ("inner radius", "mm"): 39.5 - STEPS,
    ("compound", ""): ["shore-50", "shore-60"] * 6,
}
RESULTS = DESIGNS | {("force", "N"): 1250.5 * (STEPS - 4)}
CURVE = {("strain", "%"): 12.5 * STEPS, ("nominal stress", "MPa"): (0.17 * STEPS).round(2)}
RIG = {("force", "N"): -4000.5 * STEPS, ("displacement", "mm"): (-0.55 * STEPS).round(2)}
SCADA = {
    ("time", ""): pd.date_range("2024-03-13 23:00", periods=12, freq="10min"),
    ("turbine", ""): ["Süd 1"] * 12,
    ("power", "kW"): 180.5 * STEPS - 3,
    ("oil temperature", "°C"): 50.25 + STEPS,
}


@dataclass(frozen=True)
class Habits:
    form: str = ","  # a separator, or xlsx
    marks: str = "."  # the decimal mark, after the one that groups thousands if any
    encoding: str = "utf-8"
    newline: str = "\n"
    case: str = "lower"
    gap: str = " "
    units: str = "{} [{}]"  # or a row of their own
    dates: str = "%Y-%m-%d %H:%M:%S"
    title: tuple = ()
    empty_rows: frozenset = frozenset()
    empty_column: bool = False
    quoting: int = csv.QUOTE_MINIMAL

    def save(self, table, path):
        names = [getattr(name, self.case)().replace(" ", self.gap) for name, _ in table]
        units = [unit for _, unit in table]
        rows = [names, units]
        if self.units != "row":
            rows = [[self.units.format(n, u) if u else n for n, u in zip(*rows, strict=True)]]
        for number, row in enumerate(zip(*table.values(), strict=True)):
            rows += [[]] * (number in self.empty_rows) + [[self.cell(value) for value in row]]
        rows = [[None] * self.empty_column + row for row in [*map(list, self.title), *rows]]
        if self.form == "xlsx":
            book = Workbook()
            for row in rows:
                book.active.append(row)
            book.save(path)
        else:
            text = io.StringIO()
            options = {"lineterminator": self.newline, "quoting": self.quoting}
            csv.writer(text, delimiter=self.form, **options).writerows(rows)
            path.write_bytes(text.getvalue().encode(self.encoding))
        return path

    def cell(self, value):
        if self.form == "xlsx" or isinstance(value, str):
            return value
        if isinstance(value, pd.Timestamp):
            return value.strftime(self.dates)
        marks = {",": self.marks[:-1], ".": self.marks[-1]}
        return f"{value:,.2f}".translate(str.maketrans(marks))


HABITS = st.builds(
    Habits,
    form=st.sampled_from([",", ";", "\t", "xlsx"]),
    marks=st.sampled_from([".", ",", ",.", ".,", " ,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    case=st.sampled_from(["lower", "upper", "title"]),
    gap=st.sampled_from(" _"),
    units=st.sampled_from(["{} [{}]", "{} ({})", "{}\uff08{}\uff09", "row"]),
    dates=st.sampled_from(
        [
            "%Y-%m-%dT%H:%M:%SZ",
            "%d.%m.%Y %H:%M",
            "%d/%m/%y %H:%M:%S",
            "%m/%d/%Y %I:%M %p",
            "%Y/%m/%d %H:%M",
            "%d-%b-%Y %H:%M",
        ]
    ),
    title=st.sampled_from(
        [(), (("Prüfstand 2, second series",),), (("Export",), ("Revision", "3"), ())]
    ),
    empty_rows=st.frozensets(st.integers(0, 11), max_size=3),
    empty_column=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
).filter(lambda habits: habits.units.isascii() or habits.encoding != "cp1252")
VOCABULARY = load_study("generator-mount").vocabulary
CLEAN = pd.DataFrame({name.replace(" ", "_"): values for (name, _), values in DESIGNS.items()})
CARD = Card.covering(CLEAN, list(CLEAN), ["force"], units={"length": "mm"})


def designs(path):
    return designs_from_table(VOCABULARY, read_table(path), {})[0]


def results(path):
    found = read_results(read_table(path), ["force"])
    return found.rows.to_numpy().tolist(), list(found.units.values())


def to_predict(path):
    return encode(CARD, read_inputs(CARD, read_table(path))).tolist()


def material_curve(path):
    [curve] = Curves(uniaxial=path).read()
    return curve.stretch.tolist(), curve.stress.tolist()


def rig_curve(path):
    curve = read_rig_curve(path)
    return curve.force.tolist(), curve.displacement.tolist()


def scada(path):
    fleet = read_fleet([path], Columns(target="oil_temperature"))
    rows = fleet.turbines["Süd 1"]
    return rows.index.tolist(), rows[list(fleet.columns.roles.values())].to_numpy().tolist()


KINDS = {
    designs: DESIGNS,
    results: RESULTS,
    to_predict: DESIGNS,
    material_curve: CURVE,
    rig_curve: RIG,
    scada: SCADA,
}


@pytest.mark.parametrize("read", KINDS, ids=lambda read: read.__name__)
@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(habits=HABITS)
def test_habits_change_nothing(tmp_path_factory, read, habits):
    folder = tmp_path_factory.mktemp("saved")
    clean, saved = Habits().save(KINDS[read], folder / "a"), habits.save(KINDS[read], folder / "b")
    assert read(saved) == read(clean)


@pytest.mark.parametrize("name", ["Force/N", "force in N", "Load [N] cell 2", "Force {N}"])
def test_a_rig_s_unit_is_found_wherever_it_stands(tmp_path, name):
    (path := tmp_path / "rig.csv").write_text(f"{name},travel\n0,0\n500,1\n1000,2\n")
    assert read_rig_curve(path).force.tolist() == [0, 0.5, 1]
