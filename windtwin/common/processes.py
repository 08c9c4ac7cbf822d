"""Our own processes: they start and end quickly, and never outlive their parent."""

import atexit
import gc
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from uuid import uuid4

import psutil

Aside = Callable[[Callable], Callable]  # may start a call elsewhere; gives one for its result


def collect_rarely() -> None:
    """Imports make many lasting objects, which Python would scan again and again."""
    gc.set_threshold(2000, 10, 1000)
    atexit.register(gc.freeze)


@cache
def _started() -> float:
    return psutil.Process().create_time()


@dataclass(frozen=True)
class Mark:
    """An environment variable that a process hands down to all it starts.

    It finds what the process tree cannot: a solver that detached itself, or whose parent crashed.
    """

    name: str = field(default_factory=lambda: f"WINDTWIN_MARK_{uuid4().hex.upper()}")
    since: float = field(default_factory=_started)  # no older process can bear it

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Mark every process that is started inside the block."""
        os.environ[self.name] = "1"
        try:
            yield
        finally:
            del os.environ[self.name]

    def kill(self) -> None:
        """Kill the marked processes, except this one, and their descendants."""
        for pid in set(psutil.pids()) - {os.getpid()}:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.create_time() >= self.since and self.name in process.environ():
                    kill_descendants(pid)
                    process.kill()


def kill_descendants(pid: int | None = None) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()


def exit_with(parent: int, mark: Mark | None = None) -> None:
    """End this process and all it started as soon as `parent` is gone, even by kill -9."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                threading.Event().wait(0.3)
        kill_descendants()
        if mark:
            mark.kill()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
