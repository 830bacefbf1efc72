"""Accuracy within the subgroups of one study, and whether it differs between them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from deciban.stats import roc
from deciban.stats.estimate import Estimate
from deciban.stats.intervals import homogeneity_p
from deciban.study.accuracy.assessment import Assessment
from deciban.study.accuracy.measures import (
    Methods,
    OutcomeWeight,
    TwoByTwo,
    measure,
    weigh_outcomes,
    why_no_contrast,
    with_counts,
)
from deciban.study.accuracy.sample import Sample


class InSubgroup(NamedTuple):
    """One test in one subgroup. An ordered test is measured at the whole study's cut-off."""

    subjects: int
    estimates: Mapping[str, Estimate]
    outcomes: Sequence[OutcomeWeight]

    def to_dict(self) -> dict[str, Any]:
        found = {name: estimate.to_dict() for name, estimate in self.estimates.items()}
        outcomes = [outcome.to_dict() for outcome in self.outcomes]
        return {"subjects": self.subjects, **found, "outcomes": outcomes}


class Subgroups(NamedTuple):
    column: str
    groups: Mapping[str, Mapping[str, InSubgroup]]
    """By the subgroup's label, then by test."""
    p_values: Mapping[str, float]
    """For each test, that its results are alike in every subgroup, given the truth."""
    missing: int

    @property
    def p_value(self) -> float:
        """That no test differs, allowing for their number."""
        return min(1.0, len(self.p_values) * min(self.p_values.values()))


def measure_subgroups(
    sample: Sample, seen: Sample, tests: Mapping[str, Assessment], methods: Methods
) -> Subgroups | None:
    if sample.groups is None or seen.groups is None:
        return None
    groups = {}
    for code, label in enumerate(sample.groups.outcomes):
        own, shown = sample.take(sample.groups.rows == code), seen.take(seen.groups.rows == code)
        groups[label] = {
            name: _in_subgroup(own, shown, at, found, methods)
            for at, (name, found) in enumerate(tests.items())
        }
    p_values = {}
    for test in sample.tests:
        counts = sample.cross(sample.groups, tests[test.name].binary_readings(test))
        p_values[test.name] = homogeneity_p(counts[..., 0], counts[..., 1])
    missing = int(seen.size((seen.groups.rows < 0) & (seen.truth >= 0)))
    return Subgroups(sample.groups.name, groups, p_values, missing)


def _in_subgroup(
    sample: Sample, seen: Sample, at: int, whole: Assessment, methods: Methods
) -> InSubgroup:
    test, shown, estimates = sample.tests[at], seen.cross(seen.tests[at]), {}
    ill, well = sample.cross(test).T.tolist()
    if whole.roc:
        why = why_no_contrast(sum(ill), sum(well))
        auc = Estimate.undefined(why) if why else roc.area(sample.tally(test))
        estimates["auc"] = auc if whole.roc.higher else auc.mapped(lambda area: 1 - area)
    if whole.as_binary:
        counts = TwoByTwo.of(sample.cross(whole.binary_readings(test)))
        expected = counts.less(*whole.roc.optimism) if whole.roc else counts
        estimates |= measure(expected, methods).estimates()
    outcomes = with_counts(weigh_outcomes(test.outcomes, ill, well, methods), shown)
    return InSubgroup(int(shown.sum()), estimates, outcomes)
