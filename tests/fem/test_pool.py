"""Deadlines, crashes, seats and second tries, with real processes."""

import json
import signal
import subprocess
import sys
import time
from itertools import pairwise

import pandas as pd
import psutil
import pytest

import windtwin
from windtwin.fem.seats import Seats

# Starts a solver that leaves the process tree, as Ansys's does, and then does as the design says.
MODEL = """
import os, subprocess, sys, tempfile, time
from pathlib import Path
from windtwin.fem.backends.base import SolveError

HERE = Path(__file__).parent
DETACH = "import subprocess, sys; print(subprocess.Popen([sys.executable, '-c', " \\
    "'import time; time.sleep(90)'], start_new_session=True, stdout=subprocess.DEVNULL).pid)"

def solve(design):
    act = design["act"]
    with (HERE / f"{act}.tries").open("a") as tries:
        tries.write("x")
    if act in ("hang", "crash", "litter"):
        pid = subprocess.check_output([sys.executable, "-c", DETACH], text=True)
        (HERE / f"{act}.part").write_text(pid)
        (HERE / f"{act}.part").rename(HERE / f"{act}.pid")
    if act == "hang":
        Path(tempfile.gettempdir(), "solve.out").write_text("iterating")
        time.sleep(90)
    if act == "crash":
        os._exit(3)
    if act in ("licence", "diverged") or (act, tries_at(act)) == ("disconnected", 1):
        raise SolveError(act, "on request")
    start = time.time()
    os.write(1, b"a solver's chatter")
    time.sleep(design["seconds"])
    return {"start": start, "end": time.time()}

def tries_at(act):
    return len((HERE / f"{act}.tries").read_text())
"""
STUDY = """
evaluator = "model.py:solve"
outputs = ["start", "end"]
[parameters]
seconds = { low = 0, nominal = 0, high = 9 }
act = { choices = ["work", "hang", "crash", "litter", "licence", "disconnected", "diverged"] }
[solver]
retry_wait = 0
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setenv("WINDTWIN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (tmp_path / "model.py").write_text(MODEL)

    def write(**solver):
        path = tmp_path / "study.toml"
        path.write_text(STUDY + "".join(f"{key} = {value}\n" for key, value in solver.items()))
        return path

    return write


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def command(*arguments):
    return [sys.executable, "-m", "windtwin", "solve", *map(str, arguments)]


@pytest.mark.parametrize("seats", [{}, {"seats": 2}], ids=["shared", "seated"])
def test_a_hang_and_a_crash_cost_their_own_rows_and_leave_nothing(study, tmp_path, seats):
    acts = ["hang", "crash", "litter" if seats else "work"]
    rows = windtwin.solve(study(timeout=3, workers=2, **seats), pd.DataFrame({"act": acts}))
    assert rows.status.tolist() == ["timeout", "crashed", "ok"]
    solvers = [file.read_text() for file in tmp_path.glob("*.pid")]
    assert len(solvers) == 2 + bool(seats)
    assert eventually(lambda: all(map(is_gone, solvers)), 3)
    if seats:
        [log] = (tmp_path / "home").rglob("solve.out")
        assert log.read_text() == "iterating"
        assert str(log.parents[1]) in rows.detail[0]


def test_a_busy_licence_and_a_lost_connection_are_retried_but_not_a_divergence(study, tmp_path):
    acts = ["licence", "disconnected", "diverged"]
    rows = windtwin.solve(study(workers=2), pd.DataFrame({"act": acts}))
    assert rows.status.tolist() == ["licence", "ok", "diverged"]
    assert [len((tmp_path / f"{act}.tries").read_text()) for act in acts] == [3, 2, 1]


def test_seats_are_capped_over_runs_and_waiting_is_not_timed(study, tmp_path):
    path = study(seats=1, timeout=2)
    held = Seats("default", 1, 0).take()
    arguments = path, "--set", "act=work", "--set", "seconds=0.7", "--json"
    runs = [subprocess.Popen(command(*arguments), stdout=subprocess.PIPE) for _ in range(2)]
    onlooker = Seats("default", 2, 0)

    def one_is_waiting():
        if seat := onlooker.take():
            seat.release()
        return not seat

    assert eventually(one_is_waiting)
    time.sleep(2.1)
    freed = time.time()
    held.release()
    results = [json.loads(run.communicate()[0]) for run in runs]
    spans = sorted((result["start"], result["end"]) for result in results)
    assert freed < spans[0][0] < spans[0][1] < spans[1][0]


def test_starts_are_staggered(study):
    seats, held = Seats("default", 3, 0.2), []
    while len(held) < 3:
        if seat := seats.take():
            held.append((time.time(), seat))
    assert all(later - earlier > 0.15 for (earlier, _), (later, _) in pairwise(held))
    assert Seats("default", 3, 0).take() is None
    assert Seats("another", 1, 0).take()


def test_a_run_that_waits_gets_the_next_seat(study):
    long, short = Seats("default", 1, 0), Seats("default", 1, 0)
    seat = long.take()
    assert short.take() is None
    seat.release()
    assert long.take() is None
    assert short.take()


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("seats", [{}, {"seats": 1}], ids=["shared", "seated"])
@pytest.mark.parametrize("how", ["SIGINT", pytest.param("SIGKILL", marks=pytest.mark.slow)])
def test_stopping_the_program_stops_its_solvers_and_frees_its_seat(study, tmp_path, how, seats):
    run = subprocess.Popen(
        command(study(**seats), "--set", "act=hang"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert eventually((tmp_path / "hang.pid").exists)
    started = [child.pid for child in psutil.Process(run.pid).children(recursive=True)]
    run.send_signal(signal.Signals[how])
    assert run.wait(10)
    assert eventually(lambda: all(map(is_gone, [*started, (tmp_path / "hang.pid").read_text()])), 5)
    assert Seats("default", 1, 0).take()


def test_the_mocks_faults_become_rows(edited_example):
    faults = "fail_when = 'length < 65'\ncrash_when = 'length > 95'"
    path = edited_example(append=f"\n[solver.mock]\n{faults}")
    rows = windtwin.solve(path, pd.DataFrame({"length": [61, 99, 80]}), backend="mock")
    assert rows.status.tolist() == ["diverged", "crashed", "ok"]
