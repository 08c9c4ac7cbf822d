"""Architectures by name."""

from typing import Any

from windtwin.common.registry import Registry

ARCHITECTURES: Registry[Any] = Registry(
    "architecture",
    {
        "mlp": f"{__name__}.mlp:Mlp",
        "mmoe": f"{__name__}.mmoe:Mmoe",
        "ple": f"{__name__}.ple:Ple",
        "cross-stitch": f"{__name__}.cross_stitch:CrossStitch",
        "mmoe-lstm": f"{__name__}.mmoe:MmoeLstm",
        "ple-lstm": f"{__name__}.ple:PleLstm",
    },
)
