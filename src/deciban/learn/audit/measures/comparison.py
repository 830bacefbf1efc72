"""What the weights for one class against another are worth.

Cllr and its minimum are those of Brümmer and du Preez (*Application-independent evaluation of
speaker detection*, 2006). Every figure here weighs the two classes equally, so none depends on
the base rate.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.core.scale import DB_PER_NAT, Z95, expit, log
from deciban.learn.audit.measures.drift import Change
from deciban.learn.audit.measures.spread import WeightSpread, ranked, shared_cells
from deciban.stats.estimate import Estimate
from deciban.stats.intervals import wilson
from deciban.stats.ranking import Ranking, Regression
from deciban.stats.roc import area
from deciban.stats.search import root
from deciban.stats.validation import empirical_bounds

MOST_GROUPS = 10
CASES_A_GROUP = 10  # of the rarer class


def differs(estimate: Estimate, ideal: float, by: float, among: int = 1) -> bool:
    """Whether the gap matters, and is too large for chance `among` so many normal estimates."""
    if estimate.value is None:
        return False
    low, high = estimate.interval or (0, 0)
    by_chance = -NormalDist().inv_cdf(0.025 / among) * (high - low) / (2 * Z95)
    return abs(estimate.value - ideal) > max(by, by_chance)


def _sandwich(value: float, variance: float) -> Estimate:
    half = Z95 * math.sqrt(variance)
    return Estimate.around(value, value - half, value + half, "sandwich")


def _softplus(nats: Floats) -> Floats:
    """log(1 + exp(nats)), several times as fast as `logaddexp`."""
    return np.asarray(np.maximum(nats, 0) + np.log1p(np.exp(-np.abs(nats))))


class Sampling(NamedTuple):
    """How far the rows fall short of being so many independent cases."""

    is_survey: bool = False
    inflation: float = 1.0
    """The factor by which repeated subjects multiply a variance."""
    of_drift: float = 1.0
    """That factor for a measure of drift, where it is the scores that repeat."""
    subjects: tuple[str, ...] = ()
    """The columns that show a subject."""
    has_false_counts: bool = False
    """Whether counts, or copies of rows, could not be separate cases."""

    def sizes(self, totals: Floats, squares: Floats) -> Floats:
        """From the sums of counts and of their squares. Survey weights give Kish's size."""
        if self.is_survey:
            totals = totals**2 / squares.clip(1e-300)
        return np.maximum(totals / self.inflation, np.minimum(totals, 1))


class ChanceGroup(NamedTuple):
    cases: float
    expected: float
    observed: float
    interval: tuple[float, float]


class CalibrationGroups(NamedTuple):
    """Cases in order of weight: what each group was given, and what its mix of classes shows."""

    stated_db: Floats
    observed_db: Floats
    error_db: Floats


@dataclass(frozen=True)
class ClassComparison:
    """The weights for `name` against `rival`, where each of the two was the truth."""

    name: str
    rival: str
    when_true: WeightSpread
    when_false: WeightSpread
    sampling: Sampling

    @cached_property
    def cases(self) -> Ranking:
        return ranked(self.when_false, self.when_true)

    @cached_property
    def _both(self) -> Floats:
        return self.cases.negative + self.cases.positive

    @property
    def _most_groups(self) -> int:
        return int(np.clip(self.sizes.min() / CASES_A_GROUP, 3, MOST_GROUPS))

    @cached_property
    def sizes(self) -> Floats:
        """The independent cases that the rival and the class amount to."""
        both = self.when_false, self.when_true
        return self.sampling.sizes(*np.array([(own.total, own.squares) for own in both]).T)

    @property
    def observed_db(self) -> float:
        """The odds of the class among these cases."""
        return math.log(self.when_true.total / self.when_false.total) * DB_PER_NAT

    def mapped(self, change: Callable[[Floats], Floats]) -> "ClassComparison":
        """With every weight changed. Cases that tied still do."""
        db = change(shared_cells(self.when_false, self.when_true)[0])
        true, false = (
            replace(WeightSpread.of(db[own > 0], own[own > 0], len(db) + 1), squares=old.squares)
            for own, old in (
                (self.cases.positive, self.when_true),
                (self.cases.negative, self.when_false),
            )
        )
        return replace(self, when_true=true, when_false=false)

    @cached_property
    def cllr(self) -> float:
        """The mean surprise at the truth, in bits, starting from even odds."""
        costs = (
            own.mean(_softplus(sign * own.db / DB_PER_NAT))
            for own, sign in ((self.when_true, -1), (self.when_false, 1))
        )
        return sum(costs) / math.log(4)

    @cached_property
    def cllr_min(self) -> float:
        """Cllr after the best recalibration that keeps the weights in order."""
        shares = self.cases.pooled()
        filled = shares > 0
        cost = shares[filled] @ (log(shares.sum(axis=0)) - log(shares))[filled] / math.log(4)
        return min(float(cost), self.cllr)

    @cached_property
    def auc(self) -> Estimate:
        return area(self.cases.tally, (float(self.sizes[1]), float(self.sizes[0])))

    @property
    def gini(self) -> Estimate:
        return self.auc.mapped(lambda auc: 2 * auc - 1)

    @cached_property
    def ks(self) -> float:
        return self.cases.ks()

    @cached_property
    def information_value(self) -> float:
        """Of the score, in tenths of the cases."""
        group, both = self.cases.groups(MOST_GROUPS), (self.cases.negative, self.cases.positive)
        sized = (size * own / own.sum() for size, own in zip(self.sizes, both, strict=True))
        return Change.of(*(sum_by(group, own) for own in sized)).psi

    @cached_property
    def bounds_db(self) -> tuple[float, float]:
        """The lowest and highest weights that so many cases can support."""
        sized = Ranking(self.cases.scores, *(self.cases.shares * self.sizes[:, None]))
        low, high = empirical_bounds(sized)
        return low * DB_PER_NAT, high * DB_PER_NAT

    @property
    def beyond_bounds(self) -> float:
        """The share of all cases whose weights lie outside those bounds."""
        (low, high), db = self.bounds_db, self.cases.scores * DB_PER_NAT
        return float(self._both[(db < low - 1e-9) | (db > high + 1e-9)].sum() / self._both.sum())

    def chance_groups(self, prior_db: float) -> list[ChanceGroup]:
        """Cases in order of their chance, in up to ten groups of about equal size."""
        cases, both, group = self.cases, self._both, self.cases.groups(self._most_groups)
        totals, size = sum_by(group, both), self.sizes.sum() / both.sum()
        expected = sum_by(group, both * self._chances(prior_db)) / totals
        observed = sum_by(group, cases.positive) / totals
        return [
            ChanceGroup(
                total, stated, seen, wilson(seen * total * size, total * size).numbers()[1:]
            )
            for total, stated, seen in np.array([totals, expected, observed]).T.tolist()
        ]

    def _chances(self, prior_db: float, temper: float = 1) -> Floats:
        return np.asarray(expit(temper * self.cases.scores + prior_db / DB_PER_NAT))

    def mean_chance(self, prior_db: float) -> float:
        return float(self._both @ self._chances(prior_db) / self._both.sum())

    @property
    def expected_db(self) -> tuple[float, float]:
        """The mean weight when the class is true, and when its rival is."""
        return self.when_true.mean(self.when_true.db), self.when_false.mean(self.when_false.db)

    @property
    def misleading(self) -> tuple[float, float]:
        """The share of weights that point away from the truth, for the class and its rival."""
        true, false = self.when_true, self.when_false
        return true.mean(true.db < 0), false.mean(false.db > 0)

    @cached_property
    def finite(self) -> Ranking:
        """Certainty that proved right is the same however it is tempered."""
        kept = np.isfinite(self.cases.scores)
        return Ranking(self.cases.scores[kept], *self.cases.shares[:, kept])

    @cached_property
    def recalibration(self) -> tuple[Estimate, Estimate]:
        """The offset in decibans, and the slope, of the straight line that gives the least Cllr."""
        line = None if math.isinf(self.cllr) else self.finite.calibration_line()
        if line is None:
            undefined = Estimate.undefined("no straight line is best")
            return undefined, undefined
        design = np.array([np.ones(len(self.finite.scores)), self.finite.scores])
        pulls = np.linalg.pinv(line.hessian) @ design
        offset, slope = (
            _sandwich(value, self.variance(pull * line.residual))
            for value, pull in zip(line.coefficients.tolist(), pulls, strict=True)
        )
        return offset.mapped(lambda nats: nats * DB_PER_NAT), slope

    @property
    def offset_db(self) -> Estimate:
        """What a weight of 0 is really worth."""
        return self.recalibration[0]

    def best_prior_db(self, temper: float) -> float:
        """The prior at which the chances add up to the cases that there are."""

        def excess(prior_db: float) -> float:
            return float(self._both @ self._chances(prior_db, temper)) - self.when_true.total

        return root(excess, self.observed_db, DB_PER_NAT)

    def variance(self, influence: Floats) -> float:
        """Of the sum of the two classes' means of a quantity given at each finite weight."""
        shares = np.array([self.finite.negative, self.finite.positive])
        means = (shares * influence).sum(axis=1)
        spread = np.maximum((shares * influence**2).sum(axis=1) - means**2, 0)
        return float((spread / self.sizes).sum())

    def groups(self) -> CalibrationGroups:
        """A group of calibrated weights holds the classes in the ratio that its weights state."""
        finite = self.finite
        if not len(finite.scores):
            return CalibrationGroups(*np.empty((3, 0)))
        group, logs = finite.groups(self._most_groups), log(finite.negative + finite.positive)
        cases = np.array([sum_by(group, own) for own in (finite.negative, finite.positive)])
        stated = [_log_sums(group, logs - _softplus(s * finite.scores)) for s in (1, -1)]
        with np.errstate(divide="ignore"):
            variance = (np.maximum(1 - cases, 0) / cases / self.sizes[:, None]).sum(axis=0)
        nats = stated[1] - stated[0], log(cases[1]) - log(cases[0]), np.sqrt(variance)
        return CalibrationGroups(*(own * DB_PER_NAT for own in nats))


def _log_sums(group: Integers, logs: Floats) -> Floats:
    largest = np.maximum.reduceat(logs, np.flatnonzero(np.diff(group, prepend=-1)))
    return np.asarray(largest + np.log(sum_by(group, np.exp(logs - largest.take(group)))))


def best_temper(comparisons: Sequence[ClassComparison]) -> Estimate:
    """The factor on every weight that gives the least Cllr, with its sandwich interval.

    There is none if a certainty was wrong, or if no weight misled, since then larger is always
    better. It is 0 if the weights point the wrong way on balance.
    """
    if any(math.isinf(own.cllr) for own in comparisons):
        return Estimate.undefined("a certainty was wrong")
    if not any(any(own.misleading) for own in comparisons):
        return Estimate.undefined("no weight misled")
    parts = [(own.finite.scores, own.finite.negative, own.finite.positive) for own in comparisons]
    joined = Ranking(*map(np.concatenate, zip(*parts, strict=True)))
    if joined.scores @ (joined.positive - joined.negative) <= 0:
        return Estimate(0.0, None, None)
    line = joined.regress(joined.scores[None])
    return _sandwich(float(line.coefficients[0]), _temper_variance(comparisons, line))


def _temper_variance(comparisons: Sequence[ClassComparison], line: Regression) -> float:
    ends = np.cumsum([len(own.finite.scores) for own in comparisons])[:-1]
    variance = sum(
        own.variance(own.finite.scores * residual)
        for own, residual in zip(comparisons, np.split(line.residual, ends, axis=1), strict=True)
    )
    # A case serves in one comparison for each other class. At worst they all agree.
    classes = {name for own in comparisons for name in (own.name, own.rival)}
    curvature = float(line.hessian[0, 0])
    return variance * (len(classes) - 1) / curvature / curvature if curvature else math.inf
