"""From finite-element simulation to tracked surrogate models of drivetrain mounts."""

from windtwin.api import temperature
from windtwin.api.doctor import doctor
from windtwin.api.materials import fit_material
from windtwin.api.mounts import init, sample, solve
from windtwin.api.service import serve
from windtwin.api.studies import calibrate, optimize, run
from windtwin.api.surrogates import compare, predict, train
from windtwin.common.errors import WindtwinError

__all__ = [
    "WindtwinError",
    "calibrate",
    "compare",
    "doctor",
    "fit_material",
    "init",
    "optimize",
    "predict",
    "run",
    "sample",
    "serve",
    "solve",
    "temperature",
    "train",
]
