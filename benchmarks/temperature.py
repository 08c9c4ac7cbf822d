"""Temperature forecasts and alarms on public SCADA data, with every baseline in the same run.

python benchmarks/temperature.py FOLDER oil|bearing [--farm care] [--networks none|hybrid|all]

FOLDER holds la_haute_borne_*.csv.gz (ENGIE) and care_farm_a.csv.gz (CARE to Compare).
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from windtwin.data.scada.columns import Columns
from windtwin.data.scada.fleet import read_fleet
from windtwin.models.temperature.alarms import episodes, judge
from windtwin.models.temperature.card import Training
from windtwin.models.temperature.learners import Trees
from windtwin.models.temperature.published import COMPARISONS, HYBRID
from windtwin.models.temperature.published.training import examples_of, fit_published
from windtwin.models.temperature.scoring import held_out_forecasts, score
from windtwin.models.temperature.track import Period, tracks_of
from windtwin.models.temperature.training import fit_model

FARMS = {
    "la_haute_borne": {"oil": "Gost_avg", "bearing": "Gb1t_avg", "wind": "Ws_avg", "drivers": {}},
    "care": {
        "oil": "sensor_12_avg",
        "bearing": "sensor_11_avg",
        "wind": "Wind speed (m/s)",
        "drivers": {"power": "power_30_avg", "speed": "sensor_18_avg", "ambient": "sensor_0_avg"},
    },
}
NETWORKS = {"none": [], "hybrid": [HYBRID], "all": [HYBRID, *COMPARISONS]}
LAGS = 12
DRIFT = 8 / pd.Timedelta("30D").total_seconds()  # °C a second
STOCK = {"extra_trees": False, "feature_fraction": 1, "max_bin": 255, "learning_rate": 0.05}


def lightgbm(tracks, inputs, horizon, **settings):
    """Held-out forecasts by turbine. Rounds are chosen on validation, as the default's are."""
    x, y = np.concatenate(inputs), np.concatenate([t.change(horizon) for t in tracks])
    period = np.where(np.isfinite(y), np.concatenate([t.period for t in tracks]), 9)
    train, check, both = period == 0, period == 1, period <= 1
    rounds = Trees.fit(
        x[train], y[train], 1000, (x[check], y[check]), **settings
    ).booster.num_trees()
    trees = Trees.fit(x[both], y[both], round(1.2 * rounds), **settings)
    return {
        (t.turbine, horizon): pd.Series(
            t.values + trees.predict(own), t.rows.index + horizon * t.step
        )
        for t, own in zip(tracks, inputs, strict=True)
    }


def lightgbm_rivals(model, tracks, wind):
    names = [*model.card.columns.roles.values(), wind]
    plain = [np.hstack([t.back(t.rows[names].to_numpy(), k) for k in range(LAGS)]) for t in tracks]
    rivals = {"lightgbm, plain": {}, "lightgbm, plain, pooled": {}, "lightgbm, our inputs": {}}
    alone, pooled, rich = rivals.values()
    for own in model.forecasters:
        for track, inputs in zip(tracks, plain, strict=True):
            alone |= lightgbm([track], [inputs], own.horizon, **STOCK)
        pooled |= lightgbm(tracks, plain, own.horizon, **STOCK)
        rich |= lightgbm(
            tracks,
            [own.features(track) for track in tracks],
            own.horizon,
            min_data_in_leaf=max(20, 4 * own.horizon),
        )
    return {name: pd.concat(forecasts) for name, forecasts in rivals.items()}


def published_rivals(tracks, horizons, networks):
    """Each sees all that is not held out; the converged hybrid stops on the validation part."""
    both = examples_of(tracks, [Period.TRAINING, Period.VALIDATION], horizons)
    rivals = {name: fit_published(name, both, horizons) for name in networks}
    if networks:
        train, check = (examples_of(tracks, [Period(at)], horizons) for at in (0, 1))
        rivals["hybrid, converged"] = fit_published(HYBRID, train, horizons, check, epochs=200)
    return rivals


def print_accuracy(model, tracks, wind, networks):
    horizons = model.card.training.horizons
    rows = held_out_forecasts(model, tracks)
    rivals = lightgbm_rivals(model, tracks, wind)
    for name, network in published_rivals(tracks, horizons, networks).items():
        ahead = {t: network.predict(t.windows(5)) for t in tracks}
        rivals[name] = pd.concat(
            {
                (t.turbine, h): pd.Series(ahead[t][:, at], t.rows.index + h * t.step)
                for t in tracks
                for at, h in enumerate(horizons)
            }
        )
    keys = pd.MultiIndex.from_frame(rows[["turbine", "horizon", "time"]])
    rows = rows.assign(**{name: own.reindex(keys).to_numpy() for name, own in rivals.items()})
    scores = pd.DataFrame(
        {"turbine": turbine, "model": name, "horizon": int(horizon), **own}
        for turbine, own_rows in rows[rows.age >= LAGS - 1].groupby("turbine")
        for name, by_horizon in score(own_rows).items()
        for horizon, own in by_horizon.items()
    )
    for measure in ("rmse", "coverage"):
        table = scores.pivot_table(measure, "model", ["turbine", "horizon"], sort=False)
        table = pd.concat({"mean": table.T.groupby("horizon").mean().T}, axis=1).join(table)
        print(f"\n{measure}\n{table.round(3).to_string()}")


def print_alarms(model, track):
    rows = model.expect(track.turbine, track.rows)
    threshold, held_out = model.card.threshold(track.turbine), rows.index[track.held_out_from]

    def starts(measured):
        judged = judge(rows.assign(measured=measured), threshold, track.step)
        return [alarm["start"] for alarm in episodes(judged)]

    untouched = starts(rows.measured)
    print(
        f"\n{track.turbine}: threshold {threshold:.2f} °C; untouched, {len(untouched)} alarms, "
        f"{sum(start >= held_out for start in untouched)} of them in the held-out period"
    )
    for begin in pd.date_range(held_out, periods=6, freq="3D"):
        drift = np.clip(DRIFT * (rows.index - begin).total_seconds(), 0, 8)
        caught = [start for start in starts(rows.measured + drift) if start >= begin]
        verdict = (
            f"alarm at {drift[rows.index.get_loc(caught[0])]:.1f} °C" if caught else "no alarm"
        )
        print(f"  drift from {begin:%Y-%m-%d}: {verdict}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("target", choices=["oil", "bearing"])
    parser.add_argument("--farm", choices=FARMS, default="la_haute_borne")
    parser.add_argument("--networks", choices=NETWORKS, default="hybrid")
    asked = parser.parse_args()
    farm, began = FARMS[asked.farm], time.process_time()
    columns = Columns(target=farm[asked.target], **farm["drivers"])
    fleet = read_fleet(sorted(asked.folder.glob(f"{asked.farm}_*")), columns)
    model, _ = fit_model(fleet, Training())
    print(f"Import and default training: {time.process_time() - began:.0f} CPU s")
    for own in model.forecasters:
        print(f"Weights at {own.horizon}:", {name: round(w, 2) for name, w in own.weights.items()})
    for track in (tracks := tracks_of(fleet)):
        print_alarms(model, track)
    print_accuracy(model, tracks, farm["wind"], NETWORKS[asked.networks])


if __name__ == "__main__":
    main()
