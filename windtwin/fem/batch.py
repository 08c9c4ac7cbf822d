"""Solving many designs, but none twice."""

from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from windtwin.data.store import SolveStore
from windtwin.fem.backends.base import SolveError
from windtwin.fem.evaluator import Design, Evaluator, Result
from windtwin.fem.pool import run_each
from windtwin.fem.proof import prove
from windtwin.fem.seats import home

Solve = Callable[[Evaluator, Sequence[Design]], list[Result]]


class Batch:
    """Solves designs on all cores. With a `store`, results are kept as they come and reused."""

    def __init__(self, store: SolveStore | None = None, run: Callable = run_each) -> None:
        self.store, self.run = store, run
        self.fresh: set[str] = set()  # the keys that this batch has solved itself

    @property
    def logs(self) -> Path:
        """Holds a folder for each design that was solved on a licence seat, named by its key."""
        return (self.store.folder.parent if self.store else home()) / "logs"

    def __call__(
        self,
        evaluator: Evaluator,
        designs: Sequence[Design],
        on_progress: Callable[[int], None] = lambda done: None,
    ) -> list[Result]:
        keys = [evaluator.key(design) for design in designs]
        stored = self.store.rows if self.store else {}
        results = {key: _from_row(stored[key]) for key in keys if key in stored}
        missing = {k: design for k, design in zip(keys, designs, strict=True) if k not in results}
        order, solver = list(missing), evaluator.solver
        logs = [self.logs / key for key in order]
        on_progress(len(keys) - len(missing))
        if missing:
            prove(solver, self.logs / "block")
            with (
                self.store.saving() if self.store else nullcontext(lambda key, row: None) as keep,
                closing(self.run(evaluator, list(missing.values()), solver, logs)) as outcomes,
            ):
                for done, (position, outcome) in enumerate(outcomes, 1):
                    key = order[position]
                    results[key] = self._result(outcome, logs[position])
                    self.fresh.add(key)
                    if results[key].is_final:
                        keep(key, _to_row(results[key]))
                    on_progress(len(keys) - len(missing) + done)
        return [results[key] for key in keys]

    def _result(self, outcome: Result | SolveError, logs: Path) -> Result:
        result = Result.of(outcome) if isinstance(outcome, SolveError) else outcome
        if result.status == "ok" or not logs.exists():
            return result
        where = f"logs/{logs.name}" if self.store else logs  # a workspace may be moved
        return replace(result, detail=f"{result.detail} (see {where})")


def tabulate(results: Sequence[Result], outputs: Sequence[str]) -> pd.DataFrame:
    """One row per result: the outputs, then `status`, `detail` and `last_load`."""
    frame = pd.DataFrame([_to_row(result) for result in results])
    return frame.reindex(columns=[*outputs, "status", "detail", "last_load"])


def _to_row(result: Result) -> dict[str, Any]:
    failure = {"status": result.status, "detail": result.detail, "last_load": result.last_load}
    return result.outputs | failure


def _from_row(row: dict[str, Any]) -> Result:
    values = dict(row)
    status, detail, last_load = values.pop("status"), values.pop("detail"), values.pop("last_load")
    outputs = {name: value for name, value in values.items() if not np.isnan(value)}
    return Result(status, outputs, detail, last_load)
