"""Yes-or-no outcomes."""

import math
from functools import partial
from typing import Any

import numpy as np
import scipy

from deciban.core.notation import parse_probability
from deciban.core.scale import Floats
from deciban.sequential.exact import counts
from deciban.sequential.exact.count_walk import CountWalk
from deciban.sequential.exact.walk import RandomWalk
from deciban.sequential.families.family import BINARY, RAREST, TOSSES, Family, hypotheses
from deciban.sequential.processes.conjugate import Solved
from deciban.sequential.processes.maths import SCALARS, Maths, newton
from deciban.sequential.processes.process import Course, Places, Process, Rows, rarity, running_sum


class BernoulliFamily(Family):
    name, summary, parameter = "bernoulli", "Yes-or-no outcomes", "rate"
    assumes = "Observations are independent, with one rate throughout."
    inputs, example = hypotheses(parse_probability), ("50%", "70%")
    limits, values, trials = (RAREST, 1 - RAREST), BINARY, TOSSES
    is_share = has_walk = True

    def walk(self) -> RandomWalk:
        return BernoulliWalk(self.h0, self.h1)

    def process(self) -> Process:
        return BetaMixture(self.h0)


class BernoulliWalk(CountWalk):
    def variance(self, mean: float) -> float:
        return mean * (1 - mean)

    def natural(self, mean: float) -> float:
        return math.log(mean) - math.log1p(-mean)

    def mean(self, natural: float) -> float:
        return float(scipy.special.expit(natural))

    def log_partition(self, mean: float) -> float:
        return -math.log1p(-mean)

    def draw(self, rng: np.random.Generator, truth: float, size: int, trials: int) -> Floats:
        return self.weigh(rng.binomial(trials, truth, size).astype(float), trials)

    def reach(self, count: int, n: int, mean: float) -> float:
        inside = 0 < count <= n
        return float(scipy.special.betainc(count, n + 1 - count, mean) if inside else count <= 0)

    def fall_short(self, count: int, n: int, mean: float) -> float:
        inside = 0 < count <= n
        return float(scipy.special.betaincc(count, n + 1 - count, mean) if inside else count > 0)

    def _counted(self, truth: float) -> tuple[float, float, Any]:
        if self.h0 + self.h1 <= 1:
            return self.per_unit, self.per_step, partial(counts.binomial, truth)
        # The rarer outcome moves the barriers less often.
        return -self.per_unit, self.per_step + self.per_unit, partial(counts.binomial, 1 - truth)


class BetaMixture(Solved):
    span = (0.0, 1.0)

    def __init__(self, null: float) -> None:
        super().__init__(null, unit := min(null, 1 - null))
        self.a, self.b = null / unit, (1 - null) / unit
        self.name = f"a beta({self.a:.4g}, {self.b:.4g}) prior on the rate"
        self._log_beta = math.lgamma(self.a) + math.lgamma(self.b) - math.lgamma(self.a + self.b)
        self._log_miss = math.log1p(-null)
        self._logit = math.log(null) - self._log_miss

    def formula(self, n: Any, total: Any, maths: Maths = SCALARS) -> Any:
        a, b, log_gamma = self.a, self.b, maths.log_gamma
        beta = log_gamma(a + total) + log_gamma(n - total + b) - log_gamma(a + b + n)
        return beta - self._log_beta - total * self._logit - n * self._log_miss

    def follow(self, totals: Floats, rows: Rows) -> Course:
        if rows.trials is not None:
            return super().follow(totals, rows)
        before, successes = totals.tolist()
        n, surprise = np.arange(before + 1, before + rows.size + 1), rows.values - self.null
        # Each toss multiplies by its predicted chance over its chance under h0: one logarithm.
        surplus = running_sum(surprise, successes - before * self.null)
        ratio = surplus - surprise
        ratio *= surprise
        ratio /= np.add(n, self.a + self.b - 1, out=surprise)
        ratio *= 1 / (self.null * (1 - self.null))
        ratio += 1.0
        weights = running_sum(np.log(ratio, out=ratio), self.formula(before, successes))

        def totals_at(at: Places) -> Floats:
            return np.array([n[at], np.abs(np.rint(surplus[at] + n[at] * self.null))])

        return Course(n, weights, totals_at)

    def likelihood(self, n: Floats, total: Floats, mean: float) -> Floats:
        mean = min(max(mean, 1e-300), 1 - 1e-16)
        return total * math.log(mean / (1 - mean)) + n * math.log1p(-mean)

    def end(self, n: Floats, total: Floats, level: Floats, side: int) -> Floats:
        hits = np.clip(total, 0.5, n - 0.5)
        best = hits * np.log(hits / n) + (n - hits) * np.log1p(-hits / n)
        at_edge = hits != total
        level_inside = np.where(at_edge, best - 1, level)

        def excess(logit: Floats) -> tuple[Floats, Floats]:
            softplus = np.log1p(np.exp(-np.abs(logit))) + np.maximum(logit, 0)
            return hits * logit - n * softplus - level_inside, hits - n * np.exp(logit - softplus)

        reach = np.sqrt(2 * np.maximum(best - level_inside, 1e-9) * n / (hits * (n - hits)))
        inside = scipy.special.expit(newton(excess, np.log(hits / (n - hits)) + side * reach))
        none, every = (0, np.exp(level / n)) if side < 0 else (-np.expm1(level / n), 1)
        return np.where(total == 0, none, np.where(total == n, every, inside))

    def leap(self, rng: np.random.Generator, truth: float, trials: int, runs: int) -> Floats:
        return np.array([np.full(runs, float(trials)), rng.binomial(trials, truth, runs)])

    def lump(self, truth: float) -> float:
        return rarity(truth)
