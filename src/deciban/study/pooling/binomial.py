"""The bivariate binomial model (Chu and Cole 2006), by adaptive Gauss-Hermite quadrature.

A study's logits are `X·β + L·u`, where `u` is standard normal. They are linear in every
parameter, so the gradient is the posterior mean of a logistic regression's, and the Hessian
follows from Louis' (1982) identity.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from deciban.core.scale import Floats
from deciban.study.pooling import bivariate
from deciban.study.pooling.bivariate import BivariateFit

NODES = 9
TYPICAL_SPREAD = 0.6
"""The between-study standard deviation of a logit that a leaning fit leans towards."""
_WIDEST_SPREAD = 8.0  # studies that are all 0% or 100% would send the spread to infinity
_WIDEST_SLOPE = 10.0  # likewise, of a standardised covariate
_MOST_EVENTS = 1e6  # in a study's rarer cell; more would only cost the sums their precision
_STUDIES_AT_ONCE = 128  # so that their sums stay in the cache
_SETTLED = 1e-7  # nats for each study, that a last step may still gain
_TRIAL_STRIDE = 16  # of very many pieces, one in so many is fitted first, to start near the end


class _Studies(NamedTuple):
    """`right` and `wrong` are (the two rates, studies), and `design` is (terms, studies)."""

    right: Floats
    wrong: Floats
    design: Floats

    def log_likelihood(self, logits: Floats) -> Floats:
        """Of each study, at logits of shape (2, studies, points)."""
        right, wrong = self.right[..., None], self.wrong[..., None]
        shared = (right + wrong) * np.log1p(np.exp(-np.abs(logits)))
        return np.asarray((np.where(logits < 0, right, -wrong) * logits - shared).sum(axis=0))

    def derivatives(self, logits: Floats) -> tuple[Floats, Floats]:
        """The slope of each log-likelihood in each logit, and minus its curvature."""
        right, wrong = self.right[..., None], self.wrong[..., None]
        odds = np.exp(np.clip(logits, -300, 300))
        against = 1 / (1 + odds)
        return (right - wrong * odds) * against, (right + wrong) * (odds * against) * against

    def modes(self, centres: Floats, lower: Floats) -> tuple[Floats, Floats]:
        """Each study's likeliest `u`, and the covariance of its posterior there."""

        def height(u: Floats) -> Floats:
            logits = (centres + lower @ u)[..., None]
            return np.asarray(self.log_likelihood(logits)[:, 0] - (u**2).sum(axis=0) / 2)

        def solved(u: Floats, slope: Floats, weight: Floats) -> tuple[Floats, Floats]:
            (a, _), (b, c) = lower
            first, second = weight
            p, q, r = 1 + a * a * first + b * b * second, b * c * second, 1 + c * c * second
            determinant = (1 + a * a * first) * r + b * b * second
            covariance = np.array([[r, -q], [-q, p]]) / determinant
            return np.einsum("ijk,jk->ik", covariance, lower.T @ slope - u), covariance

        right, wrong = self.right + 0.5, self.wrong + 0.5
        weight = (self.right + self.wrong) * right * wrong / (right + wrong) ** 2
        u, _ = solved(np.zeros_like(centres), weight * (np.log(right / wrong) - centres), weight)
        for _ in range(60):
            slope, weight = self.derivatives((centres + lower @ u)[..., None])
            step, covariance = solved(u, slope[..., 0], weight[..., 0])
            if (reach := np.abs(lower @ step).max(axis=0)).max() < 1e-5:
                break
            # Short steps always gain; a long one may overshoot.
            while (is_long := reach > 0.5).any():
                is_lost = is_long & (height(u + step) < height(u))
                step[:, is_lost] /= 2
                reach = np.where(is_lost, reach / 2, 0)
            u = u + step
        return u, covariance

    def sums(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        """Minus the log-likelihood, with its gradient and Hessian."""
        centres = parameters[:-3].reshape(-1, 2).T @ self.design
        lower = bivariate.lower_factor(parameters[-3:])
        u, logs = _nodes(*self.modes(centres, lower))
        logits = centres[..., None] + np.einsum("ij,jkn->ikn", lower, u)
        logs += self.log_likelihood(logits)
        top = logs.max(axis=1, keepdims=True)
        posterior = np.exp(logs - top)
        totals = posterior.sum(axis=1, keepdims=True)
        posterior /= totals
        # Each parameter moves the logit on one side, by this much.
        moves = [*self.design.repeat(2, axis=0)[..., None], u[0], u[0], u[1]]
        sides = np.array([0, 1] * len(self.design) + [0, 1, 1])
        slope, weight = self.derivatives(logits)
        root = np.sqrt(posterior)
        scores, curved = (
            np.array([move * own[side] for move, side in zip(moves, sides, strict=True)])
            for own in (slope * root, np.sqrt(weight) * root)
        )
        means = np.einsum("pkn,kn->pk", scores, root)
        scores, curved = scores.reshape(len(sides), -1), curved.reshape(len(sides), -1)
        variance = scores @ scores.T - means @ means.T
        hessian = curved @ curved.T * (sides[:, None] == sides) - variance
        return -float((top + np.log(totals)).sum()), -means.sum(axis=1), hessian


@cache
def _rule() -> tuple[Floats, Floats]:
    """Standard points in two rows, and their log weights over the normal density."""
    points, weights = np.polynomial.hermite_e.hermegauss(NODES)
    logs = np.log(weights / weights.sum()) + points**2 / 2
    return np.array(np.meshgrid(points, points)).reshape(2, -1), np.add.outer(logs, logs).ravel()


def _nodes(modes: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Points `u` about each study's mode, and the log of each one's prior mass."""
    (first, second), logs = _rule()
    a = np.sqrt(covariance[0, 0])[:, None]
    b = covariance[0, 1][:, None] / a
    c = np.sqrt(np.maximum(covariance[1, 1][:, None] - b * b, 1e-30))
    u = modes[..., None] + np.array([a * first, b * first + c * second])
    return u, logs + np.log(a * c) - (u**2).sum(axis=0) / 2


def _spread_penalty(factor: Floats, lean: float) -> tuple[float, Floats]:
    """Minus the log of an inverse Wishart prior that is worth `lean` studies, and its gradient."""
    size = factor @ factor / _WIDEST_SPREAD**2
    value, gradient = size**4, 8 * size**3 * factor / _WIDEST_SPREAD**2
    if lean:
        a, b, c = factor
        first, second, slant = (TYPICAL_SPREAD / a) ** 2, (TYPICAL_SPREAD / c) ** 2, (b / a) ** 2
        value += lean / 2 * (np.log((a * c) ** 2) + first + second * (1 + slant))
        pulls = [
            (1 - first - second * slant) / a,
            second * b / a**2,
            (1 - second * (1 + slant)) / c,
        ]
        gradient = gradient + lean * np.array(pulls)
    return float(value), gradient


def fit(counts: Floats, design: Floats, *, correlated: bool, lean: float = 0.0) -> BivariateFit:
    """The maximum likelihood fit to rows of tp, fn, fp and tn, each cell seen in some study.

    With `lean`, the spreads lean towards a typical one, as if that many more studies had shown it.
    """
    right, wrong = counts.T[[0, 3]], counts.T[[1, 2]]
    scale = _MOST_EVENTS / np.maximum(np.minimum(right, wrong), _MOST_EVENTS)
    arrays = right * scale, wrong * scale, design
    pieces = [
        _Studies(*(array[:, first : first + _STUDIES_AT_ONCE] for array in arrays))
        for first in range(0, len(counts), _STUDIES_AT_ONCE)
    ]
    means = 2 * len(design)
    free = np.array([True] * means + [True, correlated, True])
    ridge = np.array([0, 0] + [_WIDEST_SLOPE**-2] * (means - 2) + [0, 0, 0])

    def whole(chosen: Floats) -> Floats:
        parameters = np.zeros(len(free))
        parameters[free] = chosen
        return parameters

    def evaluate(some: list[_Studies], chosen: Floats) -> tuple[float, Floats, Floats]:
        parameters = whole(chosen)
        sums = zip(*(piece.sums(parameters) for piece in some), strict=True)
        value, gradient, hessian = (sum(own) * len(pieces) / len(some) for own in sums)
        penalty, pull = _spread_penalty(factor := parameters[-3:], lean)
        stiffness = bivariate.slopes_of(lambda f: _spread_penalty(f, lean)[1], factor, 1e-7)
        value += penalty + ridge @ parameters**2 / 2
        gradient += ridge * parameters + np.pad(pull, (means, 0))
        hessian += np.diag(ridge) + np.pad(stiffness, (means, 0))
        return value, gradient[free], hessian[np.ix_(free, free)]

    chosen, settled = _start(counts, means)[free], _SETTLED * len(counts)
    for some in (pieces[::_TRIAL_STRIDE], pieces) if len(pieces) > _TRIAL_STRIDE else (pieces,):
        _, chosen, hessian = bivariate.descend(partial(evaluate, some), chosen, settled)
    lower = bivariate.lower_factor(whole(chosen)[-3:])
    covariance = bivariate.positive_inverse(hessian)[:means, :means]
    return BivariateFit(chosen[:means], covariance, lower @ lower.T)


def _start(counts: Floats, means: int) -> Floats:
    """The logits' own mean and spread, among the studies that have each group."""
    logits, _ = bivariate.empirical_logits(counts)
    has_group = counts[:, [0, 3]] + counts[:, [1, 2]] > 0
    first, second = np.clip(logits.std(axis=0, where=has_group), 0.3, 3)
    return np.array([*logits.mean(axis=0, where=has_group), *[0] * (means - 2), first, 0, second])
