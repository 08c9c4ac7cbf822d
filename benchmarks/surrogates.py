"""The champion beside its peers, on the same rows in one run.

    python benchmarks/surrogates.py generator-mount
    python benchmarks/surrogates.py gearbox-mount --seeds 3
    python benchmarks/surrogates.py building --folder PUBLIC_TABLES
    python benchmarks/surrogates.py bicycle --folder PUBLIC_TABLES --seeds 1

Needs the `benchmarks` extra. The champion is trained exactly as `windtwin train` trains it.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.preprocessing import StandardScaler

import windtwin
from windtwin.data.results import read_results
from windtwin.data.tables import read_table
from windtwin.models.card import Card
from windtwin.models.fitting import fit_champion
from windtwin.models.inputs import encode
from windtwin.models.scores import score
from windtwin.models.settings import ModelSettings
from windtwin.study import load_study

# scikit-learn's gradient costs rows² x inputs, so on a large table it tunes on 400, as ours does.
LARGE_TABLE, TUNING_ROWS = 800, 400
Split = tuple[Card, pd.DataFrame, pd.DataFrame]


def solved(study: str, count: int, seed: int, **options) -> pd.DataFrame:
    rows = windtwin.solve(study, windtwin.sample(study, count, seed=seed), **options)
    return rows[rows.status == "ok"].reset_index(drop=True)


def study_card(study: str, rows: pd.DataFrame, seed: int = 0) -> Card:
    plan = load_study(study)
    card = Card.covering(rows, plan.space.sampled, plan.targets, settings=plan.model)
    return card.with_settings(seed=seed)


def study_splits(study: str, seeds: int, designs: int) -> Iterator[Split]:
    """A new sample for each seed, and the same 400 fresh designs."""
    fresh = solved(study, 400, 1000)
    for seed in range(seeds):
        rows = solved(study, designs, seed)
        yield study_card(study, rows, seed), rows, fresh


def table_splits(case: str, folder: Path, seeds: int) -> Iterator[Split]:
    """A random fifth of the table is kept back for each seed."""
    if case == "building":
        results = read_results(read_table(folder / "building_energy.csv"), ["Y1", "Y2"])
    else:
        table = read_table(folder / "bicycle_frames.csv")
        results = read_results(table, [c for c in table.frame if c.startswith(("Sim", "Model"))])
    for seed in range(seeds):
        fresh = results.rows.sample(frac=0.2, random_state=seed)
        rows, settings = results.rows.drop(index=fresh.index), ModelSettings(seed=seed)
        card = Card.covering(rows, results.inputs, results.outputs, settings=settings)
        yield card, rows.sample(frac=1, random_state=seed), fresh


def kriging(x, y, fresh):
    from smt.surrogate_models import KRG

    model = KRG(print_global=False)
    model.set_training_values(x, y)
    model.train()
    return model.predict_values(fresh).ravel()


def matern(x, y, fresh):
    """Matern 5/2 with a length for each standardised input, and learnt noise."""
    scale = StandardScaler().fit(x).transform
    lengths = np.full(x.shape[1], x.shape[1] ** 0.5)
    kernel = ConstantKernel() * Matern(lengths, nu=2.5) + WhiteKernel(1e-3, (1e-10, 1))
    model = GaussianProcessRegressor(kernel, normalize_y=True)
    if len(x) > LARGE_TABLE:
        model.fit(scale(x[:TUNING_ROWS]), y[:TUNING_ROWS])
        model = GaussianProcessRegressor(model.kernel_, optimizer=None, normalize_y=True)
    return model.fit(scale(x), y).predict(scale(fresh))


def matern_on_logarithms(x, y, fresh):
    return np.exp(matern(np.log(x), np.log(y), np.log(fresh)))


def lightgbm(x, y, fresh):
    return LGBMRegressor(n_jobs=1, verbosity=-1).fit(x, y).predict(fresh)


def lightgbm_1000_trees(x, y, fresh):
    model = LGBMRegressor(n_estimators=1000, learning_rate=0.05, n_jobs=1, verbosity=-1)
    return model.fit(x, y).predict(fresh)


def contest(split: Split, peers) -> Iterator[dict]:
    card, rows, fresh = split

    def scored(name: str, predicted: pd.DataFrame, seconds: float) -> Iterator[dict]:
        for output, scores in score(card.outputs, fresh, predicted).items():
            print(f"{name}, {output}: {scores['error']:.4g}%", file=sys.stderr)
            yield {"model": name, "output": output, "seconds": seconds, **scores}

    start = time.process_time()
    fit = fit_champion(card, rows)
    seconds = time.process_time() - start
    yield from scored("champion", fit.surrogate.intervals(fresh), seconds)
    yield from scored("champion before its refit", fit.trial.intervals(fresh), np.nan)
    x, new = encode(card, rows), encode(card, fresh)
    network = fit.candidates["network"].predict(new, np.arange(len(card.outputs)))
    yield from scored("published network", pd.DataFrame(network, columns=card.outputs), np.nan)
    for peer in peers:
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            predicted = {name: peer(x, rows[name].to_numpy(), new) for name in card.outputs}
        yield from scored(peer.__name__, pd.DataFrame(predicted), time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["generator-mount", "gearbox-mount", "building", "bicycle"])
    parser.add_argument("--folder", type=Path, default=Path(), help="holds the public tables")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--designs", type=int, default=150, help="of a mount, to train on")
    parser.add_argument("--alone", action="store_true", help="skip the peers, which are slow")
    asked = parser.parse_args()
    if asked.case.endswith("mount"):
        splits = study_splits(asked.case, asked.seeds, asked.designs)
        peers = [kriging, matern, matern_on_logarithms]
    else:
        splits = table_splits(asked.case, asked.folder, asked.seeds)
        peers = [matern, lightgbm, lightgbm_1000_trees]
    peers = [] if asked.alone else peers
    results = pd.DataFrame(row for split in splits for row in contest(split, peers))
    for measure in ("error", "r2", "coverage"):
        table = results.pivot_table(measure, "output", "model", sort=False)
        table.loc["mean"] = table.mean()
        print(f"\n{measure}\n{table.to_string(float_format='{:.4g}'.format)}")
    print(f"\nCPU seconds\n{results.groupby('model').seconds.mean().dropna().round(1).to_string()}")


if __name__ == "__main__":
    main()
