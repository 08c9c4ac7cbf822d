"""The two ways to run a task: on the shared workers, or alone in a process on a licence seat."""

import shutil
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import loky

from windtwin.common.console import console
from windtwin.common.processes import Mark
from windtwin.fem.backends import Solver
from windtwin.fem.seats import Seats
from windtwin.fem.workers import Workers, shared_workers, shut_down

LOG_SUFFIXES = (".out", ".err", ".log")
SECONDS_OF_SILENT_WAITING = 10


class SharedRunner:
    """Tasks queue for the workers that all of a program's calls share."""

    def __init__(self, solver: Solver, tasks: int) -> None:
        self.solver, self.allowed = solver, solver.workers or loky.cpu_count()
        self.needed = min(self.allowed, tasks)
        self.marks: dict[Future, Mark] = {}

    def start(self, function: Callable, argument: Any, logs: Path | None) -> Future | None:
        """None if there is no room just now."""
        # A short queue keeps workers fed, and leaves little to undo.
        if len(self.marks) >= 2 * self.allowed + 2:
            return None
        mark, workers = Mark(), shared_workers(self.needed, self.allowed)
        future = workers.start(function, argument, self.solver.deadline, mark)
        self.marks[future] = mark
        return future

    def finish(self, future: Future) -> None:
        mark = self.marks.pop(future)
        if future.exception():
            mark.kill()

    def close(self) -> None:
        if self.marks:
            shut_down()


class SeatedRunner:
    """A seat is taken before the clock starts, and given back once nothing of the task is left."""

    def __init__(self, solver: Solver, seats: int) -> None:
        self.solver, self.allowed = solver, min(seats, solver.workers or seats)
        self.seats = Seats(solver.licence, seats, solver.start_gap)
        self.held: dict[Future, ExitStack] = {}
        self.explain_at = time.monotonic() + SECONDS_OF_SILENT_WAITING

    def start(self, function: Callable, argument: Any, logs: Path | None) -> Future | None:
        if len(self.held) >= self.allowed:
            return None
        if not (seat := self.seats.take()):
            if time.monotonic() > self.explain_at:
                console.print("Waiting for a licence seat that another run holds")
                self.explain_at = float("inf")
            return None
        self.explain_at = float("inf")
        with ExitStack() as stack:
            stack.callback(seat.release)
            folder = TemporaryDirectory(prefix="windtwin-", ignore_cleanup_errors=True)
            scratch = Path(stack.enter_context(folder))
            if logs:
                stack.callback(_keep_logs, scratch, logs)
            workers = Workers(1, scratch)
            stack.callback(workers.stop)
            future = workers.start(function, argument, self.solver.deadline, Mark())
            self.held[future] = stack.pop_all()
        return future

    def finish(self, future: Future) -> None:
        self.held.pop(future).close()

    def close(self) -> None:
        self.seats.stop_waiting()
        with ExitStack() as everything:
            for stack in self.held.values():
                everything.push(stack)


def _keep_logs(scratch: Path, logs: Path) -> None:
    """Done from outside the task, so that a killed solver's log is kept too."""
    logs.mkdir(parents=True, exist_ok=True)
    for file in scratch.rglob("*"):
        with suppress(OSError):  # a log that cannot be copied must not cost the result
            if file.suffix in LOG_SUFFIXES and file.stat().st_size:
                shutil.copyfile(file, logs / "-".join(file.relative_to(scratch).parts[-2:]))
