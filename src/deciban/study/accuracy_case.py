"""A study's tests as the findings of a case."""

import math
from typing import Any, NamedTuple

import numpy as np

from deciban.core.errors import DecibanError
from deciban.core.notation import read_binary
from deciban.core.scale import DB_PER_NAT, Floats, log
from deciban.study.accuracy.assessment import Assessment
from deciban.study.accuracy.curves import FittedCurve, thinned
from deciban.study.accuracy.cutting import value_name
from deciban.study.accuracy.measured import NO_COMPLETE_GROUP, StudyRecord
from deciban.study.accuracy.measures import why_no_contrast
from deciban.study.accuracy.paired import FULL_CELL
from deciban.study.accuracy.sample import Sample
from deciban.study.case_source import in_order, written_share

MAX_TESTS_IN_CASE = 16
MOST_LEANING_CELLS = 256
"""Past this, thin joint counts would add nothing to the additive weights but length."""
_OPEN_DB = 33.0
"""An open end of a band is written this far out: as far as a case takes a count of 0 beyond 1."""


def case_of(study: StudyRecord, condition_second: bool) -> dict[str, Any]:
    case: dict[str, Any] = {"hypotheses": in_order(study.hypotheses, condition_second)}
    if study.prevalence is not None:
        prior = 1 - study.prevalence if condition_second else study.prevalence
        case["prior"] = f"{100 * prior:.15g}%"
    writer = _Writer(study, condition_second)
    findings = {name: writer.finding(test) for name, test in study.tests.items()}
    if len(findings) == 1 or study.sample is None:
        return case | {"findings": findings}
    _refuse_unshared(study.sample)
    group: dict[str, Any] = {"findings": list(findings)}
    if rows := writer.joint_rows(study.sample):
        findings, group["counts"] = {name: {} for name in findings}, rows
    else:
        group["additive"] = writer.additive(study.sample)
    return case | {"findings": findings, "together": [group]}


def _refuse_unshared(sample: Sample) -> None:
    why = f"the limit is {MAX_TESTS_IN_CASE}" if len(sample.tests) > MAX_TESTS_IN_CASE else None
    complete = sample.complete()
    if not all(complete.size(complete.truth == truth) for truth in (0, 1)):
        why = NO_COMPLETE_GROUP
    if why:
        raise DecibanError(f"these tests cannot share a case, as {why}", hint="choose fewer tests")


class _Writer(NamedTuple):
    study: StudyRecord
    condition_second: bool

    def finding(self, test: Assessment) -> dict[str, Any]:
        seen = sum(o.ill + o.well > 0 for o in test.outcomes)
        if (why := why_no_contrast(*test.sizes)) or seen < 2:
            raise DecibanError(
                f"there is no weight to write, as {why or 'every result is the same'}",
                hint="a case needs both groups, and two or more results",
                field=test.name,
            )
        if test.curve:
            spread = " ".join(map(value_name, test.curve.spread))
            return {"curve": {"weights": self._by_value(test.curve), "spread": spread}}
        names, counts = [o.name for o in test.outcomes], [(o.ill, o.well) for o in test.outcomes]
        if list(map(read_binary, names)) == [True, False] and (binary := self._binary(test)):
            return binary
        if test.is_reweighted and (sample := self.study.sample):
            counts = sample.cross(sample.tests[list(self.study.tests).index(test.name)]).tolist()
        rows = {
            name: dict(zip(self.study.hypotheses, map(_count, row), strict=True))
            for name, row in zip(names, counts, strict=True)
            if any(row)
        }
        return {"outcome_counts": rows}

    def _binary(self, test: Assessment) -> dict[str, Any] | None:
        if (found := test.accuracy) is None:
            return None
        if not test.is_reweighted:
            first, second = in_order((found.counts[:2], found.counts[2:]), self.condition_second)
            return {"counts": dict(zip(found.counts._fields, (*first, *second), strict=True))}
        rates = in_order((found.sensitivity, found.specificity), self.condition_second)
        if not all(0 < number < 1 for rate in rates for number in rate.numbers()):
            return None
        written = [written_share(rate, self.condition_second) for rate in rates]
        return dict(zip(("sensitivity", "specificity"), written, strict=True))

    def joint_rows(self, sample: Sample) -> list[list[Any]] | None:
        """Each combination with its counts, unless additive weights hold the tests better."""
        if not self.study.joint or any(test.kind == "measurement" for test in sample.tests):
            return None
        counts = sample.cross(*sample.tests)
        sizes = counts.sum(axis=-1)
        if sizes[np.ix_(*map(np.unique, np.nonzero(sizes)))].min() < FULL_CELL:
            if sizes.size > MOST_LEANING_CELLS:
                return None
            from deciban.study.accuracy.additive import leaning_counts

            counts = leaning_counts(sample)
        return [
            [test.outcomes[at] for test, at in zip(sample.tests, cell, strict=True)]
            + in_order(map(_count, counts[tuple(cell)].tolist()), self.condition_second)
            for cell in np.argwhere(counts.sum(axis=-1))
        ]

    def additive(self, sample: Sample) -> dict[str, Any]:
        from deciban.study.accuracy.additive import fit_together

        complete, weights = sample.complete(), {}
        fitted = fit_together(sample, complete)
        for at, test in enumerate(sample.tests):
            db = DB_PER_NAT * fitted.band(at)
            if test.kind == "measurement":
                weights[test.name] = self._by_value(thinned(fitted.terms[at].ranges.values, db))
            else:
                rows = zip(test.outcomes, db.T, sample.cross(test), strict=True)
                weights[test.name] = {name: self._weight(x) for name, x, n in rows if n.any()}
        bounds = sorted(self._signed(DB_PER_NAT * fitted.bounds(complete)))
        written = {
            "base": self._weight(DB_PER_NAT * fitted.base_band()),
            "weights": weights,
            "bounds": [f"{math.trunc(100 * end) / 100:+.2f} db" for end in bounds],
        }
        return written | ({"covariance": self._covariance(complete)} if len(weights) > 2 else {})

    def _covariance(self, sample: Sample) -> list[list[float]]:
        """Of the tests' own weights in decibans, within the groups."""
        nats = []
        for test in sample.tests:
            if curve := self.study.tests[test.name].curve:
                nats.append(curve.nats(np.asarray(test.rows, np.float64)))
            else:
                ill, well = sample.cross(test).T + 0.5
                nats.append(log(ill / well)[test.codes()])
        within = [
            np.cov(nats, ddof=0, aweights=sample.counts * (sample.truth == t)) for t in (0, 1)
        ]
        return [[float(f"{x:.4g}") for x in row] for row in DB_PER_NAT**2 * np.mean(within, axis=0)]

    def _by_value(self, curve: FittedCurve) -> dict[str, str]:
        names = map(value_name, curve.values.tolist())
        return dict(zip(names, map(self._weight, curve.db.T), strict=True))

    def _signed(self, db: Floats) -> Floats:
        return 0 - db if self.condition_second else db

    def _weight(self, db: Floats) -> str:
        closed = np.nan_to_num(db, posinf=db[0] + _OPEN_DB, neginf=db[0] - _OPEN_DB)
        weight, *ends = self._signed(closed).round(2)
        if ends[0] == ends[1]:
            return f"{weight:+.2f} db"
        return f"{weight:+.2f} db ({min(ends):+.2f} to {max(ends):+.2f})"


def _count(count: float) -> float:
    """A count that may be an expected one. Three decimals after a digit would read as thousands."""
    rounded = round(count, 2) if count >= 1 else float(f"{count:.2g}")
    return int(rounded) if rounded == int(rounded) else rounded
