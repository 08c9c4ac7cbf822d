"""Mechanical's engine is Python 2.7, and the stand-in's is not."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import windtwin.fem.backends.ansys as package

SCRIPTS = Path(package.__file__).with_name("scripts")


@pytest.fixture(scope="module")
def python27(lacking):
    def run(*arguments):
        environment = os.environ | {"PYENV_VERSION": "2.7"}
        command = ["python2.7", *map(str, arguments)]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    if not shutil.which("python2.7") or run("-V").returncode:
        lacking("needs python2.7 on the path")
    return run


@pytest.mark.parametrize("name", ["frame.py", "build.py", "load.py"])
def test_scripts_are_python_27(python27, name):
    done = python27(
        "-c", "import sys; compile(open(sys.argv[1]).read(), 's', 'exec')", SCRIPTS / name
    )
    assert not done.returncode, done.stderr


def test_text_in_a_request_stays_text(python27, pyansys, tmp_path):
    from windtwin.fem.backends.ansys.mechanical import Session

    class Client:
        def get_product_info(self):
            return "Ansys Mechanical [Pro]"

        def run_python_script(self, script):
            body, _, call = script.rpartition("\n")
            start = "class ExtAPI:\n class Application:\n  Messages = []\n"
            (file := tmp_path / "sent.py").write_text(f"{start}{body}\nprint({call})")
            return python27(file).stdout

    (echo := tmp_path / "echo.py").write_text(
        "from __future__ import division\ndef main(request):\n    return request\n"
    )
    request = {"name": "C:\\new\\x 'a' \"b\" %s \u00fc\U0001f600\n'); raise SystemExit #", "n": 0.1}
    assert Session(Client()).run(echo, request) == json.loads(json.dumps(request))
