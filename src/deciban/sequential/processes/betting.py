"""Evidence by betting (Waudby-Smith and Ramdas 2024): the mean wealth of gamblers against h0.

Each stakes a fixed amount on a payoff whose mean is 0 under h0, so nothing else is assumed.
The interval asks how they would have fared against other values. A second-order lower bound on
that wealth needs only two more sums for each gambler, and is exact at h0.
"""

import math
from abc import abstractmethod
from typing import Any

import numpy as np

from deciban.core.scale import Floats
from deciban.sequential.processes.guards import TOLERANCE
from deciban.sequential.processes.process import (
    Course,
    Places,
    Process,
    Rows,
    log_mean,
)
from deciban.sequential.processes.wealth import BLOCK, grow
from deciban.stats.search import edge


class Betting(Process):
    """Totals: `plain` sums, then for each stake its Σ log f, Σ 1/f and Σ 1/f², f being a factor."""

    chunk = 264 * BLOCK
    plain: int

    def __init__(self, stakes: Floats, shares: Floats) -> None:
        self.stakes, self.shares = stakes, shares / shares.sum()
        self.size = self.plain + 3 * len(stakes)

    @abstractmethod
    def play(self, totals: Floats, rows: Rows) -> tuple[Floats, Floats]:
        """The plain totals after each row, and each row's payoff."""

    @abstractmethod
    def sensitivity(
        self, n: Floats, inverses: Floats, squares: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Against another value a factor is f·(1 + v·shift). Gives Σ v, Σ v² and the largest v."""

    @abstractmethod
    def shift(self, value: Floats) -> Floats:
        """For each stake, how much easier `value` is to bet against than h0."""

    def parts(self, totals: Floats) -> list[Floats]:
        return np.split(totals[self.plain : self.plain + 3 * len(self.stakes)], 3)

    def wealth(self, totals: Floats) -> Floats:
        """The log wealth of each gambler."""
        return totals[self.plain : self.plain + len(self.stakes)]

    def weight(self, totals: Floats) -> Floats:
        return log_mean(self.wealth(totals), self.shares)

    def leaning(self, totals: Floats) -> float:
        return float(self.stakes[self.wealth(totals).argmax()])

    def safe_payoffs(self, totals: Floats, barrier: float) -> tuple[float, float]:
        """Limits on the sum of further payoffs, within which each gambler gains less than an equal
        part of what the barrier leaves."""
        left = -math.expm1(float(self.weight(totals)) - barrier + TOLERANCE)
        if left <= 0:
            return 0.0, 0.0
        parts = barrier + np.log(left / len(self.stakes) / self.shares)
        limits = np.logaddexp(0, parts - self.wealth(totals)) / self.stakes
        return float(limits[self.stakes < 0].max()), float(limits[self.stakes > 0].min())

    def follow(self, totals: Floats, rows: Rows) -> Course:
        plain, payoffs = self.play(totals[: self.plain], rows)
        logs, inverses, squares = (part[:, None] for part in self.parts(totals))
        weights = np.empty((math.ceil(rows.size / BLOCK), BLOCK))
        starts, growth = grow(payoffs, self.stakes, self.shares, logs[:, 0], weights)

        def totals_at(places: Places) -> Floats:
            at = np.arange(rows.size)[places]
            block, place = np.divmod(at, BLOCK)
            terms = self.stakes[:, None] * payoffs[: at[-1] + 1]
            np.reciprocal(np.add(terms, 1, out=terms), out=terms)
            edges = np.append(0, at[:-1] + 1)
            first = inverses + np.add.reduceat(terms, edges, axis=1).cumsum(axis=1)
            second = np.add.reduceat(np.square(terms, out=terms), edges, axis=1).cumsum(axis=1)
            wealth = starts[:, block] + np.log(growth[place, :, block].T)
            return np.vstack([plain[:, at], wealth, first, squares + second])

        carried = totals.copy()
        carried[: self.plain] = plain[:, -1]
        self.wealth(carried)[:] = starts[:, -1] + np.log(growth[(rows.size - 1) % BLOCK, :, -1])
        return Course(plain[0], weights.ravel()[: rows.size], totals_at, carried)

    def bounds(
        self, totals: Floats, weights: Floats, barrier: float, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        both = np.tile(totals, 2)
        logs, inverses, squares = self.parts(both)
        linear, quadratic, largest = self.sensitivity(both[0], inverses, squares)
        # The bound is a parabola, while the wealth itself only grows with the shift.
        vertex = np.maximum(linear, 0) / np.maximum(quadratic, 1e-300)
        sides = np.array([self.stakes > 0, self.stakes < 0]) * self.shares
        way = np.repeat([1, -1], totals.shape[1])
        outside, inside = (
            np.repeat(ends, totals.shape[1]) for ends in (self.span, self.span[::-1])
        )

        def is_beaten(value: Floats) -> Any:
            shift = np.minimum(self.shift(value), vertex)
            worst = np.maximum(-shift * largest, 0)
            bend = 0.5 + worst / (3 * np.maximum(1 - worst, 1e-18))
            bound = logs + shift * (linear - bend * shift * quadratic)
            top = bound.max(axis=0)
            above, below = sides @ np.exp(bound - top)
            return (top + np.log(above + below) >= barrier) & (way * (above - below) > 0)

        found = edge(inside, outside, is_beaten, 44)
        return found[None, way > 0], found[None, way < 0]
