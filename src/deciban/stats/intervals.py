"""95% intervals for proportions, ratios and differences. The score intervals survive zero cells.

The two p-values are summed here, since SciPy takes longer to import than a large study to run.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from deciban.core.scale import Z95, Floats
from deciban.stats.estimate import Estimate
from deciban.stats.search import edge

_WIDEST_LOG = 100.0
_NORMAL_SIZE = 1e7  # past this, a normal tail is as near to the binomial as rounding lets a sum be


def wilson(seen: float, size: float) -> Estimate:
    """Wilson's (1927) score interval for a proportion."""
    centre = seen + Z95**2 / 2
    half = Z95 * math.sqrt(seen * (size - seen) / size + Z95**2 / 4)
    high = min((centre + half) / (size + Z95**2), 1.0)
    # The ends multiply to this, which spares the lower one a cancellation.
    return Estimate.around(seen / size, seen**2 / (size * (centre + half)), high, "Wilson")


def clopper_pearson(seen: float, size: float) -> Estimate:
    """Clopper and Pearson's (1934) exact interval for a proportion."""
    from scipy.special import betaincinv

    low = betaincinv(float(seen), size - seen + 1.0, 0.025) if seen else 0.0
    high = betaincinv(seen + 1.0, float(size - seen), 0.975) if seen < size else 1.0
    return Estimate.around(seen / size, low, high, "Clopper-Pearson")


@lru_cache(maxsize=16)  # a binary test asks twice: for its measures, and for its outcomes
def koopman(seen: float, size: float, other_seen: float, other_size: float) -> Estimate:
    """Koopman's (1984) score interval for a ratio of two proportions, not both 0."""
    unseen = (size - seen) * (other_size - other_seen)

    def rejects(ratio: float) -> bool:
        a, b = ratio * (size + other_seen), seen + other_size
        other = 2 * (seen + other_seen) / (a + b + math.sqrt((a - b) ** 2 + 4 * ratio * unseen))
        own = ratio * other
        variance = own * max(1 - own, 0) / size + ratio * own * max(1 - other, 0) / other_size
        return (seen / size - ratio * other_seen / other_size) ** 2 > Z95**2 * variance

    return _ratio_interval(seen * other_size, other_seen * size, rejects, "Koopman")


def katz(seen: float, size: float, other_seen: float, other_size: float) -> Estimate:
    """The log interval (Katz and others 1978). Where a zero cell breaks it, Koopman's."""
    if not seen or not other_seen or (seen, other_seen) == (size, other_size):
        return koopman(seen, size, other_seen, other_size)
    variance = (size - seen) / (seen * size) + (other_size - other_seen) / (other_seen * other_size)
    return _log_normal(seen * other_size / (other_seen * size), variance, "Katz log")


def cornfield(tp: float, fn: float, fp: float, tn: float) -> Estimate:
    """Cornfield's (1956) score interval for an odds ratio, with no continuity correction."""

    def rejects(odds_ratio: float) -> bool:
        # Every fitted cell lies `shift` from its count, as the margins are fixed.
        excess = tp * tn - odds_ratio * fn * fp
        slope = tp + tn + odds_ratio * (fn + fp)
        root = math.sqrt(max(slope**2 - 4 * (1 - odds_ratio) * excess, 0))
        shift = 2 * excess / (slope + root)
        a, b, c, d = tp - shift, fn + shift, fp + shift, tn - shift
        return min(a, b, c, d) <= 0 or shift**2 * (1 / a + 1 / b + 1 / c + 1 / d) > Z95**2

    return _ratio_interval(tp * tn, fn * fp, rejects, "Cornfield")


def woolf(tp: float, fn: float, fp: float, tn: float) -> Estimate:
    """Woolf's (1955) log interval for an odds ratio. Where a zero cell breaks it, Cornfield's."""
    if not tp * fn * fp * tn:
        return cornfield(tp, fn, fp, tn)
    return _log_normal(tp * tn / (fn * fp), 1 / tp + 1 / fn + 1 / fp + 1 / tn, "Woolf log")


def tango(first_only: float, second_only: float, size: float) -> Estimate:
    """Tango's (1998) score interval for a difference of two proportions in the same subjects."""

    def rejects(difference: float) -> bool:
        b = (2 * size - first_only + second_only) * difference - first_only - second_only
        c = -second_only * difference * (1 - difference)
        share = (math.sqrt(max(b * b - 8 * size * c, 0)) - b) / (4 * size)
        variance = size * (2 * share + difference * (1 - difference))
        return (first_only - second_only - size * difference) ** 2 > Z95**2 * variance

    value = (first_only - second_only) / size
    return Estimate.around(value, edge(value, -1, rejects), edge(value, 1, rejects), "Tango")


def mcnemar_p(first_only: float, second_only: float) -> float:
    """The exact two-sided p-value of McNemar's test. The counts may have fractions."""
    fewer, more = sorted((first_only, second_only))
    if (size := fewer + more) > _NORMAL_SIZE:
        return math.erfc(max(more - fewer - 1, 0) / math.sqrt(2 * size))
    # The binomial tail is an incomplete beta function, and this is its hypergeometric series.
    steps = np.arange(1, 60 + 15 * math.sqrt(size))
    series = 1 + np.cumprod((size + steps) / (2 * (more + steps))).sum()
    ways = math.lgamma(size + 1) - math.lgamma(more + 1) - math.lgamma(fewer + 1)
    return min(1.0, float(series) * math.exp(ways - size * math.log(2)))


def homogeneity_p(*tables: Floats) -> float:
    """The p-value of Pearson's test that, in each of these tables, the rows have equal shares."""
    statistic, freedom = 0.0, 0
    for table in filter(np.any, tables):
        counts = table[table.any(axis=1)][:, table.any(axis=0)].astype(float)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        statistic += float(((counts - expected) ** 2 / expected).sum())
        freedom += (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return _chi_squared_tail(statistic, freedom) if statistic and freedom else 1.0


def mean_square_quantile(deviate: float, freedom: float | Floats) -> Floats:
    """Chi-squared over its degrees of freedom, at a normal deviate (Wilson and Hilferty 1931)."""
    error = np.sqrt(2 / 9 / freedom)
    root = 1 + error * (deviate - error)
    return np.asarray(root * root * root)


def _chi_squared_tail(statistic: float, freedom: int) -> float:
    """For whole degrees of freedom it is a finite sum."""
    half, powers = statistic / 2, np.arange(freedom % 2 / 2, freedom / 2 - 0.5).tolist()
    tail = sum(math.exp(k * math.log(half) - half - math.lgamma(k + 1)) for k in powers)
    return min(1.0, tail + (math.erfc(math.sqrt(half)) if freedom % 2 else 0))


def _ratio_interval(
    above: float, below: float, rejects: Callable[[float], bool], method: str
) -> Estimate:
    value = above / below if below else math.inf
    start = math.log(value) if above and below else math.copysign(_WIDEST_LOG, above - below)

    def end(limit: float) -> float:
        return math.exp(edge(start, limit, lambda log: rejects(math.exp(log))))

    low, high = end(-_WIDEST_LOG) if above else 0.0, end(_WIDEST_LOG) if below else math.inf
    return Estimate.around(value, low, high, method)


def _log_normal(value: float, log_variance: float, method: str) -> Estimate:
    factor = math.exp(Z95 * math.sqrt(log_variance))
    return Estimate.around(value, value / factor, value * factor, method)
