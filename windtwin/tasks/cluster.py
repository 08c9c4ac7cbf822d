"""Sending solves to a Dask cluster. The flow stores the results, so workers need no shared disk."""

import os
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from windtwin.common.console import console
from windtwin.common.errors import WindtwinError
from windtwin.fem.backends import Solver
from windtwin.fem.backends.base import SolveError
from windtwin.fem.parcel import Parcel
from windtwin.fem.pool import run_each

CONNECT_SECONDS, NO_WORKER_SECONDS = 10, 600
MOST_PER_TASK = 8


@contextmanager
def solving_place(solver: Solver) -> Iterator[Callable]:
    """A stand-in for `run_each`, if `solver.cluster` or $WINDTWIN_CLUSTER names a scheduler."""
    address = solver.cluster or os.environ.get("WINDTWIN_CLUSTER")
    if not address:
        yield run_each
        return
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise WindtwinError('a cluster needs the extra: pip install ".[cluster]"') from None
    with DaskTaskRunner(address=address, client_kwargs={"timeout": CONNECT_SECONDS}) as runner:
        try:
            client = runner.client
        except (OSError, ValueError) as error:
            raise WindtwinError(f"no Dask scheduler answers at {address}: {error}") from None
        yield partial(_run_on, client)


def _run_on(
    client: Any, evaluator: Any, designs: Sequence[Any], solver: Solver, logs: Sequence[Path] = ()
) -> Generator[tuple[int, Any], None, None]:
    """Dask gives a lost worker's tasks to the others. Each task is a few designs, to save trips."""
    from distributed import KilledWorker

    if solver.seat_count:
        raise WindtwinError(
            "licence seats are counted on one machine, so they cannot use a cluster"
        )
    parcel = Parcel.pack(evaluator)
    size = min(MOST_PER_TASK, 1 + len(designs) // (4 * sum(client.nthreads().values()) or 4))
    chunks = [
        range(first, min(first + size, len(designs))) for first in range(0, len(designs), size)
    ]
    pending = {
        client.submit(parcel.solve, [designs[n] for n in rows], pure=False): rows for rows in chunks
    }
    finished: SimpleQueue = SimpleQueue()
    for future in pending:
        future.add_done_callback(finished.put)
    seen_worker = time.monotonic()
    try:
        while pending:
            try:
                future = finished.get(timeout=2)
                outcomes = future.result()
            except Empty:
                seen_worker = time.monotonic() if client.nthreads() else _no_worker(seen_worker)
                continue
            except KilledWorker:
                lost = SolveError("crashed", "several Dask workers died while they had it")
                outcomes = [lost] * len(pending[future])
            except CancelledError:
                raise WindtwinError(
                    "the Dask scheduler is gone; finished solves are kept"
                ) from None
            yield from zip(pending.pop(future), outcomes, strict=True)
    finally:
        for future in pending:
            future.release()


def _no_worker(since: float) -> float:
    waited = time.monotonic() - since
    if waited > NO_WORKER_SECONDS:
        raise WindtwinError(
            "the cluster has had no worker for ten minutes; finished solves are kept"
        )
    if waited < 3:
        console.print("Waiting for a Dask worker")
    return since
