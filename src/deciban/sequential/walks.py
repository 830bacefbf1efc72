"""The running weight of one stated hypothesis against another, as a random walk.

Each pair of hypotheses spans an exponential family: tilt 0 is h0, tilt 1 is h1.
"""

import math
from abc import ABC, abstractmethod
from copy import copy
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from deciban.scale import Floats
from deciban.sequential.barriers import TOTALS, Barriers, Detail, Stops
from deciban.sequential.exact import arrivals, counts, lattice, quadrature, scores
from deciban.sequential.search import first_true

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


class Walk(ABC):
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

    def hasty(self) -> Self:
        walk = copy(self)
        walk.patience = HASTE
        return walk

    def horizon(self, barriers: Barriers) -> int:
        return barriers.horizon(*self.moments(self.tilted(0.5)))

    def fixed_guess(self, alpha: float, beta: float) -> int:
        (mean0, variance0), (mean1, variance1) = self.moments(self.h0), self.moments(self.h1)
        apart = special.ndtri(alpha) * variance0**0.5 + special.ndtri(beta) * variance1**0.5
        return max(math.ceil((apart / (mean1 - mean0)) ** 2), 1)

    def fixed_works(self, n: int, alpha: float, beta: float) -> bool:
        least, most = self.fixed_cuts(n, alpha, beta)
        return least <= most

    def fixed_n(self, alpha: float, beta: float) -> int:
        """The smallest fixed-size test, without randomising, that meets both error rates."""
        works = partial(self.fixed_works, alpha=alpha, beta=beta)
        return first_true(works, self.fixed_guess(alpha, beta), 1)


class SumWalk(Walk):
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
    def log_partition(self, mean: float) -> float: ...

    def __init__(self, h0: float, h1: float) -> None:
        super().__init__(h0, h1)
        self.per_unit = self.natural(h1) - self.natural(h0)
        self.per_step = self.log_partition(h0) - self.log_partition(h1)

    def weigh(self, values: Floats, trials: Floats | float = 1.0) -> Floats:
        """The weight of each value in nats; with `trials`, a value is the sum of so many."""
        return self.per_unit * values + self.per_step * trials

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


class CountWalk(SumWalk):
    @abstractmethod
    def reach(self, count: int, n: int, mean: float) -> float:
        """The chance that `n` observations sum to `count` or more."""

    @abstractmethod
    def fall_short(self, count: int, n: int, mean: float) -> float: ...

    @abstractmethod
    def _counted(self, truth: float) -> tuple[float, float, Any]:
        """The weights per count and per step, and the spread, of what the lattice counts."""

    def _strip(self, barriers: Barriers) -> tuple[lattice.Strip, bool]:
        per_count, per_step, _ = self._counted(self.h0)
        if per_count > 0:
            return lattice.Strip(barriers, per_count, per_step), False
        return lattice.Strip(barriers.mirrored(), -per_count, -per_step), True

    def method(self, barriers: Barriers) -> Method:
        if self._strip(barriers)[0].seconds(self.horizon(barriers)) > self.patience:
            return Method(APPROXIMATE, abs(self.per_unit))
        return Method("lattice recursion")

    def _stops(self, barriers: Barriers, truth: float, detail: Detail) -> Stops:
        strip, mirrored = self._strip(barriers)
        horizon = barriers.horizon(*self.moments(truth))
        found = lattice.stops(strip, self._counted(truth)[2], horizon, detail)
        return found.mirrored() if mirrored else found

    def error(self, barriers: Barriers, under_h1: bool) -> float:
        strip, mirrored = self._strip(barriers.tied())
        if barriers.parallel or strip.low.slope > 100 or self.method(barriers).name == APPROXIMATE:
            return super().error(barriers, under_h1)
        spread = self._counted(self.h1 if under_h1 else self.h0)[2]
        return lattice.chance(strip, spread, above=under_h1 == mirrored)

    def _sides(self, alpha: float, beta: float) -> tuple[float, float, float, float]:
        """The lower mean and the error allowed under it, then the same for the higher."""
        rising = self.h0 < self.h1
        return (self.h0, alpha, self.h1, beta) if rising else (self.h1, beta, self.h0, alpha)

    def _critical(self, n: int, mean: float, error: float) -> int:
        guess = n * mean - special.ndtri(error) * math.sqrt(n * self.variance(mean))
        return first_true(lambda count: self.reach(count, n, mean) <= error, int(guess) + 1, 1)

    def fixed_cuts(self, n: int, alpha: float, beta: float) -> tuple[float, float]:
        low, low_error, high, high_error = self._sides(alpha, beta)
        least = self._critical(n, low, low_error)
        most = first_true(lambda k: self.fall_short(k, n, high) > high_error, least, 1) - 1
        cuts = [self.per_unit * (count - 0.5) + self.per_step * n for count in (least, most)]
        return (cuts[0], cuts[1]) if self.per_unit > 0 else (cuts[1], cuts[0])

    def fixed_n(self, alpha: float, beta: float) -> int:
        """Power is a sawtooth in n, so climb from the randomised test, which is never longer."""
        low, low_error, high, high_error = self._sides(alpha, beta)

        def randomised_works(n: int) -> bool:
            count = self._critical(n, low, low_error)
            within, beyond = self.reach(count, n, low), self.reach(count - 1, n, low)
            share = (low_error - within) / (beyond - within)
            misses = self.fall_short(count, n, high), self.fall_short(count - 1, n, high)
            return (1 - share) * misses[0] + share * misses[1] <= high_error * (1 + 1e-9)

        def enough(count: int, size: int) -> bool:
            return self.fall_short(count, size, high) <= high_error

        n = first_true(randomised_works, self.fixed_guess(alpha, beta), 1)
        while not enough(count := self._critical(n, low, low_error), n):
            n = first_true(partial(enough, count), n + 1, n + 1)
        return n


class BernoulliWalk(CountWalk):
    def variance(self, mean: float) -> float:
        return mean * (1 - mean)

    def natural(self, mean: float) -> float:
        return math.log(mean) - math.log1p(-mean)

    def mean(self, natural: float) -> float:
        return float(special.expit(natural))

    def log_partition(self, mean: float) -> float:
        return -math.log1p(-mean)

    def draw(self, rng: np.random.Generator, truth: float, size: int, trials: int) -> Floats:
        return self.weigh(rng.binomial(trials, truth, size).astype(float), trials)

    def reach(self, count: int, n: int, mean: float) -> float:
        inside = 0 < count <= n
        return float(special.betainc(count, n + 1 - count, mean) if inside else count <= 0)

    def fall_short(self, count: int, n: int, mean: float) -> float:
        inside = 0 < count <= n
        return float(special.betaincc(count, n + 1 - count, mean) if inside else count > 0)

    def _counted(self, truth: float) -> tuple[float, float, Any]:
        if self.h0 + self.h1 <= 1:
            return self.per_unit, self.per_step, partial(counts.binomial, truth)
        # The rarer outcome moves the barriers less often.
        return -self.per_unit, self.per_step + self.per_unit, partial(counts.binomial, 1 - truth)


class PoissonWalk(CountWalk):
    def variance(self, mean: float) -> float:
        return mean

    def natural(self, mean: float) -> float:
        return math.log(mean)

    def mean(self, natural: float) -> float:
        return math.exp(min(natural, 40))

    def log_partition(self, mean: float) -> float:
        return mean

    def draw(self, rng: np.random.Generator, truth: float, size: int, trials: int) -> Floats:
        return self.weigh(rng.poisson(trials * truth, size).astype(float), trials)

    def reach(self, count: int, n: int, mean: float) -> float:
        return float(special.gammainc(count, n * mean)) if count > 0 else 1.0

    def fall_short(self, count: int, n: int, mean: float) -> float:
        return float(special.gammaincc(count, n * mean)) if count > 0 else 0.0

    def _counted(self, truth: float) -> tuple[float, float, Any]:
        return self.per_unit, self.per_step, partial(counts.poisson, truth)


class ExponentialWalk(SumWalk):
    def variance(self, mean: float) -> float:
        return mean * mean

    def natural(self, mean: float) -> float:
        return -1 / mean

    def mean(self, natural: float) -> float:
        return -1 / natural if natural < 0 else 1e6 * max(self.h0, self.h1)

    def log_partition(self, mean: float) -> float:
        return math.log(mean)

    def to_line(self, mean: float) -> float:
        return math.log(mean)

    def from_line(self, place: float) -> float:
        return math.exp(min(max(place, -300), 300))

    def line_deviation(self, mean: float) -> float:
        return 1.0

    def draw(self, rng: np.random.Generator, truth: float, size: int, trials: int) -> Floats:
        return self.weigh(rng.gamma(trials, truth, size), trials)

    def fixed_cuts(self, n: int, alpha: float, beta: float) -> tuple[float, float]:
        tails = special.gammainccinv, special.gammaincinv
        under_h0, under_h1 = tails if self.per_unit > 0 else tails[::-1]
        sums = self.h0 * under_h0(n, alpha), self.h1 * under_h1(n, beta)
        return float(self.weigh(sums[0], n)), float(self.weigh(sums[1], n))

    def method(self, barriers: Barriers) -> Method:
        if arrivals.seconds(barriers, self.per_step) > self.patience / 2:
            return Method(APPROXIMATE, abs(self.per_step))
        return Method("lattice recursion")

    def _stops(self, barriers: Barriers, truth: float, detail: Detail) -> Stops:
        per_wait, horizon = self.per_unit * truth, barriers.horizon(*self.moments(truth))
        if per_wait > 0:
            return arrivals.stops(barriers, per_wait, self.per_step, horizon)
        return arrivals.stops(barriers.mirrored(), -per_wait, -self.per_step, horizon).mirrored()


class NormalWalk(SumWalk):
    def __init__(self, h0: float, h1: float, sigma: float) -> None:
        self.sigma = sigma
        super().__init__(h0, h1)
        # Not a difference of squares, which cancels when the means are far from 0.
        self.per_unit = (h1 - h0) / sigma**2
        self.per_step = -self.per_unit * (h0 + h1) / 2

    def weigh(self, values: Floats, trials: Floats | float = 1.0) -> Floats:
        weights: Floats = self.per_unit * (values - trials * (self.h0 + self.h1) / 2)
        return weights

    def variance(self, mean: float) -> float:
        return self.sigma**2

    def natural(self, mean: float) -> float:
        return mean / self.sigma**2

    def mean(self, natural: float) -> float:
        return natural * self.sigma**2

    def log_partition(self, mean: float) -> float:
        return (mean / self.sigma) ** 2 / 2

    def cumulant(self, tilt: float) -> float:
        return tilt * (tilt - 1) * (self.per_unit * self.sigma) ** 2 / 2

    def draw(self, rng: np.random.Generator, truth: float, size: int, trials: int) -> Floats:
        return self.weigh(rng.normal(trials * truth, self.sigma * trials**0.5, size), trials)

    def fixed_cuts(self, n: int, alpha: float, beta: float) -> tuple[float, float]:
        sd = abs(self.per_unit) * self.sigma * math.sqrt(n)
        return -sd * (sd / 2 + special.ndtri(alpha)), sd * (sd / 2 + special.ndtri(beta))

    def method(self, barriers: Barriers) -> Method:
        grouped = quadrature.group_size(barriers, (self.per_unit * self.sigma) ** 2) > 1
        return Method("quadrature", 2e-4 if grouped else 0.0)

    def _stops(self, barriers: Barriers, truth: float, detail: Detail) -> Stops:
        return quadrature.stops(barriers, *self.moments(truth))


class CategoricalWalk(Walk):
    def __init__(self, h0: Floats, h1: Floats) -> None:
        super().__init__(h0, h1)
        self.steps: Floats = np.log(h1 / h0)
        self.gains = self.steps > 0
        # With only two different weights this is a coin, and can be followed exactly.
        two = max(np.ptp(self.steps[self.gains]), np.ptp(self.steps[~self.gains])) < 1e-12
        self.coin = BernoulliWalk(h0[self.gains].sum(), h1[self.gains].sum()) if two else None

    def hasty(self) -> Self:
        walk = super().hasty()
        walk.coin = self.coin and self.coin.hasty()
        return walk

    def tilted(self, tilt: float) -> Floats:
        shares: Floats = special.softmax(np.log(self.h0) + tilt * self.steps)
        return shares

    def cumulant(self, tilt: float) -> float:
        return math.log1p(self.h0 @ np.expm1(tilt * self.steps))

    def moments(self, truth: Floats) -> tuple[float, float]:
        mean = float(truth @ self.steps)
        return mean, float(truth @ (self.steps - mean) ** 2)

    def draw(self, rng: np.random.Generator, truth: Floats, size: int, trials: int) -> Floats:
        return rng.multinomial(trials, truth, size) @ self.steps

    def fixed_cuts(self, n: int, alpha: float, beta: float) -> tuple[float, float]:
        if self.coin:
            return self.coin.fixed_cuts(n, alpha, beta)
        totals, chances = scores.sum_distribution(self.steps, self.h0, n)
        least = totals[::-1][np.argmax(chances[::-1].cumsum() > alpha)]
        margin = 4 * (totals[1] - totals[0])  # totals that are really equal may round apart
        totals, chances = scores.sum_distribution(self.steps, self.h1, n)
        return least + margin, totals[np.argmax(chances.cumsum() > beta)] - margin

    def fixed_n(self, alpha: float, beta: float) -> int:
        if self.coin:
            return self.coin.fixed_n(alpha, beta)
        n = super().fixed_n(alpha, beta)
        # In short tests power is a sawtooth in n.
        shorter = range(max(n - 6, 1), n if n < 200 else 0)
        return next((size for size in shorter if self.fixed_works(size, alpha, beta)), n)

    def method(self, barriers: Barriers) -> Method:
        if self.coin:
            return self.coin.method(barriers)
        horizon = self.horizon(barriers)
        can_grid = barriers.parallel and 2 < horizon <= scores.LONGEST_GRIDDED
        skew = float(self.h0 @ np.abs(self.steps) ** 3 / (self.h0 @ self.steps**2))
        pitch = barriers.width / scores.CELLS if can_grid else math.inf
        # It is worth waiting longer where the other ways are rough.
        patience = PATIENCE if min(skew, pitch) > 0.02 else min(self.patience, 0.15)
        if scores.seconds(horizon, len(self.steps)) <= patience:
            return Method("recursion over weights", 2e-3)
        return Method(GRIDDED, pitch) if pitch < skew else Method(APPROXIMATE, skew)

    def _stops(self, barriers: Barriers, truth: Floats, detail: Detail) -> Stops:
        if self.coin:
            return self.coin._stops(barriers, truth[self.gains].sum(), detail)
        if self.method(barriers).name == GRIDDED:
            horizon = barriers.horizon(*self.moments(truth))
            return scores.gridded_stops(barriers, self.steps, truth, horizon)
        return scores.stops(barriers, self.steps, truth)
