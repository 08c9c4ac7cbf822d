"""The rubber's stress in an NGSolve model."""

from collections.abc import Callable
from functools import cache

import ngsolve as ng
import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.materials import Polynomial

from . import problem
from .ngsolve_model import Model


def rubber_stress(
    model: Model, state: Floats, gradient: Callable[..., ng.CF], law: Polynomial
) -> float:
    """`gradient` makes F from the displacement components."""
    model.state.vec.FV().NumPy()[:] = state
    points, weights, sampled = _samples(model, gradient)
    values = sampled(points)
    gradients, volumes = values[:, :-1].reshape(-1, 3, 3), weights * abs(values[:, -1])
    return problem.rubber_stress(gradients, volumes, law)


@cache
def _samples(model: Model, gradient: Callable[..., ng.CF]) -> tuple[np.ndarray, Floats, ng.CF]:
    """Points in the rubber, their weights, and a function giving F and the volume scale there."""
    dim = model.mesh.dim
    rule = ng.IntegrationRule(ng.QUAD if dim == 2 else ng.HEX, 2 * problem.STRESS_POINTS - 1)
    points = model.mesh.MapToAllElements(rule, model.mesh.Materials("rubber"))
    scale = (ng.x if dim == 2 else 1) * ng.Det(ng.specialcf.JacobianMatrix(dim))
    sampled = ng.CF((gradient(*model.state.components[:dim]), scale)).Compile()
    return points, np.resize(list(rule.weights), len(points)), sampled
