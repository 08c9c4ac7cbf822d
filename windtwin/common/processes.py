"""Child processes that never outlive their parent."""

import os
import threading
from contextlib import suppress

import psutil


def kill_descendants(pid: int | None = None) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()


def exit_with(parent: int) -> None:
    """End this process and all it started as soon as `parent` is gone, even by kill -9."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                threading.Event().wait(0.3)
        kill_descendants()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
