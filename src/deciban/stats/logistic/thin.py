"""The prior variance of a category whose levels have few cases each.

Laplace's approximation takes too little variance from such levels (Breslow and Lin, 1995), and the
weights come out timid. Here each level's weight is integrated out by quadrature instead, along the
line of each class against the rest.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from deciban.core.arrays import Floats, sum_by
from deciban.stats.logistic.basis import Design, Shape
from deciban.stats.logistic.kernel import Cases, Prediction, Summable, contrasts
from deciban.stats.logistic.newton import Fit, Iterate

FEWEST_LEVELS = 30
THIN = 0.1  # the posterior variance of a typical level's weight, in nats²
MOST_EXCESS = 0.6
ROUNDS = 12
FURTHEST = 8.0  # times the approximation's variance
WIDER = 1.25  # than the approximation's errors, which are too small
_NODES, _MASSES = np.polynomial.hermite_e.hermegauss(9)


def with_thin_levels(fit: Fit, rows: Summable) -> Iterate | None:
    """The estimate with such variances fixed, to be fitted again; None if it has no thin levels."""
    estimate, information = fit.estimate, fit.posterior.curvature.information
    design, variance = estimate.design, estimate.variance.copy()
    bases, classes = list(design.bases), estimate.weights.shape[1] + 1
    terms = [term for term in range(len(bases)) if is_thin(fit, term)]
    if not terms:
        return None
    # Each class against the mean of the others. The first of two only mirrors the second.
    lines = (contrasts(classes) * classes / (classes - 1))[classes == 2 :]
    stretch, by_line = (
        lines[0] @ lines[0],
        rows.total(partial(_information, weights=estimate.weights)),
    )
    for term in terms:
        bins, components = design.bins(term), design.components(term)
        before, filled = variance[components].mean() * stretch, information[bins] > 0
        steps = _NODES[:, None, None] * WIDER / np.sqrt(by_line[:, bins] + 1 / before)
        logs = rows.total(
            partial(_level_logs, weights=estimate.weights, term=term, bins=bins, steps=steps)
        )
        nodes = lines @ estimate.weights[bins].T + steps
        variance[components] = found = (
            _likeliest(logs[..., filled], nodes[..., filled], before) / stretch
        )
        bases[term] = replace(bases[term], variance=found)
    return Iterate(Design(tuple(bases)), estimate.coefficients, variance)


def is_thin(fit: Fit, term: int) -> bool:
    design = fit.estimate.design
    basis, own = design.bases[term], fit.posterior.curvature.information[design.bins(term)]
    is_plain = basis.copies == 1 and basis.surplus < 1.1
    if len(basis.shapes) < FEWEST_LEVELS or basis.shapes[0] != Shape.LEVEL or not is_plain:
        return False
    precision = fit.posterior.precision[design.component_starts[term]]
    return bool(own.any() and np.median(own[own > 0]) + precision < 1 / THIN)


def widened(variance: Floats) -> Floats:
    """Such a level's posterior is skewed, and wider than its curvature at the mode says.

    The excess grows from nothing with the variance. Its limit was set by simulation, and is less
    with more classes, whose errors are on the wide side already. Arrays are (levels, classes).
    """
    others = variance.shape[1] - 1
    return np.asarray(variance * (1 + MOST_EXCESS / others * variance / (1 + variance)))


def _information(cases: Cases, weights: Floats) -> Floats:
    """(lines, bins)"""
    total = np.zeros((len(weights), weights.shape[1] + 1))
    for own in (Prediction(piece, weights) for piece in cases.pieces()):
        total += own.by_bin @ (own.probability * (1 - own.probability) * own.cases.count).T
    return total.T[weights.shape[1] == 1 :]


def _level_logs(cases: Cases, weights: Floats, term: int, bins: slice, steps: Floats) -> Floats:
    """What each level's log-likelihood would gain by these steps: (nodes, lines, levels)."""
    logs, factors = np.zeros(steps.shape), np.expm1(steps)
    for piece in cases.pieces():
        level = piece.bins[:, term].astype(np.intp) - bins.start
        chances = Prediction(piece, weights).probability
        for line, label in enumerate(range(len(chances) - steps.shape[1], len(chances))):
            by_level = partial(sum_by, level, size=steps.shape[2])
            logs[:, line] += steps[:, line] * by_level(piece.count * (piece.label == label))
            for log, factor in zip(logs[:, line], factors[:, line], strict=True):
                log -= by_level(piece.count * np.log1p(chances[label] * factor.take(level)))
    return logs


def _likeliest(logs: Floats, nodes: Floats, start: float) -> float:
    """The variance of the normal prior, with a free mean, under which the levels are likeliest.

    This is MacKay's update, from each level's exact mean and variance.
    """
    logs = logs + (np.log(_MASSES) + _NODES**2 / 2)[:, None, None]
    variance = start
    for _ in range(ROUNDS):
        joint = logs - nodes**2 / (2 * variance)
        masses = np.exp(joint - joint.max(axis=0))
        masses /= masses.sum(axis=0)
        means = (masses * nodes).sum(axis=0)
        doubt = (masses * (nodes - means) ** 2).sum(axis=0)
        freedom = np.maximum((1 - doubt / variance).sum(axis=1), 1)
        nodes = nodes - (means.sum(axis=1) / freedom)[:, None]
        # The bias is only ever downwards, and the nodes reach only so far.
        variance = np.clip(np.vdot(means, means) / freedom.sum(), start, FURTHEST * start)
    return float(variance)
