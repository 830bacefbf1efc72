"""Everything that one study measured, from its subjects."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from deciban.core.scale import Floats
from deciban.stats import benefit
from deciban.study.accuracy import paired
from deciban.study.accuracy.assessment import Assessment, assess
from deciban.study.accuracy.cutting import CutRule
from deciban.study.accuracy.measures import Accuracy, Methods, TwoByTwo, with_counts
from deciban.study.accuracy.paired import Combination, Correlation, PairedComparison
from deciban.study.accuracy.sample import Readings, Sample
from deciban.study.accuracy.subgroups import Subgroups, measure_subgroups
from deciban.study.accuracy.verification import correct_verification
from deciban.study.case_source import DEFAULT_HYPOTHESES

FALSE_CLAIMS = 0.05
"""The chance of claiming that independent tests count twice."""
NO_COMPLETE_GROUP = "one of the two groups has no subject who had every test"


class DecisionCurves(NamedTuple):
    prevalence: float
    thresholds: Floats
    benefits: Mapping[str, Floats]

    def to_dict(self) -> dict[str, Any]:
        tests = {name: curve.tolist() for name, curve in self.benefits.items()}
        at = self.thresholds.tolist()
        return {"prevalence": self.prevalence, "thresholds": at, "tests": tests}

    def records(self) -> list[dict[str, Any]]:
        everyone = benefit.net_benefit(1, 1, self.prevalence, self.thresholds)
        return [
            {"test": name, "threshold": at, "net_benefit": own, "act_on_everyone": rival}
            for name, curve in self.benefits.items()
            for at, own, rival in np.array([self.thresholds, curve, everyone]).T.tolist()
        ]


@dataclass(frozen=True)
class StudyRecord:
    tests: Mapping[str, Assessment]
    prevalence: float | None = None
    """The prevalence that was asked for, if any."""
    truth: str | None = None
    """The column of the reference standard; None for a study given as four counts."""
    positive: str | None = None
    hypotheses: tuple[str, str] = DEFAULT_HYPOTHESES
    missing_truth: int = 0
    comparisons: Sequence[PairedComparison] = ()
    joint: Sequence[Combination] = ()
    why_no_joint: str | None = None
    correlated: Correlation | None = None
    """If an ordered test clearly goes with another within the groups, the clearest such pair."""
    subgroups: Subgroups | None = None
    rule: CutRule = field(default_factory=CutRule)
    notes: Sequence[str] = ()
    sample: Sample | None = field(default=None, repr=False, compare=False)
    """The subjects, as corrected for who was verified. A case is fitted to them."""

    @property
    def is_corrected(self) -> bool:
        """Whether the figures allow for who was verified."""
        return any(test.uncorrected for test in self.tests.values())

    def foremost(self, most: int) -> list[Combination]:
        """The combinations that clearly count twice, then the commonest, in their own order."""
        claims = [(cell.is_clear, cell.joint.ill + cell.joint.well) for cell in self.joint]
        first = sorted(range(len(claims)), key=claims.__getitem__, reverse=True)[:most]
        return [self.joint[at] for at in sorted(first)]

    def decision_curves(self) -> DecisionCurves | None:
        """At the prevalence that was asked for, or else the study's own."""
        tests = [test for test in self.tests.values() if test.ranking]
        if not tests:
            return None
        sizes = [(t.ranking.positive.sum(), t.ranking.negative.sum()) for t in tests if t.ranking]
        ill, well = np.sum(sizes, axis=0)
        prevalence = self.prevalence or float(ill / (ill + well))
        at = benefit.thresholds(prevalence)
        return DecisionCurves(
            prevalence, at, {t.name: t.net_benefit(prevalence, at) for t in tests}
        )


def measure_study(seen: Sample, worth: float, methods: Methods, rule: CutRule) -> StudyRecord:
    """`worth` is that of each row, in subjects."""
    sample = plain = seen.discounted(worth)
    if verification := correct_verification(seen):
        sample = verification.sample.discounted(worth)
        verification = verification._replace(sample=sample)
    known, tests = seen.size(seen.truth >= 0), {}
    for test, own in zip(seen.tests, sample.tests, strict=True):
        found = assess(plain, test, methods, rule)
        if verification:
            found = verification.assess(found, own, methods, rule)
        if sample is not seen:
            found = _as_seen(found, seen, test)
        tests[test.name] = replace(found, missing=int(known - sum(found.sizes)))
    pairs = [_compare(sample, seen, at, tests) for at in combinations(range(len(tests)), 2)]
    correlations = list(_correlations(sample, tests))
    level = FALSE_CLAIMS / 2 if correlations else FALSE_CLAIMS
    clear = [pair for pair in correlations if pair.p_value < level / len(correlations)]
    joint, why_no_joint = _joint(sample, seen, methods, level) if len(tests) > 1 else ([], None)
    return StudyRecord(
        tests,
        methods.prevalence,
        missing_truth=int(seen.size(seen.truth < 0)),
        comparisons=[comparison for comparison in pairs if comparison],
        joint=joint,
        why_no_joint=why_no_joint,
        correlated=max(clear, key=lambda pair: abs(pair.value), default=None),
        subgroups=measure_subgroups(sample, seen, tests, methods),
        rule=rule,
        sample=sample,
    )


def _as_seen(found: Assessment, seen: Sample, test: Readings) -> Assessment:
    """With the counts of rows that have a truth, in place of corrected or discounted ones."""

    def recounted(accuracy: Accuracy) -> Accuracy:
        return replace(accuracy, counts=TwoByTwo.of(seen.cross(found.binary_readings(test))))

    roc = found.roc and found.roc._replace(
        at_cutoff=recounted(found.roc.at_cutoff),
        apparent=found.roc.apparent and recounted(found.roc.apparent),
    )
    outcomes = with_counts(found.outcomes, seen.cross(test))
    accuracy = found.accuracy and recounted(found.accuracy)
    return replace(found, outcomes=outcomes, accuracy=accuracy, roc=roc, is_reweighted=True)


def _correlations(sample: Sample, tests: Mapping[str, Assessment]) -> Iterator[Correlation]:
    """Ordered tests have too many combinations for any one to show much, but a trend can."""
    ranked = [test for test in sample.tests if tests[test.name].as_binary]
    for first, second in combinations(ranked, 2):
        if first.cuts or second.cuts:
            rocs = tests[first.name].roc, tests[second.name].roc
            down, across = (1 if curve and curve.higher else -1 for curve in rocs)
            counts = sample.cross(first, second)[::down, ::across]
            yield paired.correlate((first.name, second.name), counts)


def _joint(
    sample: Sample, seen: Sample, methods: Methods, level: float
) -> tuple[list[Combination], str | None]:
    """The combinations of results, or the reason that there are none."""
    outcomes = [test.outcomes for test in sample.tests]
    if math.prod(max(len(names), 2) for names in outcomes) > paired.MAX_COMBINATIONS:
        return [], f"their results have over {paired.MAX_COMBINATIONS:,} combinations"
    counts = sample.cross(*sample.tests)
    if not counts.reshape(-1, 2).sum(axis=0).all():
        return [], NO_COMPLETE_GROUP
    shown = counts if sample is seen else seen.cross(*seen.tests)
    return paired.combine(outcomes, counts, shown, methods, level), None


def _compare(
    sample: Sample, seen: Sample, pair: Sequence[int], tests: Mapping[str, Assessment]
) -> PairedComparison | None:
    first, second = (sample.tests[at] for at in pair)
    names, one, other = (first.name, second.name), tests[first.name], tests[second.name]
    if one.accuracy and other.accuracy:
        found = paired.compare_binary(names, sample.cross(first, second))
    elif one.roc and other.roc:
        rows = (sample.truth >= 0) & ~np.isnan(first.rows) & ~np.isnan(second.rows)
        scores = [
            np.asarray(test.rows[rows] if curve.higher else -test.rows[rows], np.float64)
            for test, curve in ((first, one.roc), (second, other.roc))
        ]
        found = paired.compare_areas(names, scores, sample.truth[rows] == 1, sample.counts[rows])
    else:
        return None
    if sample is seen:
        return found
    return found._replace(subjects=int(seen.cross(*(seen.tests[at] for at in pair)).sum()))
