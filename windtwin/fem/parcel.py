"""An evaluator packed for another machine, with the user's code that it needs."""

import multiprocessing
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from windtwin.common.errors import WindtwinError
from windtwin.common.user_code import with_neighbours
from windtwin.fem.evaluator import Design
from windtwin.fem.function_evaluator import FunctionEvaluator
from windtwin.fem.pool import run_each

_one_batch_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Parcel:
    evaluator: Any
    physics: str
    files: tuple[tuple[str, bytes], ...]  # by relative path; the first holds the user's object

    @classmethod
    def pack(cls, evaluator: Any) -> Self:
        file = Path(getattr(evaluator, _reference_field(evaluator)).rpartition(":")[0])
        paths = [*with_neighbours(file), *getattr(evaluator, "depends_on", ())] if file.name else []
        for path in paths:
            if not path.is_relative_to(file.parent):
                raise WindtwinError(
                    f"to reach a cluster, {path.name} must lie in or under {file.parent}"
                )
        files = tuple(
            (path.relative_to(file.parent).as_posix(), path.read_bytes()) for path in paths
        )
        return cls(evaluator, evaluator.physics, files)

    def solve(self, designs: Sequence[Design]) -> list[Any]:
        """Run on a Dask worker, in the same killable processes as at home."""
        from distributed import get_worker

        evaluator = self._unpacked()
        if evaluator.physics != self.physics:
            raise WindtwinError(
                "a Dask worker has another version of windtwin; install the same one"
            )
        solver = evaluator.solver.model_copy(update={"workers": get_worker().state.nthreads})
        # Python lets no daemon have children, lest they outlive it. Ours watch their parent.
        multiprocessing.current_process()._config["daemon"] = False  # type: ignore[attr-defined]
        with _one_batch_at_a_time:
            outcomes = dict(run_each(evaluator, designs, solver))
        return [outcomes[position] for position in range(len(designs))]

    def _unpacked(self) -> Any:
        """A copy, so that its `physics` is worked out anew by this machine's code."""
        if not self.files:
            return replace(self.evaluator)
        folder, field = Path(_folder_with(self.files).name), _reference_field(self.evaluator)
        name = getattr(self.evaluator, field).rpartition(":")[2]
        changes: dict[str, Any] = {field: f"{folder / self.files[0][0]}:{name}"}
        if count := len(getattr(self.evaluator, "depends_on", ())):
            changes["depends_on"] = tuple(folder / path for path, _ in self.files[-count:])
        return replace(self.evaluator, **changes)


def _reference_field(evaluator: Any) -> str:
    return "function" if isinstance(evaluator, FunctionEvaluator) else "part"


@cache
def _folder_with(files: tuple[tuple[str, bytes], ...]) -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory(prefix="windtwin-")
    for name, content in files:
        path = Path(folder.name, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return folder
