"""Waiting times."""

import math
from typing import Any

import numpy as np
import scipy

from deciban.core.errors import DecibanError
from deciban.core.scale import Floats
from deciban.sequential.exact import arrivals
from deciban.sequential.exact.barriers import Barriers, Detail, Stops
from deciban.sequential.exact.walk import APPROXIMATE, Method, RandomWalk, SumWalk, deviate_of
from deciban.sequential.families.family import LARGEST, Domain, Family
from deciban.sequential.processes.conjugate import PRIOR_SIZE, Solved, rate_end
from deciban.sequential.processes.maths import SCALARS, Maths
from deciban.sequential.processes.process import Process


class ExponentialFamily(Family):
    name, summary = "exponential", "Waiting times"
    assumes = "Waits are independent and exponential, and none is cut short."
    example, limits, has_walk = ("10", "15"), (1e-50, 1e50), True
    values = Domain(0, LARGEST, False, "a time of 0 or more")

    def walk(self) -> RandomWalk:
        return ExponentialWalk(self.h0, self.h1)

    def process(self) -> Process:
        return WaitMixture(self.h0, self.h0)

    def read_truth(self, truth: Any) -> Any:
        if not (mean := super().read_truth(truth)):
            raise DecibanError("a mean wait cannot be 0")
        return mean


class ExponentialWalk(SumWalk):
    def between(self, share: float) -> float:
        return float(self.h0 * (self.h1 / self.h0) ** share)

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

    def deviate(self, n: float, seen: float, truth: float, upward: bool) -> float:
        return deviate_of(
            (scipy.special.gammaincc if upward else scipy.special.gammainc)(n, n * seen / truth)
        )

    def fixed_cuts(self, n: int, alpha: float, beta: float) -> tuple[float, float]:
        tails = scipy.special.gammainccinv, scipy.special.gammaincinv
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


class WaitMixture(Solved):
    span = (0.0, math.inf)
    name = f"a gamma prior of shape {PRIOR_SIZE} on the rate"

    def formula(self, n: Any, total: Any, maths: Maths = SCALARS) -> Any:
        shape, waited = PRIOR_SIZE, total / self.null
        spent = shape * maths.log1p(waited / shape) + n * maths.log(shape + waited)
        return maths.log_gamma(shape + n) - math.lgamma(shape) - spent + waited

    def likelihood(self, n: Floats, total: Floats, mean: float) -> Floats:
        return -n * math.log(mean) - total / mean

    def end(self, n: Floats, total: Floats, level: Floats, side: int) -> Floats:
        # Waits that all round to 0 say nothing of how short they are.
        ends = 1 / rate_end(n, np.where(total > 0, total, self.null), level, -side)
        return np.where(total > 0, ends, 0 if side < 0 else np.exp(np.minimum(-level / n, 700)))

    def leap(self, rng: np.random.Generator, truth: float, trials: int, runs: int) -> Floats:
        return np.array([np.full(runs, float(trials)), rng.gamma(trials, truth, runs)])
