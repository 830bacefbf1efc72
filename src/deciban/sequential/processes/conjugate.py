"""Likelihood ratios averaged over a conjugate prior centred on h0 (Robbins 1970).

The interval holds every value against which the same average has not reached the barrier. For a
normal mean the prior is centred on each value in turn, which makes the interval symmetric.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, gammaln, xlog1py, xlogy

from deciban.scale import Floats
from deciban.sequential.processes.base import (
    CHANGES,
    INFINITE,
    Course,
    Rows,
    Summed,
    rarity,
    running_sums,
    spaced_looks,
)

PRIOR_SIZE = 4
"""How many observations the prior of a mean is worth. Effects of half a deviation are typical."""


class MeanMixture(Summed):
    """Totals: the number of observations, and their sum less `origin` for each."""

    size, origin = 2, 0.0
    unit: float

    def add(self, totals: Floats, rows: Rows) -> Floats:
        values = rows.values - self.origin if self.origin else rows.values
        return running_sums(totals, rows.trials, values)

    def estimate(self, totals: Floats) -> float:
        return self.origin + float(totals[1] / totals[0])

    def effects(self) -> list[float]:
        return [self.null + change * self.unit for change in CHANGES]


class Solved(MeanMixture):
    """A mixture whose interval has no closed form."""

    @abstractmethod
    def likelihood(self, n: Floats, total: Floats, mean: float) -> Floats:
        """The log-likelihood of a mean."""

    @abstractmethod
    def end(self, n: Floats, total: Floats, level: Floats, side: int) -> Floats:
        """The mean below (side −1) or above (+1) the estimate whose log-likelihood is `level`."""

    def bounds(
        self, totals: Floats, weights: Floats, barrier: float, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        n, total = totals
        level = weights + self.likelihood(n, total, self.null) - barrier
        ends = []
        for side, known, farthest in ((-1, low[0], self.span[0]), (1, high[0], self.span[1])):
            if known == farthest:
                ends.append(self.end(n, total, level, side))
                continue
            # Few rows tighten an end, and finding which takes no logarithm of an array.
            at = np.flatnonzero(self.likelihood(n, total, known) < level)
            at = at[side * (known * n[at] - total[at]) > 0]
            ends.append(np.full(len(n), known))
            if len(at):
                ends[-1][at] = self.end(n[at], total[at], level[at], side)
        return ends[0][None], ends[1][None]


class BetaMixture(Solved):
    span = (0.0, 1.0)

    def __init__(self, null: float) -> None:
        self.null, self.unit = null, min(null, 1 - null)
        self.a, self.b = null / self.unit, (1 - null) / self.unit
        self.name = f"a beta({self.a:.4g}, {self.b:.4g}) prior on the rate"

    def weight(self, totals: Floats) -> Floats:
        n, total = totals
        a, b = self.a, self.b
        rising = _rising(a, total) + _rising(b, n - total) - _rising(a + b, n)
        return rising - self.likelihood(n, total, self.null)

    def follow(self, totals: Floats, rows: Rows) -> Course:
        if rows.trials is not None:
            return super().follow(totals, rows)
        running = self.add(totals, rows)
        n, total = running
        # Each toss multiplies by its predicted chance over its chance under h0: one logarithm.
        failure = (n - total + (self.b - 1)) / (1 - self.null)
        ratio = failure + rows.values * ((total + (self.a - 1)) / self.null - failure)
        ratio /= n + (self.a + self.b - 1)
        weights = np.cumsum(np.log(ratio, out=ratio), out=ratio)
        return Course(n, weights + self.weight(totals), lambda at: running[:, at])

    def likelihood(self, n: Floats, total: Floats, mean: float) -> Floats:
        mean = min(max(mean, 1e-300), 1 - 1e-16)
        return total * math.log(mean / (1 - mean)) + n * math.log1p(-mean)

    def end(self, n: Floats, total: Floats, level: Floats, side: int) -> Floats:
        hits = np.clip(total, 0.5, n - 0.5)
        best = xlogy(hits, hits / n) + xlog1py(n - hits, -hits / n)
        edge = hits != total
        level_inside = np.where(edge, best - 1, level)

        def excess(logit: Floats) -> tuple[Floats, Floats]:
            softplus = np.log1p(np.exp(-np.abs(logit))) + np.maximum(logit, 0)
            return hits * logit - n * softplus - level_inside, hits - n * np.exp(logit - softplus)

        reach = np.sqrt(2 * np.maximum(best - level_inside, 1e-9) * n / (hits * (n - hits)))
        inside = expit(_newton(excess, np.log(hits / (n - hits)) + side * reach))
        none, every = (0, np.exp(level / n)) if side < 0 else (-np.expm1(level / n), 1)
        return np.where(total == 0, none, np.where(total == n, every, inside))

    def leap(self, rng: np.random.Generator, truth: float, trials: int, runs: int) -> Floats:
        return np.array([np.full(runs, float(trials)), rng.binomial(trials, truth, runs)])

    def lump(self, truth: float) -> float:
        return rarity(truth)


class GammaMixture(Solved):
    """For Poisson counts."""

    span = (0.0, math.inf)

    def __init__(self, null: float) -> None:
        self.null, self.unit = null, min(null, math.sqrt(null))
        self.shape = max(1, PRIOR_SIZE * null)
        self.name = f"a gamma prior of shape {self.shape:.4g} on the rate"

    def weight(self, totals: Floats) -> Floats:
        n, total = totals
        expected = n * self.null
        spent = self.shape * np.log1p(expected / self.shape) + total * np.log(self.shape + expected)
        weights: Floats = _rising(self.shape, total) - spent + expected
        return weights

    def likelihood(self, n: Floats, total: Floats, mean: float) -> Floats:
        return total * math.log(mean) - n * mean

    def end(self, n: Floats, total: Floats, level: Floats, side: int) -> Floats:
        inside = _rate_end(np.maximum(total, 1), n, level, side)
        return np.where(total == 0, 0 if side < 0 else -level / n, inside)

    def leap(self, rng: np.random.Generator, truth: float, trials: int, runs: int) -> Floats:
        counts = rng.poisson(min(trials * truth, 1e18), runs)
        return np.array([np.full(runs, float(trials)), counts])

    def lump(self, truth: float) -> float:
        return max(1 / max(truth, 1e-18), 1)


class WaitMixture(Solved):
    """For exponential waits."""

    span = (0.0, math.inf)
    name = f"a gamma prior of shape {PRIOR_SIZE} on the rate"

    def __init__(self, null: float) -> None:
        self.null = self.unit = null

    def weight(self, totals: Floats) -> Floats:
        n, waited = totals[0], totals[1] / self.null
        spent = PRIOR_SIZE * np.log1p(waited / PRIOR_SIZE) + n * np.log(PRIOR_SIZE + waited)
        weights: Floats = _rising(PRIOR_SIZE, n) - spent + waited
        return weights

    def likelihood(self, n: Floats, total: Floats, mean: float) -> Floats:
        return -n * math.log(mean) - total / mean

    def end(self, n: Floats, total: Floats, level: Floats, side: int) -> Floats:
        # Waits that all round to 0 say nothing of how short they are.
        ends = 1 / _rate_end(n, np.where(total > 0, total, self.null), level, -side)
        return np.where(total > 0, ends, 0 if side < 0 else np.exp(np.minimum(-level / n, 700)))

    def leap(self, rng: np.random.Generator, truth: float, trials: int, runs: int) -> Floats:
        return np.array([np.full(runs, float(trials)), rng.gamma(trials, truth, runs)])


class NormalMixture(MeanMixture):
    span = INFINITE
    name = "a normal prior on the mean, with half of sigma as its deviation"

    def __init__(self, null: float, sigma: float) -> None:
        self.null = self.origin = null
        self.unit = sigma

    def weight(self, totals: Floats) -> Floats:
        n, total = totals
        weights: Floats = (total / self.unit) ** 2 / (n + PRIOR_SIZE) - np.log1p(n / PRIOR_SIZE)
        return weights / 2

    def bounds(
        self, totals: Floats, weights: Floats, barrier: float, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        n, total = totals[:1], totals[1:]
        reach = self.unit * np.sqrt((n + PRIOR_SIZE) * (2 * barrier + np.log1p(n / PRIOR_SIZE)))
        return self.null + (total - reach) / n, self.null + (total + reach) / n

    def leap(self, rng: np.random.Generator, truth: float, trials: int, runs: int) -> Floats:
        sums = rng.normal(trials * (truth - self.null), self.unit * math.sqrt(trials), runs)
        return np.array([np.full(runs, float(trials)), sums])


class DirichletMixture(Summed):
    """For categories. Totals: the number of observations, and the count of each category."""

    span = (0.0, 1.0)
    name = "a Dirichlet prior on the shares"

    def __init__(self, null: Floats) -> None:
        self.null, self.parameters, self.size = null, len(null), len(null) + 1
        self.chunk = max(2**17 // self.size, 64)

    def add(self, totals: Floats, rows: Rows) -> Floats:
        return running_sums(totals, None, *(rows.values == np.arange(self.parameters)[:, None]))

    def weight(self, totals: Floats) -> Floats:
        rising = _rising(self.parameters * self.null[:, None], totals[1:]).sum(axis=0)
        weights: Floats = rising - _rising(self.parameters, totals[0])
        return weights - np.log(self.null).dot(totals[1:])  # type: ignore[no-any-return]

    def follow(self, totals: Floats, rows: Rows) -> Course:
        running, kinds = self.add(totals, rows), rows.values.astype(np.intp)
        before = running[kinds + 1, np.arange(rows.size)] - 1
        ratios = (self.parameters + before / self.null[kinds]) / (self.parameters + running[0] - 1)
        weights = np.log(ratios).cumsum() + self.weight(totals[:, None])
        return Course(running[0], weights, lambda at: running[:, at])

    def estimate(self, totals: Floats) -> Any:
        return totals[1:] / totals[0]

    def bounds(
        self, totals: Floats, weights: Floats, barrier: float, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        """Each share has its own interval, and they divide alpha equally."""
        ends = []
        for at, share in enumerate(self.null):
            one, sums = BetaMixture(share), totals[[0, at + 1]]
            level = barrier + math.log(self.parameters)
            ends.append(one.bounds(sums, one.weight(sums), level, low[at:], high[at:]))
        return np.vstack([end[0] for end in ends]), np.vstack([end[1] for end in ends])

    def looks(self, before: float, n: Floats) -> Any:
        return spaced_looks(before, n)

    def leap(self, rng: np.random.Generator, truth: Floats, trials: int, runs: int) -> Floats:
        return np.vstack([np.full(runs, float(trials)), rng.multinomial(trials, truth, runs).T])

    def effects(self) -> list[Floats]:
        """The first category's share changes, and the others make room in proportion."""
        first, rest = self.null[0], self.null[1:] / self.null[1:].sum()
        return [np.append(share, (1 - share) * rest) for share in BetaMixture(first).effects()]


def _rising(start: float | Floats, count: Floats) -> Floats:
    """The log of a rising factorial."""
    logs: Floats = gammaln(start + count) - gammaln(start)
    return logs


def _newton(excess: Callable[[Floats], tuple[Floats, Floats]], place: Floats) -> Floats:
    """The root of a concave function, on the same side of its peak as `place`."""
    for _ in range(50):
        value, slope = excess(place)
        place = place - (move := value / slope)
        if np.abs(move).max() < 1e-7:
            break
    return place


def _rate_end(count: Floats, exposure: Floats, level: Floats, side: int) -> Floats:
    """Solves count·log(rate) − exposure·rate = level."""
    best = count / exposure
    drop = np.maximum(np.log(best) - 1 - level / count, 1e-18)
    start = np.log1p(drop + np.sqrt(2 * drop)) if side > 0 else -np.sqrt(2 * drop)
    shift = _newton(lambda log: (log - np.expm1(log) + drop, -np.expm1(log)), start)
    return best * np.exp(np.maximum(shift, -600))
