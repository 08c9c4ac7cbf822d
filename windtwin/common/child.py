"""Runs a Python module as a child process that ends with its parent, however that ends."""

import os
import runpy
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from windtwin.common.processes import collect_rarely, exit_with, kill_descendants


@contextmanager
def child(
    module: str, *arguments: object, settings: Mapping[str, str], log: Path
) -> Iterator[subprocess.Popen]:
    """`settings` are added to the environment. The child does not get the terminal's Ctrl-C."""
    command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), module, *map(str, arguments)]
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            env={**os.environ, **settings},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        # The servers keep their state in transactions, and a polite stop takes them seconds.
        kill_descendants(process.pid)
        process.kill()
        process.wait()


if __name__ == "__main__":
    exit_with(int(sys.argv[1]))
    collect_rarely()
    del sys.argv[:2]
    runpy.run_module(sys.argv[0], run_name="__main__")
