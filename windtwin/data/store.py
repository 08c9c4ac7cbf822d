"""What a study keeps on disk between runs: its sample, and every solve it has paid for."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats
from windtwin.common.settings import fingerprint
from windtwin.data.parquet import read_or_set_aside, write_parquet
from windtwin.data.sampling import Sampling, best_spread, optimal_latin_hypercube
from windtwin.data.space import DesignSpace

HELD_OUT_SHARE = 0.25
MAX_FILES = 64
SECONDS_BETWEEN_SAVES = 0.5


def is_held_out(designs: pd.DataFrame) -> np.ndarray:
    """A hash of each row decides, so a design keeps its side in every table and every run."""
    rows = designs[sorted(designs.columns)].to_numpy(object).tolist()
    plain = [[v if isinstance(v, str) else f"{v:.9g}" for v in row] for row in rows]
    return np.array([int(fingerprint(row), 16) < HELD_OUT_SHARE * 16**16 for row in plain], bool)


def sample(space: DesignSpace, sampling: Sampling, folder: Path | None = None) -> Floats:
    """Points of the unit cube. With a `folder`, those of earlier runs are kept and added to."""
    limits = {
        name: parameter.model_dump(exclude={"nominal"})
        for name, parameter in space.parameters.items()
        if name not in space.fixed
    }
    # Fixed values can move the constraints, but otherwise leave the sample as it is.
    held = space.fixed if space.is_constrained else None
    name = fingerprint(space.sampled, limits, space.constraints, held, sampling.seed)
    path = folder / "samples" / f"{name}.parquet" if folder else None
    stored = read_or_set_aside(path) if path else None
    points = np.empty((0, len(space.sampled))) if stored is None else stored.to_numpy()
    counts = [] if stored is None else stored.attrs.get("counts", [])
    if sampling.count in counts:
        return points[: sampling.count]
    if len(points) >= sampling.count:
        return points[best_spread(points, sampling.count)]
    allows = space.allows if space.is_constrained else None
    count = sampling.count - len(points)
    added = optimal_latin_hypercube(count, len(space.sampled), sampling.seed, allows, points)
    points = np.vstack([points, added])
    if path:
        frame = pd.DataFrame(points, columns=space.sampled)
        write_parquet(frame, path, {"counts": [*counts, sampling.count]})
    return points


class SolveStore:
    """Rows by key. Each save is a new file, so a crash or a second writer can spoil no other."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "solves"
        self.rows: dict[str, dict[str, Any]] = {}
        files = sorted(self.folder.glob("*.parquet"))
        for file in files:
            if (frame := read_or_set_aside(file)) is not None:
                self.rows |= frame.set_index("key").to_dict("index")  # type: ignore[arg-type]
        if len(files) > MAX_FILES:
            self.save(self.rows)
            for file in files:
                file.unlink(missing_ok=True)

    def save(self, rows: Mapping[str, dict[str, Any]]) -> None:
        if rows:
            frame = pd.DataFrame([{"key": key, **row} for key, row in rows.items()])
            write_parquet(frame, self.folder / f"{uuid4().hex}.parquet")
            self.rows |= rows

    @contextmanager
    def saving(self) -> Iterator[Callable[[str, dict[str, Any]], None]]:
        """Yield a function that takes a key and a row, which are on disk half a second later."""
        waiting: deque[tuple[str, dict[str, Any]]] = deque()
        finished = Event()

        def save_waiting() -> None:
            self.save(dict(waiting.popleft() for _ in range(len(waiting))))

        def keep_saving() -> None:
            while not finished.wait(SECONDS_BETWEEN_SAVES):
                save_waiting()
            save_waiting()

        def keep(key: str, row: dict[str, Any]) -> None:
            if saver.done():
                saver.result()  # such as a full disk: stop paying for solves that cannot be kept
            waiting.append((key, row))

        with ThreadPoolExecutor(1) as background:
            saver = background.submit(keep_saving)
            try:
                yield keep
            finally:
                finished.set()
        saver.result()
