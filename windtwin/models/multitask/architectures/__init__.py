"""Architectures by name. Each is built from its numbers of inputs and of tasks."""

from typing import Any

from windtwin.common.registry import Registry

ARCHITECTURES: Registry[Any] = Registry(
    "architecture", {"mmoe-lstm": f"{__name__}.mmoe_lstm:MmoeLstm"}
)
