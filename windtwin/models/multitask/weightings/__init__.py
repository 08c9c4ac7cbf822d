"""Loss weightings by name."""

from typing import Any

from windtwin.common.registry import Registry

WEIGHTINGS: Registry[Any] = Registry(
    "weighting",
    {
        "equal": f"{__name__}.base:Weighting",
        "uncertainty": f"{__name__}.uncertainty:Uncertainty",
        "geometric": f"{__name__}.geometric:Geometric",
        "slaw": f"{__name__}.slaw:Slaw",
        "cov-l2": f"{__name__}.cov_l2:CovL2",
        "dwa": f"{__name__}.dwa:Dwa",
        "pcgrad": f"{__name__}.pcgrad:PcGrad",
        "gradnorm": f"{__name__}.gradnorm:GradNorm",
    },
)
