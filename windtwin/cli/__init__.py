"""The command line: arguments in, text out."""

import sys

from windtwin.cli import doctor, materials, mounts, service, studies, surrogates, temperature  # noqa: F401  (each adds its commands)
from windtwin.cli.app import app
from windtwin.common.errors import WindtwinError


def main() -> None:
    try:
        app(prog_name="windtwin")
    except (WindtwinError, OSError) as error:
        sys.exit(f"Error: {error}")
