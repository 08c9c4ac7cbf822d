"""Real processes on loopback: commands in the background, and `windtwin serve`."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import httpx
import psutil
import pytest

from windtwin.common.addresses import free_port

STUDY = """
name = "beam"
evaluator = "beam.py:solve"
outputs = ["stiffness"]

[parameters]
width = { low = 10, high = 20 }
height = { low = 20, high = 40 }

[solver]
workers = 2
timeout = 6

[sampling]
count = 30

[model]
learners = ["process"]
"""
# It notes each solve, and from the twelfth on it waits for as long as a file named "hold" exists.
MODEL = """
import os, time
from pathlib import Path

def solve(design):
    place = Path(os.environ["BEAM_NOTES"])
    with (place / "started").open("a") as notes:
        notes.write(f"{os.getpid()} {design['width']}\\n")
    while (place / "hold").exists() and len((place / "started").read_text().splitlines()) > 12:
        time.sleep(0.05)
    return {"stiffness": design["width"] * design["height"] ** 3 / 12}
"""


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return found


class Site:
    """A workspace with a small study, and the processes started on it."""

    eventually, free_port = staticmethod(eventually), staticmethod(free_port)

    def __init__(self, root, stack):
        self.root, self.notes, self.stack, self.mark = root / "workspace", root, stack, uuid4().hex
        self.root.mkdir(exist_ok=True)
        (self.root / "beam.toml").write_text(STUDY)
        (self.root / "beam.py").write_text(MODEL)
        self.env = {"BEAM_NOTES": str(root), "TEST_SITE": self.mark}

    def spawn(self, *command, cwd=None, **env):
        inherited = {k: v for k, v in os.environ.items() if k != "PREFECT_HOME"}
        inherited["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{inherited['PATH']}"
        log = self.notes / f"{uuid4().hex}.log"
        with log.open("w") as errors, log.with_suffix(".out").open("w") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=cwd or self.root,
                env=inherited | self.env | env,
                stdout=output,
                stderr=errors,
            )
        process.errors, process.output = log.read_text, log.with_suffix(".out").read_text
        self.stack.callback(process.kill)
        return process

    def start(self, *arguments, **env):
        return self.spawn("windtwin", *arguments, **env)

    def finish(self, process):
        assert process.wait(240) == 0, process.errors()
        assert "Traceback" not in process.errors(), process.errors()
        return json.loads(process.output())

    def run(self, *arguments, **env):
        return self.finish(self.start("run", "beam.toml", "--json", *arguments, **env))

    @contextmanager
    def held(self):
        """Inside it, `stuck()` waits until a run is stuck in mid-study."""
        (self.notes / "hold").touch()
        yield lambda: eventually(lambda: len(self.solves()) > 12) and time.sleep(1.5)
        (self.notes / "hold").unlink()

    def solves(self):
        path = self.notes / "started"
        return [line.split() for line in path.read_text().splitlines()] if path.exists() else []

    def processes(self):
        alive = psutil.process_iter(["environ", "status"])
        return [
            p
            for p in alive
            if (p.info["environ"] or {}).get("TEST_SITE") == self.mark
            and p.info["status"] != "zombie"
        ]

    def serve(self):
        prefect, mlflow = free_port(), free_port()
        process = self.start("serve", "--prefect-port", prefect, "--mlflow-port", mlflow)
        eventually(lambda: "MLflow" in process.output() or process.poll() is not None, 180)
        assert process.poll() is None, process.errors()
        servers = Servers(f"http://127.0.0.1:{prefect}", f"http://127.0.0.1:{mlflow}", process)
        eventually(lambda: any(d["status"] == "READY" for d in servers.ask("deployments/filter")))
        return servers

    def close(self):
        for process in self.processes():
            process.send_signal(signal.SIGKILL)


@dataclass
class Servers:
    prefect: str
    mlflow: str | None = None
    process: subprocess.Popen | None = None

    def ask(self, path, **body):
        return (
            httpx.post(f"{self.prefect}/api/{path}", json=body, timeout=30)
            .raise_for_status()
            .json()
        )

    def flow_run(self, run_id):
        return self.ask("flow_runs/filter", flow_runs={"id": {"any_": [run_id]}})[0]

    def trigger(self, flow, **parameters):
        deployment = httpx.get(f"{self.prefect}/api/deployments/name/{flow}/{flow}").json()
        return self.ask(f"deployments/{deployment['id']}/create_flow_run", parameters=parameters)[
            "id"
        ]

    def outcome(self, run_id):
        eventually(lambda: self.flow_run(run_id)["end_time"], 240)
        return self.flow_run(run_id)["state"]


def _site(root):
    with ExitStack() as stack:
        site = Site(root, stack)
        stack.callback(site.close)
        yield site


@pytest.fixture
def site(tmp_path):
    yield from _site(tmp_path)


@pytest.fixture(scope="module")
def lasting_site(tmp_path_factory):
    yield from _site(tmp_path_factory.mktemp("site"))


@pytest.fixture
def shared_prefect(site, prefect_url):
    site.env["PREFECT_API_URL"] = prefect_url
    return Servers(prefect_url.removesuffix("/api"))


@pytest.fixture
def servers_at():
    return Servers
