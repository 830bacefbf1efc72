"""What an audit finds, as a plain record."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from deciban.core.arrays import Floats
from deciban.core.scale import DB_PER_NAT, db_to_probability
from deciban.learn.audit.measures.comparison import (
    ChanceGroup,
    ClassComparison,
    Sampling,
    best_temper,
)
from deciban.learn.audit.measures.cutoffs import Cutoff, points_cutoffs, weight_cutoffs
from deciban.learn.audit.measures.drift import Drift
from deciban.learn.audit.measures.score_drift import ScoreDrift
from deciban.learn.model.card import Card
from deciban.learn.model.points import PointsLine
from deciban.stats.benefit import benefit_of_weights, thresholds
from deciban.stats.estimate import Estimate


class BaseRate(NamedTuple):
    """A class's share: in a model's prior, by its chances for the audited cases, and in truth."""

    prior: float
    expected: float
    observed: float


class DecisionCurve(NamedTuple):
    thresholds: Floats
    benefit: Floats
    prevalence: float


class PointsRanking(NamedTuple):
    """Cases by their total of points."""

    comparison: ClassComparison
    """Its weights are the points, times `direction`."""
    direction: int
    """1 if the points rise with the risk, and −1 if they fall."""
    line: PointsLine | None
    """The scale that was stated; for points without one, the scale that these cases show."""


Form = Literal["model", "weights", "probabilities", "points", "ranks"]
"""What was audited. Ranks are points on no stated scale, so they claim no odds."""


@dataclass(frozen=True, eq=False, repr=False)
class Appraisal:
    """With several classes, a figure is the mean over their pairs."""

    subject: str
    """The model's target, or the column of weights."""
    form: Form
    rows: int
    left_out: Mapping[str, int]
    """Rows that lack a `truth` or a `weight`."""
    comparisons: Sequence[ClassComparison]
    """One for each pair of classes, the positive against its reference first."""
    cases: Mapping[str, float]
    """Of each class."""
    sampling: Sampling
    applied_temper: float
    prior_db: float | None = None
    """What makes a weight into odds, for the positive class against its reference."""
    points: PointsRanking | None = None
    notes: Sequence[str] = ()
    truth: str | None = None
    """The column of true classes."""
    card: Card | None = None
    drift: Sequence[Drift] = ()
    """Every column of the model, the most changed first."""
    score_drift: ScoreDrift | None = None
    expected: Sequence[float] = ()
    """The model's mean chance of each class."""
    all_cases: float = 0
    """For a model, with those whose class is not known."""
    by: str | None = None
    groups: Mapping[str, "Appraisal"] = field(default_factory=dict)
    """For each period or segment of the column `by`."""

    @property
    def weighed(self) -> Sequence[ClassComparison]:
        """The comparisons, if their scores claim to be weights of evidence."""
        return () if self.form == "ranks" else self.comparisons

    @property
    def cllr(self) -> float:
        """Bits of surprise at the truth from even odds: 0 is perfect, and 1 is no evidence."""
        return _mean(own.cllr for own in self.weighed)

    @property
    def cllr_min(self) -> float:
        """What Cllr would be if the weights were perfectly calibrated."""
        return _mean(own.cllr_min for own in self.weighed)

    @property
    def auc(self) -> float:
        """With several classes, the measure of Hand and Till (2001)."""
        return _mean(own.auc.numbers()[0] for own in self.comparisons)

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1

    @property
    def ks(self) -> float:
        """For the positive class against its reference."""
        return self.comparisons[0].ks if self.comparisons else math.nan

    @property
    def score_psi(self) -> float:
        """The population stability index of a model's score."""
        return self.score_drift.psi if self.score_drift else math.nan

    @property
    def has_score_moved(self) -> bool:
        """Whether a model's score, or the rate that it expects, has changed since the fit."""
        own = self.score_drift
        return own is not None and (own.has_drifted or own.has_rate_moved)

    @property
    def is_of_fitted_cases(self) -> bool:
        """Whether there are as many rows as in the fit, and every class has each bin as it did."""
        if self.card is None or self.rows != self.card.findings.rows or not self.drift:
            return False
        return all(own.psi_within_class < 1e-12 for own in self.drift)

    @cached_property
    def chances(self) -> list[ChanceGroup]:
        """Stated against observed, for two classes and whatever states a chance."""
        if self.form == "weights" or self.prior_db is None or len(self.weighed) != 1:
            return []
        return self.weighed[0].chance_groups(self.prior_db)

    @cached_property
    def benefit(self) -> DecisionCurve | None:
        """For two classes. Bare weights take the prior given, if any, as the prevalence."""
        if len(self.weighed) != 1:
            return None
        own = self.weighed[0]
        prior_db = own.observed_db if self.prior_db is None else self.prior_db
        true_db = prior_db if self.form == "weights" else own.observed_db
        acted_on = replace(own.cases, scores=own.cases.scores + (prior_db - true_db) / DB_PER_NAT)
        prevalence = min(db_to_probability(true_db), 1 - 1e-9)
        at = thresholds(prevalence)
        return DecisionCurve(at, benefit_of_weights(acted_on, prevalence, at), prevalence)

    @cached_property
    def cutoffs(self) -> list[Cutoff]:
        """For two classes: in points if there are any, else in weights."""
        if len(self.comparisons) != 1:
            return []
        if points := self.points:
            return points_cutoffs(points.comparison.cases, points.direction, points.line)
        own = self.comparisons[0]
        return weight_cutoffs(
            own.cases, own.observed_db if self.prior_db is None else self.prior_db
        )

    @cached_property
    def best_factor(self) -> Estimate:
        """On the weights as they were audited."""
        return best_temper(self.weighed)

    @property
    def temper(self) -> float:
        """The factor to score with, for the least Cllr. NaN where no factor is best."""
        factor = self.best_factor.value
        return math.nan if factor is None else factor * self.applied_temper

    @property
    def temper_interval(self) -> tuple[float, float]:
        low, high = self.best_factor.interval or (math.nan, math.nan)
        return max(low, 0) * self.applied_temper, high * self.applied_temper

    @property
    def drifted(self) -> list[str]:
        """The columns that have changed since the fit, by more than chance and enough to matter."""
        return [own.column for own in self.drift if own.drifted]

    @property
    def base_rates(self) -> dict[str, BaseRate]:
        """By class: for a model, and for probabilities or points of two classes."""
        if self.card is None:
            return self._stated_rates()
        priors, total = self.card.prior_chances, sum(self.cases.values())
        return {
            name: BaseRate(prior, expected, self.cases.get(name, 0) / total if total else math.nan)
            for name, prior, expected in zip(self.card.classes, priors, self.expected, strict=True)
        }

    def _stated_rates(self) -> dict[str, BaseRate]:
        if self.form == "weights" or self.prior_db is None or len(self.weighed) != 1:
            return {}
        own = self.comparisons[0]
        prior, observed = map(db_to_probability, (self.prior_db, own.observed_db))
        rate = BaseRate(prior, own.mean_chance(self.prior_db), observed)
        return {own.name: rate, own.rival: BaseRate(*(1 - share for share in rate))}


def _mean(values: Iterable[float]) -> float:
    every = list(values)
    return sum(every) / len(every) if every else math.nan
