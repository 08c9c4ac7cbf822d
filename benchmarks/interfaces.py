"""Wall time of each feature through each interface, at its usual size and ten times that.

    python -m benchmarks.interfaces [command] [python] [deployment]

Each interface gets a new workspace. A command's memory is that of all its processes together,
with shared pages counted once. Untracked jobs are repeated for three seconds, and give a median.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil

import windtwin
from benchmarks.interface_jobs import STUDY, Job, jobs, write_inputs
from benchmarks.tables import print_table
from windtwin.common.addresses import free_port
from windtwin.common.processes import kill_descendants
from windtwin.common.telemetry import switch_off_telemetry

BIN = Path(sys.executable).parent


def timed(call: Callable[[], object], repeat: bool) -> str:
    seconds = []
    while not seconds or (repeat and sum(seconds) < 3):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return f"{np.median(seconds):.3g}"


def by_command(job: Job) -> list[str]:
    peaks = [0]

    def call() -> None:
        with tempfile.TemporaryFile() as output:
            command = [BIN / "windtwin", *job.command.split()]
            process = subprocess.Popen(command, stdout=output, stderr=output)
            while process.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.5)
                with suppress(psutil.Error):
                    parent = psutil.Process(process.pid)
                    family = [parent, *parent.children(recursive=True)]
                    peaks.append(sum(each.memory_full_info().pss for each in family))
            output.seek(0)
            assert not process.returncode, output.read().decode()

    return [timed(call, not job.flow), f"{max(peaks) / 1e9:.1f}" * (len(peaks) > 1)]


def by_python(job: Job) -> list[str]:
    return [timed(job.call, not job.flow) if job.call else ""]


def by_deployment(api: str, job: Job) -> list[str]:
    """From the trigger to the end of the run."""

    def call() -> None:
        url = f"{api}/deployments/{deployment(api, job.flow)['id']}/create_flow_run"
        run = answer("POST", url, json={"parameters": job.parameters})
        while not run["end_time"]:
            time.sleep(0.3)
            run = answer("GET", f"{api}/flow_runs/{run['id']}")
        assert run["state_type"] == "COMPLETED", run["state"]

    return [timed(call, repeat=False) if job.flow else ""]


def answer(method: str, url: str, **body: object) -> dict:
    """Prefect says 503 while its database is busy, and its own client then tries again."""
    while (response := httpx.request(method, url, timeout=60, **body)).status_code == 503:
        print("Prefect is busy", file=sys.stderr)
        time.sleep(0.3)
    return response.raise_for_status().json()


def deployment(api: str, flow: str | None) -> dict:
    return httpx.get(f"{api}/deployments/name/{flow}/{flow}").json()


@contextmanager
def running(command: str, ready: Callable[[], bool], **settings: str) -> Iterator[None]:
    settings["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command.split(), env=os.environ | settings, **quiet)
    try:
        while process.poll() is None:
            with suppress(httpx.TransportError):
                if ready():
                    break
            time.sleep(0.5)
        yield
    finally:
        kill_descendants(process.pid)
        process.kill()


@contextmanager
def deployments() -> Iterator[Callable[[Job], list[str]]]:
    for job in jobs():
        if job.command.startswith(("sample", "solve")):
            job.call()  # writes the tables that `train` reads
    prefect, mlflow = free_port(), free_port()
    api = f"http://127.0.0.1:{prefect}/api"
    serve = f"windtwin serve --prefect-port {prefect} --mlflow-port {mlflow}"
    with running(serve, lambda: deployment(api, "run-study").get("status") == "READY"):
        yield partial(by_deployment, api)
        print_table(["Served model", "Seconds"], served(f"http://127.0.0.1:{mlflow}"))


def served(registry: str) -> Iterator[list[str]]:
    """The model of 200 designs."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    serve = f"mlflow models serve -m models:/{STUDY}/1 --env-manager local -h 127.0.0.1 -p {port}"
    with running(serve, lambda: httpx.get(f"{url}/ping").is_success, MLFLOW_TRACKING_URI=registry):
        for count in (10, 10_000, 100_000):
            rows = pd.read_parquet("million.parquet")[:count].to_json(orient="split", index=False)
            body = {"dataframe_split": json.loads(rows)}
            post = partial(httpx.post, f"{url}/invocations", json=body, timeout=120)
            yield [
                f"{count:,} rows",
                timed(lambda post=post: post().raise_for_status(), repeat=True),
            ]


INTERFACES = {
    "command": (["Command", "Its GB"], partial(nullcontext, by_command)),
    "python": (["Python"], partial(nullcontext, by_python)),
    "deployment": (["Deployment"], deployments),
}


def main() -> None:
    switch_off_telemetry()
    windtwin.solve(STUDY)  # compiles the solver, which happens once per installation
    header, rows = ["Seconds"], [[job.label] for job in jobs()]
    with tempfile.TemporaryDirectory() as scratch:
        (inputs := Path(scratch, "inputs")).mkdir()
        with chdir(inputs):
            write_inputs()
        for name in sys.argv[1:] or INTERFACES:
            columns, interface = INTERFACES[name]
            header += columns
            with chdir(shutil.copytree(inputs, Path(scratch, name))), interface() as measure:
                for row, job in zip(rows, jobs(), strict=True):
                    row += measure(job)
                    print(*row, sep="; ", file=sys.stderr)
    print_table(header, rows)


if __name__ == "__main__":
    main()
