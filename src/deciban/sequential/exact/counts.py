"""The distribution of the count that a few Bernoulli or Poisson observations add up to."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from deciban.core.scale import Floats


class CountChances(NamedTuple):
    """For each count k from 1 up, where S is the sum of the observations."""

    exactly: Floats
    """P(S = k − 1)."""
    reached: Floats
    """P(S ≥ k)."""
    short: Floats
    """P(S < k)."""
    when: Floats
    """E[T; S ≥ k], T being the observation at which the sum first reaches k."""


def binomial(rate: float, size: int, k: Floats) -> CountChances:
    """`k` must start at 1."""
    rate = min(max(rate, 1e-300), 1 - 1e-16)
    last = min(len(k), size + 1)
    ratios = np.log((size + 1 - k[: last - 1]) / k[: last - 1]) + math.log(rate / (1 - rate))
    exactly = np.zeros(len(k) + 2)
    exactly[1:last] = ratios.cumsum()
    exactly[:last] = np.exp(exactly[:last] + size * math.log1p(-rate))
    if size >= len(k):
        exactly[-2] = exactly[-3] * (size + 1 - len(k)) / len(k) * rate / (1 - rate)
        exactly[-1] = scipy.special.betainc(len(k) + 1, size - len(k), rate) if size > len(k) else 0
    tails = exactly[::-1].cumsum()[::-1]
    # Wald's identity: E[T; T ≤ size] = k/rate · P(one more observation would pass k).
    when = k * (tails[2:] / rate + exactly[1:-1])
    return CountChances(exactly[:-2], tails[1:-1], exactly[:-2].cumsum(), when)


def poisson(rate: float, size: int, k: Floats) -> CountChances:
    rate = max(rate, 1e-300)
    exactly = poisson_chances(rate * size, k - 1)
    reached = scipy.special.gammainc(k, rate * size)
    if size > 32 and rate < 0.02:
        # The arrival time is a gamma variable, rounded up: Euler-Maclaurin, exact to rate⁴/720.
        arrival = k / rate * scipy.special.gammainc(k + 1, rate * size)
        when = arrival + reached / 2 - rate * (exactly - (k == 1)) / 12
    else:
        last = min(size, math.ceil((2 * k[-1] + 100) / rate))
        earlier = scipy.special.gammainc(k, rate * np.arange(1, last)[:, None])
        when = reached + (reached - earlier).sum(axis=0)
    return CountChances(exactly, reached, scipy.special.gammaincc(k, rate * size), when)


def poisson_chances(mean: float | Floats, counts: Floats) -> Floats:
    chances: Floats = np.exp(
        scipy.special.xlogy(counts, mean) - mean - scipy.special.gammaln(counts + 1)
    )
    return chances
