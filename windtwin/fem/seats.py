"""Licence seats, shared by all of a user's runs. A seat is a file lock, so a crash frees it."""

import os
import time
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


def home() -> Path:
    """Holds what belongs to no workspace: the seats, and the solver logs of plain calls."""
    return Path(os.environ.get("WINDTWIN_HOME") or "~/.windtwin").expanduser()


class Seats:
    """Hands out `count` seats of one licence, no two within `stagger` seconds."""

    def __init__(self, licence: str, count: int, stagger: float) -> None:
        self.folder, self.count, self.stagger = home() / "seats" / licence, count, stagger
        self.folder.mkdir(parents=True, exist_ok=True)
        # Whoever holds this is next, so a long run cannot keep a short one waiting to its end.
        self._turn = FileLock(self.folder / "next.lock", thread_local=False)

    def take(self) -> BaseFileLock | None:
        """A held seat for the caller to release, or None if it must ask again. It never waits."""
        if not (self._turn.is_locked or _try(self._turn)):
            return None
        last_start = self.folder / "last-start"
        if last_start.exists() and abs(time.time() - last_start.stat().st_mtime) < self.stagger:
            return None
        for number in range(self.count):
            if _try(seat := FileLock(self.folder / f"{number}.lock", thread_local=False)):
                last_start.touch()
                self.stop_waiting()
                return seat
        return None

    def stop_waiting(self) -> None:
        self._turn.release()


def _try(lock: BaseFileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True
