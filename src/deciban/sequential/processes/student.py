"""The scale-invariant t mixture (Lai 1976), for a normal mean whose deviation is unknown."""

import math

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.arrays import Flags
from deciban.core.scale import Floats
from deciban.sequential.exact.barriers import Barriers
from deciban.sequential.processes.guards import StepGuard, StudentGuard
from deciban.sequential.processes.process import (
    CHANGES,
    INFINITE,
    Course,
    Rows,
    SummedProcess,
    log_mean,
    running_sums,
)
from deciban.stats.search import edge

SCALES = np.array([0.1, 0.3, 1.0])
SHARES = np.full(3, 1 / 3)
FEWEST, PER_SKEWNESS = 30, 50
"""A verdict waits for so many values, and so many times their skewness squared: only then is the
mean of skewed values nearly normal."""


class StudentMixture(SummedProcess):
    """Totals: the number of observations, and sums of three powers of their distances from h0.

    A truth is a mean and a deviation.
    """

    size, span = 4, INFINITE
    name = "normal priors of 0.1, 0.3 and 1 deviations on the effect"

    def __init__(self, null: float) -> None:
        self.null, self.effects = null, [(null + change, 1.0) for change in CHANGES]

    def add(self, totals: Floats, rows: Rows) -> Floats:
        distances = rows.values - self.null
        return running_sums(totals, None, distances, squares := distances**2, squares * distances)

    def weight(self, totals: Floats) -> Floats:
        n, total, squares = totals[:3]
        return _weight(n, np.minimum(total**2 / np.maximum(n * squares, 1e-300), 1))

    def guard(self, totals: Floats, barrier: float) -> StepGuard:
        return StudentGuard(SCALES.tolist(), totals[:3].tolist(), self.null, barrier)

    def estimate(self, totals: Floats) -> float:
        return float(self.null + totals[1] / totals[0])

    def fitted(self, totals: Floats) -> tuple[float, float]:
        return self.estimate(totals), math.sqrt(_variance(totals))

    def follow(self, totals: Floats, rows: Rows) -> Course:
        course = super().follow(totals, rows)
        return course._replace(held=lambda at: course.n[at] < _needed(course.totals(at)))

    def crossings(
        self, totals: Floats, barriers: Barriers, slack: float
    ) -> tuple[Floats, Flags, Flags]:
        weights, above, below = super().crossings(totals, barriers, slack)
        return weights, above & (totals[0] >= FEWEST), below

    def hold(self, totals: Floats) -> str:
        if not totals[0] or totals[0] >= (needed := float(_needed(totals))):
            return ""
        if totals[0] < FEWEST:
            return f"it takes {FEWEST} values to see whether they are skewed"
        if math.isinf(needed):
            return "the values are all the same, and say nothing of their spread"
        return f"values this skewed need about {fmt.count(math.ceil(needed), 'observation')}"

    def bounds(
        self, totals: Floats, weights: Floats, barrier: float, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        n, variance = totals[0], _variance(totals)
        most = edge(np.zeros(len(n)), np.ones(len(n)), lambda share: _weight(n, share) >= barrier)
        bounded = (most < 1) & (n >= _needed(totals))
        reach = np.where(bounded, np.sqrt(variance * most / np.maximum(1 - most, 1e-18)), np.inf)
        mean = self.null + totals[1:2] / n
        return mean - reach, mean + reach

    def leap(
        self, rng: np.random.Generator, truth: tuple[float, float], trials: int, runs: int
    ) -> Floats:
        mean, sd = truth
        total = rng.normal(trials * (mean - self.null), sd * math.sqrt(trials), runs)
        scatter = 2 * sd**2 * rng.standard_gamma((trials - 1) / 2, runs)
        return np.array([np.full(runs, float(trials)), total, total**2 / trials + scatter])


def _weight(n: Floats, explained: Floats) -> Floats:
    """`explained` is the share of the squares about h0 that the mean accounts for."""
    size = n * SCALES[:, None] ** 2
    return log_mean(-(np.log1p(size) + n * np.log1p(-explained * size / (1 + size))) / 2, SHARES)


def _variance(totals: Floats) -> Floats:
    variance: Floats = np.maximum(totals[2] / totals[0] - (totals[1] / totals[0]) ** 2, 0)
    return variance


def _needed(totals: Floats) -> Floats:
    """How many values a verdict needs; no number will do while they are all the same."""
    (_, mean, square, cube), variance = totals / totals[0], _variance(totals)
    is_measured = variance > 1e-7 * square  # or else rounding swamps the third moment
    spread = np.sqrt(np.where(is_measured, variance, 1))
    skewness = np.where(is_measured, cube - 3 * mean * square + 2 * mean**3, 0) / spread**3
    needed = np.maximum(PER_SKEWNESS * skewness**2, FEWEST)
    return np.where(variance > 1e-14 * square, needed, np.inf)
