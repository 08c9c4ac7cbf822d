import os
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

sys.path.insert(0, str(Path(__file__).parent))

from standins.stubs import STUBS

TABLE = """
[solver.ansys]
release = {release}
mechanical = {{ port = {mechanical}, transport = "insecure" }}
geometry = {{ port = {geometry}, transport = "insecure" }}
"""


@pytest.fixture(scope="session")
def lacking():
    """Skips a test for want of a tool, except in CI, which must have them all."""
    return pytest.fail if os.environ.get("CI") == "true" else pytest.skip


@pytest.fixture(scope="session")
def pyansys(lacking):
    if not (find_spec("ansys") and STUBS.is_dir()):
        lacking("needs the ansys extra and Mechanical's stubs; see docs/ansys.md")


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("WINDTWIN_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


@pytest.fixture
def running(pyansys, tmp_path):
    """Both services as if the user had started them, and a study's table that attaches to them."""
    from standins.geometry import GeometryService
    from standins.mechanical import MechanicalService
    from standins.serve import serve
    from standins.world import World

    servers = []

    def start(release=261, **faults):
        world = World(tmp_path, release, faults)
        geometry, mechanical = GeometryService(), MechanicalService(world)
        servers.extend([serve(geometry), serve(mechanical)])
        table = TABLE.format(release=release, mechanical=mechanical.port, geometry=geometry.port)
        return SimpleNamespace(world=world, geometry=geometry, mechanical=mechanical, table=table)

    yield start
    for server in servers:
        server.stop(0)


@pytest.fixture
def ansys_study(edited_example):
    """Writes an example that runs on Ansys without pauses, and gives the path."""

    def write(table, *replacements, example="generator-mount", solver=""):
        settings = f'[solver]\nbackend = "ansys"\nstagger = 0\nretry_wait = 0\n{solver}\n'
        if example == "generator-mount":
            replacements += (('backend = "builtin"', ""), ("[solver]\n", settings))
        else:
            table = f"\n{settings}{table}"
        return edited_example(*replacements, example=example, append=table)

    return write


@pytest.fixture
def installed(pyansys, tmp_path, monkeypatch):
    """An installation for the real launchers to find. Gives the processes started from it."""
    from standins.serve import install

    if os.name == "nt":
        pytest.skip("the stand-in executables are scripts")
    install(root := tmp_path / "ansys_inc" / "v261")
    monkeypatch.setenv("AWP_ROOT261", str(root))

    def alive():
        processes = psutil.process_iter(["cmdline"])
        return [p for p in processes if any(str(root) in word for word in p.info["cmdline"] or ())]

    yield alive
    for process in alive():
        process.kill()
