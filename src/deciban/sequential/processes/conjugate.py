"""Likelihood ratios averaged over a conjugate prior centred on h0 (Robbins 1970).

The interval holds every value against which the same average has not reached the barrier. For a
normal mean the prior is centred on each value in turn, which makes the interval symmetric.
"""

from abc import abstractmethod
from typing import Any

import numpy as np

from deciban.core.scale import Floats
from deciban.sequential.processes.guards import StepGuard, SumGuard
from deciban.sequential.processes.maths import ARRAYS, SCALARS, Maths, newton
from deciban.sequential.processes.process import CHANGES, Places, Rows, SummedProcess, running_sums

PRIOR_SIZE = 4
"""How many observations the prior of a mean is worth. Effects of half a deviation are typical."""


class MeanMixture(SummedProcess):
    """Totals: the number of observations, and their sum less `origin` for each."""

    size = 2

    def __init__(self, null: float, unit: float) -> None:
        """`unit` is the size of the effects to try a plan at."""
        self.null, self.effects = null, [null + change * unit for change in CHANGES]

    @abstractmethod
    def formula(self, n: Any, total: Any, maths: Maths = SCALARS) -> Any:
        """The weight."""

    def weight(self, totals: Floats) -> Floats:
        weights: Floats = self.formula(totals[0], totals[1], ARRAYS)
        return weights

    def guard(self, totals: Floats, barrier: float) -> StepGuard:
        return SumGuard(self.formula, totals[:2].tolist(), self.origin, barrier)

    def add(self, totals: Floats, rows: Rows) -> Floats:
        return running_sums(totals, rows.trials, rows.values)

    def estimate(self, totals: Floats) -> float:
        return self.origin + float(totals[1] / totals[0])

    def looks(self, before: float, n: Floats) -> Places:
        return slice(0, len(n))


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


def rate_end(count: Floats, exposure: Floats, level: Floats, side: int) -> Floats:
    """Solves count·log(rate) − exposure·rate = level."""
    best = count / exposure
    drop = np.maximum(np.log(best) - 1 - level / count, 1e-18)
    start = np.log1p(drop + np.sqrt(2 * drop)) if side > 0 else -np.sqrt(2 * drop)
    shift = newton(lambda log: (log - np.expm1(log) + drop, -np.expm1(log)), start)
    return best * np.exp(np.maximum(shift, -600))
