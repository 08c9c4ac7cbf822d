"""The kinds of model that compete for each output, by name."""

from typing import Any

from windtwin.common.registry import Registry

LEARNERS: Registry[Any] = Registry(
    "learner",
    {
        "process": f"{__name__}.process:Process",
        "oblique-process": f"{__name__}.process:ObliqueProcess",
        "ensemble": f"{__name__}.ensemble:Ensemble",
        "trees": f"{__name__}.trees:Trees",
        "network": f"{__name__}.network:Network",
    },
)
