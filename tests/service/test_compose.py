"""docker-compose.yml, checked by Compose and then run as plain processes on a real PostgreSQL.

No container is built or started.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from mlflow import MlflowClient

from windtwin.common.telemetry import SWITCHES
from windtwin.flows.servers import PREFECT_SETTINGS

pytestmark = pytest.mark.slow
REPOSITORY = Path(__file__).parents[2]
PASSWORD = "p@ss/w:rd"


def needed(program, what):
    if not program:
        assert not os.environ.get("CI"), f"{what} is missing"
        pytest.skip(f"{what} is missing")
    return program


def compose_config(**variables):
    command = [
        needed(shutil.which("docker-compose"), "Compose"),
        "--env-file",
        os.devnull,
        "config",
        "--format",
        "json",
    ]
    return subprocess.run(
        command, cwd=REPOSITORY, env=os.environ | variables, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def config():
    done = compose_config(POSTGRES_PASSWORD=PASSWORD)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_there_is_no_built_in_password():
    assert "choose a password" in compose_config(POSTGRES_PASSWORD="").stderr


def test_it_is_private_watched_and_set_like_serve(config):
    services = config["services"]
    assert {
        port["host_ip"] for service in services.values() for port in service.get("ports", ())
    } == {"127.0.0.1"}
    assert all(service["healthcheck"]["test"] for service in services.values())
    assert (SWITCHES | PREFECT_SETTINGS).items() <= services["prefect"]["environment"].items()
    copied = re.findall(r"^COPY (.+) \S+$", (REPOSITORY / "Dockerfile").read_text(), re.MULTILINE)
    assert all((REPOSITORY / name).exists() for name in " ".join(copied).split())


def test_its_commands_run_a_study_on_postgres(config, site, servers_at):
    ports = {inside: str(site.free_port()) for inside in ("5432", "4200", "5000", "8080")}

    def local(text):
        text = re.sub(r"\b(postgres|prefect|mlflow)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(
            r"=/artifacts|^/tmp/", lambda found: found[0].replace("/", f"{site.notes}/", 1), text
        )
        return re.sub(rf"\b({'|'.join(ports)})\b", lambda found: ports[found[0]], text)

    def wait_until_healthy(name, process):
        check = [local(word) for word in config["services"][name]["healthcheck"]["test"][1:]]
        site.eventually(lambda: process.poll() is not None or site.spawn(*check).wait() == 0, 180)
        assert process.poll() is None, process.errors()

    programs = Path(
        needed(max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None), "PostgreSQL")
    ).parent
    owner = ["runuser", "-u", "postgres", "--"] if os.geteuid() == 0 else []
    folder = Path(site.stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
    folder.chmod(0o777)
    (folder / "password").write_text(PASSWORD)
    database = config["services"]["postgres"]["environment"]
    initdb = [
        programs / "initdb",
        "-D",
        "data",
        "-U",
        database["POSTGRES_USER"],
        "-A",
        "scram-sha-256",
        "--pwfile=password",
    ]
    assert site.spawn(*owner, *initdb, cwd=folder).wait() == 0
    server = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", ports["5432"], "-k", ""]
    wait_until_healthy("postgres", site.spawn(*owner, *server, cwd=folder))
    for statement in (
        f"CREATE DATABASE {database['POSTGRES_DB']}",
        config["configs"]["mlflow-database"]["content"],
    ):
        psql = [
            "psql",
            "-h",
            "127.0.0.1",
            "-p",
            ports["5432"],
            "-U",
            database["POSTGRES_USER"],
            "postgres",
            "-c",
            statement,
        ]
        assert site.spawn(*psql, PGPASSWORD=PASSWORD).wait() == 0

    for names in (("prefect", "mlflow"), ("worker",)):
        started = {}
        for name in names:
            service = config["services"][name]
            settings = {key: local(value) for key, value in service["environment"].items()}
            started[name] = site.spawn(
                *map(local, service["command"]), HOME=str(site.notes), **settings
            )
        for name, process in started.items():
            wait_until_healthy(name, process)

    servers = servers_at(local("http://prefect:4200"), local("http://mlflow:5000"))
    assert servers.outcome(servers.trigger("run-study", study="beam.toml"))["type"] == "COMPLETED"
    version = MlflowClient(servers.mlflow, servers.mlflow).get_model_version_by_alias(
        "beam", "champion"
    )
    assert version.source.startswith("mlflow-artifacts:")
    assert list((site.notes / "artifacts").rglob("*.html"))
    assert not (site.root / "mlruns" / "mlflow.db").exists()
