"""The measures of one test, from its counts among those with and without the condition."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from deciban.core.scale import DB_PER_NAT, Floats, db_to_probability, probability_to_db, ratio_to_db
from deciban.stats import intervals
from deciban.stats.estimate import Estimate as Estimate
from deciban.stats.ranking import Ranking

NO_ILL = "no subject has the condition"
NO_WELL = "every subject has the condition"
DRAWS = 10_000
JEFFREYS = "Jeffreys draws"

_OfFourCounts = Callable[[float, float, float, float], Estimate]


class Methods(NamedTuple):
    """The interval methods, and the prevalence at which predictive values are wanted."""

    proportion: Callable[[float, float], Estimate]
    ratio: _OfFourCounts
    odds_ratio: _OfFourCounts
    prevalence: float | None

    @classmethod
    def of(cls, interval: str, lr_interval: str, prevalence: float | None) -> "Methods":
        proportion = intervals.wilson if interval == "wilson" else intervals.clopper_pearson
        if lr_interval == "score":
            return cls(proportion, intervals.koopman, intervals.cornfield, prevalence)
        return cls(proportion, intervals.katz, intervals.woolf, prevalence)


class TwoByTwo(NamedTuple):
    tp: float
    fn: float
    fp: float
    tn: float

    @classmethod
    def of(cls, counts: Floats) -> "TwoByTwo":
        """From counts by result and then by truth, with positive and ill first."""
        return cls(*counts.T.ravel().tolist())

    def less(self, sensitivity: float, specificity: float) -> "TwoByTwo":
        """The counts to expect of the same subjects, if each rate were so much lower."""
        missed = min(sensitivity * (self.tp + self.fn), self.tp)
        alarms = min(specificity * (self.fp + self.tn), self.tn)
        return TwoByTwo(self.tp - missed, self.fn + missed, self.fp + alarms, self.tn - alarms)


class OutcomeWeight(NamedTuple):
    """One result of a test: how many with and without the condition had it, and its ratio."""

    name: str
    ill: float
    well: float
    lr: Estimate

    @property
    def db(self) -> Estimate:
        return self.lr.mapped(ratio_to_db)

    def to_dict(self) -> dict[str, Any]:
        counts = {"name": self.name, "with_condition": self.ill, "without_condition": self.well}
        return counts | {"lr": self.lr.to_dict(), "db": self.db.to_dict()}


@dataclass(frozen=True)
class Accuracy:
    """Every measure of a two-by-two table.

    `ppv` and `npv` assume `prevalence`: the one that was asked for, or else the study's own.
    """

    counts: TwoByTwo
    prevalence: float | None
    prevalence_in_study: Estimate
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    ppv_in_study: Estimate
    npv_in_study: Estimate
    lr_positive: Estimate
    lr_negative: Estimate
    weight_positive_db: Estimate
    weight_negative_db: Estimate
    diagnostic_odds_ratio: Estimate

    def estimates(self) -> dict[str, Estimate]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Estimate)}

    def to_dict(self) -> dict[str, Any]:
        found = {name: estimate.to_dict() for name, estimate in self.estimates().items()}
        for name in ("ppv", "npv"):
            found[name]["prevalence"] = self.prevalence
            found[f"{name}_in_study"]["prevalence"] = self.prevalence_in_study.value
        return {"counts": self.counts._asdict(), **found}


def measure(counts: TwoByTwo, methods: Methods) -> Accuracy:
    tp, fn, fp, tn = counts

    def share(seen: float, rest: float, why: str) -> Estimate:
        return methods.proportion(seen, seen + rest) if seen + rest else Estimate.undefined(why)

    no_positive, no_negative = "no result was positive", "no result was negative"
    lr_positive = likelihood_ratio(tp, tp + fn, fp, fp + tn, methods, no_positive)
    lr_negative = likelihood_ratio(fn, tp + fn, tn, fp + tn, methods, no_negative)
    why = lr_positive.why_undefined or lr_negative.why_undefined
    return from_ratios(
        counts,
        methods.prevalence,
        prevalence_in_study=share(tp + fn, fp + tn, "there are no subjects"),
        sensitivity=share(tp, fn, NO_ILL),
        specificity=share(tn, fp, NO_WELL),
        ppv_in_study=share(tp, fp, no_positive),
        npv_in_study=share(tn, fn, no_negative),
        lr_positive=lr_positive,
        lr_negative=lr_negative,
        diagnostic_odds_ratio=Estimate.undefined(why) if why else methods.odds_ratio(*counts),
    )


def from_ratios(counts: TwoByTwo, prevalence: float | None, **found: Estimate) -> Accuracy:
    """These measures, with the weights and predictive values that follow from them."""
    positive, negative = found["lr_positive"], found["lr_negative"]
    if prevalence is None:
        found |= {"ppv": found["ppv_in_study"], "npv": found["npv_in_study"]}
    else:
        found["ppv"] = posterior(positive, prevalence)
        found["npv"] = posterior(negative, prevalence, -1)
    found["weight_positive_db"] = positive.mapped(ratio_to_db)
    found["weight_negative_db"] = negative.mapped(ratio_to_db)
    return Accuracy(counts, prevalence or found["prevalence_in_study"].value, **found)


def likelihood_ratio(
    ill: float, all_ill: float, well: float, all_well: float, methods: Methods, never_seen: str
) -> Estimate:
    if why := why_no_contrast(all_ill, all_well):
        return Estimate.undefined(why)
    if not ill + well:
        return Estimate.undefined(never_seen)
    return methods.ratio(ill, all_ill, well, all_well)


def why_no_contrast(ill: float, well: float) -> str | None:
    return NO_ILL if not ill else NO_WELL if not well else None


def posterior(lr: Estimate, prevalence: float, sign: float = 1) -> Estimate:
    """The chance of the condition (or, with sign -1, of its absence), by Bayes' rule."""
    prior_db = probability_to_db(prevalence)
    return lr.mapped(lambda ratio: db_to_probability(sign * (prior_db + ratio_to_db(ratio))))


def weigh_outcomes(
    names: Sequence[str], ill: Sequence[float], well: Sequence[float], methods: Methods
) -> list[OutcomeWeight]:
    all_ill, all_well, never = sum(ill), sum(well), "no subject had this result"
    return [
        OutcomeWeight(name, a, b, likelihood_ratio(a, all_ill, b, all_well, methods, never))
        for name, a, b in zip(names, ill, well, strict=True)
    ]


def with_counts(outcomes: Sequence[OutcomeWeight], counts: Floats) -> list[OutcomeWeight]:
    """The same ratios, shown beside other counts: a row of ill and well for each."""
    rows = zip(outcomes, counts.tolist(), strict=True)
    return [outcome._replace(ill=ill, well=well) for outcome, (ill, well) in rows]


def expected_weights(
    outcomes: Sequence[OutcomeWeight], curve: Ranking | None = None
) -> tuple[Estimate, Estimate]:
    """The mean weight in db with the condition, and without it (Kullback-Leibler divergences).

    Draws are never exactly 0, so an interval starts at 0 unless Pearson's test finds a signal.
    For a measurement the means are those of its `curve`, and its bands give only their spread.
    """
    counts = np.array([(o.ill, o.well) for o in outcomes if o.ill + o.well], float).reshape(-1, 2).T
    if why := why_no_contrast(*counts.sum(axis=1)):
        return Estimate.undefined(why), Estimate.undefined(why)
    if counts.shape[1] == 1:
        return (Estimate.undefined("every subject had the same result"),) * 2
    draws = np.random.default_rng(0).standard_gamma(counts[..., None] + 0.5, (*counts.shape, DRAWS))
    draws /= draws.sum(axis=1, keepdims=True)
    shares, log_ratios = counts / counts.sum(axis=1, keepdims=True), np.log(draws[0] / draws[1])
    means = np.sort((draws * log_ratios).sum(axis=1) * [[1], [-1]])  # quicker than `quantile`
    values = np.array([_divergence(*shares), _divergence(*shares[::-1])])
    if curve:
        values = np.maximum(curve.shares[::-1] @ curve.scores * [1, -1], 0)
        means = np.maximum(means + (values - means[:, DRAWS // 2])[:, None], 0)
    has_signal = intervals.homogeneity_p(counts) < 0.05
    lows, highs = means[:, DRAWS // 40] * has_signal, means[:, ~(DRAWS // 40)]
    found = [Estimate.around(values[own], lows[own], highs[own], JEFFREYS) for own in (0, 1)]
    return found[0].mapped(lambda x: x * DB_PER_NAT), found[1].mapped(lambda x: 0 - x * DB_PER_NAT)


def information_bits(ill: Sequence[float], well: Sequence[float]) -> float:
    """What a result tells, in bits, when the prior is even (the Jensen-Shannon divergence)."""
    p, q = np.divide(ill, float(sum(ill))), np.divide(well, float(sum(well)))
    return (_divergence(p, (p + q) / 2) + _divergence(q, (p + q) / 2)) / (2 * math.log(2))


def _divergence(p: Floats, q: Floats) -> float:
    with np.errstate(divide="ignore"):
        return max(float(p[p > 0] @ np.log(p[p > 0] / q[p > 0])), 0.0)
