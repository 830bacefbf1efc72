"""Walks on tosses and on Poisson counts."""

import math
from abc import abstractmethod
from functools import partial
from typing import Any

import scipy

from deciban.sequential.exact import lattice
from deciban.sequential.exact.barriers import Barriers, Detail, Stops
from deciban.sequential.exact.walk import APPROXIMATE, Method, SumWalk, deviate_of
from deciban.stats.search import first_true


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

    def deviate(self, n: Any, seen: float, truth: float, upward: bool) -> float:
        count = round(n * seen)
        return deviate_of(
            self.reach(count, n, truth) if upward else self.fall_short(count + 1, n, truth)
        )

    def _sides(self, alpha: float, beta: float) -> tuple[float, float, float, float]:
        """The lower mean and the error allowed under it, then the same for the higher."""
        rising = self.h0 < self.h1
        return (self.h0, alpha, self.h1, beta) if rising else (self.h1, beta, self.h0, alpha)

    def _critical(self, n: int, mean: float, error: float) -> int:
        guess = n * mean - scipy.special.ndtri(error) * math.sqrt(n * self.variance(mean))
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
