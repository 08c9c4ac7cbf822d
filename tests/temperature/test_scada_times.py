import numpy as np
import pandas as pd
import pytest

from windtwin import WindtwinError

from .scada_exports import OIL, TIMES, causes, readings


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
    assert (
        read(other, **dict(trained.changed(timezone="Asia/Tokyo"))).turbines["A"].index[0].hour
        == 13
    )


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


def test_a_file_of_nothing_but_the_repeated_hour_does_not_stop_the_others(read):
    hour = readings(time=pd.date_range("2024-10-27 02:00", periods=30, freq="10min"))[:6]
    fleet = read({"A.csv": readings(), "A_2024-10-27.csv": hour}, timezone="Europe/Paris")
    assert list(causes(fleet).values()) == [6]
