"""The covariance of the Gaussian processes, and the evidence for its parameters.

k(a, b) = s1 Matern52(|(a - b) A|) + s2 exp(-|(a - b) m|² / 2) + s3 (1 + a.b) + s4 (a.b)²

The smooth terms take the broad shape, which leaves the Matern term free for local features.
A is diagonal, or in an oblique kernel a full matrix that can line up with a ridge or kink
running across the axes, such as the onset of contact.

The parameters are log diag(A), log m, log (s1, s2, s3, s4, noise), and what is added to A.
"""

from functools import cached_property

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.models.learners.exponentials import bell, matern

OBLIQUE_UNIT = 0.1
LARGEST = 14  # of any parameter


class Distances:
    """Squared distances to fixed centres after a linear map, by one matrix product."""

    def __init__(self, centres: Floats, stretch: Floats) -> None:
        self.stretch, mapped = stretch, centres @ stretch
        self.right = np.vstack([-2 * mapped.T, np.ones(len(mapped)), (mapped**2).sum(axis=1)])

    def __call__(self, x: Floats) -> Floats:
        left = np.ones((len(x), len(self.right)))
        left[:, :-2] = mapped = x @ self.stretch
        left[:, -2] = np.einsum("ij,ij->i", mapped, mapped)
        return left @ self.right


class Kernel:
    """The covariance between any points and fixed centres."""

    def __init__(self, parameters: Floats, centres: Floats) -> None:
        self.parameters, self.centres = parameters, centres
        d = centres.shape[1]
        self.rough_rates, self.smooth_rates = np.exp(parameters[: 2 * d]).reshape(2, d)
        self.sizes = np.exp(parameters[2 * d : 2 * d + 5])
        self.stretch = np.diag(self.rough_rates)
        if len(added := parameters[2 * d + 5 :]):
            self.stretch += OBLIQUE_UNIT * added.reshape(d, d)
        self.rough = Distances(centres, 5**0.5 * self.stretch)
        self.smooth = Distances(centres, np.diag(self.smooth_rates / 2**0.5))

    @cached_property
    def noise(self) -> float:
        """With a floor that keeps the covariance positive definite in double precision."""
        s1, s2, s3, s4, noise = self.sizes
        reach = 1 + (self.centres**2).sum(axis=1).max()
        return noise + 1e-12 * (s1 + s2 + s3 * reach + s4 * reach**2)

    def __call__(self, x: Floats) -> Floats:
        s1, s2, s3, s4, _ = self.sizes
        dot = x @ self.centres.T
        return s1 * matern(self.rough(x)) + s2 * bell(self.smooth(x)) + s3 + dot * (s3 + s4 * dot)

    def evidence(self, y: Floats) -> tuple[float, Floats]:
        """-log p(y) at the centres, without its constant, and the gradient in the parameters."""
        from scipy.linalg.lapack import dpotrf, dpotri, dpotrs

        x, squares = self.centres, self.rough(self.centres)
        r, dot = np.sqrt(abs(squares)), x @ x.T
        terms = np.array([matern(squares), bell(self.smooth(x)), 1 + dot, dot**2])
        covariance = np.tensordot(self.sizes[:4], terms, 1)
        covariance.flat[:: len(x) + 1] += self.noise
        factor, failed = dpotrf(covariance.T, lower=True, overwrite_a=True)
        if failed:
            return 1e10, np.zeros_like(self.parameters)
        alpha = dpotrs(factor, y, lower=True)[0]
        value = y @ alpha / 2 + np.log(factor.diagonal()).sum()
        half = dpotri(factor, lower=True, overwrite_c=True)[0]
        pull = half + half.T - np.outer(alpha, alpha)  # twice d value / d covariance
        pull.flat[:: len(x) + 1] -= half.diagonal()

        def scatter(weights: Floats) -> Floats:
            """Half the sum over pairs of weights_ij (x_i - x_j)(x_i - x_j)'."""
            return (x.T * weights.sum(axis=1) - x.T @ weights) @ x

        by_stretch = -5 / 3 * self.sizes[0] * scatter(pull * (1 + r) * np.exp(-r)) @ self.stretch
        by_rates = -self.sizes[1] * scatter(pull * terms[1]).diagonal() * self.smooth_rates**2
        by_sizes = self.sizes * np.append(np.tensordot(terms, pull, 2), pull.trace()) / 2
        gradient = [by_stretch.diagonal() * self.rough_rates, by_rates, by_sizes]
        gradient.append(OBLIQUE_UNIT * by_stretch.ravel())
        return value, np.concatenate(gradient)[: len(self.parameters)]


def prior(features: int, oblique: bool) -> tuple[Floats, Floats]:
    """Means and variances of independent normal priors, for standardised inputs and outputs."""
    rate = -0.6 - np.log(features) / 2
    means = [rate, rate - 0.5, 0, 1, -1, -4, -6, 0]
    variances = [2, 1, 25, 25, 9, 25, 100, 0.5]
    counts = [features, features, 1, 1, 1, 1, 1, features**2 * oblique]
    return np.repeat(means, counts), np.repeat(variances, counts).astype(float)


def tune(
    x: Floats, y: Floats, oblique: bool, steps: int, starts: list[Floats] | None = None
) -> tuple[Floats, float]:
    """The most probable parameters by L-BFGS from the best start, and their -log posterior."""
    from scipy.optimize import minimize

    mean, variance = prior(x.shape[1], oblique)

    def cost(parameters: Floats) -> tuple[float, Floats]:
        value, gradient = Kernel(parameters.clip(max=LARGEST), x).evidence(y)
        slope = (parameters - mean) / variance
        return value + float(slope @ (parameters - mean)) / 2, gradient + slope

    start = min(starts, key=lambda parameters: cost(parameters)[0]) if starts else mean
    options = {"maxfun": steps, "ftol": 1e-5, "maxcor": 30}
    # Bounded on both sides, L-BFGS-B would begin with a leap as long as the gradient.
    bounds = [(-20, None)] * len(mean)
    found = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return found.x.clip(max=LARGEST), found.fun
