"""Causes from Ansys's own words. It has no error codes, and a diverged solve raises nothing."""

import re

from windtwin.fem.backends.ansys.options import Service
from windtwin.fem.backends.base import Cause, SolveError

LICENCE = re.compile(r"licen[cs]|flexnet|flexlm", re.I)
DIVERGENCE = re.compile(
    r"not converged|unable to converge|unconverged|highly distorted|excessive distortion", re.I
)
SOLVER_ERROR = re.compile(r"\*\*\* (?:ERROR|FATAL)\b(?: \*\*\*[^\n]*)?(.*?)(?:\n\s*\n|\Z)", re.S)
CONVERGED = re.compile(r"SUBSTEP +\d+ +COMPLETED[^\n]*\n *\*\*\* TIME = *([\d.]+(?:E[-+]\d+)?)")
LONGEST_DETAIL = 300


def failure_to_solve(errors: list[str], log: str) -> SolveError:
    """Divergence is stored for good, so only a failure that says so counts as one.

    The solver recovers from some errors, so only the last, after the last equilibrium, counts.
    Mechanical's own `errors` speak only if the solver did not.
    """
    ending = CONVERGED.split(log)[-1]
    said = [" ".join(text.split()) for text in SOLVER_ERROR.findall(ending)[-1:] or errors]
    patterns: dict[Cause, re.Pattern] = {"licence": LICENCE, "diverged": DIVERGENCE}
    for cause, pattern in patterns.items():
        for text in said:
            if pattern.search(text):
                return SolveError(cause, f"Ansys: {text[:LONGEST_DETAIL]}")
    reason = said[0] if said else "the solve did not finish, and it gave no reason"
    return SolveError("crashed", f"Ansys: {reason[:LONGEST_DETAIL]}")


def last_converged_time(log: str) -> float:
    return float((CONVERGED.findall(log) or [0])[-1])


def failure_to_start(name: str, service: Service, error: Exception) -> SolveError:
    """One that does not answer may do so next time. One that cannot be started will not."""
    silent = isinstance(error, OSError) and not isinstance(error, FileNotFoundError)
    if LICENCE.search(str(error)):
        return SolveError("licence", f"{name}: {error}")
    if silent or "Couldn't connect" in str(error):
        return SolveError("disconnected", f"{name} did not answer over {service.security}: {error}")
    return SolveError("setup", f"{name} could not be started: {error}")
