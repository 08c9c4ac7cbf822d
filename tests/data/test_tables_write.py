import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from windtwin.common.errors import WindtwinError
from windtwin.data.tables import check_writable, read_table, write_table

SUFFIXES = [".csv", ".xlsx", ".parquet"]
FRAME = pd.DataFrame(
    {
        "id": ["007", "12345678901234567890", "12"],
        "=note": ["=1+1", "@SUM(A1)", "-x"],
        "remark": ['Öl, "alt"\nzweite Zeile', None, "'=quoted"],
        "count": [1, -2, 3],
        "stiffness": [0.1 + 0.2, -1.234, np.nan],
    }
)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_is_written_reads_back_equal(tmp_path, suffix):
    write_table(FRAME.set_axis([5, 5, 1]), path := tmp_path / "new" / f"out{suffix}")
    pd.testing.assert_frame_equal(read_table(path).frame, FRAME, check_exact=True)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(derandomize=True, max_examples=15, deadline=None, database=None)
@given(values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_floats_keep_every_bit(tmp_path_factory, suffix, values):
    write_table(pd.DataFrame({"x": values}), path := tmp_path_factory.mktemp("x") / f"x{suffix}")
    assert read_table(path).numbers("x").tolist() == values


def test_csv_has_no_live_formula(tmp_path):
    write_table(FRAME, path := tmp_path / "out.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert [row[1] for row in rows] == ["'=note", "'=1+1", "'@SUM(A1)", "'-x"]
    assert rows[2][3:] == ["-2", "-1.234"]


def test_xlsx_has_no_live_formula(tmp_path):
    write_table(FRAME, path := tmp_path / "out.xlsx")
    sheet = load_workbook(path).active
    assert {cell.data_type for cell in sheet["B"]} == {"s"}
    assert [sheet["B2"].value, sheet["D3"].value, sheet["E3"].value] == ["=1+1", -2, -1.234]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_flags_times_and_mixed_columns_can_be_written(tmp_path, suffix):
    time = pd.to_datetime(["2017-01-01 10:00Z"] * 2)
    frame = pd.DataFrame({"in_range": [True, False], "time": time, "mixed": [1, "a"], "x": 1.5})
    write_table(frame, path := tmp_path / f"out{suffix}")
    table = read_table(path)
    assert table.texts("in_range") == ["True", "False"]
    assert table.texts("time")[0] == "2017-01-01 10:00:00+00:00"
    assert table.texts("mixed") == ["1", "a"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.xls", r"\.csv, \.xlsx"), (".", "is a folder"), ("file/out.csv", "cannot write in")],
)
def test_a_bad_path_is_refused_at_once(tmp_path, name, message):
    (tmp_path / "file").touch()
    with pytest.raises(WindtwinError, match=message):
        check_writable(tmp_path / name)


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(rows, file, options):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (path := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr("pyarrow.csv.write_csv", fill_the_disk)
    with pytest.raises(WindtwinError, match="No space left"):
        write_table(FRAME, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
