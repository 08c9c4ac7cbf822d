"""Wall time and peak memory of each feature through each interface, small and ten times the usual.

    python -m benchmarks.interfaces

Everything runs in a new, empty workspace. Memory is that of all processes together, with shared
pages counted once.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil

import windtwin
from benchmarks.tables import print_table
from windtwin.common.telemetry import switch_off_telemetry

BIN = Path(sys.executable).parent
SPECIFICATION = (
    "--require vertical_stiffness=9:11 --require lateral_stiffness=11:14 "
    "--require rubber_stress=:2.5 --minimize rubber_mass"
)
COMMANDS = [
    "--help",
    "solve generator-mount",
    "solve gearbox-mount",
    "sample generator-mount --count 200 --out 200.csv",
    "sample generator-mount --count 2000 --out 2000.csv",
    "solve generator-mount --table 200.csv --out solved-200.csv",
    "solve generator-mount --table 2000.csv --out solved-2000.csv",
    "fit-material --uniaxial curve.csv",
    "run generator-mount",
    "run generator-mount",
    f"optimize generator-mount {SPECIFICATION}",
    "predict generator-mount 200.csv --out predicted.csv",
    "predict generator-mount million.parquet --out predicted.parquet",
    "train solved-200.csv --outputs vertical_stiffness,rubber_stress --name small",
    "train solved-2000.csv --outputs vertical_stiffness,rubber_stress --name large",
    "calibrate generator-mount",
    "run gearbox-mount",
    "run generator-mount --count 2000 --workspace large",
]


def command(arguments: str) -> list[str]:
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen([BIN / "windtwin", *arguments.split()], stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                process.wait(0.5 if peak else 0.05)
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
        output.seek(0)
        if process.returncode:
            raise RuntimeError(output.read().decode())
    return [
        f"`{arguments.replace(SPECIFICATION, '...')}`",
        f"{time.perf_counter() - start:.1f}",
        f"{peak / 1e9:.1f}",
    ]


def timed(label: str, call: Callable[[], object], repeats: int = 1) -> list[str]:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return [label, f"{np.median(seconds):.3g}"]


@contextmanager
def running(*arguments: object, ready: Callable[[], bool]) -> Iterator[None]:
    process = psutil.Popen(
        list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        while process.poll() is None:
            with suppress(httpx.TransportError):
                if ready():
                    break
            time.sleep(0.5)
        yield
    finally:
        for each in (*process.children(recursive=True), process):
            each.kill()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def other_interfaces(million: pd.DataFrame) -> Iterator[list[str]]:
    few, some = million[:10], million[:10_000]
    yield timed(
        "Python: `solve` of one cone, after the first", lambda: windtwin.solve("generator-mount"), 9
    )
    yield timed(
        "Python: `predict` of 10 rows, after the first",
        lambda: windtwin.predict("generator-mount", few),
        9,
    )
    yield timed(
        "Python: `predict` of a million rows", lambda: windtwin.predict("generator-mount", million)
    )

    prefect, mlflow, model = free_port(), free_port(), free_port()
    api = f"http://127.0.0.1:{prefect}/api"

    def deployment() -> dict:
        return httpx.get(f"{api}/deployments/name/run-study/run-study").json()

    def deployed(**parameters: object) -> None:
        run = httpx.post(
            f"{api}/deployments/{deployment()['id']}/create_flow_run",
            json={"parameters": parameters},
        ).json()
        while not run["end_time"]:
            time.sleep(0.3)
            run = httpx.get(f"{api}/flow_runs/{run['id']}").json()
        assert run["state_type"] == "COMPLETED", run["state"]

    def served(rows: pd.DataFrame) -> None:
        request = {"dataframe_split": json.loads(rows.to_json(orient="split", index=False))}
        httpx.post(
            f"http://127.0.0.1:{model}/invocations", json=request, timeout=60
        ).raise_for_status()

    serve = [BIN / "windtwin", "serve", "--prefect-port", prefect, "--mlflow-port", mlflow]
    with running(*serve, ready=lambda: deployment().get("status") == "READY"):
        yield timed("Deployment: `run-study` with nothing new, from trigger to end", deployed)
        yield timed("Deployment: `run-study` raised to 250 designs", lambda: deployed(count=250))
        serving = [
            BIN / "mlflow",
            "models",
            "serve",
            "-m",
            "models:/generator-mount@champion",
            "--env-manager",
            "local",
            "-h",
            "127.0.0.1",
            "-p",
            model,
        ]
        variables = [
            "env",
            f"MLFLOW_TRACKING_URI=http://127.0.0.1:{mlflow}",
            f"PATH={BIN}:/usr/bin:/bin",
        ]
        with running(
            *variables,
            *serving,
            ready=lambda: httpx.get(f"http://127.0.0.1:{model}/ping").is_success,
        ):
            yield timed("Served model: 10 rows", lambda: served(few), 9)
            yield timed("Served model: 10,000 rows", lambda: served(some), 3)


def main() -> None:
    switch_off_telemetry()
    windtwin.solve("generator-mount")  # compiles the solver, which happens once per installation
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        stretch = np.linspace(1, 3, 100)
        pd.DataFrame({"stretch": stretch, "nominal stress": stretch - stretch**-2}).to_csv(
            "curve.csv", index=False
        )
        ends = windtwin.sample("generator-mount", 50).drop(columns="compound").agg(["min", "max"])
        million = pd.DataFrame(
            np.random.default_rng(0).uniform(*ends.to_numpy(), (10**6, 6)), columns=ends.columns
        )
        million.to_parquet("million.parquet")
        print_table(["Command", "Seconds", "GB"], map(command, COMMANDS))
        print_table(["Call", "Seconds"], other_interfaces(million))


if __name__ == "__main__":
    main()
