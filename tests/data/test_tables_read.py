import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from windtwin.common.errors import WindtwinError
from windtwin.data.tables import Table, read_table
from windtwin.data.tables.limits import LIMITS

CLEAN = "length,taper,compound\n1200.5,-8.25,shore-50\n135,10,shore-60\n"
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [["length", "taper", "compound"], [1200.5, -8.25, "shore-50"], [135, 10, "shore-60"]]
EXPECTED = {"length": [1200.5, 135], "taper": [-8.25, 10], "compound": ["shore-50", "shore-60"]}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "designs.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path)

    return read


@pytest.fixture
def read_sheets(tmp_path):
    def read_sheets(hidden="", **sheets):
        book = Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title == hidden else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "designs.xlsx")
        return read_table(tmp_path / "designs.xlsx")

    return read_sheets


SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": " length  taper   compound\n 1200.5  -8.25   shore-50\n    135     10   shore-60",
    "sep line": "sep=;\n" + GERMAN,
    "decimal commas": GERMAN,
    "quoted decimal commas": HEADER + '"1200,5","-8,25",shore-50\n' + SECOND,
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands points": GERMAN.replace("1200", "1.200"),
    "typography": GERMAN.replace("1200", "1\u00a0200").replace("-8", "\u22128"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Mounts, second series\n\n" + CLEAN,
    "padded settings": "Mounts,,\nOperator,Kim,\nRevision,3,\n,,\n" + CLEAN,
    "comments": "# a, b, c\n" + HEADER + "# first,,\n" + FIRST + "#second\n" + SECOND,
    "group names": "Geometry,,Material\n" + CLEAN,
    "units": HEADER + "mm,°,-\n" + FIRST + SECOND,
    "no units": HEADER + "-,-,\n" + FIRST + SECOND,
    "repeated header": HEADER + "mm,deg,\n" + FIRST + HEADER + "mm,deg,\n" + SECOND,
    "empty rows": HEADER + "\n" + FIRST + ",,\n  \n" + SECOND + ",,\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "separator after rows": HEADER + (FIRST + SECOND).replace("\n", ",\n"),
    "separator after header": HEADER.replace("\n", ",\n") + FIRST + SECOND,
    "padded cells": CLEAN.replace(",", " , ").replace("shore-50", '"shore-50"'),
    "totals": CLEAN + "Total,1.75,\nAverage,0.875,\n",
    "footer": CLEAN + "\n2 rows exported\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, form):
    assert read(SAVED_AS[form]).frame.to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a\n1,5\n2,25\n", {"a": [1.5, 2.25]}),
        ("a,b\n1,5\n", {"a": [1], "b": [5]}),
        ("outer rubber\n12\n", {"outer rubber": [12]}),
        ("compound\nshore 50\nshore 60\n", {"compound": ["shore 50", "shore 60"]}),
        ("a, mm;b, mm\n1,5;2,5\n", {"a, mm": [1.5], "b, mm": [2.5]}),
        ("a [mm] b [kN]\n1 2\n", {"a [mm]": [1], "b [kN]": [2]}),
        ("a;b\n1,234;0,5\n", {"a": [1.234], "b": [0.5]}),
        ("a;b\n1,234;0.5\n", {"a": [1234], "b": [0.5]}),
        ("a;b\n1.234;0,5\n", {"a": [1234], "b": [0.5]}),
        ("a,b\n1.234,+5\n", {"a": [1.234], "b": [5]}),
        ("Operator,Kim\nWidth,6\nx,y\n1,2\n", {"x": [1], "y": [2]}),
        (",a\n0,1.5\n", {"column 1": [0], "a": [1.5]}),
        ("a,b,2024\n1,2,3\n", {"a": [1], "b": [2], "2024": [3]}),
        ("name,a\n#1,2\nmax,3\n", {"name": ["#1", "max"], "a": [2, 3]}),
        ("id,a\n#A1,x\nB2,y\n", {"id": ["#A1", "B2"], "a": ["x", "y"]}),
        ("day,a\n24.05.2022,1\n", {"day": ["24.05.2022"], "a": [1]}),
        ("id,a\n007,1\n12,2\n", {"id": ["007", "12"], "a": [1, 2]}),
        ("id,a\n12345678901234567890,1\n", {"id": ["12345678901234567890"], "a": [1]}),
        ("Länge;Öl °C\n1;2\n".encode("cp1252"), {"Länge": [1], "Öl °C": [2]}),
        ("Länge;Öl °C\n1;2\n", {"Länge": [1], "Öl °C": [2]}),
        ("a,b\n1,72 ℃ 7 µm № 24 ✅\n", {"a": [1], "b": ["72 ℃ 7 µm № 24 ✅"]}),
    ],
)
def test_small_tables(read, content, expected):
    assert read(content).frame.to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows of data"),
        (FIRST + SECOND, "no row of column names"),
        (CLEAN + "140,9", "header has 3 cells but line 4 has 2"),
        (HEADER + "1200,5,8,shore-50\n" + SECOND, "line 2 has 4;"),
        (HEADER + '1,2,"shore\n' + SECOND, r'quote \("\) on line 2'),
        ("length,length\n1,2\n", "two columns named 'length'"),
        (CLEAN + "taper,length,compound\n" + FIRST, "columns change on line 4"),
        ("Name,P1\nDP 0,1\n# added\nName,P1,P2\nDP 0,1,2\n", "columns change on line 4"),
        (bytes(range(256)), "not readable text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        (b"PK\x03\x04 half a workbook", "cut short"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"\.xls"),
        ("width,taper\n1,2\n", "no column 'length'; choose from width, taper"),
        ("lenght\n1\n", "did you mean 'lenght'"),
        ("Length,length [mm]\n1,2\n", "both stand for 'length'"),
        ("length [m]\n1\n", "is in m; convert it to mm"),
        ("length,taper\nin,deg\n1,2\n", "is in in; convert"),
        ("length,taper\n# m,deg\n1,2\n", "is in m; convert"),
        ("length [m],taper\nmm,deg\n1,2\n", "is in m; convert"),
        ("length;taper\n1,234;2\n", "line 2: .*'1,234'.* write 1234 or 1.2340"),
        ("length;taper\n1.234;2\n", "read two ways"),
        ("Title\n\n" + CLEAN + "\nn/a,1,x\n", "line 7: column 'length' has no value"),
        (HEADER + '1,2,"two\nlines"\n12 mm,1,x\n', "line 4: column 'length' has '12 mm'"),
        (HEADER + "tbd,tbd,shore-50\n" + SECOND, "line 2: column 'length' has 'tbd'"),
        (CLEAN + "#DIV/0!,,\n", "line 4: .*#DIV/0!"),
        (CLEAN + "inf,1,x\n", "'inf', which is not a finite number"),
        ("name,length\nMount A,1\nMount B,\n", "line 3: column 'length' has no value"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(read, content, message):
    with pytest.raises(WindtwinError, match=f"designs.csv.*{message}"):
        read(content).numbers("length", "mm")


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    with pytest.raises(WindtwinError, match="no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(WindtwinError, match="is a folder"):
        read_table(tmp_path)


@pytest.mark.parametrize(("kind", "limit"), [("bytes", 999), ("rows", 99), ("columns", 2)])
def test_limits_apply_to_the_unpacked_table(read, monkeypatch, kind, limit):
    monkeypatch.setitem(LIMITS, kind, limit)
    with pytest.raises(WindtwinError, match=f"more than {limit} {kind}"):
        read(gzip.compress((HEADER + FIRST * 500).encode()))


def test_evidence_for_the_decimal_mark_may_come_last(read):
    table = read("a;b\n" + "1,234;1\n" * 3000 + "1,234;0,5\n")
    assert set(table.numbers("a")) == {1.234}


def test_names_units_gaps_and_preamble(read):
    table = read("Rig,7\nOuter-Rubber (mm),taper,note\n,[degrees],\n1,NA, a \n2,3,\n")
    assert table.preamble == [["Rig", "7"]]
    assert table.units == {"Outer-Rubber (mm)": "mm", "taper": "degrees"}
    assert (table.find("outer_rubber"), table.find("outer")) == ("Outer-Rubber (mm)", None)
    np.testing.assert_equal(table.numbers("taper", "°", allow_empty=True), [np.nan, 3])
    assert table.texts("note") == ["a", ""]


def test_a_header_may_be_the_last_comment(read):
    assert read("# made by a script\n# " + CLEAN).numbers("length").tolist() == [1200.5, 135]


def test_a_frame_from_python():
    columns = {"a [m]": pd.array([1, None]), 5: [" 2.5", 3], "c": pd.Categorical(["x", None])}
    table = Table(pd.DataFrame(columns, index=["p", "p"]))
    assert table.numbers("5").tolist() == [2.5, 3]
    assert table.texts("c") == ["x", ""]
    with pytest.raises(WindtwinError, match=r"the table, row 2: column 'a .m.' has no value"):
        table.numbers("a")
    with pytest.raises(WindtwinError, match="is in m;"):
        table.numbers("a", "mm")


@pytest.mark.parametrize(
    "sheets",
    [
        {"data": [["Mounts"], ["Revision", 3], [], *ROWS, ["Total", 1.75]]},
        {"data": [[], *([None, *row] for row in ROWS)]},
        {"data": [ROWS[0], ["1.200,5", "-8,25", "shore-50"], ROWS[2]]},
        {"notes": [["Author", "Kim"], ["Revision", 3]], "data": ROWS},
        {"old": [["a", "b"], [1, 2]], "data": ROWS, "hidden": "old"},
    ],
)
def test_a_workbook_reads_like_the_clean_file(read_sheets, sheets):
    assert read_sheets(**sheets).frame.to_dict("list") == EXPECTED


def test_formatting_beyond_the_table_is_no_part_of_it(tmp_path):
    book = Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active["XFD2"].number_format = book.active["A9000"].number_format = "0.00"
    book.save(tmp_path / "designs.xlsx")
    assert read_table(tmp_path / "designs.xlsx").frame.to_dict("list") == EXPECTED


def test_stored_numbers_neither_follow_nor_set_the_notation_of_text(read_sheets):
    assert read_sheets(data=[["a"], [1.234], ["2,5"]]).numbers("a").tolist() == [1.234, 2.5]
    with pytest.raises(WindtwinError, match=r"line 3: .*two ways"):
        read_sheets(data=[["a"], [1.5], ["1,234"]]).numbers("a")


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({}, "is empty"),
        ({"old": ROWS, "new": ROWS}, "sheets 'old', 'new'"),
        ({"data": [*ROWS, ["=A2*2", 1, "x"]]}, "line 4: .*formula"),
    ],
)
def test_refused_workbooks(read_sheets, sheets, message):
    with pytest.raises(WindtwinError, match=message):
        read_sheets(**sheets).numbers("length", allow_empty=True)


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(
    cents=st.lists(st.tuples(*[st.integers(-(10**9), 10**9)] * 2), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_every_notation_gives_the_same_numbers(tmp_path_factory, cents, separator, marks):
    local = str.maketrans(",.", marks)
    rows = [["a", "b"], *([f'"{n / 100:,.2f}"'.translate(local) for n in row] for row in cents)]
    path = tmp_path_factory.mktemp("notation") / "table.txt"
    path.write_text("\n".join(map(separator.join, rows)))
    np.testing.assert_array_equal(read_table(path).frame, np.array(cents) / 100)


@pytest.mark.parametrize(
    ("file", "shape", "column", "first"),
    [
        ("rubber/treloar_uniaxial.csv", (25, 2), "stretch", 1),
        ("rubber/instron_silicone_tension.csv", (84, 5), "engineering_stress", 0.0355),
        ("rig/instron_bluehill_cyclic.csv", (18011, 5), "load", -4.319),
        ("scada/kelmarsh_status_log.csv", (390, 9), "code", 6540),
        ("scada/care_farm_a.csv.gz", (5926, 83), "wind_speed", 5.9),
        ("tables/workbench_design_point_log.csv", (5, 12), "P1", 1e10),
        ("tables/building_energy.csv", (768, 10), "Y1", 15.55),
        ("tables/bicycle_frames.csv", (4047, 49), "cs_length", 0.43),
    ],
)
def test_real_files(public_data, file, shape, column, first):
    table = read_table(public_data / file)
    assert (table.frame.shape, table.numbers(column, allow_empty=True)[0]) == (shape, first)
