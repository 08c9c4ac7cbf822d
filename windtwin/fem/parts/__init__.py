"""Families of parts: ours by name, and the user's as `file.py:Class`."""

from windtwin.common.registry import Registry
from windtwin.common.user_code import load_user_object
from windtwin.fem.parts.base import Part

PARTS: Registry[type[Part]] = Registry(
    "part",
    {
        "laminated-cone": "windtwin.fem.parts.cone:LaminatedCone",
        "half-shells": "windtwin.fem.parts.half_shells:HalfShells",
    },
)


def part_family(name: str) -> type[Part]:
    if ":" not in name:
        return PARTS[name]
    family = load_user_object(name)
    if not (isinstance(family, type) and issubclass(family, Part)):
        raise ValueError(f"{name} is not a subclass of windtwin.fem.parts.Part")
    if family.__abstractmethods__:
        raise ValueError(f"{name} needs a section() method")
    return family
