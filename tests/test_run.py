"""The main job, through Prefect and MLflow."""

import hashlib
import re
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient

import windtwin
from windtwin import WindtwinError
from windtwin.data.parquet import read_parquet
from windtwin.models.card import Card

QUICK = (
    'learners = ["process", "oblique-process", "ensemble", "trees", "network"]',
    'learners = ["process"]',
)
TUBE = """
from windtwin.common.settings import quantity
from windtwin.fem.parts import Part
from windtwin.fem.section import Layer, Section
from sizes import LENGTH

class Tube(Part):
    bore: float = quantity("mm", gt=0)
    wall: float = quantity("mm", gt=0)

    def section(self):
        def ring(name, kind, radius, thickness):
            return Layer(name, kind, lambda s, e: (radius + thickness * e, LENGTH * s))

        rubber = ring("rubber", "rubber", self.bore, self.wall)
        sleeve = ring("sleeve", "sheet", self.bore + self.wall, 2)
        return Section(ring("pin", "sheet", self.bore - 2, 2), (rubber,), sleeve)
"""
TUBE_STUDY = """
part = "tube.py:Tube"
outputs = ["vertical_stiffness", "rubber_mass"]
parameters = { bore = { low = 15, high = 25 }, wall = { low = 5, high = 10 } }
compounds.soft = { shore_a = 50, density = 1100 }
loads = { vertical = 1, lateral = 1 }
model.learners = ["process"]
"""
BEAM = """
from windtwin.fem.backends.base import SolveError

def solve(design):
    print("chatter")
    if design["height"] > 39:
        raise SolveError("diverged", "too tall")
    modulus = {"steel": 3, "alloy": 1}[design["metal"]]
    return {"k": design["width"] * design["height"] ** 3 * modulus + 900 * design["height"] ** 2}
"""
BEAM_STUDY = """
evaluator = "beam.py:solve"
outputs = ["k"]
model.learners = ["process"]
tests = [{ output = "k", value = 2e6 }]
[parameters]
width = { low = 10, high = 20 }
height = { low = 20, high = 40 }
metal = { choices = ["steel", "alloy"] }
[sampling]
"""


def tracked(workspace):
    uri = f"sqlite:///{workspace}/mlruns/mlflow.db"
    return MlflowClient(uri, uri)


def test_the_example_from_file_to_prediction(workspace, cli):
    done = cli("run", "generator-mount", "--json").json
    assert (done["solved"], done["reused"], done["failed"]) == (200, 0, 0)
    _, metadata = read_parquet(done["dataset"])
    assert metadata["units"]["vertical_stiffness"] == "kN/mm"
    assert (metadata["backend"], metadata["mesh_level"], metadata["gates"]["mesh"]) == (
        "builtin",
        2,
        "passed",
    )

    client = tracked(workspace)
    run = client.get_run(done["mlflow_run"])
    assert (
        run.data.tags["dataset.sha256"]
        == hashlib.sha256(Path(done["dataset"]).read_bytes()).hexdigest()
    )
    assert run.data.params["parameters.taper.high"] == "36.0"
    assert run.data.metrics["validation.error.test_1"] == pytest.approx(8.5, abs=0.3)
    published = {
        "vertical_stiffness": 0.962,
        "lateral_stiffness": 0.972,
        "rubber_stress": 0.958,
        "rubber_mass": 0.993,
    }
    for name, r2 in published.items():
        assert run.data.metrics[f"r2.{name}"] > r2
        assert run.data.metrics[f"selection.network.{name}.r2"] > r2
    assert {"dataset", "figures", "model", "report"} <= {
        file.path for file in client.list_artifacts(run.info.run_id)
    }
    assert (
        client.get_model_version_by_alias("generator-mount", "champion").run_id == run.info.run_id
    )
    html = Path(done["report"]).read_text(encoding="utf-8")
    assert {
        "section",
        "force-deflection",
        "convergence",
        "agreement-with-tests",
        "coverage",
        "sobol-indices",
    } < set(re.findall(r'alt="([\w-]+)"', html))
    assert not re.search(r'(src|href)="(?!data:)', html)

    fresh = windtwin.sample("generator-mount", 10, seed=9)
    predicted, solved = (
        windtwin.predict("generator-mount", fresh),
        windtwin.solve("generator-mount", fresh),
    )
    assert predicted.lateral_stiffness.to_numpy() == pytest.approx(
        solved.lateral_stiffness, rel=0.02
    )

    again = windtwin.run("generator-mount")
    assert (again["solved"], again["reused"], again["model_version"]) == (0, 200, 1)
    assert (again["dataset"], again["report"]) == (done["dataset"], done["report"])


def test_the_mock_keeps_apart_and_failures_are_rows(workspace, edited_example):
    faults = '[solver.mock]\nfail_when = "length > 96"\n'
    study = edited_example(QUICK, ("A laminated cone", "<script>$x^</script>"), append=faults)
    done = windtwin.run(study, count=30, backend="mock")
    dataset, metadata = read_parquet(done["dataset"])
    assert (done["model"], done["solved"], done["failed"], metadata["mock"]) == (
        "generator-mount-mock",
        27,
        3,
        True,
    )
    assert ((dataset.status == "diverged") == (dataset.length > 96)).all()
    html = Path(done["report"]).read_text(encoding="utf-8")
    assert "MOCK" in html
    assert "the mock was asked to fail" in html
    assert "<script>" not in html
    assert windtwin.predict(done["model"], dataset.iloc[:2, :6]).mock.all()
    with pytest.raises(WindtwinError, match="no model 'generator-mount'"):
        windtwin.predict("generator-mount", dataset)

    more = windtwin.run(study, count=40, backend="mock")
    assert (more["reused"], more["solved"] + more["failed"] - 3) == (27, 10)
    pd.testing.assert_frame_equal(read_parquet(more["dataset"])[0].head(30), dataset)


def test_a_failed_gate_stops_the_run_unless_waived(workspace, edited_example):
    assert windtwin.run(edited_example(QUICK), count=12)["gates"]["mesh"] == "passed"
    study = edited_example(QUICK, ("value = 6.87", "value = 5.5"))
    with pytest.raises(
        WindtwinError, match=r"(?s)validation gate failed.*35\.5% from the tested 5\.5"
    ):
        windtwin.run(study, count=40)
    client = tracked(workspace)
    [stopped] = client.search_runs(["1"], "attributes.status = 'FAILED'")
    assert stopped.data.tags["gate.validation"] == "failed"
    assert "designs.solved" not in stopped.data.metrics

    done = windtwin.run(study, count=12, waive=["validation"])
    card = Card.read(workspace / "data/models/generator-mount" / str(done["model_version"]))
    assert (
        "35.5%"
        in read_parquet(done["dataset"])[1]["waivers"]["validation"][0]
        in card.provenance["waivers"]["validation"]
    )
    assert (
        "waivers.validation"
        in client.get_model_version_by_alias("generator-mount", "champion").tags
    )
    assert "was waived" in Path(done["report"]).read_text(encoding="utf-8")


def test_a_users_own_part_is_solved_again_when_its_code_changes(workspace):
    for name, text in {
        "tube.py": TUBE,
        "sizes.py": "LENGTH = 200",
        "tube.toml": TUBE_STUDY,
    }.items():
        (workspace / name).write_text(text)
    first = windtwin.run("tube.toml", count=10)
    assert "estimated from Shore A 50" in Path(first["report"]).read_text(encoding="utf-8")
    (workspace / "sizes.py").write_text("LENGTH = 400.0")
    second = windtwin.run("tube.toml", count=10)
    assert second["solved"] == 10
    short, long = (pd.read_parquet(done["dataset"]).vertical_stiffness for done in (first, second))
    assert (long / short).to_numpy() == pytest.approx(2, rel=0.01)


def test_a_users_own_function_grows_from_a_table_to_a_target(workspace, cli):
    (workspace / "beam.py").write_text(BEAM)
    (workspace / "beam.toml").write_text(BEAM_STUDY)
    earlier = windtwin.solve("beam.toml", windtwin.sample("beam.toml", 8, seed=3))
    earlier[["metal", "height", "width", "k"]].to_csv(
        "earlier.csv", sep=";", decimal=",", index=False
    )
    (workspace / "beam.toml").write_text(
        BEAM_STUDY + 'start_from = "earlier.csv"\ntarget_error = 0.05\ncount = 150'
    )
    done = cli("run", "beam.toml", "--json").json
    dataset = pd.read_parquet(done["dataset"])
    assert done["gates"] == {"mesh": "not run", "validation": "validated"}
    assert (dataset.backend == "table").sum() == done["reused"] == 8
    assert 18 < len(dataset) < 150
    assert done["error"] <= 0.05
    assert set(dataset.detail[dataset.height > 39]) <= {"too tall"}
    asked = {"width": 12, "height": 30, "metal": "alloy"}
    assert windtwin.predict("beam", asked).k[0] == pytest.approx(
        12 * 30**3 + 900 * 30**2, rel=0.003
    )


def test_a_full_table_needs_no_solve_and_its_correction_takes_over(workspace):
    (workspace / "beam.py").write_text(BEAM)
    (workspace / "beam.toml").write_text(BEAM_STUDY)
    rows = windtwin.solve("beam.toml", windtwin.sample("beam.toml", 24)).query("status == 'ok'")
    (workspace / "beam.toml").write_text(BEAM_STUDY + 'start_from = "earlier.csv"\ncount = 20')
    for factor in (1, 1.25):
        rows.assign(k=factor * rows.k).to_csv("earlier.csv", index=False)
        done = windtwin.run("beam.toml")
        assert (done["solved"], done["champion"]) == (0, True)


def test_a_correction_brings_a_coarse_study_to_the_fine_solver(workspace, edited_example):
    table = '[correction]\nbackend = "builtin"\nmesh_level = 2\ncount = 14\n'
    done = windtwin.run(
        edited_example(QUICK, ("mesh_level = 2", "mesh_level = 1"), append=table), count=80
    )
    assert (done["gates"]["mesh"], len(pd.read_parquet(done["dataset"]))) == ("passed", 14)
    fresh = windtwin.sample("generator-mount", 20, seed=4)
    fine, coarse = (
        windtwin.solve("generator-mount", fresh, mesh_level=n).rubber_stress for n in (2, 1)
    )
    corrected = windtwin.predict("generator-mount", fresh).rubber_stress
    assert abs(corrected / fine - 1).mean() < 0.5 * abs(coarse / fine - 1).mean()
