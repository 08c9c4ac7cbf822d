"""A back end that drives an outside solver must prove itself before its first design."""

from pathlib import Path

from windtwin.common.console import console
from windtwin.common.errors import WindtwinError
from windtwin.common.settings import fingerprint
from windtwin.fem.backends import BACKENDS, Solver
from windtwin.fem.backends.base import SolveError
from windtwin.fem.pool import run_one

_proven: set[str] = set()


def prove(solver: Solver, logs: Path) -> None:
    """Raises WindtwinError unless the back end passes. It is asked once in a program's life."""
    proof = solver.options and BACKENDS[solver.backend].proof
    if not proof or (key := fingerprint(solver.backend, solver.options)) in _proven:
        return
    solver.require_backend()
    console.print(f"Checking {solver.backend} on a block with a known answer")
    try:
        run_one(proof, solver.options, solver, logs)
    except SolveError as error:
        raise WindtwinError(
            f"{solver.backend} failed the block check, so no design was solved "
            f"({error.cause}): {error.detail}\nIts logs are in {logs}"
        ) from None
    _proven.add(key)
