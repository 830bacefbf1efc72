"""Each arm against the first, for any outcome, with no assumption but the randomisation.

A comparison keeps S = Σ (arm − share)(value − prediction), the prediction coming from earlier units
and from the unit's covariate. The mean of S is the difference times the information,
I = Σ share(1 − share). Its variance V is the larger of its own sum of squares and of that sum's
expectation under randomisation: with the first alone, a small arm that has not yet met a large
value raises a false alarm.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from deciban.core.arrays import Flags, Integers
from deciban.core.scale import Floats
from deciban.sequential.exact.barriers import Barriers
from deciban.sequential.processes.comparison import Comparison, ContrastGuard
from deciban.sequential.processes.guards import StepGuard
from deciban.sequential.processes.payoffs import ABOVE, TOTAL, Addend, batch_terms, unit_terms
from deciban.sequential.processes.process import (
    INFINITE,
    Course,
    Places,
    Process,
    Rows,
    running_sum,
)
from deciban.sequential.processes.split import (
    DOUBTFUL,
    UNEVEN,
    could_be_broken,
    is_broken,
    is_uneven,
)

FEW, ENOUGH = 8, 400
"""Values on either side of the mean: for an interval, and to know a variance."""
PARTS = 6
"""Of a comparison: S, its squares, their expectation, I, and the split's surplus and variance."""


class Contrasts(Process):
    """Totals: the number of units, the `PARTS`, each arm's units and then its sum, and five sums
    over all arms. A truth is the means of A and of one other arm, and perhaps a deviation."""

    null, narrows = 0.0, False
    name = "the difference between the arms, measured against its own spread"

    def __init__(self, plan: Comparison, effects: list[Any], batched: bool) -> None:
        self.plan, self.effects, self.count, self.share = (
            plan,
            effects,
            len(plan.shares),
            plan.share,
        )
        self.parameters = others = self.count - 1
        self.size = 1 + PARTS * others + 2 * self.count + 5
        self.span = (-1.0, 1.0) if plan.is_binary else INFINITE
        self.first_chunk, self.chunk = 2**14, 2**15 // others // 8 * 8
        if batched:  # a chunk must hold whole batches
            self.first_chunk = self.chunk = 2**11 * self.count
        self.runs = max(4000 // others, 1000)
        # Too small a variance is itself evidence against a margin, or for no difference.
        self._needs_variance = not plan.is_binary and (bool(plan.margin) or plan.is_stated)

    def parts(self, totals: Floats, count: int = PARTS) -> Floats:
        """By part, comparison and column."""
        return totals[1 : 1 + count * self.parameters].reshape(count, self.parameters, -1)

    def follow(self, totals: Floats, rows: Rows) -> Course:
        gather = unit_terms if rows.trials is None else batch_terms
        size, terms = gather(totals, rows, self.count, self.share)
        # Only what the weight needs is summed for every row.
        eager = 1 + 4 * self.parameters
        head, steps = np.empty((eager, size)), np.arange(1.0, size + 1)
        for at, (running, total, term) in enumerate(zip(head, totals, terms, strict=False)):
            if isinstance(term, float):
                np.multiply(steps, term, out=running)
                running += total
            elif term is terms[at - 1]:
                np.add(head[at - 1], total - totals[at - 1], out=running)
            else:
                running_sum(term, total, running)

        def sums_at(at: Integers, first: int, last: int | None = None) -> Floats:
            return totals[first:last, None] + _sums_at(terms[first:last], at)

        def totals_at(places: Places) -> Floats:
            at = np.arange(size)[places] if isinstance(places, slice) else places % size
            return np.concatenate([head[:, at], sums_at(at, eager)])

        def split_at(at: Integers) -> Floats:
            return sums_at(at, eager, eager + 2 * self.parameters).reshape(2, self.parameters, -1)

        def held(at: Integers) -> Flags:
            waits = is_uneven(*split_at(at)).any(axis=0)
            if self._needs_variance:
                waits |= self._awaits_variance(totals_at(at))
            return np.asarray(waits)

        def broken() -> Integers:
            # The split moves by at most 1 a unit, so a glance now and then will mostly do.
            if rows.trials is None:
                at = _glances(totals[0] * self.share * (1 - self.share), self.share, size)
                surplus, variance = split_at(at[:-1])
                if not could_be_broken(np.abs(surplus) + (at[1:] - at[:-1]), variance):
                    return at[:0]
            return np.flatnonzero(is_broken(*split_at(np.arange(size))))

        return Course(head[0], self.weight(head), totals_at, None, held, broken)

    def sums(self, totals: Floats) -> Floats:
        """S, its squares, their expectation and I. Simulated totals hold nothing more."""
        parts = self.parts(totals, 4)
        if not self.plan.is_pooled or len(totals) < self.size:
            return parts
        units, sums = totals[-5 - 2 * self.count : -5].reshape(2, self.count, -1)
        means, pairs = sums / np.maximum(units, 1), np.maximum(units[0] + units[1:], 1)
        information = units[0] * units[1:] / pairs
        variances = parts[1:3] / np.maximum(parts[3], 1e-300)
        if self.plan.is_binary:
            pooled, each = (sums[0] + sums[1:]) / pairs, means * (1 - means) / np.maximum(units, 1)
            variances = np.array([information * (each[0] + each[1:]), pooled * (1 - pooled)])
        total = information * (means[1:] - means[0])
        return np.array([total, *(information * variances), information])

    def scores(self, totals: Floats) -> tuple[Floats, Floats, Floats]:
        """For each comparison and column: z of a gain, counted from the margin; I; and V."""
        return self.plan.score(self.sums(totals))

    def weight(self, totals: Floats, slack: float = 0.0) -> Floats:
        """That some arm beats the first, or that the first beats them all."""
        plan = self.plan
        if self.parameters == 1 and not (plan.margin or plan.is_stated or slack):
            total, squares, expected, information = self.sums(totals)[:, 0]
            spread = np.maximum(squares, expected)
            spread += 1e-300
            return np.asarray(plan.mixed(np.divide(total**2, spread, out=spread), information))
        z, information, spread = self.scores(totals)
        if plan.margin:
            best = plan.weigh(z + slack, information, spread).max(axis=0)
        elif self.parameters == 1:
            best = plan.weigh(np.maximum(np.abs(z) + slack, 0), information, spread)[0]
        else:
            gains, losses = (
                plan.weigh(np.maximum(way * z + slack, 0), information, spread) for way in (1, -1)
            )
            best = np.maximum(gains.max(axis=0), losses.min(axis=0))
        return np.asarray(best - math.log(self.parameters))

    def lead(self, totals: Floats) -> Floats:
        """As `weight`, in standard errors."""
        best: Floats = self.scores(totals)[0].max(axis=0)
        return best if self.plan.margin else np.abs(best)

    def crossings(
        self, totals: Floats, barriers: Barriers, slack: float
    ) -> tuple[Floats, Flags, Flags]:
        weights = self.weight(totals, slack)
        if not self.plan.is_stated:
            return weights, weights >= barriers.upper, np.zeros(len(weights), bool)
        return weights, weights >= barriers.upper, self.weight(totals, -slack) <= barriers.lower

    def _is_early(self, totals: Floats, least: Floats | int = ENOUGH) -> Any:
        return np.minimum(totals[ABOVE], totals[0] - totals[ABOVE]) < least

    def _awaits_variance(self, totals: Floats) -> Any:
        """A gain that lies in a few large values is seen late, and so is their variance. With a
        planned variance to stand in, only a verdict of no gain need wait."""
        if not self.plan.variance:
            return self._is_early(totals)
        is_skewed = self._is_early(totals, np.minimum(totals[0] / 4, ENOUGH))
        return is_skewed & (self.weight(totals) < 0)

    def hold(self, totals: Floats) -> str:
        if self.is_uneven(totals):
            return UNEVEN
        if not (self._needs_variance and self._awaits_variance(totals[:, None])[0]):
            return ""
        if self.plan.variance:
            return f"values this skewed need {ENOUGH} on each side of their mean"
        return "with no deviation in the plan, too few values have varied to tell it"

    def is_uneven(self, totals: Floats, limit: float = DOUBTFUL) -> bool:
        surplus, variance = self.parts(totals)[4:]
        return bool(is_uneven(surplus, variance, limit).any())

    def bounds(
        self, totals: Floats, weights: Floats, barrier: float, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        _, information, spread = self.scores(totals)
        is_known = (information > 0) & (spread > 0) & ~self._is_early(totals, FEW)
        information = np.where(is_known, information, 1)
        z = self.plan.reach(information, barrier + math.log(self.parameters))
        reach = np.where(is_known, z * np.sqrt(spread) / information, np.inf)
        centre = self.sums(totals)[0] / information
        return np.clip(centre - reach, *self.span), np.clip(centre + reach, *self.span)

    def arms(self, totals: Floats) -> Sequence[tuple[float, float]]:
        units, sums = totals[-5 - 2 * self.count : -5].reshape(2, -1).tolist()
        return list(zip(sums, units, strict=True))

    def estimates(self, totals: Floats) -> Floats:
        """Plain differences of means, unless a covariate or a ramp calls for S/I."""
        total, _, _, information = self.parts(totals, 4)[:, :, 0]
        if self.plan.is_adjusted:
            return np.asarray(total / np.where(information > 0, information, np.nan))
        means = np.array([total / n if n else np.nan for total, n in self.arms(totals)])
        return np.asarray(means[1:] - means[0])

    def estimate(self, totals: Floats) -> float:
        return float(self.estimates(totals)[self.leader(totals)])

    def leader(self, totals: Floats) -> int:
        return int(self.scores(totals)[0].argmax())

    def leaning(self, totals: Floats) -> float:
        return self.plan.way * float(self.scores(totals)[0].max())

    def fitted(self, totals: Floats) -> tuple[float, ...]:
        (total, n), at = self.arms(totals)[0], self.leader(totals)
        first = total / n if n and not self._is_early(totals, FEW) else math.nan
        second = first + self.estimate(totals)
        if self.plan.is_binary:
            return first, float(np.clip(second, 0, 1))
        _, information, spread = (float(part[at, 0]) for part in self.scores(totals))
        return first, second, math.sqrt(spread / information) if information else math.nan

    def leap(self, rng: np.random.Generator, truth: Any, trials: int, runs: int) -> Floats:
        """Normal steps. Any further arms are like the first."""
        means = np.full((self.count, 1), float(truth[0]))
        means[1] = truth[1]
        variances = (
            means * (1 - means) if self.plan.is_binary else np.full_like(means, truth[2] ** 2)
        )
        units = trials * np.array(self.plan.shares)[:, None]
        seen = (
            means - means[0] + np.sqrt(variances / units) * rng.standard_normal((self.count, runs))
        )
        information = units[0] * units[1:] / (units[0] + units[1:])
        gaps = self.share * (1 - self.share) * (means[1:] - means[0]) ** 2
        adds = np.full((1 + 4 * self.parameters, runs), float(trials))
        parts = self.parts(adds, 4)
        parts[0], parts[3] = information * (seen[1:] - seen[0]), information
        parts[1] = information * (
            self.share * variances[0] + (1 - self.share) * variances[1:] + gaps
        )
        parts[2] = information * (
            (1 - self.share) * variances[0] + self.share * variances[1:] + gaps
        )
        return adds

    def guard(self, totals: Floats, barrier: float) -> StepGuard:
        sums = self.parts(totals)[:, :, 0].T.tolist()
        return ContrastGuard(self.plan, totals[0], totals[TOTAL], sums, barrier)


def _glances(variance: float, share: float, size: int) -> Integers:
    """Places about a standard error of the split apart, from 0 to past `size`."""
    first, step = 12 + math.sqrt(variance), share * (1 - share) / 2
    count = np.arange(min(size / first, 2 * math.sqrt(size / step)) + 2)
    at = (count * (first + step / 2 * count)).astype(np.intp)
    return at[: at.searchsorted(size) + 1]


def _sums_at(terms: Sequence[Addend], at: Integers) -> Floats:
    """For each term, its sums up to these rising places."""
    ends = at + 1
    starts, sums = np.concatenate([[0], ends[:-1]]), np.empty((len(terms), len(at)))
    last, lengths = int(ends[-1]), (ends - starts).astype(float)
    for row, term in zip(sums, terms, strict=True):
        if isinstance(term, float):
            np.multiply(lengths, term, out=row)
        elif len(at) == 1 and term.dtype == bool:
            row[0] = np.count_nonzero(term[:last])
        else:
            np.add.reduceat(term[:last], starts, dtype=float, out=row)
    return np.add.accumulate(sums, axis=1)
