import numpy as np
import pandas as pd
import pytest

from windtwin import WindtwinError
from windtwin.data.parquet import read_parquet, write_parquet
from windtwin.models.temperature.alarms import episodes, judge, threshold_for
from windtwin.models.temperature.monitor import Monitor
from windtwin.models.temperature.question import read_baselines

HOUR = pd.Timedelta("1h")
SICK = "SYNTHETIC-2"


def hourly(residuals, running=True):
    times = pd.date_range("2024", periods=len(residuals), freq=HOUR, tz="UTC")
    return pd.DataFrame({"measured": residuals, "expected": 0.0, "running": running}, times)


@pytest.fixture
def check(model, fleet_of, tmp_path):
    def call(rows, folder="state", model_id="1", commit=True, **baselines):
        monitor = Monitor(model, model_id, tmp_path / folder)
        found = monitor.check(fleet_of(rows), read_baselines(baselines, None))
        if commit:
            monitor.commit()
        return found

    return call


@pytest.fixture
def drifting(farm):
    """8 °C in 30 days from day 15, in the oil and the bearing alike."""
    drift = np.clip(8 * (farm.index - 15) / 30, 0, 8) * (farm.turbine == SICK).to_numpy()
    return farm.assign(**{n: farm[n] + drift for n in ("oil_temperature", "bearing_temperature")})


def test_the_alarm_needs_a_full_day_of_excess_and_clears_as_slowly():
    rows = hourly(np.repeat([0.0, 5, 0], 100))
    assert list(np.flatnonzero(judge(rows, 3, HOUR).alarm)[[0, -1]]) == [112 + 23, 211 + 22]
    assert not judge(hourly(np.repeat([0.0, 30, 0], [100, 20, 100])), 3, HOUR).alarm.any()
    assert not judge(hourly(np.full(200, -9.0)), 3, HOUR).alarm.any()


def test_standing_still_neither_raises_nor_clears_an_alarm():
    running = np.repeat([True, False, True], 100)
    assert not judge(hourly(np.repeat([0.0, 9, 0], 100), running), 3, HOUR).alarm.any()
    [alarm] = episodes(judge(hourly(np.repeat([9.0, 0, 9], 100), running), 3, HOUR))
    assert alarm["active"]


def test_the_threshold_rises_with_the_validation_excess():
    assert [threshold_for(pd.Series([level] * 99), HOUR) for level in (0.5, -4)] == [3, 6]


def test_a_slow_drift_alarms_early_and_ranks_first(check, farm, drifting):
    healthy, found = check(farm, "healthy"), check(drifting)
    assert not healthy.alarms
    assert found.rows.expected.equals(healthy.rows.expected)
    [alarm] = found.alarms
    assert alarm["turbine"] == SICK
    assert 2 < (found.rows.measured - healthy.rows.measured)[found.rows.alarm].iloc[0] < 5
    assert [own["status"] for own in found.ranking] == ["alarm", "ok"]
    assert found.ranking[0]["excess"] == pytest.approx(8, abs=1.5)


def test_a_growing_folder_costs_only_what_is_new_and_repeats_no_alarm(check, drifting):
    runs = [check(drifting[drifting.index < day]) for day in (20, 40, 60, 60)]
    assert [run.new_rows for run in runs] == [2 * 20 * 144] * 3 + [0]
    assert [[alarm["new"] for alarm in run.alarms] for run in runs] == [
        [],
        [True],
        [False],
        [False],
    ]
    pd.testing.assert_frame_equal(runs[-1].rows, check(drifting, "at once").rows, atol=1e-4)
    retrained = check(drifting, model_id="2")
    assert (retrained.new_rows, retrained.alarms[0]["new"]) == (len(drifting), False)


def test_a_days_file_alone_is_judged_with_the_days_before(check, drifting):
    check(drifting[drifting.index < 59])
    found = check(drifting[drifting.index >= 59])
    assert len(found.rows) == 2 * 144
    assert found.rows.alarm.equals(found.rows.turbine == SICK)


def test_a_late_file_beside_todays_keeps_what_lies_between(check, drifting):
    day = drifting.index.astype(int)
    check(drifting[(day != 20) & (day < 59)])
    found = check(drifting[day.isin([20, 59])])
    assert (found.ranking[0]["status"], found.new_rows) == ("alarm", len(found.rows))


def test_an_alarm_that_a_late_file_completes_is_announced(check, farm):
    hot = (farm.turbine == SICK) & (farm.index > 30.2) & (farm.index < 31.8)
    rows, day = farm.assign(oil_temperature=farm.oil_temperature + 15 * hot), farm.index.astype(int)
    assert not check(rows[day != 30]).alarms
    assert [alarm["new"] for alarm in check(rows[day == 30]).alarms] == [True]


@pytest.mark.parametrize("dead", [0.0, 45.0, np.nan])
def test_a_sensor_that_dies_does_not_clear_an_alarm_in_daily_files(check, drifting, dead):
    day = drifting.index.astype(int)
    rows = drifting.copy()
    rows.loc[(rows.turbine == SICK) & (day >= 52), "oil_temperature"] = dead
    check(rows[day < 52])
    *_, found = (check(rows[day == today]) for today in range(52, 60))
    assert {own["turbine"]: own["status"] for own in found.ranking}[SICK] == "alarm"


def test_the_memory_outlasts_a_respelt_target(model, tmp_path):
    columns = model.card.columns.model_copy(update={"target": "Oil Temperature (°C)"})
    other = model.model_copy(update={"card": model.card.model_copy(update={"columns": columns})})
    assert Monitor(other, "2", tmp_path).folder == Monitor(model, "1", tmp_path).folder


def test_corrected_readings_replace_the_remembered_ones(check, farm, drifting):
    check(drifting)
    assert not check(farm).rows.alarm.any()


def test_an_alarm_stays_new_until_a_run_succeeds(check, drifting):
    check(drifting, commit=False)
    assert check(drifting).alarms[0]["new"]


def test_a_new_baseline_is_learned_remembered_and_forgotten(check, drifting):
    def status(rows, **baselines):
        return {own["turbine"]: own["status"] for own in check(rows, **baselines).ranking}[SICK]

    assert status(drifting[drifting.index < 48], **{SICK: "2024-04-16"}) == "learning"
    assert status(drifting) == "ok"
    assert status(drifting, **{SICK: "none"}) == "alarm"
    with pytest.raises(WindtwinError, match="no turbine 'WT9'"):
        check(drifting, WT9="2024-04-16")
    with pytest.raises(WindtwinError, match="long after its readings"):
        check(drifting, **{SICK: "2025-04-16"})


def test_a_turbine_with_a_dead_sensor_is_not_called_healthy(check, farm):
    rows = farm.copy()
    rows.loc[(rows.turbine == SICK) & (rows.index > 40), "oil_temperature"] = 44.4
    rows.loc[rows.turbine != SICK, "power"] = np.nan
    assert [own["status"] for own in check(rows).ranking] == ["unknown", "unknown"]


def test_a_turbine_whose_files_stop_coming_is_still_named(check, drifting):
    check(drifting[drifting.index < 50])
    [note] = [n for n in check(drifting[drifting.turbine != SICK]).notes if SICK in n]
    assert "is not in these files. Its status is alarm" in note


def test_a_learning_turbine_that_goes_silent_is_unknown(check, farm):
    check(farm[farm.index < 20], **{SICK: "2024-03-19"})
    assert any("Its status is unknown" in note for note in check(farm[farm.turbine != SICK]).notes)


@pytest.fixture
def other_sensor(check, tmp_path):
    """As `check`, once the remembered ambient has come from another sensor than the model's."""

    def call(rows):
        for file in tmp_path.rglob("*.parquet"):
            kept, about = read_parquet(file)
            about["signals"]["ambient"][0] = "nacelle"
            write_parquet(kept.assign(ambient=kept.ambient + 25), file, about)
        return check(rows, model_id="2")

    return call


def test_an_alarm_outlasts_a_model_that_needs_another_signal(check, other_sensor, drifting):
    check(drifting[drifting.index < 59.5])
    found = other_sensor(drifting[drifting.index >= 59.5])
    assert (found.ranking[0]["status"], found.alarms[0]["new"]) == ("alarm", False)
    assert any("Give those files again" in note for note in found.notes)


def test_one_models_baseline_is_not_added_to_anothers_expectation(check, other_sensor, farm):
    warm = farm.assign(oil_temperature=farm.oil_temperature + 9 * (farm.turbine == SICK))
    check(warm[warm.index < 40], **{SICK: "2024-03-10"})
    later = farm[farm.index >= 40]  # which the later model expects rightly, with no offset
    [own] = [own for own in other_sensor(later).ranking if own["turbine"] == SICK]
    assert own["excess"] == pytest.approx(0, abs=1.5)


def test_empty_rows_may_wait_for_the_future(check, farm):
    blank = pd.DataFrame({"turbine": [SICK], "time": farm.time.max() + pd.DateOffset(years=70)})
    assert [own["status"] for own in check(pd.concat([farm, blank])).ranking] == ["ok", "ok"]


def test_readings_from_the_future_are_not_remembered(check, farm, tmp_path):
    with pytest.raises(WindtwinError, match="yet to come"):
        check(farm.assign(time=farm.time + pd.DateOffset(years=70)))
    assert not list(tmp_path.rglob("*.parquet"))
