"""The one pool of worker processes. It can kill a task, and dies with the program."""

import atexit
import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import loky.backend
from pebble import ProcessExpired, ProcessPool

from windtwin.common.processes import exit_with
from windtwin.fem.backends import Solver
from windtwin.fem.backends.base import SolveError

T = TypeVar("T")
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_pools: dict[int, ProcessPool] = {}
_lock = threading.Lock()


def run_each(
    function: Callable[[Any], T], arguments: Sequence[Any], solver: Solver
) -> Generator[tuple[int, T | SolveError], None, None]:
    """Yield each argument's position and result, or its failure, as soon as it is known.

    Closing the iterator, as an interruption does, kills the tasks that are still running.
    """
    workers = solver.workers or loky.cpu_count()
    waiting = enumerate(arguments)
    running: dict[Future, int] = {}
    finished: SimpleQueue[Future] = SimpleQueue()
    try:
        while True:
            # A short queue keeps workers fed, and leaves little to undo.
            for position, argument in islice(waiting, 2 * workers + 2 - len(running)):
                pool = _pool(min(workers, len(arguments)), workers)
                future = pool.schedule(function, [argument], timeout=solver.timeout)
                running[future] = position
                future.add_done_callback(finished.put)
            if not running:
                return
            try:
                done = finished.get(timeout=0.2)  # an endless wait would shut out signals
            except Empty:
                continue
            yield running.pop(done), _outcome(done, solver.timeout)
    finally:
        if running:
            shut_down()


def run_one(function: Callable[[Any], T], argument: Any, solver: Solver) -> T:
    [(_, outcome)] = run_each(function, [argument], solver)
    if isinstance(outcome, SolveError):
        raise outcome
    return outcome


@atexit.register
def shut_down() -> None:
    with _lock:
        while _pools:
            _, pool = _pools.popitem()
            pool.stop()
            pool.join()


def _pool(needed: int, allowed: int) -> ProcessPool:
    """Workers take a second to start, so they are kept for the next call."""
    for size, pool in list(_pools.items()):
        if needed <= size <= allowed and pool.active:
            return pool
    shut_down()
    with _lock:
        _pools[needed] = ProcessPool(needed, 0, exit_with, [os.getpid()], _Context())
    return _pools[needed]


class _Context(loky.backend.context.LokyContext):
    """Unlike multiprocessing's, loky's workers do not run the user's script again."""

    @staticmethod
    def Process(**arguments: Any) -> Any:
        return loky.backend.process.LokyProcess(**arguments, env=ONE_THREAD)


def _outcome(future: Future, timeout: float) -> Any:
    try:
        return future.result()
    except SolveError as error:
        return error
    except TimeoutError:
        return SolveError("timeout", f"stopped after {timeout:g} s; solver.timeout allows more")
    except (ProcessExpired, BrokenProcessPool) as error:
        return SolveError("crashed", f"the worker process died ({error})")
    except Exception as error:
        return SolveError("crashed", f"{type(error).__name__}: {error}")
