"""Classes and functions that a study names in the user's own file, as `file.py:name`."""

import ast
import hashlib
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from windtwin.common.errors import suggest


def source_hash(reference: str) -> str:
    """Changes with the code of the file and of the neighbours it imports, wherever they lie."""
    file, _, name = reference.rpartition(":")
    if not Path(file).is_file():
        raise ValueError(f"there is no Python file {file}; write it as file.py:name")
    code = b"".join(path.read_bytes() for path in with_neighbours(Path(file)))
    return f"{hashlib.sha256(code).hexdigest()[:16]}_{name}"


def load_user_object(reference: str) -> Any:
    file, _, name = reference.rpartition(":")
    module = _load(Path(file), f"windtwin_user_{source_hash(reference)}")
    if not hasattr(module, name):
        public = [known for known in vars(module) if not known.startswith("_")]
        raise ValueError(f"{Path(file).name} has no '{name}'; {suggest(name, public)}")
    return getattr(module, name)


def with_neighbours(file: Path) -> list[Path]:
    files = [file]
    for path in files:
        for module in _imports(path.read_bytes(), path.name):
            place = file.parent / module
            package = sorted(place.rglob("*.py")) if (place / "__init__.py").is_file() else []
            beside = [place.with_suffix(".py"), *package] if module != "windtwin" else []
            files += [other for other in beside if other.is_file() and other not in files]
    return files


@cache
def _imports(code: bytes, file_name: str) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except SyntaxError as error:
        raise ValueError(f"{file_name}, line {error.lineno}: {error.msg}") from None
    plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    named = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return sorted({module.partition(".")[0] for module in plain + named})


@cache
def _load(file: Path, module_name: str) -> ModuleType:
    """Run the file afresh, and its neighbours too: an earlier import may be of older code."""
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    neighbours = {str(path) for path in with_neighbours(file)[1:]}
    for name, known in list(sys.modules.items()):
        if vars(known).get("__file__") in neighbours:
            del sys.modules[name]
    module = sys.modules[module_name] = ModuleType(module_name)
    module.__file__ = str(file)
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except Exception as error:
        raise ValueError(f"{file.name} cannot be imported: {error!r}") from error
    return module
