"""How importing and training grow with the data.

python benchmarks/temperature_scale.py import FOLDER [--years 50]
python benchmarks/temperature_scale.py train [--days 15]

`import` repeats La Haute Borne's R80721 (138 columns, from FOLDER) into whole turbine-years.
`train` uses two synthetic turbines, for that many days and ten times as many.
"""

import argparse
import gzip
import resource
import tempfile
import time
from itertools import cycle
from pathlib import Path

import pandas as pd

from windtwin.data.scada.columns import Columns
from windtwin.data.scada.fleet import fleet_from_frame, read_fleet
from windtwin.data.scada.synthetic import synthetic_farm
from windtwin.models.temperature.card import Training


def time_import(folder, years):
    with gzip.open(folder / "la_haute_borne_R80721.csv.gz", "rt") as file:
        header, *lines = file.read().splitlines()
    times = pd.date_range("2017", "2018", freq="10min", inclusive="left", tz="Europe/Paris")
    year = "\n".join(
        f"{at.isoformat()},{line.split(',', 2)[2]}" for at, line in zip(times, cycle(lines))
    )
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, f"turbine-{number}.csv") for number in range(years)]
        files[0].write_text(f"{header.split(',', 1)[1]}\n{year}")
        for file in files[1:]:
            file.hardlink_to(files[0])
        for count in (years // 10, years):
            began = time.process_time()
            cache = Path(scratch, f"cache-{count}")
            fleet = read_fleet(files[:count], Columns(target="Gost_avg"), cache=cache)
            rows, peak = sum(map(len, fleet.turbines.values())), resource.getrusage(0).ru_maxrss
            seconds = time.process_time() - began
            print(f"{count} turbine-years, {rows} rows: {seconds:.0f} CPU s, {peak / 1e6:.2f} GB")
            del fleet


def time_training(days):
    from windtwin.models.temperature.training import fit_model  # PyTorch is no part of an import

    for count in (days, 10 * days):
        fleet = fleet_from_frame(synthetic_farm(count, 2), Columns(target="oil_temperature"))
        began = time.process_time()
        fit_model(fleet, Training())
        print(f"{2 * 144 * count} rows: {time.process_time() - began:.0f} CPU s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["import", "train"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--years", type=int, default=50)
    parser.add_argument("--days", type=int, default=15)
    asked = parser.parse_args()
    time_import(asked.folder, asked.years) if asked.what == "import" else time_training(asked.days)
