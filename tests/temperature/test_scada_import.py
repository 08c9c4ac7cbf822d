import numpy as np
import pandas as pd
import pytest

from windtwin import WindtwinError
from windtwin.data.scada import export
from windtwin.data.scada.columns import Columns, means_of_extremes
from windtwin.data.scada.export import list_files
from windtwin.data.scada.fleet import Needs, fleet_from_frame, read_fleet

from .scada_exports import OIL, TIMES, causes, readings


def test_a_models_signals_may_change_their_case_and_gain_a_unit():
    needs = Needs(pd.Timedelta("10min"), ["oil", "bearing_temp"])
    rows = readings(**{"Bearing Temp [°C]": OIL})
    assert (
        list(fleet_from_frame(rows, Columns(target="oil"), needs).turbines["turbine"]) == needs[1]
    )


def test_files_must_agree_on_a_signals_unit(read):
    header, rows = readings().to_csv(index=False).split("\n", 1)
    files = {f"{unit}.csv": f"{header}\n,°C,{unit}\n{rows}" for unit in ("MW", "kW")}
    with pytest.raises(WindtwinError, match=r"kW.csv: column 'power' is in kW; convert it to MW"):
        read(files)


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
