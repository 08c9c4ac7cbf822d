"""train, predict and compare, through Prefect and MLflow."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest

from windtwin import WindtwinError
from windtwin.api.surrogates import compare, predict, train
from windtwin.common.addresses import free_port
from windtwin.common.processes import kill_descendants

QUICK = {"outputs": "stiffness,tilt", "name": "beam", "learners": "process"}


def beams(count, seed=0):
    random = np.random.default_rng(seed)
    length, depth = random.integers(50, 200, count), random.uniform(5, 10, count)
    return pd.DataFrame(
        {
            "length [mm]": length,
            "depth": depth,
            "stiffness [kN/mm]": 1e4 * depth**3 / length**3 + 0.5,
            "tilt": np.sin(depth),
        }
    )


def database(workspace):
    return f"sqlite:///{workspace / 'mlruns' / 'mlflow.db'}"


def test_train_predict_rerun_and_lose_a_contest(workspace, cli, monkeypatch):
    import mlflow

    beams(60).to_csv("beams.csv", index=False, sep=";", decimal=",")
    first = train("beams.csv", **QUICK)
    assert first["champion"]
    assert first["metrics"]["stiffness"]["r2"] > 0.999
    assert "stiffness (kN/mm)" in Path(first["report"]).read_text(encoding="utf-8")
    assert train("beams.csv", **QUICK)["model_version"] == 1
    worse = train(beams(10), **QUICK)
    assert (worse["model_version"], worse["champion"]) == (2, False)

    client = mlflow.MlflowClient(database(workspace), database(workspace))
    champion = client.get_model_version_by_alias("beam", "champion")
    assert (int(champion.version), len(client.search_model_versions())) == (1, 2)
    monkeypatch.setenv("MLFLOW_ALLOW_PICKLE_DESERIALIZATION", "false")
    fresh = beams(20, seed=1)
    served = mlflow.pyfunc.load_model(champion.source).predict(fresh.iloc[:, :2])
    assert served.stiffness.tolist() == pytest.approx(fresh["stiffness [kN/mm]"].tolist(), rel=0.03)

    shutil.move("data", workspace / "moved" / "data")
    fresh.iloc[:, :2].to_csv("fresh.csv", index=False)
    done = cli("predict", "beam", "fresh.csv", "--out", "out.csv", "--workspace", "moved", "--json")
    assert done.json["rows"] == 20
    assert pd.read_csv("out.csv").tilt_high.tolist() == pytest.approx(served.tilt_high.tolist())
    with pytest.raises(WindtwinError, match="no version 3"):
        predict("beam", fresh, version=3, workspace="moved")

    script = (
        "import sys, windtwin; windtwin.predict('beam', 'fresh.csv', workspace='moved');"
        "print({'torch', 'sklearn', 'lightgbm', 'mlflow', 'prefect'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_mistake_is_refused_before_anything_starts(cli, tmp_path):
    beams(9).to_csv(tmp_path / "beams.csv", index=False)
    done = cli("train", "beams.csv", "--outputs", "tillt", "--name", "beam")
    assert done.returncode
    assert "did you mean 'tilt'" in done.stderr
    assert not (tmp_path / "data").exists()


def test_names_from_a_table_stay_text_everywhere(workspace):
    import mlflow

    outputs = ["<script>x</script>", "a/b", "a:b", "=1+1", r"$\q$ {{7*7}}", "../../up"]
    rows = beams(20)[["depth"]]
    rows = rows.assign(**{name: np.sin(k + rows.depth) for k, name in enumerate(outputs)})
    done = train(rows, outputs, "odd", learners="process")
    page = Path(done["report"]).read_text(encoding="utf-8")
    assert "&lt;script&gt;x" in page
    assert "<script>x" not in page
    assert "{{7*7}}" in page
    metrics = mlflow.MlflowClient(database(workspace)).get_run(done["mlflow_run"]).data.metrics
    assert metrics["error.a_b"] == done["metrics"]["a/b"]["error"]
    assert metrics["error.a_b.2"] == done["metrics"]["a:b"]["error"]
    predict("odd", rows[["depth"]], out="out.csv")
    assert ",'=1+1," in Path("out.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("folder", ["why?", "my%20mounts"])
def test_a_workspace_whose_databases_would_land_elsewhere_is_refused(folder, tmp_path):
    with pytest.raises(WindtwinError, match="rename the folder"):
        train(beams(20), **QUICK, workspace=tmp_path / folder)
    assert not list(tmp_path.iterdir())


def test_compare_records_a_child_run_for_each_contender(workspace):
    import mlflow

    done = compare("generator-mount", backend="mock", count=32, seeds=2, epochs=3)
    client = mlflow.MlflowClient(database(workspace))
    experiment = client.get_run(done["mlflow_run"]).info.experiment_id
    children = client.search_runs([experiment], f"tags.mlflow.parentRunId = '{done['mlflow_run']}'")
    runs = {run.info.run_name: run for run in children}
    assert len(runs) == 10
    for name, result in done["results"].items():
        assert runs[name].data.metrics["r2.overall.mean"] == result["r2"]["overall"]["mean"]
    proposed = runs["mmoe-lstm, cov-l2"]
    assert proposed.data.metrics["error.rubber_mass.std"] > 0
    assert len(client.get_metric_history(proposed.info.run_id, "weight.rubber_mass")) == 3
    assert "MOCK" in Path(done["report"]).read_text(encoding="utf-8")


@pytest.mark.slow
def test_mlflow_serves_the_champion(workspace):
    train(beams(60), **QUICK)
    port = free_port()
    command = f"-m mlflow models serve -m models:/beam@champion --env-manager local -p {port}"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    server = psutil.Popen(
        [sys.executable, *command.split(), "-h", "127.0.0.1"],
        env=os.environ | {"MLFLOW_TRACKING_URI": database(workspace), "PATH": path},
    )
    request = {"dataframe_records": [{"length": 100, "depth": 8}]}
    try:
        for _ in range(240):
            try:
                url = f"http://127.0.0.1:{port}/invocations"
                answer = httpx.post(url, json=request, timeout=60, trust_env=False)
                break
            except httpx.ConnectError:
                time.sleep(0.5)
    finally:
        kill_descendants(server.pid)
        server.kill()
    [row] = answer.json()["predictions"]
    assert row["stiffness"] == pytest.approx(5.62, rel=0.01)
    assert row["in_range"] is True
