"""One test's assessment, by its kind: binary, several outcomes, or ordered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from deciban.core.scale import Floats, log
from deciban.stats import benefit, roc
from deciban.stats.estimate import Estimate
from deciban.stats.ranking import Ranking
from deciban.study.accuracy import cutting
from deciban.study.accuracy.curves import FittedCurve, fit_curve, ranking_of
from deciban.study.accuracy.cutting import CutRule
from deciban.study.accuracy.measures import (
    Accuracy,
    Methods,
    OutcomeWeight,
    TwoByTwo,
    expected_weights,
    information_bits,
    measure,
    weigh_outcomes,
    why_no_contrast,
)
from deciban.study.accuracy.sample import Readings, Sample


class Roc(NamedTuple):
    """What an ordered test adds. `auc` is for the direction in which values point to illness."""

    auc: Estimate
    higher: bool
    false_positive_rates: list[float]
    sensitivities: list[float]
    cutoff: float
    cutoff_name: str
    at_cutoff: Accuracy
    """What to expect of the cut-off in new subjects. Its counts are those that were seen."""
    apparent: Accuracy | None
    """If these subjects chose the cut-off, what it appears to do in them."""
    optimism: tuple[float, float]
    """What that choice adds to the apparent sensitivity and specificity."""
    cutoff_bits: float
    band_bits: float

    def to_dict(self) -> dict[str, Any]:
        cutoff = {"value": self.cutoff, "positive": self.cutoff_name, **self.at_cutoff.to_dict()}
        return {
            "auc": self.auc.to_dict(),
            "direction": "higher" if self.higher else "lower",
            "roc": {
                "false_positive_rate": self.false_positive_rates,
                "sensitivity": self.sensitivities,
            },
            "cutoff": cutoff | ({"apparent": self.apparent.to_dict()} if self.apparent else {}),
            "bits": {"bands": self.band_bits, "cutoff": self.cutoff_bits},
        }


@dataclass(frozen=True)
class Assessment:
    """One test. A binary one has `accuracy`, and lists its positive first; an ordered one has
    `roc`, and a measurement has `curve` too."""

    name: str
    outcomes: Sequence[OutcomeWeight]
    expected_db: Estimate
    expected_db_if_absent: Estimate
    ranking: Ranking | None
    """The subjects by the weight of their result, if there are both groups."""
    missing: int = 0
    accuracy: Accuracy | None = None
    roc: Roc | None = None
    curve: FittedCurve | None = None
    uncorrected: "Assessment | None" = None
    """If the figures are corrected for who was verified, those of the verified alone."""
    is_reweighted: bool = False
    """Whether the figures rest on other counts than those shown: corrected, or discounted."""

    @property
    def sizes(self) -> tuple[float, float]:
        """The subjects with and without the condition."""
        return sum(o.ill for o in self.outcomes), sum(o.well for o in self.outcomes)

    @property
    def as_binary(self) -> Accuracy | None:
        """Its accuracy, or that of its cut-off."""
        return self.roc.at_cutoff if self.roc else self.accuracy

    def binary_readings(self, test: Readings) -> Readings:
        """This test's results in some sample, as either side of its cut-off if it has one."""
        return test.at_cut(self.roc.cutoff, self.roc.higher) if self.roc else test

    def estimates(self) -> dict[str, Estimate]:
        found = {"auc": self.roc.auc} if self.roc else {}
        found |= self.as_binary.estimates() if self.as_binary else {}
        return found | {"expected_db": self.expected_db}

    def net_benefit(self, prevalence: float, thresholds: Floats) -> Floats:
        """Of acting on a positive or, with more outcomes, on a chance at the threshold."""
        assert self.ranking
        if self.accuracy is None:
            return benefit.benefit_of_weights(self.ranking, prevalence, thresholds)
        true, false = self.accuracy.sensitivity.numbers()[0], self.accuracy.specificity.numbers()[0]
        return benefit.net_benefit(true, 1 - false, prevalence, thresholds)

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {"subjects": sum(self.sizes), "missing": self.missing}
        if self.accuracy:
            found |= {"positive": self.outcomes[0].name, **self.accuracy.to_dict()}
        found["expected_db"] = self.expected_db.to_dict()
        found["expected_db_if_absent"] = self.expected_db_if_absent.to_dict()
        found["outcomes"] = [outcome.to_dict() for outcome in self.outcomes]
        found |= self.roc.to_dict() if self.roc else {}
        found |= {"curve": self.curve.to_dict()} if self.curve else {}
        if self.uncorrected:
            found["uncorrected"] = {k: v.to_dict() for k, v in self.uncorrected.estimates().items()}
        return found


def assess(sample: Sample, test: Readings, methods: Methods, rule: CutRule) -> Assessment:
    if test.cuts:
        return _assess_ordered(test, sample.tally(test), methods, rule)
    ill, well = sample.cross(test).T.tolist()
    if test.kind == "binary":
        return assess_binary(test.name, test.outcomes, TwoByTwo(*ill, *well), methods)
    return _assess_outcomes(test.name, weigh_outcomes(test.outcomes, ill, well, methods))


def _assess_outcomes(name: str, outcomes: Sequence[OutcomeWeight]) -> Assessment:
    ill, well, ranking = [o.ill for o in outcomes], [o.well for o in outcomes], None
    if not why_no_contrast(sum(ill), sum(well)):
        seen = np.array([ill, well], float)[:, np.add(ill, well) > 0]
        logs = log(seen / seen.sum(axis=1, keepdims=True))
        ranking = ranking_of(logs[0] - logs[1], *seen)
    return Assessment(name, outcomes, *expected_weights(outcomes), ranking)


def assess_binary(
    name: str, names: Sequence[str], counts: TwoByTwo, methods: Methods
) -> Assessment:
    test = _assess_outcomes(name, weigh_outcomes(names, counts[:2], counts[2:], methods))
    return replace(test, accuracy=measure(counts, methods))


def _assess_ordered(
    test: Readings, found: roc.Tally, methods: Methods, rule: CutRule
) -> Assessment:
    bands = found.between(test.cuts)
    outcomes = weigh_outcomes(test.outcomes, *bands, methods)
    if test.kind == "measurement":
        curve, ranking = fit_curve(found)
        expected_db = expected_weights(outcomes, ranking)
        assessment = Assessment(test.name, outcomes, *expected_db, ranking, curve=curve)
    else:
        assessment = _assess_outcomes(test.name, outcomes)
    auc = roc.area(found)
    higher = (auc.value or 0) >= 0.5
    cutoff = cutting.best_cut(found, higher, rule, () if assessment.curve else test.cuts)
    ill, well = (side[:: -1 if higher else 1] for side in found.between([cutoff]))
    seen, optimism = TwoByTwo(*ill, *well), (0.0, 0.0)
    if is_chosen := bool(assessment.curve or len(test.cuts) > 1):
        raw = np.array(bands) / np.sum(bands, axis=1, keepdims=True)
        shares = cutting.fitted_shares(found, assessment.curve) if assessment.curve else raw
        optimism = tuple(cutting.optimism(shares, assessment.sizes, rule).tolist())
    expected = seen.less(*optimism)
    summary = Roc(
        auc if higher else auc.mapped(lambda area: 1 - area),
        higher,
        *roc.curve(found, higher),
        cutoff,
        _cutoff_name(test, cutoff, higher),
        replace(measure(expected, methods), counts=seen),
        measure(seen, methods) if is_chosen else None,
        optimism,
        information_bits(expected[:2], expected[2:]),
        information_bits(*bands),
    )
    return replace(assessment, roc=summary)


def _cutoff_name(test: Readings, cutoff: float, higher: bool) -> str:
    if test.kind != "words":
        return cutting.band_names([cutoff])[higher]
    below = test.cuts.index(cutoff)
    return f"{test.outcomes[below + 1]} or above" if higher else f"{test.outcomes[below]} or below"
