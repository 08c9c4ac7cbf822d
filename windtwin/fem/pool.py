"""Running tasks in other processes, with a deadline, licence seats and second tries."""

import heapq
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from pebble import ProcessExpired

from windtwin.fem.backends import Solver
from windtwin.fem.backends.base import PASSING_CAUSES, SolveError
from windtwin.fem.evaluator import Result
from windtwin.fem.runners import SeatedRunner, SharedRunner

T = TypeVar("T")


class Attempt(NamedTuple):
    due: float
    position: int
    number: int


def run_each(
    function: Callable[[Any], T],
    arguments: Sequence[Any],
    solver: Solver,
    logs: Sequence[Path] = (),
) -> Generator[tuple[int, T | SolveError], None, None]:
    """Yield each argument's position and result, or its failure, as soon as it is known.

    Closing the iterator, as an interruption does, kills the tasks that are still running. A task
    on a licence seat leaves its solver's logs in its folder among `logs`.
    """
    seats = solver.seat_count
    runner = SeatedRunner(solver, seats) if seats else SharedRunner(solver, len(arguments))
    waiting = [Attempt(0.0, position, 1) for position in range(len(arguments))]
    running: dict[Future, Attempt] = {}
    finished: SimpleQueue[Future] = SimpleQueue()
    with closing(runner):
        while waiting or running:
            while waiting and waiting[0].due <= time.monotonic():
                _, position, number = waiting[0]
                folder = logs[position] / f"try-{number}" if logs else None
                if not (future := runner.start(function, arguments[position], folder)):
                    break
                running[future] = heapq.heappop(waiting)
                future.add_done_callback(finished.put)
            try:
                done = finished.get(timeout=0.1)  # an endless wait would shut out signals
            except Empty:
                continue
            runner.finish(done)
            (_, position, number), outcome = running.pop(done), _outcome(done, solver.deadline)
            if number <= solver.retries and _may_pass(outcome):
                due = time.monotonic() + number * solver.retry_wait
                heapq.heappush(waiting, Attempt(due, position, number + 1))
            else:
                yield position, outcome


def run_one(
    function: Callable[[Any], T], argument: Any, solver: Solver, logs: Path | None = None
) -> T:
    [(_, outcome)] = run_each(function, [argument], solver, [logs] if logs else ())
    if isinstance(outcome, SolveError):
        raise outcome
    return outcome


def _may_pass(outcome: Any) -> bool:
    outcome = Result.of(outcome) if isinstance(outcome, SolveError) else outcome
    return isinstance(outcome, Result) and outcome.status in PASSING_CAUSES


def _outcome(future: Future, timeout: float) -> Any:
    error = future.exception()
    if error is None:
        return future.result()
    if isinstance(error, SolveError):
        return error
    if isinstance(error, TimeoutError) and error.args == ("Task timeout", timeout):
        return SolveError("timeout", f"stopped after {timeout:g} s; solver.timeout allows more")
    if isinstance(error, ProcessExpired | BrokenProcessPool):
        return SolveError("crashed", f"the worker process died ({error})")
    return SolveError("crashed", f"{type(error).__name__}: {error}")
