"""Counts of events."""

import math
from functools import partial
from typing import Any

import numpy as np
import scipy

from deciban.core.scale import Floats
from deciban.sequential.exact import counts
from deciban.sequential.exact.count_walk import CountWalk
from deciban.sequential.exact.walk import RandomWalk
from deciban.sequential.families.family import COUNTS, RAREST, Domain, Family
from deciban.sequential.processes.conjugate import PRIOR_SIZE, Solved, rate_end
from deciban.sequential.processes.maths import SCALARS, Maths
from deciban.sequential.processes.process import Process


class PoissonFamily(Family):
    name, summary, parameter = "poisson", "Counts of events", "rate"
    assumes = "Counts are independent and Poisson: they vary no more than chance allows."
    example, limits, has_walk = ("2", "3"), (RAREST, 1e9), True
    values, trials = COUNTS, Domain(0, 1e15, False, "an exposure of 0 or more")

    def walk(self) -> RandomWalk:
        return PoissonWalk(self.h0, self.h1)

    def process(self) -> Process:
        return GammaMixture(self.h0)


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
        return float(scipy.special.gammainc(count, n * mean)) if count > 0 else 1.0

    def fall_short(self, count: int, n: int, mean: float) -> float:
        return float(scipy.special.gammaincc(count, n * mean)) if count > 0 else 0.0

    def _counted(self, truth: float) -> tuple[float, float, Any]:
        return self.per_unit, self.per_step, partial(counts.poisson, truth)


class GammaMixture(Solved):
    span = (0.0, math.inf)

    def __init__(self, null: float) -> None:
        super().__init__(null, min(null, math.sqrt(null)))
        self.shape = max(1, PRIOR_SIZE * null)
        self.name = f"a gamma prior of shape {self.shape:.4g} on the rate"

    def formula(self, n: Any, total: Any, maths: Maths = SCALARS) -> Any:
        shape, expected = self.shape, n * self.null
        spent = shape * maths.log1p(expected / shape) + total * maths.log(shape + expected)
        return maths.log_gamma(shape + total) - math.lgamma(shape) - spent + expected

    def likelihood(self, n: Floats, total: Floats, mean: float) -> Floats:
        return total * math.log(mean) - n * mean

    def end(self, n: Floats, total: Floats, level: Floats, side: int) -> Floats:
        inside = rate_end(np.maximum(total, 1), n, level, side)
        return np.where(total == 0, 0 if side < 0 else -level / n, inside)

    def leap(self, rng: np.random.Generator, truth: float, trials: int, runs: int) -> Floats:
        counts = rng.poisson(min(trials * truth, 1e18), runs)
        return np.array([np.full(runs, float(trials)), counts])

    def lump(self, truth: float) -> float:
        return max(1 / max(truth, 1e-18), 1)
