"""The back end as a user meets it: settings, missing pieces, doctor and whole runs."""

import json
import re
import socket
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import windtwin
from windtwin import WindtwinError
from windtwin.fem.backends.ansys import installation
from windtwin.fem.backends.ansys.options import AnsysOptions
from windtwin.fem.backends.base import SolveError
from windtwin.study import load_study

COUNT = 5
GEOMETRY_ONLY = '\n[solver.ansys]\ngeometry = {{ port = {}, transport = "insecure" }}\n'


def statuses(result):
    return {check["name"]: check["status"] for check in result["checks"]}


@pytest.mark.parametrize("verb", [windtwin.run, windtwin.solve])
def test_without_the_extra_it_says_so_before_anything_starts(verb, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(installation, "PACKAGES", ("ansys-absent-core",))
    with pytest.raises(WindtwinError, match=r"ansys-absent-core is not .*windtwin\[ansys\]"):
        verb("generator-mount", backend="ansys")
    assert not list(tmp_path.iterdir())


def test_without_ansys_it_says_what_is_missing(pyansys, cli, ansys_study, tmp_path):
    done = cli("run", ansys_study("\n[solver.ansys]\nrelease = 999"), "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert "Mechanical is not installed" in done.stderr
    assert "geometry program (core_service) is not installed" in done.stderr
    assert not (tmp_path / "data").exists()


def test_a_closed_port_and_missing_certificates_are_named(pyansys):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        options = AnsysOptions(
            release=261,
            mechanical={"port": port, "transport": "insecure"},
            geometry={"port": port, "transport": "mtls"},
        )
        with pytest.raises(WindtwinError, match=f"(?s)nothing answers at .*:{port}.*client.key"):
            installation.require(options)


@pytest.mark.parametrize(
    ("table", "solver", "said"),
    [
        ("mechanical = { port = 1 }", "", "release is missing"),
        ('geometry = { host = "elsewhere" }', "", "port is missing"),
        ("geometry = { port = 1 }", "seats = 2", "seats must be 1"),
        ("element_sise = 2", "", "did you mean 'element_size'"),
        ("", 'licence = "../up"', "solver.licence"),
    ],
)
def test_bad_settings_are_refused(ansys_study, table, solver, said):
    with pytest.raises(WindtwinError, match=said):
        load_study(ansys_study(f"\n[solver.ansys]\n{table}", solver=solver))


def test_only_settings_that_move_a_result_change_its_key(ansys_study):
    def physics(table):
        return load_study(ansys_study(f"\n[solver.ansys]\n{table}")).evaluator.physics

    plain = "release = 252\n"
    moving = [plain, "release = 261", plain + "element_size = 3", plain + 'elements = "tetrahedra"']
    assert len(set(map(physics, moving))) == len(moving)
    assert physics(plain + "start_timeout = 9\nmechanical = { port = 1 }") == physics(plain)


def test_doctor_minds_a_missing_ansys_only_if_it_is_the_back_end(pyansys, ansys_study):
    study = ansys_study("\n[solver.ansys]\nrelease = 999")
    needed, spare = windtwin.doctor(study), windtwin.doctor(study, backend="builtin")
    assert (needed["ok"], spare["ok"]) == (False, True)
    assert statuses(spare)["Built-in solver"] == "ok"
    assert (statuses(spare)["Mechanical"], statuses(spare)["Licence"]) == ("missing", "not run")


def test_doctor_fails_a_design_on_which_the_solvers_disagree():
    from windtwin.api.doctor import _compare

    builtin = {"vertical_stiffness": 7.0, "lateral_stiffness": 7.0, "rubber_stress": 2.0}
    assert "+2.0%" in _compare(builtin | {"lateral_stiffness": 7.14}, builtin)
    with pytest.raises(WindtwinError, match=r"lateral_stiffness 6.3 \(-10.0%"):
        _compare(builtin | {"lateral_stiffness": 6.3}, builtin)


def test_a_launch_that_never_answers_is_not_left_running(installed):
    from windtwin.fem.backends.ansys.block import check_licence

    options = AnsysOptions(start_timeout=1)
    Path(installation.executable(options)).write_text("#!/bin/sh\nsleep 60\n")
    with pytest.raises(SolveError, match=r"disconnected.*did not answer over mtls"):
        check_licence(options)
    assert not installed()


def test_a_wrong_block_stops_a_study_before_its_first_design(running, ansys_study):
    ansys = running(all="swap constants")
    with pytest.raises(WindtwinError, match=r"failed the block check.*Mooney-Rivlin block"):
        windtwin.solve(ansys_study(ansys.table))
    assert [len(design["bodies"]) for design in ansys.geometry.designs] == [1]
    assert not ansys.mechanical.shut_down.is_set()


def test_the_documented_evaluator_drives_a_database(installed, tmp_path):
    """Through the real launcher, and mTLS with keys made for the launch."""
    page = (Path(__file__).parents[2] / "docs" / "ansys.md").read_text(encoding="utf-8")
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.S):
        (tmp_path / name).write_text(text)
    (tmp_path / "bracket.mechdb").write_text('{"mm per N": 0.0005}')
    assert windtwin.solve(tmp_path / "bracket.toml", {"force": 3})["travel"] == pytest.approx(1.5)
    assert not installed()
    [log] = (tmp_path / "home" / "logs").rglob("*session.log")
    assert "SUBSTEP" in log.read_text(encoding="utf-8")


@pytest.mark.slow
def test_doctor_passes_with_both_services_launched(installed, cli):
    done = cli("doctor", "--backend", "ansys", "--json")
    assert set(statuses(done.json).values()) == {"ok"}, done.json
    assert (done.returncode, len(done.json["checks"]), installed()) == (0, 10, [])


@pytest.mark.slow
def test_doctor_reports_a_missing_licence(running, ansys_study, cli):
    done = cli("doctor", ansys_study(running(all="licence").table))
    assert done.returncode == 1
    assert re.search("Licence +failed .*no licence.*\nBlock in Ansys +not run", done.stdout)


@pytest.mark.slow
def test_each_fault_costs_one_row_and_leaves_no_process(
    installed, running, ansys_study, cli, tmp_path, monkeypatch
):
    causes = {
        "hang": "timeout",
        "crash": "disconnected",
        "solver licence": "licence",
        "lose selection": "setup",
        "diverge": "diverged",
        "": "ok",
    }
    lengths = range(81, 81 + len(causes))
    faults = {str(length - 5): fault for length, fault in zip(lengths, causes, strict=True)}
    monkeypatch.setenv("STANDIN_FAULTS", json.dumps(faults))
    pd.DataFrame({"length": lengths}).to_csv(tmp_path / "in.csv", index=False)
    table = GEOMETRY_ONLY.format(running().geometry.port)
    study = ansys_study(table, solver="timeout = 30\nretries = 0")
    done = cli("solve", study, "--table", "in.csv", "--out", "out.csv", "--json")
    assert done.returncode == 0, done.stderr
    rows = pd.read_csv(tmp_path / "out.csv")
    assert rows.status.tolist() == list(causes.values()), rows.detail.tolist()
    assert not installed()
    logs = [Path(re.search(r"\(see (.*)\)", detail)[1]) for detail in rows.detail[:-1]]
    assert all(list(folder.glob("try-1/*session.log")) for folder in logs)
    assert list(logs[0].glob("try-1/*solve.out")), "a killed solver's log is kept"


@pytest.mark.slow
def test_a_whole_study_runs_through_both_gates_to_a_model(running, ansys_study, workspace):
    ansys = running()
    study = ansys_study(ansys.table, ("learners = [", 'learners = ["process"]\n# ['))
    first = windtwin.run(study, count=COUNT)
    assert (first["backend"], first["solved"] + first["failed"]) == ("ansys", COUNT)
    assert first["gates"]["mesh"] == "passed"
    assert set(pd.read_parquet(first["dataset"]).backend) == {"ansys"}
    requests = [script.rpartition("\n")[2] for script in ansys.mechanical.scripts]
    sizes = [float(size) for size in re.findall(r'"element_size": ([\d.]+)', "".join(requests))]
    assert [sizes[4] / size for size in sizes[4:8]] == pytest.approx([1, 2, 3, 4])
    [archive] = workspace.glob("mlruns/**/solver-logs.zip")
    assert sum("session.log" in name for name in zipfile.ZipFile(archive).namelist()) >= COUNT
    assert not ansys.mechanical.shut_down.is_set()


@pytest.mark.ansys
@pytest.mark.slow
@pytest.mark.parametrize("example", ["generator-mount", "gearbox-mount"])
def test_a_licensed_ansys_agrees_with_the_closed_form_and_the_builtin_solver(example):
    try:
        installation.require(AnsysOptions())
    except WindtwinError as error:
        pytest.skip(str(error))
    result = windtwin.doctor(example, backend="ansys")
    assert result["ok"], result["checks"]
