"""Uncertain inputs, as quantiles or as seeded draws.

An input's distribution is held as its quantiles at fixed normal scores. Where several inputs must
vary together, each is drawn once from each of many equally likely strata, in a shuffled order
(Latin hypercube sampling; McKay, Beckman and Conover 1979), so that alone it carries no noise.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from deciban.core.notation import Chance
from deciban.core.scale import Z95, Floats

DRAWS = 40_000
SCORES = (np.arange(256.0) - 127.5) / 24
LEVELS = np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in SCORES.tolist()])
LARGE_SHAPE = 30
"""From here, a series gives the 95% ends of a beta variable's log-odds to 0.002 db."""
_TERMS = np.array([SCORES, SCORES**2 - 1, SCORES**3 - 3 * SCORES, 5 * SCORES - 2 * SCORES**3])
_EDGES = np.arange(641.0) / 640
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2


class Effect(NamedTuple):
    """One uncertain input's effect on a log-likelihood, independent of every other part."""

    label: str
    shifts: Mapping[int, Floats]
    """Draws, or quantiles, minus the point value, for each hypothesis that it touches."""
    unbounded: frozenset[int] = frozenset()
    """Hypotheses under which a zero count leaves the likelihood with no real lower limit."""

    def add_to(self, drawn: Floats) -> None:
        """`drawn` has a row for each hypothesis, and a column for each draw."""
        for at, shift in self.shifts.items():
            drawn[at] += shift


class Sampler:
    """The values that uncertain inputs take: by default, their quantiles."""

    def values(self, quantiles: Floats) -> Floats:
        """Of a variable with these quantiles at `SCORES`."""
        return quantiles

    def beta_logits(self, a: float, b: float) -> Floats:
        """The log-odds of a Beta(a, b) variable."""
        if a > b:
            return -self.beta_logits(b, a)
        return self.values(_beta_by_series(a, b) if a >= LARGE_SHAPE else _beta_by_sums(a, b))

    def split_normal(self, centre: float, interval: tuple[float, float]) -> Floats:
        """Values minus `centre`, with one spread a side so that both stated ends hold."""
        spreads = np.where(SCORES < 0, centre - interval[0], interval[1] - centre)
        return self.values(SCORES * spreads / Z95)

    def logits(self, chance: Chance) -> Floats:
        """An uncertain probability as log-odds: Jeffreys' posterior, or the stated interval."""
        if chance.counts:
            seen, trials = chance.counts
            return self.beta_logits(seen + 0.5, trials - seen + 0.5)
        assert chance.interval
        return chance.logit + self.split_normal(chance.logit, chance.interval)


QUANTILES = Sampler()
"""Exact and quick, for an effect that rises or falls with one input."""


class Draws(Sampler):
    """Draws that depend on a name and on nothing else."""

    def __init__(self, name: str, count: int = DRAWS) -> None:
        self._random = np.random.default_rng(list(name.encode(errors="replace")))
        self._scores = _strata(count)

    def values(self, quantiles: Floats) -> Floats:
        values: Floats = np.interp(self._scores, SCORES, quantiles)
        self._random.shuffle(values)
        return values


def as_draws(effects: Iterable[Effect], name: str, count: int = DRAWS) -> Iterator[Effect]:
    """The effects with `count` draws each, so that they can vary together with others."""
    sampler = Draws(f"{name}\n", count)
    for effect in effects:
        shifts = {
            at: sampler.values(shift) if len(shift) == len(SCORES) else shift[:count]
            for at, shift in effect.shifts.items()
        }
        yield effect._replace(shifts=shifts)


def as_quantiles(values: Floats) -> Floats:
    """At `SCORES`, of draws or of what `QUANTILES` gave."""
    rising = np.sort(values)
    return rising if len(rising) == len(SCORES) else np.interp(SCORES, _strata(len(rising)), rising)


def log_share(logits: Floats) -> Floats:
    """The log of the probability with these log-odds."""
    logs: Floats = np.minimum(logits, 0) - np.log1p(np.exp(-np.abs(logits)))
    return logs


def _beta_by_series(a: float, b: float) -> Floats:
    """Cornish and Fisher's series. The cumulants are polygammas, here to two orders in 1/a, 1/b."""
    x, y = 1 / (a - 0.5), 1 / (b - 0.5)
    mean, sd = math.log(y / x) + (x**2 - y**2) / 24, math.sqrt(x + y - (x**3 + y**3) / 12)
    skew, kurtosis = (y**2 - x**2) / sd**3, 2 * (x**3 + y**3) / sd**4
    logits: Floats = mean + np.dot(
        [sd, sd * skew / 6, sd * kurtosis / 24, sd * skew**2 / 36], _TERMS
    )
    return logits


@lru_cache(4096)
def _beta_by_sums(a: float, b: float) -> Floats:
    spread = 6 * math.sqrt(1 / a + 1 / b)
    low, width = -spread - 16 / a, 2 * spread + 16 / a + 16 / b
    offsets = low + width * _MIDDLES
    below = np.zeros(len(_EDGES))
    np.exp(a * offsets - (a + b) * np.log1p(a / (a + b) * np.expm1(offsets))).cumsum(out=below[1:])
    logits: Floats = math.log(a / b) + low + width * np.interp(LEVELS * below[-1], below, _EDGES)
    logits.flags.writeable = False
    return logits


@cache
def _strata(count: int) -> Floats:
    """The normal score in the middle of each stratum."""
    edges = np.linspace(-7, 7, 8192)
    below = np.append(0.0, np.exp(-((edges[1:] + edges[:-1]) ** 2) / 8).cumsum())
    scores: Floats = np.interp((np.arange(count) + 0.5) / count, below / below[-1], edges)
    return scores
