"""What a plan says of its arms, and the weight that one comparison then has."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from deciban.core.scale import Floats
from deciban.sequential.processes.guards import TOLERANCE
from deciban.sequential.processes.maths import ARRAYS, SCALARS, Maths, newton
from deciban.sequential.processes.split import SPLIT_BARRIER, SPLIT_PRIOR

UNTUNED = 250.0
"""The information that the prior is worth if no effect is planned: 1,000 units, split evenly."""
PEAKED = 0.8
"""The part of the prior that peaks at the planned effect, in either direction."""


@dataclass
class Comparison:
    """Its formulas take arrays or, with `SCALARS`, single numbers."""

    shares: tuple[float, ...]
    is_binary: bool
    margin: float
    effect: float
    """The difference to detect, counted from the margin, or 0 for any."""
    variance: float
    """Of one value, or 0 if the plan does not say."""
    is_stated: bool
    """Whether the weight is of that effect against none, rather than of any effect."""
    is_adjusted: bool
    """Whether rows carry B's share or a covariate."""
    is_pooled: bool
    """Whether z is the usual one of the arms' totals, as a few planned looks allow."""
    way: int
    """−1 if lower is better."""
    lower: float
    """The barrier."""

    def __post_init__(self) -> None:
        self.share = self.shares[1] / (self.shares[0] + self.shares[1])
        self.prior, self.is_peaked = UNTUNED, False
        if self.variance and self.effect:
            self.is_peaked = not (self.margin or self.is_stated)
            self.prior = (2 if self.is_peaked else 1) * self.variance / self.effect**2

    def score(self, sums: Any, maths: Maths = ARRAYS) -> tuple[Any, Any, Any]:
        """z of a gain, counted from the margin; I; and V."""
        total, spread, information = sums[0], maths.maximum(sums[1], sums[2]), sums[3]
        if self.margin:
            least = self.variance * information
            if self.is_binary:  # the most that a loss of the margin could add to what is seen
                least = sums[2] + self.margin * max(self.share, 1 - self.share) * information
            spread = maths.maximum(spread, least)
            total = (total + self.margin * information) * (spread > 0)
        z = total / maths.sqrt(spread + 1e-300)
        return z if self.way > 0 else -z, information, spread

    def progress(self, information: Any, spread: Any, maths: Maths = ARRAYS) -> Any:
        """The square of the z that the planned effect should have made by now."""
        variance = maths.maximum(spread / (information + 1e-300), self.variance or 1e-300)
        return self.effect**2 * information / variance

    def weigh(self, z: Any, information: Any, spread: Any, maths: Maths = ARRAYS) -> Any:
        """Against a margin only a high z counts. Otherwise an effect of either sign does."""
        if self.is_stated:
            progress = self.progress(information, spread, maths)
            gain = z * maths.sqrt(progress)
            if not self.margin:  # log cosh
                gain = abs(gain) + maths.log(0.5 + 0.5 * maths.exp(-2 * abs(gain)))
            return gain - progress / 2
        weight = self.mixed(z * z, information, maths)
        if self.margin:
            shrunk = z * maths.sqrt(information / (information + self.prior))
            weight += maths.log_ndtr(shrunk) + math.log(2)
        return weight

    def mixed(self, square: Any, information: Any, maths: Maths = ARRAYS) -> Any:
        """The mixture at z² = `square`, which it overwrites. The prior is normal, and its peaked
        part is that times the square of the effect (Johnson and Rossell 2010)."""
        rest = self.prior / (information + self.prior)
        square *= 1 - rest
        if self.is_peaked:
            rest *= (1 - PEAKED + PEAKED * rest * (1 + square)) ** 2
        square += maths.log(rest)
        square *= 0.5
        return square

    def reach(self, information: Floats, barrier: float) -> Floats:
        """The z at which the mixture meets a barrier."""
        rest = self.prior / (information + self.prior)
        level, peaked = 2 * barrier - np.log(rest), PEAKED if self.is_peaked else 0

        def excess(square: Floats) -> tuple[Floats, Floats]:
            factor = 1 - peaked + peaked * rest * (1 + square)
            return square + 2 * np.log(factor) - level, 1 + 2 * peaked * rest / factor

        return np.sqrt(newton(excess, np.zeros_like(level)) / (1 - rest))


class ContrastGuard:
    """`sums` holds the parts of each comparison, and `total` is the sum of all the values."""

    def __init__(
        self, plan: Comparison, n: float, total: float, sums: list[list[float]], upper: float
    ) -> None:
        self.plan, self.n, self.total, self.sums = plan, float(n), float(total), sums
        handicap = math.log(len(sums))
        self.low, self.high = plan.lower + handicap + TOLERANCE, upper + handicap - TOLERANCE
        self.harmless = 0.0 if plan.margin or plan.is_stated else 2.0 * self.high
        """The z² below which no mixture reaches the barrier, as none weighs more than z²/2."""

    def admits(self, value: float, arm: float) -> bool:
        plan, residual = self.plan, value - self.total / self.n if self.n else 0.0
        self.n, self.total = self.n + 1.0, self.total + value
        information = plan.share * (1.0 - plan.share)
        surplus = 1.0 - plan.share if arm else -plan.share
        payoff = surplus * residual
        for sums in [self.sums[int(arm) - 1]] if arm else self.sums:
            sums[0] += payoff
            sums[1] += payoff * payoff
            sums[2] += information * residual * residual
            sums[3] += information
            sums[4] += surplus
            if sums[4] * sums[4] >= 2.0 * SPLIT_BARRIER * (sums[3] + SPLIT_PRIOR):
                return False
        for sums in self.sums:
            if sums[0] * sums[0] >= self.harmless * sums[2]:
                return bool(self.low < self._weight() < self.high)
        return True

    def _weight(self) -> Any:
        plan = self.plan
        if len(self.sums) == 1:
            z, information, spread = plan.score(self.sums[0], SCALARS)
            return plan.weigh(z, information, spread, SCALARS)
        scores = [plan.score(sums, SCALARS) for sums in self.sums]
        if plan.margin:
            return max(plan.weigh(*score, SCALARS) for score in scores)
        gain = max(plan.weigh(max(z, 0.0), i, v, SCALARS) for z, i, v in scores)
        return max(gain, min(plan.weigh(min(z, 0.0), i, v, SCALARS) for z, i, v in scores))
