"""`windtwin serve` as its owner uses it: forms, schedules and run comparison, in a real browser."""

import os
import re
import shutil
import signal
from pathlib import Path

import pandas as pd
import psutil
import pytest
from mlflow import MlflowClient
from playwright.sync_api import expect, sync_playwright

from windtwin.examples import EXAMPLES

pytestmark = pytest.mark.slow

SCHEDULES = """
[every-minute]
flow = "run-study"
cron = "* * * * *"
parameters = { study = "nightly.toml" }
"""
# Set it to a folder to keep the screenshots.
SCREENSHOTS = os.environ.get("WINDTWIN_SCREENSHOTS")


@pytest.fixture(scope="module")
def service(lasting_site):
    site = lasting_site
    for name in ("nightly", "held"):
        study = (
            (site.root / "beam.toml")
            .read_text()
            .replace('name = "beam"', "")
            .replace("timeout = 6", "")
        )
        (site.root / f"{name}.toml").write_text(study)
    site.earlier = site.finish(site.start("run", "nightly.toml", "--json"))
    (site.root / "schedules.toml").write_text(SCHEDULES)
    return site, site.serve()


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        offline = [
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        yield page


def shoot(page, name):
    if SCREENSHOTS:
        page.wait_for_timeout(8000)
        page.screenshot(path=Path(SCREENSHOTS, f"{name}.png"))


def runs_of(servers, experiment):
    client = MlflowClient(servers.mlflow, servers.mlflow)
    return client.search_runs(
        [client.get_experiment_by_name(experiment).experiment_id], order_by=["start_time"]
    )


def test_every_flow_has_a_form_with_descriptions(service):
    _, servers = service
    forms = [d for d in servers.ask("deployments/filter") if not d["schedules"]]
    assert len(forms) == len(servers.ask("flows/filter")) >= 8
    for form in forms:
        assert all(
            field.get("description")
            for field in form["parameter_openapi_schema"]["properties"].values()
        )


def test_it_listens_on_loopback_only_and_runs_once(service):
    site, _ = service
    listening = [
        c.laddr.ip for p in site.processes() for c in p.net_connections() if c.status == "LISTEN"
    ]
    assert listening
    assert set(listening) == {"127.0.0.1"}
    second = site.start("serve")
    assert second.wait(60) == 1
    assert "already running" in second.errors()


def test_an_earlier_command_shows_in_both(service):
    site, servers = service
    run = MlflowClient(servers.mlflow).get_run(site.earlier["mlflow_run"])
    flow_run = run.data.tags["prefect.flow_run"]
    assert servers.flow_run(flow_run)["state_type"] == "COMPLETED"
    steps = servers.ask("task_runs/filter", flow_runs={"id": {"any_": [flow_run]}})
    assert {"Solve designs", "Train the surrogate", "Write the report"} <= {
        step["name"] for step in steps
    }
    assert {step["state_type"] for step in steps} == {"COMPLETED"}


def test_a_study_from_the_form_and_two_runs_compared(service, page):
    site, servers = service
    (site.root / "mount.toml").write_text(
        EXAMPLES["generator-mount"]
        .read_text(encoding="utf-8")
        .replace('learners = ["process", ', 'learners = ["process"]\n# '),
        encoding="utf-8",
    )
    [form] = servers.ask("deployments/filter", deployments={"name": {"any_": ["run-study"]}})
    page.goto(f"{servers.prefect}/deployments/deployment/{form['id']}/run")
    page.get_by_role("textbox", name="study").fill("mount.toml")
    page.get_by_role("tabpanel", name="Form").locator("input[type=number]").fill("40")
    shoot(page, "prefect-form")
    page.get_by_role("button", name="Submit").click()
    [run] = site.eventually(
        lambda: servers.ask("flow_runs/filter", deployments={"id": {"any_": [form["id"]]}})
    )
    assert servers.outcome(run["id"])["type"] == "COMPLETED"

    page.goto(f"{servers.prefect}/runs/flow-run/{run['id']}?tab=Artifacts")
    expect(page.get_by_text("Completed").first).to_be_visible()
    expect(page.get_by_text("force-deflection")).to_be_visible()
    shoot(page, "prefect-run")
    [summary] = servers.ask(
        "artifacts/filter",
        artifacts={"key": {"any_": ["summary"]}, "flow_run_id": {"any_": [run["id"]]}},
    )
    page.goto(f"{servers.prefect}/artifacts/artifact/{summary['id']}")
    link = page.get_by_role("link", name="Open this run in MLflow").get_attribute("href")
    shoot(page, "prefect-summary")
    page.goto(link)
    back = page.get_by_role("link", name="Open this run in Prefect").get_attribute("href")
    assert back == f"{servers.prefect}/runs/flow-run/{run['id']}"

    site.finish(site.start("run", "mount.toml", "--count", 80, "--json"))
    experiment = runs_of(servers, "generator-mount")[0].info.experiment_id
    page.goto(f"{servers.mlflow}/#/experiments/{experiment}/runs?workflowType=machine_learning")
    page.get_by_role("checkbox", name="Select all runs").click()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Comparing 2 Runs").first).to_be_visible()
    expect(page.get_by_role("row").filter(has_text="sampling.count")).to_contain_text(
        re.compile("(40.*80|80.*40)")
    )
    for differences_only in page.get_by_role("switch").all():
        differences_only.click()
    metric = page.get_by_role("link", name="designs.reused")
    metric.scroll_into_view_if_needed()
    expect(metric).to_be_visible()
    shoot(page, "mlflow-compare")


def test_a_cancel_stops_everything_within_seconds(service):
    site, servers = service
    (site.notes / "started").unlink()
    with site.held() as stuck:
        run = servers.trigger("run-study", study="held.toml")
        stuck()
        solvers = {int(pid) for pid, _ in site.solves()}
        servers.ask(
            f"flow_runs/{run}/set_state", state={"type": "CANCELLING"}
        )  # what the button sends
        site.eventually(lambda: not any(map(psutil.pid_exists, solvers)), 15)
        assert servers.outcome(run)["type"] == "CANCELLED"
    site.eventually(lambda: runs_of(servers, "held")[0].info.status == "KILLED", 20)
    again = site.finish(site.start("run", "held.toml", "--json"))
    assert again["reused"] >= 10
    assert pd.read_parquet(again["dataset"]).equals(pd.read_parquet(site.earlier["dataset"]))


def test_the_schedule_fires_and_registers_nothing_new(service):
    site, servers = service
    due = {
        "deployments": {"name": {"any_": ["every-minute"]}},
        "flow_runs": {"state": {"type": {"any_": ["COMPLETED"]}}},
    }
    site.eventually(lambda: servers.ask("flow_runs/filter", **due), 180)
    scheduled = runs_of(servers, "nightly")[1]
    assert (scheduled.data.metrics["designs.solved"], scheduled.data.metrics["designs.reused"]) == (
        0,
        30,
    )
    assert (
        len(MlflowClient(servers.mlflow, servers.mlflow).search_model_versions("name = 'nightly'"))
        == 1
    )
    assert len(list((site.root / "data/studies/nightly/reports").iterdir())) == 1


def test_it_stops_cleanly(service):
    site, servers = service
    servers.process.send_signal(signal.SIGINT)
    assert servers.process.wait(30) == 0
    site.eventually(lambda: not site.processes(), 5)
    assert "Traceback" not in servers.process.errors()
