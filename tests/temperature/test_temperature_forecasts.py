import numpy as np
import pandas as pd
import pytest

from windtwin import WindtwinError
from windtwin.data.scada.fleet import fleet_from_frame
from windtwin.data.tables import Table
from windtwin.fem.workers import second_core
from windtwin.models.temperature.candidates import blend_weights
from windtwin.models.temperature.card import FILE, Training
from windtwin.models.temperature.model import WEIGHTS, TemperatureModel
from windtwin.models.temperature.plan import Plan
from windtwin.models.temperature.scoring import held_out_forecasts, score
from windtwin.models.temperature.track import tracks_of
from windtwin.models.temperature.training import fit_model
from windtwin.models.temperature.what_if import crossings

ENDS = ["forecast", "low", "high"]


@pytest.fixture
def first(farm):
    return farm[(farm.turbine == "SYNTHETIC-1") & (farm.index < 30)].copy()


@pytest.fixture
def track_of(fleet_of):
    return lambda rows: tracks_of(fleet_of(rows))[0]


@pytest.fixture
def plan(model):
    return lambda **given: Plan.read(Table(pd.DataFrame(given)), model.card, model.card.columns)


def test_the_default_beats_persistence_with_honest_intervals(model, farm, fleet_of):
    scores = score(held_out_forecasts(model, tracks_of(fleet_of(farm), held_out=0.7)))
    for horizon, share in (("1", 0.4), ("6", 0.85)):
        assert scores["default"][horizon]["rmse"] < share * scores["persistence"][horizon]["rmse"]
        assert 0.85 < scores["default"][horizon]["coverage"] < 0.95
    assert scores["what-if"]["6"]["rmse"] < 0.5 * scores["default"]["6"]["rmse"]


def test_no_forecast_changes_when_later_readings_do(model, first, track_of):
    cut, signals = 3600, first.columns[2:]
    first.iloc[cut - 10 : cut, first.columns.get_loc("oil_temperature")] = 51.3  # about to freeze
    first.iloc[cut - 3 : cut, first.columns.get_loc("bearing_temperature")] = np.nan
    frozen, scrambled = first.copy(), first.copy()
    frozen.iloc[cut:, 2:] = first[signals].iloc[cut - 1].to_numpy()
    scrambled.iloc[cut:, 2:] = 0.8 * first[signals].iloc[cut:].to_numpy()[::-1]
    known = model.forecast(track_of(first.iloc[:cut]), 0)
    for rows in (first, frozen, scrambled):
        found = model.forecast(track_of(rows), 0)
        pd.testing.assert_frame_equal(found.head(len(known)), known, rtol=0, atol=1e-9)
    latest = model.forecast(track_of(first.iloc[:cut]))
    assert latest[ENDS].to_numpy() == pytest.approx(known[ENDS].tail(2).to_numpy(), abs=1e-4)
    assert list(latest.time - first.time.iloc[cut - 1]) == list(pd.to_timedelta([10, 60], "min"))


def test_training_is_blind_to_the_held_out_period(first, fleet_of):
    rows, training = first.iloc[:700], Training(horizons=[1])
    changed = rows.copy()
    changed.iloc[560:, 2:] *= 1.2
    one, other = (fit_model(fleet_of(own), training)[0] for own in (rows, changed))
    assert one.expectation
    assert one.model_dump_json() == other.model_dump_json()


def test_a_second_core_gives_the_same_forecasts(first, fleet_of, track_of):
    fleet, training = fleet_of(first.iloc[:700]), Training(horizons=[1, 3])
    with second_core() as aside:
        trained = fit_model(fleet, training, aside=aside), fit_model(fleet, training)
    one, other = (model.forecast(track_of(first), 0)[ENDS] for model, _ in trained)
    pd.testing.assert_frame_equal(one, other, rtol=0, atol=1e-6)


def test_nothing_before_a_gap_reaches_the_features_after_it(model, first, track_of):
    features, rows = model.forecasters[0].features, first.iloc[np.r_[:100, 101:200]]
    assert np.array_equal(features(track_of(rows))[100:], features(track_of(rows.iloc[100:])))


def test_a_dead_neighbouring_sensor_is_estimated_and_flagged(model, first, track_of):
    whole = model.forecast(track_of(first), 0)
    first.loc[first.index >= 20, "bearing_temperature"] = -999
    holed = model.forecast(track_of(first), 0)
    assert holed.complete.sum() == 2 * 20 * 144
    assert (holed.forecast - whole.forecast)[~holed.complete].abs().mean() < 0.5


def test_a_turbine_of_a_few_readings_does_not_stop_training(first, fleet_of):
    rows = pd.concat([first.iloc[:500], first.iloc[:2].assign(turbine="new")])
    fleet = fleet_of(rows.drop(columns=["power", "generator_speed"]))
    model, published = fit_model(fleet, Training(horizons=[1]))
    assert len(held_out_forecasts(model, tracks_of(fleet), published)) == 99
    with pytest.raises(WindtwinError, match="--power or --speed"):
        model.card.require_load()


def test_too_few_readings_are_refused(first, fleet_of):
    with pytest.raises(WindtwinError, match=r"too few readings.*--horizons"):
        fit_model(fleet_of(first.iloc[:400]), Training())


def test_blend_weights_recover_a_known_mixture():
    a, b, c = np.random.default_rng(0).normal(size=(3, 30_000))
    predicted = pd.DataFrame({"persistence": 0 * a, "a": a, "b": b, "c": c})
    weights = blend_weights(predicted, 0.7 * a + 0.3 * b, 1)
    assert weights == pytest.approx({"a": 0.7, "b": 0.3}, abs=0.002)


def test_a_what_if_settles_where_the_generating_law_does(model, first, track_of, plan):
    rows = model.what_if(track_of(first), plan(power=[1000], ambient=[10]), 72)
    settled = 28 + 0.5 * 10 + 16 + 14 * 0.5 + 1
    assert rows.forecast.iloc[-1] == pytest.approx(settled, abs=1.5)
    assert rows.in_range.all()
    assert not model.what_if(track_of(first), plan(ambient=[45])).in_range.any()
    hot = first.assign(oil_temperature=first.oil_temperature + 8)
    hotter = model.what_if(track_of(hot), plan(power=[1000], ambient=[10]), 72)
    assert (hotter.forecast - rows.forecast).to_numpy() == pytest.approx(8, abs=0.01)


def test_a_timed_plan_holds_each_row_until_the_next(model, first, track_of, plan):
    times = first.time.iloc[-1] + pd.to_timedelta([10, 40, 60], "min")
    timed = model.what_if(track_of(first), plan(time=times.astype(str), power=[100, 900, 0]))
    stepped = model.what_if(track_of(first), plan(power=[100, 100, 100, 900, 900, 0], Notes=""))
    pd.testing.assert_frame_equal(timed, stepped)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"powr": [1]}, "did you mean 'power'"),
        ({"Power (MW)": [2]}, "is in MW; convert it to kW"),
        ({"ambient (degF)": [40]}, "convert it to °C"),
        ({"ambient (°F)": [40]}, "convert it to °C"),
        ({"time": ["2024-05-10 02:00"], "power": [1]}, "UTC or local"),
    ],
)
def test_a_plan_that_could_be_misread_is_refused(plan, given, message):
    with pytest.raises(WindtwinError, match=message):
        plan(**given)


@pytest.mark.parametrize(("zone", "hour"), [(None, 10), ("Europe/London", 11)])
def test_a_plan_is_in_the_readings_zone_unless_one_is_given(model, first, zone, hour):
    local = first.assign(time=first.time.dt.tz_localize(None)).iloc[:99]
    local = local.rename(columns={"time": "time (Europe/Berlin)"})
    fleet = fleet_from_frame(local, model.card.reading(), model.card.needs())
    table = Table(pd.DataFrame({"Date": ["2024-05-10"], "Time": ["12:00"], "power [kW]": [1]}))
    assert Plan.read(table, model.card, fleet.columns, zone).starts[0].hour == hour


def test_readings_with_offsets_lend_a_plan_no_zone_not_even_trainings(model, first):
    fleet = fleet_from_frame(first[:99], model.card.reading(timezone="UTC"), model.card.needs())
    table = Table(pd.DataFrame({"time": ["2024-05-10 12:00"], "power": [1]}))
    with pytest.raises(WindtwinError, match="UTC or local"):
        Plan.read(table, model.card, fleet.columns)


def test_readings_in_another_unit_than_trainings_are_refused(model, first):
    megawatts = first.rename(columns={"power": "power (MW)"})
    with pytest.raises(WindtwinError, match="is in MW; convert it to kW"):
        fleet_from_frame(megawatts, model.card.reading(), model.card.needs())


def test_one_turbines_outage_does_not_stop_the_fleets_what_if(model, first, fleet_of, plan):
    tracks = tracks_of(fleet_of(pd.concat([first, first.iloc[:9].assign(turbine="late")])))
    rows, [refusal] = model.what_ifs(tracks, plan(power=[100, 200, 300]), 2)
    assert list(rows.horizon) == [1, 2]
    assert refusal.startswith("late: a what-if needs load")


def test_crossings():
    times = pd.date_range("2024", periods=3, freq="D", tz="UTC")
    rows = pd.DataFrame({"turbine": "A", "time": times, "forecast": [1, 2, 3], "high": [2, 3, 4]})
    days = [time.isoformat() for time in times]
    assert crossings(rows, 3) == [{"turbine": "A", "likely": days[2], "earliest": days[1]}]
    assert crossings(rows, 4) == [{"turbine": "A", "likely": None, "earliest": days[2]}]


def test_a_stored_model_forecasts_alike_and_damage_is_named(model, first, track_of, tmp_path):
    model.save(tmp_path)
    restored = TemperatureModel.load(tmp_path)
    assert restored.forecast(track_of(first)).equals(model.forecast(track_of(first)))
    (tmp_path / WEIGHTS).write_bytes((tmp_path / WEIGHTS).read_bytes()[:999])
    with pytest.raises(WindtwinError, match="damaged"):
        TemperatureModel.load(tmp_path)
    (tmp_path / FILE).write_text(
        model.card.model_copy(update={"format_version": 9}).model_dump_json()
    )
    with pytest.raises(WindtwinError, match="newer"):
        TemperatureModel.load(tmp_path)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Date": ["23.04.2024"], "From": "08:00", "To": "18:00"}, "takes no 'To'"),
        ({"time (CET)": ["2024-10-27 01:00", "2024-10-27 02:00"]}, "row 2: daylight saving"),
    ],
)
def test_times_that_a_plan_cannot_heed_are_refused(model, columns, message):
    with pytest.raises(WindtwinError, match=message):
        Plan.read(Table(pd.DataFrame(columns | {"power": 900})), model.card, model.card.columns)


def test_a_plan_takes_the_date_order_that_was_set(model):
    reading = model.card.reading(timezone="UTC", date_order="month-first")
    table = Table(pd.DataFrame({"time": ["06/05/2024 12:00"], "power": 900}))
    assert Plan.read(table, model.card, reading, None, "day-first").starts[0].month == 5
