"""Named implementations that are imported only when asked for, so that start-up stays quick."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Generic, TypeVar

from windtwin.common.errors import suggest

T = TypeVar("T")


class Registry(Generic[T]):
    """Maps the names that users write to `module:attribute` paths."""

    def __init__(self, kind: str, paths: dict[str, str]) -> None:
        self.kind = kind
        self.paths = paths

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __getitem__(self, name: str) -> T:
        return resolve_name(self.paths[self.check(name)])

    def check(self, name: str) -> str:
        """Return `name` if it is registered, without importing anything."""
        if name not in self.paths:
            raise ValueError(f"unknown {self.kind} '{name}'; {suggest(name, self)}")
        return name
