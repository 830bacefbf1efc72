"""The bivariate normal model (Reitsma and others 2005), fitted by REML.

Each study's logits are taken as normal, with known sampling variances. That pulls rates near
100% down, so this model serves only to match published tables.
"""

import math
from typing import NamedTuple

import numpy as np

from deciban.core.scale import Floats
from deciban.study.pooling import bivariate
from deciban.study.pooling.bivariate import BivariateFit

_NUDGE = 1e-6
_START_CORRELATIONS = (0.0, -0.9, 0.9)


class _Objective(NamedTuple):
    """Minus twice the restricted log-likelihood, in the Cholesky factor of the covariance."""

    logits: Floats
    variances: Floats
    penalised: bool

    def at(self, factor: Floats) -> tuple[float, Floats, BivariateFit]:
        """The value, its gradient and the fit."""
        a, b, c = factor
        lower = bivariate.lower_factor(factor)
        between = lower @ lower.T
        first, second = (self.variances + np.diag(between)).T
        # As a sum of positive terms, it cannot cancel when the correlation is near 1.
        determinants = self.variances[:, 0] * second + a * a * (c * c + self.variances[:, 1])
        off = np.full_like(first, -a * b)
        weights = (np.array([second, off, off, first]) / determinants).T.reshape(-1, 2, 2)
        information = weights.sum(axis=0)
        covariance = np.linalg.inv(information)
        mean = covariance @ np.einsum("kij,kj->i", weights, self.logits)
        pulls = np.einsum("kij,kj->ki", weights, self.logits - mean)
        value = np.log(determinants).sum() + np.linalg.slogdet(information)[1]
        value += np.vdot(pulls, self.logits - mean)
        slope = information - (weights @ covariance @ weights).sum(axis=0) - pulls.T @ pulls
        gradient = (2 * slope @ lower)[[0, 1, 1], [0, 0, 1]]
        if self.penalised:
            value -= math.log((a * c) ** 2)
            gradient -= [2 / a, 0, 2 / c]
        return float(value), gradient, BivariateFit(mean, covariance, between)

    def derivatives(self, factor: Floats) -> tuple[float, Floats, Floats]:
        nudge = _NUDGE * (math.sqrt(self.variances.min()) + np.abs(factor).max())
        value, gradient, _ = self.at(factor)
        return value, gradient, bivariate.slopes_of(lambda other: self.at(other)[1], factor, nudge)


def fit(logits: Floats, variances: Floats, *, penalised: bool = False) -> BivariateFit:
    """The best of several starts, since the likelihood of a few studies can have several peaks.

    `penalised` adds half the log-determinant of the covariance (Chung and others 2015), which
    keeps it off the boundary.
    """
    objective = _Objective(logits, variances, penalised)
    first, second = np.sqrt(logits.var(axis=0) + 0.1 * np.median(variances, axis=0))
    starts = [
        np.array([first, r * second, math.sqrt(1 - r * r) * second]) for r in _START_CORRELATIONS
    ]
    starts = starts[:1] if penalised else [*starts, starts[0] / 10]
    peaks = [bivariate.descend(objective.derivatives, start, 1e-13) for start in starts]
    return objective.at(min(peaks, key=lambda peak: peak[0])[1])[2]
