"""What the two bivariate models share: their fit, its search, and the t of its intervals.

In both, each study's logit sensitivity and logit specificity are normal about a common mean.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from deciban.core.scale import Floats

_STEPS = 100
_LATTICE_POINTS, _LATTICE_STEP = 46_368, 28_657  # consecutive Fibonacci numbers


class BivariateFit(NamedTuple):
    mean: Floats
    """Logit sensitivity and specificity; then, with a covariate, the slope of each."""
    mean_covariance: Floats
    between: Floats

    @property
    def spreads(self) -> Floats:
        """The between-study standard deviations."""
        return np.sqrt(np.diag(self.between))

    @property
    def correlation(self) -> float | None:
        if self.spreads.min() <= 1e-5:
            return None
        return float(np.clip(self.between[0, 1] / self.spreads.prod(), -1, 1))


def empirical_logits(counts: Floats, added: float = 0.5) -> tuple[Floats, Floats]:
    """Each study's two logits and their sampling variances, with this much added to every cell."""
    right, wrong = counts[:, [0, 3]] + added, counts[:, [1, 2]] + added
    return np.log(right / wrong), 1 / right + 1 / wrong


def lower_factor(factor: Floats) -> Floats:
    """The Cholesky factor of the between-study covariance, from its three entries."""
    return np.array([[factor[0], 0], factor[1:]])


def slopes_of(gradient: Callable[[Floats], Floats], at: Floats, nudge: float) -> Floats:
    """A Hessian, by differences of its gradient."""
    nudged = np.array([gradient(at + step) for step in nudge * np.eye(len(at))])
    hessian = (nudged - gradient(at)) / nudge
    return np.asarray((hessian + hessian.T) / 2)


def positive_inverse(hessian: Floats) -> Floats:
    """The inverse, once every curvature is made positive."""
    scale = np.sqrt(np.maximum(np.abs(hessian.diagonal()), 1e-12))
    curvatures, axes = np.linalg.eigh(hessian / np.outer(scale, scale))
    curvatures = np.maximum(np.abs(curvatures), 1e-10)
    return np.asarray(axes / curvatures @ axes.T / np.outer(scale, scale))


def descend(
    evaluate: Callable[[Floats], tuple[float, Floats, Floats]], start: Floats, settled: float
) -> tuple[float, Floats, Floats]:
    """Newton's method, with steps halved until they gain.

    `evaluate` gives the value, gradient and Hessian. This gives the least value, its place, and
    the Hessian there.
    """
    at, (value, gradient, hessian) = start, evaluate(start)
    for _ in range(_STEPS):
        step = positive_inverse(hessian) @ gradient
        step /= max(1, np.abs(step).max() / 2)
        while step @ gradient >= settled:
            trial = evaluate(at - step)
            if trial[0] < value:
                break
            step /= 2
        else:
            return value, at - step, hessian  # too short a step to need checking
        at, (value, gradient, hessian) = at - step, trial
    return value, at, hessian


def t_radius(tail: Floats | float, freedom: float) -> Floats:
    """The radius outside which a standard bivariate t has this much probability."""
    radius: Floats = np.sqrt(freedom * np.expm1(-2 * np.log(tail) / freedom))
    return radius


@lru_cache(maxsize=4)
def t_lattice(freedom: float) -> Floats:
    """Evenly spread points of a standard bivariate t, in two rows: a quadrature, not a sample."""
    index = np.arange(_LATTICE_POINTS)
    angles = 2 * math.pi / _LATTICE_POINTS * (index * _LATTICE_STEP % _LATTICE_POINTS)
    radii = t_radius(np.asarray((index + 0.5) / _LATTICE_POINTS), freedom)
    return np.asarray(radii * circle(np.asarray(angles, np.float64)))


def circle(angles: Floats) -> Floats:
    return np.array([np.cos(angles), np.sin(angles)])


def spread_about(mean: Floats, covariance: Floats, standard: Floats) -> Floats:
    """Standard points, moved to this mean and covariance."""
    points: Floats = mean[:, None] + np.einsum("ij,jk", np.linalg.cholesky(covariance), standard)
    return points
