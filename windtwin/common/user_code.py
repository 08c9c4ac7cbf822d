"""Classes and functions that a study names in the user's own file, as `file.py:name`."""

import hashlib
import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from windtwin.common.errors import suggest


def anchored(reference: str, folder: Path) -> str:
    """The reference with its file taken relative to `folder`."""
    file, _, name = reference.rpartition(":")
    return f"{(folder / file).resolve()}:{name}"


def source_hash(reference: str) -> str:
    """Changes with the file's text and the name in it, but not with where the file lies."""
    file, _, name = reference.rpartition(":")
    if not Path(file).is_file():
        raise ValueError(f"there is no Python file {file}; write it as file.py:{name}")
    return f"{hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16]}_{name}"


def load_user_object(reference: str) -> Any:
    file, _, name = reference.rpartition(":")
    module = _load(file, f"windtwin_user_{source_hash(reference)}")
    if not hasattr(module, name):
        public = [known for known in vars(module) if not known.startswith("_")]
        raise ValueError(f"{Path(file).name} has no '{name}'; {suggest(name, public)}")
    return getattr(module, name)


@cache
def _load(file: str, module_name: str) -> ModuleType:
    module = sys.modules[module_name] = ModuleType(module_name)
    module.__file__ = file
    try:
        # Compiled from the text that was hashed: a cached .pyc can lag behind a quick edit.
        exec(
            compile(importlib.util.decode_source(Path(file).read_bytes()), file, "exec"),
            vars(module),
        )
    except Exception as error:
        raise ValueError(f"{Path(file).name} cannot be imported: {error!r}") from error
    return module
