from pathlib import PurePath

import pandas as pd
import pytest

from windtwin import WindtwinError
from windtwin.data.scada.file_names import turbine_of_file

from .scada_exports import OIL, TIMES, readings


@pytest.mark.parametrize("turbine", ["WT01", "WT_01", "WT-01", "R80711", "Turbine 7"])
@pytest.mark.parametrize(
    "date",
    [
        "2024",
        "2024-05",
        "202405",
        "2024-05-31",
        "20240531_0600",
        "202405310600",
        "2024-05-31T060000",
        "05-2024",
        "31.05.2024",
        "09-05-2024",
        "31052024",
        "May2024",
        "31-May-2024",
        "may_2024",
        "2016-2024",
        "2024Q2",
        "part3",
    ],
)
def test_a_files_name_gives_the_turbine_whatever_its_date(turbine, date):
    assert turbine_of_file(PurePath(f"{turbine}_{date}.csv.gz"), TIMES[0], TIMES[-1]) == turbine


@pytest.mark.parametrize("turbine", ["WT02", "WT-2", "240511"])
@pytest.mark.parametrize(
    "date",
    [
        "240513",
        "12.05.24",
        "05_2024",
        "May24",
        "13-May-24",
        "2024-05-12_2024-05-30",
        "2024-05-12_to_2024-05-30",
        "2024-5-12",
        "2024-05 (1)",
    ],
)
def test_a_short_date_in_a_name_is_told_by_the_readings(turbine, date):
    assert turbine_of_file(PurePath(f"{turbine}_{date}.csv"), TIMES[0], TIMES[-1]) == turbine


def test_a_years_file_keeps_a_number_that_could_be_its_first_month():
    year = pd.to_datetime(["2024-01-01", "2024-12-31"])
    assert turbine_of_file(PurePath("Site1_01_2024.csv"), *year) == "Site1_01"


def test_files_that_continue_each_other_are_not_taken_for_several_turbines(read):
    files = {f"WT01 ({n}).csv": readings()[10 * n : 10 * n + 10] for n in range(3)}
    with pytest.raises(WindtwinError, match="one begins where the other ends"):
        read(files)
    assert list(read(files, turbine_name="WT01").turbines) == ["WT01"]


def test_a_turbines_number_is_not_taken_for_a_year(read):
    files = {"WTG_2001.csv": readings(), "WTG_2002_2024.csv": readings(oil=OIL + 1)}
    assert list(read(files).turbines) == ["WTG_2001", "WTG_2002"]
