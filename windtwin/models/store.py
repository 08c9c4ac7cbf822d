"""The workspace's own copy of every model, and which version is the champion."""

import shutil
from collections.abc import Callable
from pathlib import Path
from uuid import uuid4

from windtwin.common.errors import WindtwinError, suggest
from windtwin.common.files import atomic
from windtwin.common.workspace import Workspace


class ModelStore:
    """The versions of one named model, each a folder that never changes once written."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.name, self.folder = name, workspace.folder("models", name)

    @property
    def versions(self) -> list[int]:
        return sorted(int(path.name) for path in self.folder.glob("*") if path.name.isdigit())

    @property
    def champion(self) -> int | None:
        pointer = self.folder / "champion"
        return int(pointer.read_text()) if pointer.exists() else None

    def path(self, version: int | None = None) -> Path:
        """The folder of a version, or of the champion."""
        if version is not None and self.versions and version not in self.versions:
            raise WindtwinError(
                f"'{self.name}' has no version {version}; {suggest('', map(str, self.versions))}"
            )
        if (version := version or self.champion) is None or not self.versions:
            known = [pointer.parent.name for pointer in self.folder.parent.glob("*/champion")]
            hint = suggest(self.name, known) if known else "train one, or name another --workspace"
            raise WindtwinError(f"the workspace has no model '{self.name}'; {hint}")
        return self.folder / str(version)

    def add(self, write: Callable[[Path], None]) -> int:
        """Have `write` fill a new folder, and return its version. The caller holds the lock."""
        scratch = self.folder / f".{uuid4().hex}.part"
        scratch.mkdir(parents=True)
        try:
            write(scratch)
            # Versions count from 1 in each workspace, so a shared registry needs more.
            (scratch / "id").write_text(uuid4().hex)
            version = max(self.versions, default=0) + 1
            scratch.rename(self.folder / str(version))
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        return version

    def crown(self, version: int) -> None:
        with atomic(self.folder / "champion") as scratch:
            scratch.write_text(str(version))
