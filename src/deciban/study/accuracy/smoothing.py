"""One ordered test's weight as a smooth curve, over narrow ranges of its values.

The curve is an average of penalised logistic fits, from stiff to supple, each counting by its
marginal likelihood. The stiffest is the line that two normal groups give, which is the most
precise where it holds (Efron 1975).
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.scale import Z95, expit, softmax
from deciban.stats.roc import Tally

CLEAR_TURN = 10.0
"""The deviance that a curve must gain before it may both rise and fall."""
BENDS = 8
_QUANTILES, _MOST_STEPS = 28, 50
_USUAL_MISFIT = 9.0  # normal groups exceed it about one time in ten: a chi-squared on five moments

# A row for each fit: the prior variances of its line and of its bends, and its prior chance.
_FITS = np.array([(0, 0, 0.1), (9, 0, 0.1), *((9, 0.003 * 4**power, 0.1) for power in range(8))])
_SUPPLE = _FITS[:, 1] > 0.5


class Ranges(NamedTuple):
    """Each range's typical value and its count in each group, and the edges between ranges."""

    values: Floats
    ill: Floats
    well: Floats
    edges: Floats | None = None

    @property
    def mass(self) -> Floats:
        """The share in each range, both groups counting alike."""
        return np.asarray((self.ill / self.ill.sum() + self.well / self.well.sum()) / 2)

    @property
    def prior(self) -> float:
        """The log-odds of the condition among these subjects."""
        return float(np.log(self.ill.sum() / self.well.sum()))

    def loss(self, nats: Floats) -> Floats:
        """The log-loss of these weights, along their last axis."""
        odds = nats + self.prior
        return np.asarray(np.logaddexp(0, -odds) @ self.ill + np.logaddexp(0, odds) @ self.well)

    def slopes(self, nats: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood's slope in each weight, and its curvature."""
        chance, sizes = expit(nats + self.prior), self.ill + self.well
        return self.ill - sizes * chance, sizes * chance * (1 - chance)

    def scale(self) -> Floats:
        """The values, their logs or their log-odds: whichever is least skewed within the groups."""
        groups = self.ill, self.well
        return min(_scales(self.values), key=lambda x: sum(abs(_shape(x, n)[1]) for n in groups))

    def trend(self, nats: Floats) -> int:
        """Whether these weights mostly rise or fall."""
        mass = self.mass
        return 1 if (np.cumsum(mass) - mass / 2 - 0.5) * mass @ nats >= 0 else -1


def ranges_of(found: Tally) -> Ranges:
    """Ranges lie evenly in each group's normal scores, so they are narrow in both groups' tails."""
    values, *groups = found
    reaches = (NormalDist().inv_cdf(1 / (max(below[-1], 2) + 1)) for below in groups)
    scores = (np.linspace(reach, -reach, _QUANTILES) for reach in reaches)
    at = found.marks(*(np.array([*map(NormalDist().cdf, own)]) for own in scores))
    ill, well = (np.diff(below[at]) for below in groups)

    def subjects(place: int) -> float:
        return float(found.ill_below[place] + found.well_below[place])

    middles = [
        bisect_left(range(high), (subjects(low) + subjects(high)) / 2, low + 1, key=subjects) - 1
        for low, high in pairwise(at.tolist())
    ]
    return Ranges(values[middles], ill, well, values[at[1:-1]])


def _scales(values: Floats) -> Iterator[Floats]:
    yield values / np.abs(values).max()
    if values[0] >= 0 or values[-1] <= 0:
        logs = _logs(np.abs(values))
        yield logs if values[0] >= 0 else -logs
    if values[0] >= 0 and values[-1] <= 1:
        yield _logs(values) - _logs(1 - values)


def _logs(sizes: Floats) -> Floats:
    """A 0 counts as half of the least of the others."""
    return np.log(np.maximum(sizes, max(sizes[sizes > 0].min(initial=1e300) / 2, 1e-300)))


def _shape(values: Floats, counts: Floats) -> tuple[float, float, float]:
    """One group's variance, skewness and excess kurtosis."""
    shares = counts / counts.sum()
    deviations = values - shares @ values
    variance = shares @ deviations**2 + 1e-100
    return (
        variance,
        shares @ deviations**3 / variance**1.5,
        shares @ deviations**4 / variance**2 - 3,
    )


def _standard(columns: Floats, mass: Floats) -> Floats:
    """Centred, and with variances that sum to 1."""
    columns = columns - mass @ columns
    return np.asarray(columns / np.sqrt((mass @ columns**2).sum() + 1e-300))


def bends(line: Floats, mass: Floats) -> Floats:
    """Smooth departures from a centred line, as columns: the leading ways to bend it."""
    hinges = np.maximum(line[:, None] - line[1:-1], 0) * np.sqrt(mass[1:-1])
    hinges -= mass @ hinges + np.outer(line, mass * line @ hinges / (mass @ line**2))
    _, sizes, turns = np.linalg.svd(np.sqrt(mass)[:, None] * hinges, full_matrices=False)
    return _standard(hinges @ turns[sizes > 1e-9][:BENDS].T, mass)


class Smooth(NamedTuple):
    band: Floats
    """In nats, three rows: each range's weight, and the ends of its 95% interval."""
    direction: int
    """1 if it only rises, -1 if it only falls, and 0 if it turns."""


def smooth(ranges: Ranges) -> Smooth:
    """The weight goes one way, unless the data clearly turn."""
    fits, variances, evidence = _fits(ranges)
    nats = softmax(evidence) @ fits
    way, (_, information) = ranges.trend(nats), ranges.slopes(nats)
    held = way * _rising(way * nats, information + 1e-9 * (1 + information.sum()))
    if 2 * (ranges.loss(held) - ranges.loss(nats)) > CLEAR_TURN:
        held, way = nats, 0
    # A stiff fit is sure of itself even where it is wrong, so only the supple ones set the band.
    belief, supple = softmax(evidence[_SUPPLE]), fits[_SUPPLE]
    centre = belief @ supple
    variance = belief @ (variances[_SUPPLE] + (supple - centre) ** 2)
    # A ratio does not depend on the groups' sizes, so the variance of those is taken off.
    reach = Z95 * np.sqrt(np.maximum(variance - 1 / ranges.ill.sum() - 1 / ranges.well.sum(), 0))
    ends = np.minimum(centre - reach, held), np.maximum(centre + reach, held)
    return Smooth(np.array([held, *ends]), way)


def _fits(ranges: Ranges) -> tuple[Floats, Floats, Floats]:
    """A row for each fit: its weights, their variances, and its log posterior (by Laplace)."""
    mass = ranges.mass
    line, ranks = _standard(ranges.scale(), mass), _standard(np.cumsum(mass) - mass / 2, mass)
    columns = np.vstack([np.ones_like(line), line, ranks, bends(line, mass).T])
    spreads = np.sqrt(_FITS[:, :2].repeat([2, len(columns) - 2], axis=1))
    designs, starts = spreads[..., None] * columns, np.zeros((len(_FITS), len(line)))
    starts[0] = _normal_line(line, ranges)
    nats, loss, hessians = _newton(ranges, designs, starts)
    variances = (designs * np.linalg.solve(hessians, designs)).sum(axis=1)
    loss[0] += _misfit(line, ranges)
    return nats, variances, np.log(_FITS[:, 2]) - loss - np.linalg.slogdet(hessians)[1] / 2


def _normal_line(values: Floats, ranges: Ranges) -> Floats:
    """The weights if both groups are normal with one spread, less what chance adds to the gap."""
    groups = np.array([ranges.ill, ranges.well])
    sizes = groups.sum(axis=1)
    means = groups @ values / sizes
    variance = (groups * (values - means[:, None]) ** 2).sum() / max(sizes.sum() - 4, 1) + 1e-4
    gap = means[0] - means[1]
    real = max(1 - variance * (1 / sizes).sum() / (gap**2 + 1e-100), 0)
    return np.asarray(real * gap / variance * (values - means.mean()))


def _misfit(values: Floats, ranges: Ranges) -> float:
    """In nats, how much the groups' shapes tell against their being normal with one spread."""
    sizes = np.array([ranges.ill.sum(), ranges.well.sum()])
    variances, skews, tails = np.transpose([_shape(values, n) for n in (ranges.ill, ranges.well)])
    spreads = np.log(variances[0] / variances[1]) ** 2 / (2 / sizes).sum()
    return max(float(spreads + sizes @ (skews**2 / 6 + tails**2 / 24)) - _USUAL_MISFIT, 0)


def _newton(ranges: Ranges, designs: Floats, starts: Floats) -> tuple[Floats, Floats, Floats]:
    """Every fit at once, with standard normal priors: its weights, penalised loss and Hessian."""

    def at(coefficients: Floats) -> tuple[Floats, Floats]:
        nats = starts + (coefficients * designs).sum(axis=1)
        return nats, ranges.loss(nats) + (coefficients**2).sum(axis=(1, 2)) / 2

    coefficients, lengths = np.zeros((*designs.shape[:2], 1)), np.ones(len(designs))
    unit = np.eye(designs.shape[1])
    for _ in range(_MOST_STEPS):
        nats, loss = at(coefficients)
        slopes, information = ranges.slopes(nats)
        # At huge counts, rounding would outweigh the prior.
        hessians = designs * information[:, None] @ designs.mT * (1 + 1e-11 * unit) + unit
        gradients = designs @ slopes[..., None] - coefficients
        steps = np.linalg.solve(hessians, gradients)
        if np.vdot(steps, gradients) < 1e-3 + 1e-12 * loss.min():
            break
        tried = coefficients + lengths[:, None, None] * steps
        is_better = at(tried)[1] <= loss
        coefficients[is_better] = tried[is_better]
        lengths = np.where(is_better, 1, lengths / 4)
    return nats, loss, hessians


def _rising(values: Floats, weights: Floats) -> Floats:
    """Isotonic regression by its max-min formula. SciPy's takes longer to import than a study."""
    sums, sizes = (np.append(0, np.cumsum(own)) for own in (weights * values, weights))
    is_run = np.tri(len(values), dtype=bool).T
    means = (sums[1:] - sums[:-1, None]) / np.where(is_run, sizes[1:] - sizes[:-1, None], 1)
    least = np.minimum.accumulate(means[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(np.where(is_run, least, -np.inf).max(axis=0))
