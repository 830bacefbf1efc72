"""The running weight of one stated hypothesis against another, as a random walk.

Each pair of hypotheses spans an exponential family: tilt 0 is h0, tilt 1 is h1.
"""

import math
from abc import ABC, abstractmethod
from copy import copy
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from deciban.core.scale import Floats
from deciban.sequential.exact import quadrature
from deciban.sequential.exact.barriers import TOTALS, Barriers, Detail, Stops
from deciban.stats.search import first_true

Truth = Any
"""A mean, or for categories an array of shares."""
PATIENCE, HASTE = 0.5, 0.025
"""Estimated seconds beyond which a walk's steps are taken to be normal: for a plan's own error
rates, and for what is worked out many times over and need not be as exact."""
APPROXIMATE, GRIDDED = "normal approximation", "recursion on a grid"


class Method(NamedTuple):
    name: str
    error: float = 0.0
    """How far an error rate may be off, as a share of itself."""


class RandomWalk(ABC):
    patience = PATIENCE

    def __init__(self, h0: Truth, h1: Truth) -> None:
        self.h0, self.h1 = h0, h1

    @abstractmethod
    def tilted(self, tilt: float) -> Truth:
        """The truth whose likelihood is proportional to h0's^(1 − tilt) times h1's^tilt."""

    @abstractmethod
    def cumulant(self, tilt: float) -> float:
        """log E[exp(tilt · step)] under h0."""

    @abstractmethod
    def moments(self, truth: Truth) -> tuple[float, float]:
        """The mean and variance of a step."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, truth: Truth, size: int, trials: int) -> Floats:
        """Simulated weights, each of `trials` observations."""

    @abstractmethod
    def fixed_cuts(self, n: int, alpha: float, beta: float) -> tuple[float, float]:
        """The least cut that meets alpha after `n` observations, and the most that meets beta."""

    @abstractmethod
    def method(self, barriers: Barriers) -> Method:
        """How `stops` works for these barriers."""

    @abstractmethod
    def _stops(self, barriers: Barriers, truth: Truth, detail: Detail) -> Stops: ...

    def stops(self, barriers: Barriers, truth: Truth, detail: Detail = TOTALS) -> Stops:
        if self.method(barriers).name != APPROXIMATE:
            return self._stops(barriers.tied(), truth, detail)
        mean, variance = self.moments(truth)
        if np.array_equal(truth, self.h0) or np.array_equal(truth, self.h1):
            variance = 2 * abs(mean)  # as for any normal weight; it keeps Wald's bounds true
        return quadrature.stops(barriers, mean, max(variance, 1e-3 * mean * mean))

    def error(self, barriers: Barriers, under_h1: bool) -> float:
        """The chance of the wrong verdict under one of the hypotheses."""
        stops = self.stops(barriers, self.h1 if under_h1 else self.h0)
        return stops.p_h0 if under_h1 else stops.p_h1

    @abstractmethod
    def per_total(self, origin: float) -> list[float]:
        """What multiplies each of the totals that the family's process keeps."""

    def between(self, share: float) -> Truth:
        """A truth so far from h0 towards h1, which may lie well beyond either."""
        return self.tilted(share)

    def hasty(self) -> Self:
        walk = copy(self)
        walk.patience = HASTE
        return walk

    def horizon(self, barriers: Barriers) -> int:
        return barriers.horizon(*self.moments(self.tilted(0.5)))

    def fixed_guess(self, alpha: float, beta: float) -> int:
        (mean0, variance0), (mean1, variance1) = self.moments(self.h0), self.moments(self.h1)
        apart = (
            scipy.special.ndtri(alpha) * variance0**0.5 + scipy.special.ndtri(beta) * variance1**0.5
        )
        return max(math.ceil((apart / (mean1 - mean0)) ** 2), 1)

    def fixed_works(self, n: int, alpha: float, beta: float) -> bool:
        least, most = self.fixed_cuts(n, alpha, beta)
        return least <= most

    def fixed_n(self, alpha: float, beta: float) -> int:
        """The smallest fixed-size test, without randomising, that meets both error rates."""
        works = partial(self.fixed_works, alpha=alpha, beta=beta)
        return first_true(works, self.fixed_guess(alpha, beta), 1)


class SumWalk(RandomWalk):
    """A walk whose step is `per_unit`·value + `per_step`."""

    per_unit: float
    per_step: float

    @abstractmethod
    def variance(self, mean: float) -> float:
        """Of one observation."""

    @abstractmethod
    def natural(self, mean: float) -> float:
        """The natural parameter."""

    @abstractmethod
    def mean(self, natural: float) -> float: ...

    @abstractmethod
    def deviate(self, n: float, seen: float, truth: float, upward: bool) -> float:
        """The normal deviate whose tail is the chance that `n` observations average `seen` or
        more or, if not `upward`, `seen` or less."""

    @abstractmethod
    def log_partition(self, mean: float) -> float: ...

    def __init__(self, h0: float, h1: float) -> None:
        super().__init__(h0, h1)
        self.per_unit = self.natural(h1) - self.natural(h0)
        self.per_step = self.log_partition(h0) - self.log_partition(h1)

    def weigh(self, values: Floats, trials: Floats | float = 1.0) -> Floats:
        """The weight of each value in nats; with `trials`, a value is the sum of so many."""
        return self.per_unit * values + self.per_step * trials

    def per_total(self, origin: float) -> list[float]:
        return [float(self.weigh(np.array(origin))), self.per_unit]

    def tilted(self, tilt: float) -> float:
        return self.mean(self.natural(self.h0) + tilt * self.per_unit)

    def cumulant(self, tilt: float) -> float:
        gain = self.log_partition(self.tilted(tilt)) - self.log_partition(self.h0)
        return gain + tilt * self.per_step

    def moments(self, truth: float) -> tuple[float, float]:
        return self.per_unit * truth + self.per_step, self.per_unit**2 * self.variance(truth)

    def to_line(self, mean: float) -> float:
        """The mean on a scale without ends."""
        return self.natural(mean)

    def from_line(self, place: float) -> float:
        return self.mean(place)

    def line_deviation(self, mean: float) -> float:
        """The standard error from one observation, on that scale."""
        return 1 / math.sqrt(self.variance(mean))


def deviate_of(tail: float) -> float:
    return -float(scipy.special.ndtri(min(max(tail, 1e-300), 1 - 1e-16)))
