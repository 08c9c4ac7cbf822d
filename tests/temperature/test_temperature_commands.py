from pathlib import Path

import pandas as pd
import pytest

from windtwin import WindtwinError
from windtwin.api import temperature
from windtwin.common.workspace import Workspace
from windtwin.models.store import ModelStore


def test_train_forecast_and_monitor_a_data_frame(workspace, farm):
    import mlflow

    name = "SYNTHETIC <b>$1$"
    rows = farm[(farm.turbine == "SYNTHETIC-1") & (farm.index < 16)].assign(turbine=name)
    done = temperature.train(rows[rows.index < 9], "Oil temperature", "oil", horizons=[2])
    assert done["synthetic"]
    assert done["metrics"]["default"]["2"]["rmse"] < done["metrics"]["persistence"]["2"]["rmse"]
    page = Path(done["report"]).read_text(encoding="utf-8")
    assert "SYNTHETIC &lt;b&gt;" in page
    assert "<b>" not in page

    ahead = temperature.forecast("oil", rows.set_index("time"), limit=0)
    assert list(ahead.time) == [rows.time.max() + pd.Timedelta("20min")]
    assert ahead.attrs["crossings"][0]["likely"] == ahead.time[0].isoformat()
    client = mlflow.MlflowClient(*[f"sqlite:///{workspace.as_posix()}/mlruns/mlflow.db"] * 2)
    served = mlflow.pyfunc.load_model(client.get_model_version_by_alias("oil", "champion").source)
    assert served.predict(rows).forecast[0] == pytest.approx(ahead.forecast[0], abs=1e-3)
    with pytest.warns(UserWarning, match="DEAD was left out"):
        served.predict(pd.concat([rows, rows.assign(turbine="DEAD", oil_temperature=-999.0)]))

    hot = rows.assign(oil_temperature=rows.oil_temperature + 9 * (rows.index > 10))
    watched = temperature.monitor("oil", hot, out="watched.csv")
    assert [alarm["turbine"] for alarm in watched.attrs["new_alarms"]] == [name]
    written = pd.read_csv("watched.csv")
    assert list(written)[:5] == ["turbine", "time", "measured", "expected", "alarm"]
    assert written.alarm.equals(watched.alarm)
    assert client.get_run(watched.attrs["mlflow_run"]).data.metrics["new_alarms"] == 1
    again = temperature.monitor("oil", hot).attrs
    assert (again["new_rows"], again["new_alarms"], len(again["known_alarms"])) == (0, [], 1)
    loaded = temperature.forecast("oil", rows, assume={"power": "1500"}, steps=3)
    assert list(loaded.horizon) == [1, 2, 3]
    plan = pd.DataFrame({"power": [1500]}, [str(rows.time.max() + pd.Timedelta("2h"))])
    assert len(temperature.forecast("oil", rows, plan=plan)) == 12


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rows: temperature.train(rows, "oil_temp"), "did you mean 'oil_temperature'"),
        (lambda rows: temperature.train(rows, "power", horizons=[0]), "horizons"),
        (lambda rows: temperature.train(rows, "power", timezone="Paris"), "Europe/Paris"),
        (lambda rows: temperature.train(rows, "power", "mount"), "another kind of model"),
        (lambda rows: temperature.train("nowhere", "power"), "no such file or folder"),
        (lambda rows: temperature.forecast("mount", rows), "not a temperature model"),
        (lambda rows: temperature.forecast("oil", rows, steps=3), "--assume or --plan"),
        (lambda rows: temperature.forecast("oil", rows, assume={"power": "x"}), "assume.power"),
        (lambda rows: temperature.forecast("oil", rows, assume={"powr": 1}), "mean 'power'"),
        (lambda rows: temperature.monitor("oil", rows, baseline={"A": "1/2/24"}), "2024-05-31"),
        (lambda rows: temperature.monitor("oyl", rows), "did you mean 'oil'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_refused_before_a_server_starts(
    call, message, farm, model, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("windtwin.flows.launch.launch", pytest.fail)
    for name, write in (("oil", model.save), ("mount", lambda folder: None)):
        store = ModelStore(Workspace.at(tmp_path), name)
        store.crown(store.add(write))
    with pytest.raises(WindtwinError, match=message):
        call(farm.head(50))


def test_the_example_never_replaces_a_file(tmp_path):
    history, _ = temperature.example(tmp_path)
    assert history.read_text().startswith("# SYNTHETIC")
    with pytest.raises(WindtwinError, match="exists already"):
        temperature.example(tmp_path)


@pytest.mark.slow
def test_the_commands_of_the_manual(workspace, cli):
    manual = (Path(__file__).parents[2] / "docs/temperature.md").read_text(encoding="utf-8")
    commands = [line.split()[1:] for line in manual.split("```")[1].splitlines()[1:]]
    runs = [cli(*command) for command in commands]
    assert [run.returncode for run in runs] == [0] * len(commands)
    assert all("synthetic" in run.stdout.lower() for run in runs)
    assert "SYNTHETIC-2 from" in runs[-1].stdout
    again = cli(*commands[-1], "--json").json
    assert (again["new_rows"], again["new_alarms"], len(again["known_alarms"])) == (0, [], 1)
