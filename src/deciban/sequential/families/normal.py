"""Normal measurements, whose deviation may be unknown."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from deciban.core.scale import Floats
from deciban.sequential.exact import quadrature
from deciban.sequential.exact.barriers import Barriers, Detail, Stops
from deciban.sequential.exact.walk import Method, RandomWalk, SumWalk
from deciban.sequential.families.family import Family
from deciban.sequential.inputs import SIGMA
from deciban.sequential.processes.conjugate import PRIOR_SIZE, MeanMixture
from deciban.sequential.processes.maths import SCALARS, Maths
from deciban.sequential.processes.process import INFINITE, Process, Rows, running_sums
from deciban.sequential.processes.student import StudentMixture
from deciban.stats.intervals import mean_square_quantile

WIDE = 2.326
"""The deviate, for a p of 1%, at which values vary more than the plan says."""


class NormalFamily(Family):
    name, summary = "normal", "Normal measurements"
    assumes = (
        "Observations are independent, with one mean throughout. A verdict waits while they vary "
        "more than a stated deviation allows or, without one, until their skew no longer matters."
    )
    inputs, example, has_walk = (*Family.inputs, SIGMA), ("100", "105", "15"), True

    def check(self) -> None:
        if self.h1 is not None:
            self.require(SIGMA, "add " + SIGMA.mention("S") + ", or leave h1 out if it is unknown")
        super().check()

    def walk(self) -> RandomWalk:
        return NormalWalk(self.h0, self.h1, self.terms.sigma or 1)

    def process(self) -> Process:
        sigma = self.terms.sigma
        return NormalMixture(self.h0, sigma) if sigma else StudentMixture(self.h0)

    def read_truth(self, truth: Any) -> Any:
        return super().read_truth(truth) if self.terms.sigma else self.read_spread(truth, 1.0)

    def axis(self, truths: Sequence[Any]) -> tuple[str, list[float]]:
        title, places = super().axis(truths)
        return title if self.terms.sigma else f"{title}, if the deviation is 1", places

    def effect(self, value: Any) -> str:
        return self.truth(value) if self.terms.sigma else f"{value[0] - self.h0:+.2g} deviations"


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

    def deviate(self, n: float, seen: float, truth: float, upward: bool) -> float:
        return (seen - truth if upward else truth - seen) * math.sqrt(n) / self.sigma

    def fixed_cuts(self, n: int, alpha: float, beta: float) -> tuple[float, float]:
        sd = abs(self.per_unit) * self.sigma * math.sqrt(n)
        return -sd * (sd / 2 + scipy.special.ndtri(alpha)), sd * (
            sd / 2 + scipy.special.ndtri(beta)
        )

    def method(self, barriers: Barriers) -> Method:
        grouped = quadrature.group_size(barriers, (self.per_unit * self.sigma) ** 2) > 1
        return Method("quadrature", 2e-4 if grouped else 0.0)

    def _stops(self, barriers: Barriers, truth: float, detail: Detail) -> Stops:
        return quadrature.stops(barriers, *self.moments(truth))


class NormalMixture(MeanMixture):
    """A third total is the sum of the squares, which checks sigma."""

    size, span, trusts_variance = 3, INFINITE, True
    name = "a normal prior on the mean, with half of sigma as its deviation"

    def __init__(self, null: float, sigma: float) -> None:
        super().__init__(null, sigma)
        self.origin, self.sigma = null, sigma

    def add(self, totals: Floats, rows: Rows) -> Floats:
        distances = rows.values - self.origin
        return running_sums(totals, None, distances, distances * distances)

    def dispersion(self, totals: Floats) -> Floats:
        """By the chi-squared test. A false alarm from skewed values rests on a few large ones, and
        they show here."""
        n, total, squares = totals[:3]
        freedom = np.maximum(n - 1, 1)
        ratio = (squares - total * total / np.maximum(n, 1)) / freedom / self.sigma**2
        return np.where(ratio > mean_square_quantile(WIDE, freedom), ratio, 1.0)

    def formula(self, n: Any, total: Any, maths: Maths = SCALARS) -> Any:
        distance = total / self.sigma
        return (distance * distance / (n + PRIOR_SIZE) - maths.log1p(n / PRIOR_SIZE)) / 2

    def bounds(
        self, totals: Floats, weights: Floats, barrier: float, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        n, total = totals[:2, None] / self.dispersion(totals)
        reach = self.sigma * np.sqrt((n + PRIOR_SIZE) * (2 * barrier + np.log1p(n / PRIOR_SIZE)))
        return self.null + (total - reach) / n, self.null + (total + reach) / n

    def leap(self, rng: np.random.Generator, truth: float, trials: int, runs: int) -> Floats:
        sums = rng.normal(trials * (truth - self.null), self.sigma * math.sqrt(trials), runs)
        return np.array([np.full(runs, float(trials)), sums])
