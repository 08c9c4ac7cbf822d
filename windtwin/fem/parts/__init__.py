"""Families of parts, by the names that study files use."""

from windtwin.common.registry import Registry
from windtwin.fem.parts.base import Part

PARTS: Registry[type[Part]] = Registry(
    "part", {"laminated-cone": "windtwin.fem.parts.cone:LaminatedCone"}
)
