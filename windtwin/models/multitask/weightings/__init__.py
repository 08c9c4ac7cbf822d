"""Loss weightings by name."""

from typing import Any

from windtwin.common.registry import Registry

WEIGHTINGS: Registry[Any] = Registry("weighting", {"cov-l2": f"{__name__}.cov_l2:CovL2"})
