import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from windtwin.common.telemetry import switch_off_telemetry
from windtwin.common.workspace import Workspace
from windtwin.examples import EXAMPLES

switch_off_telemetry()
for outside in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI", "WINDTWIN_WORKSPACE"):
    os.environ.pop(outside, None)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A shell's background job ignores Ctrl-C, and would hand that down to the processes under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

PUBLIC_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def public_data():
    """Third-party files that are kept beside the checkout, not in it."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data folder is not there")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def prefect_url(tmp_path_factory):
    """One real Prefect server for all flow tests, since each start takes seconds."""
    from windtwin.flows.servers import prefect_server

    home = Workspace.at(tmp_path_factory.mktemp("prefect"))
    os.environ["PREFECT_HOME"] = str(home.prefect)
    with prefect_server(home) as wait_for_server:
        yield wait_for_server()


@pytest.fixture
def workspace(tmp_path, prefect_url, monkeypatch):
    """An empty current folder, in which flows run against the shared server."""
    monkeypatch.setenv("PREFECT_API_URL", prefect_url)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def edited_example(tmp_path):
    """Writes a copy of an example with some of its text replaced, and gives the path."""

    def write(*replacements, example="generator-mount", append=""):
        text = EXAMPLES[example].read_text(encoding="utf-8")
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new, 1)
        path = tmp_path / "study.toml"
        path.write_text(text + append, encoding="utf-8")
        return path

    return write


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in the test's folder. With --json, the result has `.json`."""

    def call(*arguments):
        command = [sys.executable, "-m", "windtwin", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert "Traceback" not in done.stderr, done.stderr
        if "--json" in arguments and done.stdout:
            done.json = json.loads(done.stdout)
        return done

    return call
