"""The package as users get it: built, installed outside the checkout, and read-only.

The new environment borrows this one's third-party packages, which take minutes to install.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
REPOSITORY = Path(__file__).parents[1]
# Root may write anywhere until it gives up that right.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def new_environment(folder):
    venv.create(folder)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin" / "python"


def output_of(*command, cwd, home):
    settings = {"PATH": os.environ["PATH"], "HOME": str(home), "DO_NOT_TRACK": "true"}
    done = subprocess.run(
        [*OBEYING_PERMISSIONS, *command], cwd=cwd, env=settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    source, folder = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("environment")
    shutil.copytree(REPOSITORY / "windtwin", source / "windtwin")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, source)
    pip = [sys.executable, "-m", "pip", "--python", new_environment(folder)]
    subprocess.run([*pip, "install", "--no-deps", "--ignore-installed", source], check=True)
    shutil.rmtree(source)
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    return folder


def test_the_main_job_runs_and_its_model_loads_without_windtwin(installed, tmp_path):
    workspace, home = tmp_path / "Größe 100% #1 (a&b)", tmp_path / "home"
    workspace.mkdir()
    home.mkdir()
    files = set(installed.rglob("*"))
    run = [installed / "bin" / "windtwin", "run", "generator-mount", "--json"]
    done = json.loads(output_of(*run, cwd=workspace, home=home))
    assert done["metrics"]["vertical_stiffness"]["r2"] > 0.99
    assert Path(done["report"]).is_relative_to(workspace)
    assert set(installed.rglob("*")) == files

    script = """
import importlib.util, mlflow
assert not importlib.util.find_spec("windtwin")
mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
model = mlflow.pyfunc.load_model("models:/generator-mount@champion")
design = dict(inner_rubber=17, outer_rubber=17, sheet_thickness=3, taper=30, length=80)
print(model.predict([design | {"inner_radius": 36}]).vertical_stiffness[0])
"""
    bare = new_environment(tmp_path / "bare")
    stiffness = output_of(bare, "-c", script, cwd=workspace, home=installed)  # which is read-only
    assert float(stiffness) == pytest.approx(7.45, rel=0.02)


def test_it_solves_with_nowhere_to_keep_the_compiled_solver(installed, tmp_path):
    solve = [installed / "bin" / "windtwin", "solve", "generator-mount", "--json"]
    assert "vertical_stiffness" in output_of(*solve, cwd=tmp_path, home=installed)
