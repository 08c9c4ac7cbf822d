import gzip
from pathlib import PurePath

import numpy as np
import pandas as pd
import pytest

from windtwin import WindtwinError
from windtwin.data.scada import export
from windtwin.data.scada.columns import Columns, means_of_extremes
from windtwin.data.scada.export import list_files
from windtwin.data.scada.file_names import turbine_of_file
from windtwin.data.scada.fleet import Needs, fleet_from_frame, read_fleet

TIMES = pd.date_range("2024-05-12 22:00", periods=30, freq="10min", tz="UTC")
OIL = np.round(50 + np.sin(np.arange(30)), 2)


def readings(**changes):
    return pd.DataFrame({"time": TIMES, "oil": OIL, "power": 10 * OIL} | changes)


@pytest.fixture
def read(tmp_path):
    def call(files, **columns):
        for name, rows in (files if isinstance(files, dict) else {"A.csv": files}).items():
            text = (rows if isinstance(rows, str) else rows.to_csv(index=False)).encode()
            (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
        return read_fleet(list_files([tmp_path]), Columns(**{"target": "oil"} | columns))

    return call


def causes(fleet):
    return {entry["cause"]: entry["count"] for entry in fleet.masked}


@pytest.mark.parametrize(
    "written",
    [
        *(
            TIMES.strftime(spelling)
            for spelling in (
                "%Y-%m-%dT%H:%M:%SZ",
                "%Y/%m/%d %H:%M",
                "%d/%m/%Y %H:%M",
                "%d.%m.%y %H:%M:%S",
                "%m/%d/%Y %I:%M %p",
                "%d-%b-%Y %H:%M",
                "%B %d, %Y %H:%M",
            )
        ),
        TIMES.tz_convert("Europe/Berlin").strftime("%d-%b-%Y %H:%M:%S %Z"),
        TIMES.tz_convert("Europe/Helsinki").strftime("%d.%m.%Y %H:%M %Z"),
        TIMES.tz_convert("Europe/Berlin").strftime("%Y-%m-%d %H:%M:%S UTC+02:00"),
        TIMES.tz_convert("America/Sao_Paulo").strftime("%d %b %Y %H:%M GMT-3"),
        TIMES.tz_convert("Asia/Kolkata").astype(str),
        TIMES + pd.to_timedelta(np.arange(30) % 4, unit="s"),
        TIMES.as_unit("s").astype("int64"),
        (TIMES - pd.Timestamp("1899-12-30", tz="UTC")) / pd.Timedelta("1D"),
    ],
    ids=lambda written: str(written[1]),
)
def test_times_are_read_however_they_are_written(read, written):
    rows = read(readings(time=written)).turbines["A"]
    assert list(rows.index) == list(TIMES)
    assert rows.oil.to_numpy() == pytest.approx(OIL)


@pytest.mark.parametrize(
    ("title", "header", "hours"),
    [
        ("# Time zone: UTC\n", "time", 0),
        ("# Time zone: GMT-3\n", "time", -3),
        ("# Time zone: W. Europe Standard Time\n", "time", 2),
        ("", "time (UTC+05:30)", 5.5),
        ("", "Time [Europe/London]", 1),
        ("", "timestamp_utc", 0),
        ("", "TimeStampUTC", 0),
        ("", "time America/New_York", -4),
        ("", "time (-01:00)", -1),
        ("# Time zone: EET\n", "time", 3),
        ("", "time (local)", 2),
    ],
)
def test_a_zone_that_the_file_states_outranks_the_option(read, title, header, hours):
    rows = readings(time=TIMES.tz_localize(None) + pd.Timedelta(hours=hours))
    text = title + rows.rename(columns={"time": header}).to_csv(index=False)
    assert list(read(text, timezone="Europe/Berlin").turbines["A"].index) == list(TIMES)


def test_a_model_keeps_a_zone_that_its_files_state_but_not_one_that_was_assumed(read):
    text = readings(time=TIMES.tz_localize(None)).to_csv(index=False)
    assert read("# Time zone: +09:00\n" + text).columns.timezone == "UTC+09:00"
    assert read(text).columns.timezone is None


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


def test_a_models_signals_may_change_their_case_and_gain_a_unit():
    needs = Needs(pd.Timedelta("10min"), ["oil", "bearing_temp"])
    rows = readings(**{"Bearing Temp [°C]": OIL})
    assert (
        list(fleet_from_frame(rows, Columns(target="oil"), needs).turbines["turbine"]) == needs[1]
    )


def test_a_turbines_number_is_not_taken_for_a_year(read):
    files = {"WTG_2001.csv": readings(), "WTG_2002_2024.csv": readings(oil=OIL + 1)}
    assert list(read(files).turbines) == ["WTG_2001", "WTG_2002"]


def test_files_must_agree_on_a_signals_unit(read):
    header, rows = readings().to_csv(index=False).split("\n", 1)
    files = {f"{unit}.csv": f"{header}\n,°C,{unit}\n{rows}" for unit in ("MW", "kW")}
    with pytest.raises(WindtwinError, match=r"kW.csv: column 'power' is in kW; convert it to MW"):
        read(files)


def test_a_date_column_is_joined_with_a_clock_column(read):
    fleet = read(readings(time=TIMES.strftime("%H:%M"), day=TIMES.strftime("%d.%m.%Y")))
    assert list(fleet.turbines["A"].index) == list(TIMES)


@pytest.mark.parametrize("day", ["2024-03-30 23:00", "2024-10-26 23:00"])
@pytest.mark.parametrize("order", [1, -1])
def test_local_time_through_a_change_of_the_clocks(read, day, order):
    times = pd.date_range(day, periods=30, freq="10min", tz="UTC")
    rows = readings(time=times.tz_convert("Europe/Paris").tz_localize(None))[::order]
    found = read(rows, timezone="Europe/Paris").turbines["A"]
    assert list(found.index) == list(times)
    assert found.oil.to_numpy() == pytest.approx(OIL)


def test_a_repeated_hour_with_no_zone_is_masked_and_explained(read):
    times = pd.date_range("2024-10-26 23:00", periods=30, freq="10min", tz="UTC")
    local = times.tz_convert("Europe/Paris").tz_localize(None)
    fleet = read(readings(time=local, oil=40.5 + np.arange(30)))
    assert fleet.turbines["A"].oil.isna().sum() == 6
    assert any("--timezone" in cause for cause in causes(fleet))


def test_an_ambiguous_date_is_settled_by_an_option_or_another_file(read):
    written = readings(time=TIMES.strftime("%d/%m/%Y %H:%M"))
    with pytest.raises(WindtwinError, match=r"12/05/2024.*--date-order"):
        read(written[:12])
    assert read(written[:12], date_order="month-first").turbines["A"].index[0].month == 12
    both = read({"A.csv": written[:12], "A_2024-05-13.csv": written[12:]})
    assert list(both.turbines["A"].index) == list(TIMES)


def test_an_assumed_order_never_stands_against_other_files(read):
    assert read(readings(time=TIMES.strftime("%d.%m.%Y %H:%M"))).columns.date_order is None
    written = readings(time=TIMES.strftime("%m/%d/%Y %H:%M"))
    with pytest.raises(WindtwinError, match=r"A.csv: .* other files contradict day-first"):
        read({"A.csv": written[:12], "A_2024-05-13.csv": written[12:]}, date_order="day-first")


def test_an_inherited_zone_answers_only_for_the_zone_line_it_was_set_for(read):
    text = readings(time=TIMES.tz_localize(None)).to_csv(index=False)
    trained = read("# Time zone: Romance\n" + text, timezone="Europe/Paris").columns
    assert read("# Time zone: Romance\n" + text, **dict(trained)).columns == trained
    with pytest.raises(WindtwinError, match="'Tokyo Standard Time' is unknown"):
        read(other := "# Time zone: Tokyo Standard Time\n" + text, **dict(trained))
    assert read(other, **dict(trained.in_zone("Asia/Tokyo"))).turbines["A"].index[0].hour == 13


def test_of_from_and_to_the_start_counts(read):
    ends = (TIMES + pd.Timedelta("10min")).strftime("%H:%M")
    fleet = read(readings(time=TIMES.strftime("%d.%m.%Y"), To=ends, From=TIMES.strftime("%H:%M")))
    assert list(fleet.turbines["A"].index) == list(TIMES)


def test_the_end_date_takes_the_end_time(read):
    starts = TIMES - pd.Timedelta("10min")
    times = {
        f"{side} {part}": own.strftime(spelling)
        for side, own in (("Start", starts), ("End", TIMES))
        for part, spelling in (("date", "%d/%m/%Y 00:00"), ("time", "%H:%M"))
    }
    fleet = read(readings(**times).drop(columns="time"), time="End date")
    assert list(fleet.turbines["A"].index) == list(TIMES)


def test_outages_leave_other_signals_signals(read):
    fleet = read(readings(power=["Bad"] + [2012.11] * 29, bearing="Scan Off"))
    assert fleet.turbines["A"].count().to_dict() == {"oil": 30, "power": 18, "bearing": 0}


@pytest.mark.parametrize("ambient", ["Bad", [12.5] + ["Service"] * 29])
def test_a_sensor_that_is_out_for_most_of_a_file_is_masked(read, ambient):
    fleet = read(readings(ambient=ambient), ambient="ambient")
    assert causes(fleet)["not a number"] == fleet.turbines["A"].ambient.isna().sum() >= 29


def test_overlapping_files_of_several_turbines_are_merged(read):
    preamble = "# Turbine: Hill 2\n# Time zone: Europe/Berlin\n#\n# "
    local = readings(time=TIMES.tz_convert("Europe/Berlin").tz_localize(None))
    fleet = read(
        {
            "WT01_2024-04.csv.gz": readings()[:20],
            "WT01_2024-05.csv": readings()[15:].rename(columns={"oil": "Oil (°C)"}),
            "greenbyte.csv": preamble + local.to_csv(index=False),
            "farm.csv": pd.concat([readings(WTG=7), readings(WTG=8)]),
        }
    )
    assert list(fleet.turbines) == ["7", "8", "Hill 2", "WT01"]
    for rows in fleet.turbines.values():
        assert list(rows.index) == list(TIMES)
        assert list(rows) == ["oil", "power"]
        assert rows.oil.to_numpy() == pytest.approx(OIL)
    assert causes(fleet) == {"duplicate": 5}


@pytest.mark.parametrize("step", ["1s", "1min", "7min", "1h", "1D"])
def test_any_regular_step_with_gaps(read, step):
    times = pd.date_range("2024-05-12 22:05", periods=30, freq=step, tz="UTC")
    fleet = read(readings(time=times).drop(index=[7, 8, 20]))
    assert fleet.step == pd.Timedelta(step)
    assert list(fleet.turbines["A"].index) == list(times.delete([7, 8, 20]))
    assert fleet.overview[0]["gaps"] == 2


def test_what_cannot_be_true_is_masked_and_counted(read):
    oil = OIL.astype(object)
    oil[[0, 1, 5, 6, 8]] = -999, 850, 120, 0, "Bad"
    oil[9:] = 51.3
    fleet = read(readings(oil=oil))
    assert list(np.flatnonzero(fleet.turbines["A"].oil.isna())) == [0, 1, 5, 6, 8, 27, 28, 29]
    once = ["sentinel", "impossible", "spike", "dropout to 0", "not a number"]
    assert causes(fleet) == dict.fromkeys(once, 1) | {"frozen": 3}


def test_a_sensor_that_is_often_wrong_gets_a_note(read):
    fleet = read(readings(ambient=OIL + 10))
    assert "A: 50% of ambient was masked (impossible); check the sensor." in fleet.notes


def test_rated_power_and_a_coarse_sensor_are_not_frozen(read):
    assert read(readings(power=2000, ambient=12)).masked == []


def test_drivers_are_found_by_name_only_when_one_column_fits(read):
    fleet = read(readings(**{"Rotor speed": OIL, "Generator RPM": OIL, "Ambient temp (°C)": OIL}))
    assert fleet.columns.drivers == {"power": "power", "ambient": "Ambient temp (°C)"}
    assert "Rotor speed or Generator RPM" in fleet.notes[0]


def test_extremes_are_paired_with_their_means():
    names = ["T_avg", "T_max", "T_std", "Oil (°C)", "Oil, Minimum (°C)", "lone_max"]
    assert means_of_extremes(names) == {"T_max": "T_avg", "Oil, Minimum (°C)": "Oil (°C)"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (readings().rename(columns={"oil": "oill"}), "did you mean 'oill'"),
        (readings().rename(columns={"oil": "oil (°F)"}), "convert it to °C"),
        (readings(**{"ambient (°F)": OIL}), "convert it to °C"),
        (readings(time=TIMES.strftime("%Y-%m-%d %H:%M IST")), "any zone like"),
        (readings(**{"Ambient temp [degF]": OIL}), "convert it to °C"),
        (readings(oil=OIL + 273), "no usable value"),
        (readings(oil="warm"), "line 2: column 'oil' has 'warm'"),
        (readings(oil=[50.5] + ["51 deg"] * 29), "line 3: column 'oil' has '51 deg'"),
        (readings(time=TIMES.strftime("%y-%m-%d %H:%M")), "seems to begin with the year"),
        (readings(time=TIMES.strftime("%y-%m-%d %H:%M"))[:12], "can be read two ways"),
        (readings(end=TIMES), "time or end.*--time"),
        (readings().drop(columns="time"), "no column holds dates"),
        (readings(time=[*TIMES[:-1], "soon"]), "line 31: 'time' has 'soon'"),
        (readings(time=[*TIMES[:-1], "2024-05-13 02:50"]), "line 31.*no UTC offset"),
        (readings(turbine="a", unit="b"), "turbine or unit.*--turbine"),
        (pd.concat([readings(mast="a"), readings(mast="b", oil=OIL + 1)]), "--turbine"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(read, rows, message):
    with pytest.raises(WindtwinError, match=message):
        read(rows)


def test_a_model_refuses_another_step_or_missing_signals():
    columns = Columns(target="oil")
    with pytest.raises(WindtwinError, match="10 min apart but the model's are 1 h"):
        fleet_from_frame(readings(), columns, Needs(pd.Timedelta("1h"), ["oil"]))
    with pytest.raises(WindtwinError, match="needs the columns pitch"):
        fleet_from_frame(readings(), columns, Needs(pd.Timedelta("10min"), ["oil", "pitch"]))


def test_results_never_replace_an_export(tmp_path):
    readings().to_csv(file := tmp_path / "A.csv")
    for given in (file, tmp_path):
        with pytest.raises(WindtwinError, match="among the readings"):
            list_files([given], out=file)


def test_a_file_is_parsed_again_only_when_it_or_its_copy_changes(tmp_path, monkeypatch):
    parsed, read_table = [], export.read_table
    monkeypatch.setattr(export, "read_table", lambda path: parsed.append(path) or read_table(path))
    file, cache = tmp_path / "A.csv", tmp_path / "cache"

    def rows_and_parses(count):
        readings()[:count].to_csv(file, index=False)
        return len(read_fleet([file], Columns(target="oil"), cache=cache).turbines["A"]), len(
            parsed
        )

    assert [rows_and_parses(count) for count in (20, 20, 30)] == [(20, 1), (20, 1), (30, 2)]
    [copy] = cache.iterdir()
    copy.write_bytes(b"damaged")
    assert rows_and_parses(30) == (30, 3)


def test_real_exports(public_data):
    care = read_fleet([public_data / "scada/care_farm_a.csv.gz"], Columns(target="sensor_12_avg"))
    assert care.overview[0]["first"] == "2022-05-24T17:00:00+00:00"
    assert "column 1" not in care.turbines["care_farm_a"]
    file = public_data / "scada/la_haute_borne_R80711.csv.gz"
    engie = read_fleet([file], Columns(target="Gost_avg"))
    assert engie.overview[0]["first"] == "2017-03-30T01:50:00+00:00"
    assert engie.columns.drivers == {"power": "P_avg", "speed": "Ds_avg", "ambient": "Ot_avg"}


def test_a_file_of_nothing_but_the_repeated_hour_does_not_stop_the_others(read):
    hour = readings(time=pd.date_range("2024-10-27 02:00", periods=30, freq="10min"))[:6]
    fleet = read({"A.csv": readings(), "A_2024-10-27.csv": hour}, timezone="Europe/Paris")
    assert list(causes(fleet).values()) == [6]
