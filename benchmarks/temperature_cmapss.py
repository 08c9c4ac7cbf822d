"""The published networks on NASA's C-MAPSS turbofans: train on engines 1-80, test on 81-100.

python benchmarks/temperature_cmapss.py train_FD001.txt.gz [--sensor T24|T30|T50]
"""

import argparse

import numpy as np
import pandas as pd

from windtwin.models.temperature.published import COMPARISONS, HYBRID, WINDOW
from windtwin.models.temperature.published.training import examples_of, fit_published
from windtwin.models.temperature.track import Period, Track

SENSORS = {"T24": 6, "T30": 7, "T50": 8}  # columns, in degrees Rankine
CYCLE = pd.Timedelta("1D")  # any step will do


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--sensor", choices=SENSORS, default="T50")
    asked = parser.parse_args()
    table = pd.read_csv(asked.file, sep=r"\s+", header=None)
    table = table.set_index(pd.Timestamp(0) + table[1] * CYCLE).assign(
        value=lambda t: t[SENSORS[asked.sensor]]
    )
    engines = [Track(str(unit), rows, "value", CYCLE, 0) for unit, rows in table.groupby(0)]
    train, tests = engines[:80], {"engine 81": engines[80:81], "engines 81-100": engines[80:]}
    examples = examples_of(train, list(Period), [1])
    models = {
        "persistence": lambda windows: windows[:, -1:],
        "mean of the window": lambda windows: windows.mean(1, keepdims=True),
    } | {name: fit_published(name, examples, [1]).predict for name in (HYBRID, *COMPARISONS)}
    rmse = {}
    for label, tracks in tests.items():
        windows, answers = np.hsplit(examples_of(tracks, list(Period)), [WINDOW])
        rmse[label] = {
            n: np.mean((own(windows) - answers) ** 2) ** 0.5 for n, own in models.items()
        }
    print(f"RMSE of {asked.sensor} one cycle ahead, °R\n{pd.DataFrame(rmse).round(2)}")


if __name__ == "__main__":
    main()
