"""Proof in plain Python that one more observation cannot end a test.

A NumPy call costs more than weighing one observation does. So a monitor puts single observations
by for as long as its guard admits them, and weighs them together later. A guard that has once
refused is thrown away.
"""

import math
from collections.abc import Callable
from typing import Protocol

from deciban.sequential.exact.barriers import Barriers

TOLERANCE = 1e-5
"""In nats: far more than the rounding by which a guard can differ from the real weight."""


class StepGuard(Protocol):
    def admits(self, value: float, arm: float) -> bool: ...


class SumGuard:
    """For a weight that depends on the number of observations and their sum."""

    def __init__(
        self,
        weight: Callable[[float, float], float],
        totals: list[float],
        origin: float,
        top: float,
    ) -> None:
        self.weight, self.origin, self.top = weight, origin, top - TOLERANCE
        self.n, self.total = totals

    def admits(self, value: float, arm: float) -> bool:
        self.n += 1.0
        self.total += value - self.origin
        return self.weight(self.n, self.total) < self.top


class StudentGuard:
    def __init__(self, scales: list[float], totals: list[float], null: float, top: float) -> None:
        self.variances, self.null = [scale**2 for scale in scales], null
        self.n, self.total, self.squares = totals
        self.top = len(scales) * math.exp(min(top - TOLERANCE, 600))

    def admits(self, value: float, arm: float) -> bool:
        self.n = n = self.n + 1.0
        self.total += (distance := value - self.null)
        self.squares += distance * distance
        explained, wealth = self.total * self.total / (self.squares + 1e-300), 0.0
        for variance in self.variances:
            spread = 1.0 + n * variance
            log = -0.5 * n * math.log1p(-explained * variance / spread)
            wealth += math.exp(log) / math.sqrt(spread) if log < 700.0 else math.inf
        return wealth < self.top


class DirichletGuard:
    def __init__(self, null: list[float], totals: list[float], room: float) -> None:
        self.null, self.n, self.counts = null, totals[0], totals[1:]
        self.room = room - TOLERANCE

    def admits(self, value: float, arm: float) -> bool:
        kind, size = int(value), len(self.null)
        self.room -= math.log((size + self.counts[kind] / self.null[kind]) / (size + self.n))
        self.n += 1.0
        self.counts[kind] += 1.0
        return self.room > 0.0


class PayoffGuard:
    """No gambler's log wealth grows by more than the stake times the sum of the payoffs."""

    def __init__(self, low: float, high: float, centre: float, scale: float) -> None:
        self.low, self.high, self.centre, self.scale, self.total = low, high, centre, scale, 0.0

    def admits(self, value: float, arm: float) -> bool:
        self.total += (value - self.centre) / self.scale
        return self.low < self.total < self.high


class ArmGuard:
    """As `PayoffGuard`, and also guards the test of the split."""

    def __init__(
        self, low: float, high: float, share: float, totals: list[float], split: StepGuard
    ) -> None:
        self.low, self.high, self.share, self.split, self.total = low, high, share, split, 0.0
        self.n, self.successes = totals[0], totals[2]

    def admits(self, value: float, arm: float) -> bool:
        self.n += 1.0
        self.total += (arm - self.share) * (value - (self.successes + 0.5) / self.n)
        self.successes += value
        return self.low < self.total < self.high and self.split.admits(arm, 0.0)


class WaldGuard:
    """Keeps the weight between the barriers as they will be after `lasts` more observations."""

    def __init__(self, rest: Barriers, step: Callable[[float], float], most: int) -> None:
        halfway = min(rest.upper / (rest.fall + 1e-99), -rest.lower / (rest.rise + 1e-99)) / 2
        self.step, self.weight, self.lasts = step, 0.0, int(max(min(most, halfway + 1), 0))
        self.low = rest.lower + rest.rise * self.lasts + TOLERANCE
        self.high = rest.upper - rest.fall * self.lasts - TOLERANCE

    def admits(self, value: float, arm: float) -> bool:
        self.weight += self.step(value)
        return self.low < self.weight < self.high


class OpenGuard:
    """Between planned looks nothing can end a test."""

    def admits(self, value: float, arm: float) -> bool:
        return True


class ChangeGuard:
    def __init__(self, weight: float, step: Callable[[float], float], top: float) -> None:
        self.weight, self.step, self.top = weight, step, top - TOLERANCE

    def admits(self, value: float, arm: float) -> bool:
        self.weight = max(self.weight + self.step(value), 0.0)
        return self.weight < self.top
