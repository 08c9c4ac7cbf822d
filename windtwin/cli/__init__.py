"""The command line: arguments in, text out."""

import sys
from io import TextIOWrapper

from windtwin.cli import (  # noqa: F401  (each adds its commands)
    doctor,
    materials,
    mounts,
    optimize,
    service,
    studies,
    surrogates,
    temperature,
)
from windtwin.cli.app import app
from windtwin.common.errors import WindtwinError
from windtwin.common.processes import collect_rarely


def main() -> None:
    collect_rarely()
    if isinstance(sys.stdout, TextIOWrapper):  # a Windows pipe's code page lacks most characters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="windtwin")
    except (WindtwinError, OSError) as error:
        sys.exit(f"Error: {error}")
