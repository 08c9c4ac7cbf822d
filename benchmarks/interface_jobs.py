"""Every feature at its usual size and at ten times that, as each interface is asked for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

import windtwin
from windtwin.data.scada.synthetic import synthetic_farm

STUDY = "generator-mount"
WINDOWS = ["vertical_stiffness=9:11", "lateral_stiffness=11:14", "rubber_stress=:2.5"]
OUTPUTS = ["vertical_stiffness", "rubber_stress"]
DESIGNS, DAYS, CURVE_POINTS = (200, 2000), (15, 150), (100, 1000)


@dataclass
class Job:
    label: str
    command: str
    call: Callable[[], object] | None = None
    flow: str | None = None  # only tracked verbs are deployed
    parameters: dict = field(default_factory=dict)


def write_inputs() -> None:
    for points in CURVE_POINTS:
        stretch = np.linspace(1, 3, points)
        curve = pd.DataFrame({"stretch": stretch, "nominal stress": stretch - stretch**-2})
        curve.to_csv(f"curve-{points}.csv", index=False)
    for days in DAYS:
        synthetic_farm(days, turbines=2).to_csv(f"scada-{days}.csv", index=False)
    ends = windtwin.sample(STUDY, 50).drop(columns="compound").agg(["min", "max"])
    values = np.random.default_rng(0).uniform(*ends.to_numpy(), (10**6, ends.shape[1]))
    million = pd.DataFrame(values.round(3), columns=ends.columns)
    million.to_parquet("million.parquet")
    million.to_csv("million.csv", index=False)


def jobs() -> list[Job]:
    """In an order in which each finds what it needs."""
    return [*_solving(), *_studies(), *_surrogates(), *_temperature()]


def _solving() -> Iterator[Job]:
    yield Job("`--help`", "--help")
    for study in (STUDY, "gearbox-mount"):
        yield Job(f"`solve` one {study}", f"solve {study}", partial(windtwin.solve, study))
    for count in DESIGNS:
        table, solved = f"{count}.csv", f"solved-{count}.csv"
        yield Job(
            f"`sample` {count:,} designs",
            f"sample {STUDY} --count {count} --seed 7 --out {table}",
            partial(windtwin.sample, STUDY, count, seed=7, out=table),
        )
        yield Job(
            "`solve` them",
            f"solve {STUDY} --table {table} --out {solved}",
            partial(windtwin.solve, STUDY, table, out=solved),
        )
    for points in CURVE_POINTS:
        curve = f"curve-{points}.csv"
        yield Job(
            f"`fit-material`, {points:,} points",
            f"fit-material --uniaxial {curve}",
            partial(windtwin.fit_material, uniaxial=curve, plot="fit.png"),
        )


def _studies() -> Iterator[Job]:
    def job(label: str, command: str, verb: Callable, flow: str, **parameters: object) -> Job:
        return Job(label, command, partial(verb, **parameters), flow, parameters)

    for label in ("`run` the 200-design example", "The same, with nothing new"):
        yield job(label, f"run {STUDY}", windtwin.run, "run-study", study=STUDY)
    windows = "".join(f" --require {window}" for window in WINDOWS)
    for label, more in (("`optimize` to one design", []), ("To a front", ["rubber_stress"])):
        aims = ["rubber_mass", *more]
        command = f"optimize {STUDY}{windows}" + "".join(f" --minimize {aim}" for aim in aims)
        asked = {"study": STUDY, "require": WINDOWS, "minimize": aims}
        yield job(label, command, windtwin.optimize, "optimize", **asked)
    yield job("`calibrate`", f"calibrate {STUDY}", windtwin.calibrate, "calibrate", study=STUDY)
    yield job(
        "`compare`, 2 seeds of 40 epochs",
        f"compare {STUDY} --seeds 2 --epochs 40",
        windtwin.compare,
        "compare-networks",
        study=STUDY,
        seeds=2,
        epochs=40,
    )
    for table in ("200.csv", "million.parquet", "million.csv"):
        yield Job(
            f"`predict` {table}",
            f"predict {STUDY} {table} --out predicted-{table}",
            partial(windtwin.predict, STUDY, table, out=f"predicted-{table}"),
        )
    for label in ("`run` raised to 2,000 designs", "The same, with nothing new"):
        command = f"run {STUDY} --count 2000"
        yield job(label, command, windtwin.run, "run-study", study=STUDY, count=2000)


def _surrogates() -> Iterator[Job]:
    for count in DESIGNS:
        asked = {"table": f"solved-{count}.csv", "outputs": OUTPUTS, "name": f"own-{count}"}
        yield Job(
            f"`train` on {count:,} rows",
            f"train {asked['table']} --outputs {','.join(OUTPUTS)} --name {asked['name']}",
            partial(windtwin.train, **asked),
            "train-surrogate",
            asked,
        )


def _temperature() -> Iterator[Job]:
    for days in DAYS:
        file, name = f"scada-{days}.csv", f"oil-{days}"
        yield Job(
            f"`temperature train`, {2 * 144 * days:,} readings",
            f"temperature train {file} --target oil_temperature --name {name}",
            partial(windtwin.temperature.train, file, "oil_temperature", name),
            "train-temperature",
            {"files": [file], "target": "oil_temperature", "name": name},
        )
        for verb in ("forecast", "monitor"):
            yield Job(
                f"`temperature {verb}` on them",
                f"temperature {verb} {name} {file} --out {verb}.csv",
                partial(getattr(windtwin.temperature, verb), name, file, out=f"{verb}.csv"),
                f"{verb}-temperature",
                {"files": [file], "name": name, "out": f"{verb}.csv"},
            )
