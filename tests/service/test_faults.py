"""Whatever happens in mid-study, a rerun gives the dataset of an undisturbed run."""

import os
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pandas as pd
import pytest
from mlflow import MlflowClient

from windtwin.common.workspace import Workspace

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def undisturbed(lasting_site, prefect_url):
    """Datasets are named by their hash, so one name means the same bytes."""
    return Path(lasting_site.run(PREFECT_API_URL=prefect_url)["dataset"]).name


def mlflow_runs(site):
    client = MlflowClient(f"sqlite:///{site.root}/mlruns/mlflow.db")
    return client.search_runs(
        [client.get_experiment_by_name("beam").experiment_id], order_by=["start_time"]
    )


def assert_recovers(site, undisturbed, at_least_reused=1, **env):
    again = site.run(**env)
    assert Path(again["dataset"]).name == undisturbed
    assert again["reused"] >= at_least_reused
    assert (again["solved"] + again["reused"], again["failed"]) == (30, 0)
    site.eventually(lambda: not site.processes() or env, 10)
    return again


@pytest.mark.parametrize(
    "blow", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=lambda blow: blow.name
)
def test_the_flow_is_stopped(site, shared_prefect, undisturbed, blow):
    with site.held() as stuck:
        process = site.start("run", "beam.toml")
        stuck()
        process.send_signal(blow)
        site.eventually(lambda: not site.processes(), 8)
    assert "Traceback" not in process.errors()
    finished = len(site.solves()) - 2
    assert_recovers(site, undisturbed, at_least_reused=finished)
    first, second = mlflow_runs(site)
    assert (first.info.status, second.info.status) == ("KILLED", "FINISHED")
    flow_run = first.data.tags["prefect.flow_run"]
    assert shared_prefect.flow_run(flow_run)["state_type"] == "CRASHED"
    tasks = shared_prefect.ask("task_runs/filter", flow_runs={"id": {"any_": [flow_run]}})
    assert {task["state_type"] for task in tasks} == {"COMPLETED", "CRASHED"}


def test_a_killed_command_takes_its_temporary_server_with_it(site, undisturbed):
    with site.held() as stuck:
        process = site.start("run", "beam.toml")
        stuck()
        process.kill()
        site.eventually(lambda: not site.processes(), 8)
    assert_recovers(site, undisturbed)


def test_a_worker_is_killed(site, shared_prefect, undisturbed):
    with site.held() as stuck:
        process = site.start("run", "beam.toml", "--json")
        stuck()
        os.kill(int(site.solves()[-1][0]), signal.SIGKILL)
    assert pd.read_parquet(site.finish(process)["dataset"]).status.value_counts().to_dict() == {
        "ok": 29,
        "crashed": 1,
    }
    assert assert_recovers(site, undisturbed)["solved"] == 1


def test_a_solve_hangs(site, shared_prefect, undisturbed):
    with site.held() as stuck:
        process = site.start("run", "beam.toml", "--json")
        stuck()
        hung = len(site.solves())
        site.eventually(lambda: len(site.solves()) >= hung + 2)
    assert (pd.read_parquet(site.finish(process)["dataset"]).status == "timeout").sum() == 2
    assert assert_recovers(site, undisturbed)["solved"] == 2


def test_the_disk_fills_up(site, shared_prefect, undisturbed):
    files = {path.name: path.read_bytes() for path in site.root.iterdir()}
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=20m", "tmpfs", site.root]).returncode:
        assert not os.environ.get("CI"), "mounting a small disk takes root"
        pytest.skip("mounting a small disk takes root")
    site.stack.callback(subprocess.run, ["umount", "--lazy", site.root])
    for name, content in files.items():
        (site.root / name).write_bytes(content)
    with site.held() as stuck:
        process = site.start("run", "beam.toml")
        stuck()
        with suppress(OSError):
            (site.root / "filler").write_bytes(bytes(21_000_000))
    assert process.wait(60) == 1
    assert "No space left on device" in process.errors().splitlines()[-1]
    assert "Traceback" not in process.errors()
    (site.root / "filler").unlink()
    assert_recovers(site, undisturbed, at_least_reused=10)
    assert "RUNNING" not in [run.info.status for run in mlflow_runs(site)]


def test_parquet_files_are_truncated(site, shared_prefect, undisturbed):
    site.run()
    study = site.root / "data/studies/beam"
    largest = max(study.glob("solves/*"), key=lambda path: path.stat().st_size)
    lost = len(pd.read_parquet(largest))
    for path in (largest, *study.glob("samples/*"), *study.glob("datasets/*")):
        path.write_bytes(path.read_bytes()[:-100])
    again = assert_recovers(site, undisturbed, at_least_reused=30 - lost)
    assert again["solved"] == lost
    assert len(pd.read_parquet(again["dataset"])) == 30


def test_two_runs_at_once_solve_each_design_once(site, undisturbed):
    both = [site.finish(p) for p in [site.start("run", "beam.toml", "--json") for _ in range(2)]]
    assert sorted(done["solved"] for done in both) == [0, 30]
    assert len(site.solves()) == 31  # and the nominal design, for the report
    assert {(Path(done["dataset"]).name, done["model_version"]) for done in both} == {
        (undisturbed, 1)
    }


def test_mlflow_is_unreachable_or_goes_away(site, shared_prefect, undisturbed):
    port = site.free_port()
    remote = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port}"}

    def start_server():
        command = ["mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", 1]
        server = site.spawn(*command, "--backend-store-uri", "sqlite:///remote.db", cwd=site.notes)

        def answers():
            with suppress(httpx.TransportError):
                return httpx.get(f"{remote['MLFLOW_TRACKING_URI']}/health").is_success

        site.eventually(answers)
        return server

    start_server()
    with site.held() as stuck:
        process = site.start("run", "beam.toml", "--json", **remote)
        stuck()
        for other in site.processes():
            if "mlflow" in " ".join(other.cmdline()):
                other.kill()
    assert Path(site.finish(process)["dataset"]).name == undisturbed
    assert "MLflow stopped answering" in process.errors()

    assert_recovers(site, undisturbed, **remote)
    assert [run.info.status for run in mlflow_runs(site)] == [
        "FINISHED"
    ]  # in the workspace instead

    start_server()
    assert_recovers(site, undisturbed, **remote)
    client = MlflowClient(remote["MLFLOW_TRACKING_URI"], remote["MLFLOW_TRACKING_URI"])
    runs = client.search_runs(
        [client.get_experiment_by_name("beam").experiment_id], order_by=["start_time"]
    )
    assert [run.info.status for run in runs] == ["KILLED", "FINISHED"]
    assert client.get_model_version_by_alias("beam", "champion").run_id == runs[1].info.run_id


def test_a_dask_worker_is_lost(site, shared_prefect, undisturbed):
    address = f"tcp://127.0.0.1:{site.free_port()}"
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    site.spawn("dask", "scheduler", "--host", address, *quiet, cwd=site.notes)
    workers = [
        site.spawn(
            "dask",
            "worker",
            address,
            "--host",
            "127.0.0.1",
            "--nthreads",
            1,
            *quiet,
            cwd=site.notes,
        )
        for _ in range(2)
    ]
    site.eventually(lambda: all("Registered to" in worker.errors() for worker in workers))
    with site.held() as stuck:
        process = site.start("run", "beam.toml", "--json", WINDTWIN_CLUSTER=address)
        stuck()
        solvers = {int(pid) for pid, _ in site.solves()}
        trees = [
            [p.pid for p in next(o for o in site.processes() if o.pid == w.pid).children(True)]
            for w in workers
        ]
        assert all(solvers & set(tree) for tree in trees)
        for pid in (workers[0].pid, *trees[0]):
            os.kill(pid, signal.SIGKILL)
        time.sleep(0.5)
    assert Path(site.finish(process)["dataset"]).name == undisturbed

    # The built-in solver too, and with the same numbers as at home.
    arguments = ("run", "generator-mount", "--count", 12, "--json")
    there = site.finish(site.start(*arguments, WINDTWIN_CLUSTER=address))
    here = site.finish(site.start(*arguments, "--workspace", site.notes / "local"))
    assert Path(there["dataset"]).name == Path(here["dataset"]).name


def test_the_workspace_is_moved(site, shared_prefect, undisturbed):
    site.run()
    old, site.root = site.root, Path(shutil.move(site.root, site.notes / "möved here"))
    assert assert_recovers(site, undisturbed, at_least_reused=30)["model_version"] == 1
    (site.root / "new.csv").write_text("width,height\n12,30\n")
    site.finish(site.start("predict", "beam", "new.csv", "--out", "out.csv", "--json"))
    assert pd.read_csv(site.root / "out.csv").stiffness[0] == pytest.approx(27_000, rel=0.01)
    script = "import mlflow, pandas; model = mlflow.pyfunc.load_model('models:/beam@champion'); "
    script += "model.predict(pandas.read_csv('new.csv'))"
    loader = site.spawn(
        "python", "-c", script, MLFLOW_TRACKING_URI=f"sqlite:///{site.root}/mlruns/mlflow.db"
    )
    assert loader.wait(60) == 0, loader.errors()
    assert not old.exists()


NOTEBOOK = """
import asyncio, os, pytest, windtwin

async def cells():
    assert windtwin.run("beam.toml")["model_version"] == 1
    del os.environ["PREFECT_API_URL"]
    windtwin.run("beam.toml", workspace="second")
    with pytest.raises(windtwin.WindtwinError, match="in a terminal"):
        windtwin.serve()

asyncio.run(cells())
"""


def test_a_notebook_records_each_run_on_that_runs_server(site, shared_prefect):
    program = site.spawn("python", "-c", NOTEBOOK)
    assert program.wait(240) == 0, program.errors()
    assert "Traceback" not in program.errors()
    assert "never awaited" not in program.errors()
    with closing(sqlite3.connect(Workspace.at(site.root / "second").prefect / "prefect.db")) as own:
        states = {state for (state,) in own.execute("select state_type from task_run")}
    assert states == {"COMPLETED"}
