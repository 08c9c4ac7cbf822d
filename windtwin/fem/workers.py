"""Worker processes that can be killed with all they started, and that die with the program."""

import atexit
import operator
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import loky.backend
from pebble import ProcessPool

from windtwin.common.processes import Aside, Mark, collect_rarely, exit_with, kill_descendants

ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Workers:
    """With a `scratch` folder, temporary files and printed text go there, and threads are free."""

    def __init__(self, count: int, scratch: Path | None = None) -> None:
        self.count, self._mark = count, Mark()
        own = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)) if scratch else ONE_THREAD
        context: Any = _Context(own | {self._mark.name: "1"})
        self._pool = ProcessPool(count, 0, _settle_in, [os.getpid(), self._mark, scratch], context)

    @property
    def active(self) -> bool:
        return self._pool.active

    def start(self, function: Callable, argument: Any, seconds: float | None, mark: Mark) -> Future:
        """The seconds count from when a worker takes the task. All it starts bears `mark`."""
        return self._pool.schedule(_marked, [mark, function, argument], timeout=seconds)

    def stop(self) -> None:
        self._pool.stop()
        self._pool.join()
        self._mark.kill()


@contextmanager
def second_core() -> Iterator[Aside]:
    """Yield a function that starts a call in another process, and gives one that waits for it."""
    workers = Workers(1)

    def start(call: Callable) -> Callable:
        future = workers.start(operator.call, call, None, Mark())

        def result() -> Any:
            while not future.done():
                wait([future], 0.1)  # an endless wait would shut out signals
            return future.result()

        return result

    try:
        yield start if loky.cpu_count() > 1 else lambda call: call
    finally:
        workers.stop()


_shared: list[Workers] = []
_lock = threading.RLock()


def shared_workers(needed: int, allowed: int) -> Workers:
    """Workers take a second to start, so they are kept for the next task and the next call."""
    with _lock:
        if not any(needed <= w.count <= allowed and w.active for w in _shared):
            shut_down()
            _shared.append(Workers(needed))
        return _shared[0]


def warm_up() -> None:
    """Have a worker load the built-in solver while the caller is busy with its own imports."""
    with _lock:
        if not _shared:
            loader = "windtwin.fem.backends.builtin.simulation:load_kernels"
            shared_workers(1, 1).start(_call, loader, 300, Mark())


@atexit.register
def shut_down() -> None:
    with _lock:
        while _shared:
            _shared.pop().stop()


class _Context(loky.backend.context.LokyContext):
    """Unlike multiprocessing's, loky's workers do not run the user's script again."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = environment

    def Process(self, **arguments: Any) -> Any:
        return loky.backend.process.LokyProcess(**arguments, env=self.environment)


def _settle_in(parent: int, mark: Mark, scratch: Path | None) -> None:
    exit_with(parent, mark)
    collect_rarely()
    signal.signal(signal.SIGTERM, _leave)
    if scratch:
        os.dup2(os.open(scratch / "printed.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    os.dup2(2, 1)  # standard output is for results, whatever a solver prints


def _leave(*_: Any) -> None:
    kill_descendants()
    os._exit(1)


def _call(function: str) -> None:
    resolve_name(function)()


def _marked(mark: Mark, function: Callable, argument: Any) -> Any:
    with mark.applied():
        return function(argument)
