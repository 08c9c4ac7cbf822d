"""Where a workspace keeps things. Nothing stored in it holds an absolute path."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from windtwin.common.errors import WindtwinError

NAME_RULE = "use up to 64 letters, digits, '-' and '_', beginning with a letter or digit"


def is_plain_name(name: str) -> bool:
    """Whether a study's or model's name is safe as a folder and in MLflow and Prefect."""
    return bool(re.fullmatch(r"[^\W_][\w-]{0,63}", name))


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, root: str | Path | None = None) -> Self:
        """The folder given, or else $WINDTWIN_WORKSPACE, or else the current one."""
        path = Path(root or os.environ.get("WINDTWIN_WORKSPACE") or ".").expanduser().resolve()
        if path.exists() and not path.is_dir():
            raise WindtwinError(f"the workspace {path} is a file; name a folder")
        # MLflow and Prefect put the path in a URL unescaped, and would open a database elsewhere.
        if odd := re.search(r"\?|%[0-9a-fA-F]{2}", str(path)):
            raise WindtwinError(
                f"{path}: MLflow and Prefect cannot use a workspace with '{odd[0]}' in its path; "
                "rename the folder, or name another --workspace"
            )
        return cls(path)

    def folder(self, kind: str, name: str) -> Path:
        """The place for one named thing of a kind, such as "studies" or "models"."""
        if not is_plain_name(name):
            raise WindtwinError(f"'{name}' cannot be a name; {NAME_RULE}")
        return self.root / "data" / kind / name

    @property
    def prefect(self) -> Path:
        return self.root / "data" / "prefect"

    @property
    def mlruns(self) -> Path:
        return self.root / "mlruns"
