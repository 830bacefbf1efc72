"""Typed ways to write findings and groups in Python. Each gives the mapping of a case file."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, TypedDict, Unpack

Value = str | float
PerHypothesis = Mapping[str, Value]
Result = Value | bool | Sequence[Value] | Mapping[str, int] | None


class Options(TypedDict, total=False):
    """What any finding may have."""

    cite: str
    studied_in: str
    cost: float
    shares: str
    temper: Value
    repeats: Literal["independent"]
    omit: bool


class Finding(dict[str, Any]):
    """One finding, for `Case(findings={name: ...})`."""

    @classmethod
    def ratio(cls, lr: Value, **options: Unpack[Options]) -> Self:
        """Something seen, `lr` times as likely under the first hypothesis as under the second."""
        return cls(lr=lr, **options)

    @classmethod
    def weight(cls, weight: str, **options: Unpack[Options]) -> Self:
        """Something seen, with its weight and unit: `"13 db"`."""
        return cls(weight=weight, **options)

    @classmethod
    def test(
        cls, *, sensitivity: Value, specificity: Value, result: Result = None,
        **options: Unpack[Options],
    ) -> Self:  # fmt: skip
        """A binary test. The rates must be named, because they are easily swapped."""
        return cls(sensitivity=sensitivity, specificity=specificity, result=result, **options)

    @classmethod
    def counts(
        cls, *, tp: int, fn: int, fp: int, tn: int, result: Result = None,
        **options: Unpack[Options],
    ) -> Self:  # fmt: skip
        """A binary test from a study's table, which carries its uncertainty."""
        return cls(counts={"tp": tp, "fn": fn, "fp": fp, "tn": tn}, result=result, **options)

    @classmethod
    def ratios(
        cls, *, positive: Value, negative: Value, result: Result = None, **options: Unpack[Options]
    ) -> Self:
        """A binary test from the likelihood ratio of each result."""
        return cls(lr_positive=positive, lr_negative=negative, result=result, **options)

    @classmethod
    def likelihood(cls, chances: PerHypothesis, **options: Unpack[Options]) -> Self:
        """Something seen, with its chance under each hypothesis."""
        return cls(likelihood=chances, **options)

    @classmethod
    def outcomes(
        cls, chances: Mapping[str, PerHypothesis], result: Result = None, **options: Unpack[Options]
    ) -> Self:
        return cls(outcomes=chances, result=result, **options)

    @classmethod
    def outcome_counts(
        cls, counts: Mapping[str, PerHypothesis], result: Result = None, **options: Unpack[Options]
    ) -> Self:
        return cls(outcome_counts=counts, result=result, **options)

    @classmethod
    def measurement(
        cls, distributions: Mapping[str, str], result: Result = None, **options: Unpack[Options]
    ) -> Self:
        """A number, with a distribution such as `"normal(0, 1)"` under each hypothesis."""
        return cls(distribution=distributions, result=result, **options)

    @classmethod
    def match(
        cls, *, random: Value | PerHypothesis, lab_error: Value, pool: int | None = None,
        **options: Unpack[Options],
    ) -> Self:  # fmt: skip
        """A reported match, where the first hypothesis is the source."""
        size = {} if pool is None else {"pool": pool}
        return cls(match={"random": random, "lab_error": lab_error, **size}, **options)

    @classmethod
    def in_group(cls, result: Result = None, **options: Unpack[Options]) -> Self:
        """A finding whose figures come from `Together.counts`."""
        return cls(result=result, **options)


class Together(dict[str, Any]):
    """A group of dependent findings, for `Case(together=[...])`."""

    @classmethod
    def counts(cls, findings: Sequence[str], rows: Sequence[Sequence[str | int]]) -> Self:
        """Each row has one result per finding, then one count per hypothesis."""
        return cls(findings=findings, counts=rows)

    @classmethod
    def correlation(cls, first: str, second: str, correlation: float | PerHypothesis) -> Self:
        return cls(findings=[first, second], correlation=correlation)
