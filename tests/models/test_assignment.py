"""How `train` understands a user's table."""

import numpy as np
import pandas as pd
import pytest

from windtwin import WindtwinError
from windtwin.data.results import read_results
from windtwin.data.tables import Table, read_table
from windtwin.models.assignment import assign
from windtwin.models.card import Card, Input
from windtwin.models.inputs import encode, read_inputs

WORKBENCH = """# 
# The parameters defined in the project are:
# ,P1 - Länge [mm],P7 - Force [N],P3 - Force [N],P4 - Stress (max) [MPa]
# 
Name,P4,P1,P3,P7
DP 0,10.5,1,5,2
DP 1,,2,6,3
DP 2,30.5,3,7,4
"""  # noqa: W291


def table(**more):
    return Table(pd.DataFrame({"a [mm]": np.arange(8) + 0.5, "y": np.arange(8.0), **more}))


def test_a_workbench_export_is_read_by_label_or_id(tmp_path):
    (tmp_path / "points.csv").write_text(WORKBENCH, encoding="utf-8")
    for output, name in (("P4", "P4"), ("stress (max)", "Stress (max)")):
        results = read_results(read_table(tmp_path / "points.csv"), [output])
        assert results.inputs == ["Länge", "P3 - Force", "P7 - Force"]
        assert results.rows[name].tolist() == [10.5, 30.5]
        assert (results.units["Länge"], results.units[name]) == ("mm", "MPa")


def test_designs_may_then_come_by_id_or_by_bare_label(tmp_path):
    text = WORKBENCH.replace("Länge", "Radius (inner)") + "DP 3,4,5,6,7\nDP 4,5,6,7,8\n"
    (tmp_path / "points.csv").write_text(text, encoding="utf-8")
    card = assign("part", read_table(tmp_path / "points.csv"), ["P4"], ["P1"]).card
    for column in ("P1", "Radius (inner)", "radius (inner) [mm]"):
        assert read_inputs(card, Table(pd.DataFrame({column: [2]})))["Radius (inner)"] == [2]
    with pytest.raises(WindtwinError, match="convert it to mm"):
        read_inputs(card, Table(pd.DataFrame({"Radius (inner) [m]": [2]})))


def test_a_real_workbench_log(public_data):
    log = read_table(public_data / "tables" / "workbench_design_point_log.csv")
    results = read_results(log, ["E1"], ["P1"])
    assert results.units == {"Young's Modulus": "Pa"}
    assert results.rows.E1[0] == pytest.approx(2256773.79)


def test_labels_remarks_and_bookkeeping_are_not_inputs():
    given = table(
        run=range(8),
        ID=np.linspace(4, 5, 8),
        file=[f"job{n}.rst" for n in range(8)],
        flag=["redone"] + [""] * 7,
        Remarks=["checked", "open"] * 4,
        status="ok",
        mass=1.0,
        kind=["Steel", "steel ", "None", "Steel"] * 2,
    )
    results = read_results(given, ["y"], other_results=["mass"])
    assert results.inputs == ["a", "ID", "kind"]
    assert set(results.rows.kind) == {"Steel", "None"}
    assert len(results.notes) == 4


def test_earlier_results_and_counters_are_not_inputs():
    earlier = dict.fromkeys(["y_given", "y_low", "mass_high_given", "status_given"], 1.0)
    counters = {"Design Point": range(8), "Reynolds number": range(1000, 9000, 1000)}
    results = read_results(table(**earlier, **counters, gap_low=2.0), ["y"], other_results=["mass"])
    assert results.inputs == ["a", "Reynolds number", "gap_low"]


@pytest.mark.parametrize("grades", [["50 Shore A", "60 Shore A"], ["1.4301", "1.4404", "S355"]])
def test_a_category_may_begin_with_a_number(grades):
    rows = pd.DataFrame({"grade": grades * 3, "y": range(3 * len(grades))})
    assert read_results(Table(rows), ["y"]).rows.grade.tolist() == grades * 3


def test_a_no_break_space_makes_no_second_category():
    given = table(grade=["50 Shore A", "50\xa0Shore\xa0A"] * 4)
    assert set(read_results(given, ["y"]).rows.grade) == {"50 Shore A"}


def test_error_cells_make_no_category_however_many():
    with pytest.raises(WindtwinError, match="has '#REF!'"):
        read_results(table(b=["#REF!"] * 3 + ["10"] * 5), ["y"])


def test_a_grade_is_known_where_it_was_read_as_a_number():
    card = Card(inputs={"steel": Input(categories=["1.4310", "S355"])}, outputs=["y"])
    assert encode(card, read_inputs(card, table(steel=1.431)))[0].tolist() == [1, 0]


def test_a_category_may_be_mostly_none():
    assert read_results(table(liner=["None"] * 6 + ["PTFE"] * 2), ["y"]).inputs == ["a", "liner"]


def test_a_row_needs_every_input_but_only_one_output():
    given = table(b=[np.nan, *range(7)], z=[1, 1, np.nan, 1, 1, 1, 1, 2])
    results = read_results(given, ["y", "z"])
    assert results.rows.count().tolist() == [7, 7, 7, 6]
    assert "1 of 8 rows with an empty input, first at the table, row 1" in results.notes[0]


@pytest.mark.parametrize(
    ("more", "asked", "message"),
    [
        ({}, {"outputs": ["yy"]}, "did you mean 'y'"),
        ({}, {"outputs": []}, "at least one output"),
        ({}, {"inputs": ["a", "y"]}, "'y' is named twice"),
        ({}, {"name": "real-mock"}, "kept for mock"),
        ({}, {"weighting": "gradnom"}, "did you mean 'gradnorm'"),
        ({}, {"cheap": table(b=[1, 2] * 4)}, "'b' varies, but the table lacks it"),
        ({}, {"cheap": table(mock=True)}, "never mix"),
        ({}, {"cheap": Table(pd.DataFrame({"a [m]": [1], "y": [1]}))}, "convert it to mm"),
        ({"b": ["1", "2", "3O", *"45678"]}, {}, "row 3: column 'b' has '3O'"),
        ({"b": 1}, {"inputs": ["b"]}, "inputs differ"),
        ({"y": [1, 2, 3] + [np.nan] * 5}, {}, "only 3 different designs"),
        ({"y": [1e38] * 8}, {}, "failed solve"),
        ({f"c{n}": list("pqrs") * 2 for n in range(50)}, {}, "200 columns, .* this has 202"),
        ({"y_low": 1}, {"outputs": ["y", "y_low"]}, "uses the name 'y_low'"),
        ({"backend": ["builtin"] * 7 + ["mock"]}, {}, "row 8: is a mock result"),
    ],
)
def test_mistakes_are_named(more, asked, message):
    with pytest.raises(WindtwinError, match=message):
        assign(**{"name": "part", "table": table(**more), "outputs": ["y"], **asked})


def test_mock_results_make_a_mock_model():
    asked = assign("part", table(backend="mock"), ["y"])
    assert (asked.name, asked.card.mock) == ("part-mock", True)
