"""From finite-element simulation to tracked surrogate models of drivetrain mounts."""

from windtwin.api.mounts import init, sample, solve
from windtwin.api.studies import run
from windtwin.api.surrogates import predict
from windtwin.common.errors import WindtwinError

__all__ = ["WindtwinError", "init", "predict", "run", "sample", "solve"]
