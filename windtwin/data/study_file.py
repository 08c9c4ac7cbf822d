"""A study as TOML text: reading it, and writing a changed copy that keeps its comments."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from windtwin.common.errors import WindtwinError
from windtwin.common.files import atomic
from windtwin.data.text import decode

MAX_BYTES = 1_000_000
# Keys that name files, with * for any key or position. Code is named as file.py:name.
FILE_KEYS = (
    "tests.*.curve",
    "compounds.*.curves.uniaxial",
    "compounds.*.curves.equibiaxial",
    "compounds.*.curves.pure_shear",
    "sampling.start_from",
    "depends_on.*",
    "solver.ansys.*.certificates",
    "solver.ansys.*.executable",
)
CODE_KEYS = ("part", "evaluator")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise WindtwinError(
            f"{path.name}: is not valid TOML: {error}. Text needs straight quotes, "
            "numbers a decimal point, and paths forward slashes; a key stands once in its table"
        ) from None


def read_study_file(path: Path, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The file's tables. Files that it names lie relative to it, wherever the command is run."""
    content = read_toml(path)
    content.setdefault("name", path.stem)
    for holder, key, file, suffix in _named_files(content):
        holder[key] = f"{(path.parent / Path(file).expanduser()).resolve()}{suffix}"
    for dotted, value in changes.items():
        table, _, key = dotted.partition(".")
        if value is not None and isinstance(content.setdefault(table, {}), dict):
            content[table][key] = value
    return content


def files_named_in(path: Path) -> list[Path]:
    return [Path(file) for _, _, file, _ in _named_files(read_study_file(path, {}))]


def write_calibrated(
    source: Path, out: Path, values: Mapping[str, float], fitted: list[int]
) -> None:
    """Copy a study with new nominal values, and mark the tests, by position, that gave them."""
    import tomlkit

    study: Any = tomlkit.parse(_text(source))
    study.setdefault("name", source.stem)
    for name, value in values.items():
        if isinstance(study["parameters"].get(name), Mapping):
            study["parameters"][name]["nominal"] = value
        else:
            study["parameters"][name] = tomlkit.item(value).comment("calibrated")
    for position in fitted:
        study["tests"][position]["fitted"] = True
    for holder, key, file, suffix in _named_files(study):
        holder[key] = (
            _seen_from(out.resolve().parent, source.parent / Path(file).expanduser()) + suffix
        )
    with atomic(out) as scratch:
        scratch.write_text(tomlkit.dumps(study), encoding="utf-8")


def _seen_from(folder: Path, file: Path) -> str:
    return Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise WindtwinError(f"{path.name}: is over 1 MB, far more than any settings file")
    return decode(path.read_bytes())


def _named_files(content: Any) -> Iterator[tuple[Any, Any, str, str]]:
    """The table or list, the key, the file and any `:name` after it."""
    for dotted in FILE_KEYS:
        for holder, key in _matches(content, dotted.split(".")):
            yield holder, key, holder[key], ""
    for key in CODE_KEYS:
        if isinstance(reference := content.get(key), str) and ":" in reference:
            file, _, name = reference.rpartition(":")
            yield content, key, file, f":{name}"


def _matches(holder: Any, steps: list[str]) -> Iterator[tuple[Any, Any]]:
    keys: Iterable[Any] = range(len(holder)) if isinstance(holder, list) else ()
    keys = holder if isinstance(holder, Mapping) else keys
    for key in [key for key in keys if steps[0] in ("*", key)]:
        if steps[1:]:
            yield from _matches(holder[key], steps[1:])
        elif isinstance(holder[key], str):
            yield holder, key
