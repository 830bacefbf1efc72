"""`analyse_study`: from four counts, or from a table of subjects, to weights of evidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from deciban.core.errors import DecibanError, located
from deciban.core.names import list_names
from deciban.core.notation import Written
from deciban.report import Document, Records
from deciban.stats.estimate import Estimate
from deciban.study import inputs
from deciban.study.accuracy.assessment import assess_binary
from deciban.study.accuracy.cutting import CutRule
from deciban.study.accuracy.measured import StudyRecord, measure_study
from deciban.study.accuracy.measures import Methods, TwoByTwo
from deciban.study.accuracy.sample import Sample
from deciban.study.accuracy_case import case_of
from deciban.study.case_source import CaseSource
from deciban.study.describe.accuracy import describe_study
from deciban.tables import Reading, TableLike
from deciban.tables.inputs import KINDS

MAX_TESTS = 50


class Study(StudyRecord, CaseSource):
    """The tests of one study by name, with what was learnt from their being on the same people."""

    def data(self) -> dict[str, Any]:
        tests = {name: test.to_dict() for name, test in self.tests.items()}
        if self.truth is None:
            return next(iter(tests.values()))
        found: dict[str, Any] = {"truth": self.truth, "positive": self.positive}
        found |= {"missing_truth": self.missing_truth, "corrected": self.is_corrected}
        found["tests"] = tests
        if len(tests) > 1:
            pairs = [comparison.to_dict() for comparison in self.comparisons]
            found["comparison"] = pairs[0] if pairs and len(tests) == 2 else None
            found |= {"comparisons": pairs, "joint": [cell.to_dict() for cell in self.joint]}
            found["correlated"] = self.correlated and self.correlated._asdict()
        if by := self.subgroups:
            groups = {
                label: {"tests": {name: test.to_dict() for name, test in own.items()}}
                for label, own in by.groups.items()
            }
            found |= {"by": by.column, "groups": groups, "difference_p": by.p_value}
            for name, p_value in by.p_values.items():
                tests[name]["difference_p"] = p_value
        if curves := self.decision_curves():
            found["net_benefit"] = curves.to_dict()
        return found | {"notes": list(self.notes)}

    def records(self) -> dict[str, Records]:
        tests, curves = self.tests.values(), self.decision_curves()
        groups = self.subgroups.groups if self.subgroups else {}
        return {
            "outcomes": [{"test": t.name, **o.to_dict()} for t in tests for o in t.outcomes],
            "measures": [row for t in tests for row in _measures(t.estimates(), test=t.name)],
            "curves": [{"test": t.name, **x} for t in tests if t.curve for x in t.curve.records()],
            "comparisons": [comparison.to_dict() for comparison in self.comparisons],
            "joint": [cell.to_dict() for cell in self.joint],
            "groups": [
                row
                for label, own in groups.items()
                for name, test in own.items()
                for row in _measures(test.estimates, group=label, test=name)
            ],
            "net_benefit": curves.records() if curves else [],
        }

    def describe(self) -> Document:
        return describe_study(self)

    def to_case(self, condition_second: bool = False) -> dict[str, Any]:
        """Its weights with their uncertainty and, for several tests, with their overlap."""
        return case_of(self, condition_second)


def _measures(estimates: Mapping[str, Estimate], **labels: str) -> Records:
    return [{**labels, "measure": name, **found.to_dict()} for name, found in estimates.items()]


def analyse_study(
    table: TableLike | None = None,
    truth: str | None = None,
    tests: str | Iterable[str] | None = None,
    *,
    positive: Written | None = None,
    test_positive: Written | Iterable[Written] | None = None,
    count: str | None = None,
    cuts: Written | Iterable[Written] | Mapping[str, Iterable[Written]] | None = None,
    order: str | Iterable[str] | Mapping[str, str | Iterable[str]] | None = None,
    min_sensitivity: Written | None = None,
    min_specificity: Written | None = None,
    by: str | None = None,
    tp: Written | None = None,
    fn: Written | None = None,
    fp: Written | None = None,
    tn: Written | None = None,
    prevalence: Written | None = None,
    interval: str = "wilson",
    lr_interval: str = "score",
    **reading: Unpack[Reading],
) -> Study:
    """Measure one test from four counts, or one or more from a table.

    Args:
        table: a row for each subject, with the columns that `truth` and `tests` name.
        positive: the truth's label for the condition, if it is not a yes.
        test_positive: the results that count as positive.
        count: a column of how many subjects each row stands for.
        cuts: edges at which to cut numeric tests into bands, for all or by test.
        order: a rating's words from lowest to highest, for all or by test.
        min_sensitivity, min_specificity: what a cut-off must give; at most one of them.
        by: a column of subgroups to compare.
        tp, fn, fp, tn: the four counts, in place of a table.
        prevalence: at which to give predictive values and net benefit; the case's prior.
        interval, lr_interval: `wilson` or `exact` for proportions; `score` or `log` for ratios.
        reading: as for `open_table`.
    """
    kinds = inputs.INTERVAL.read(interval), inputs.LR_INTERVAL.read(lr_interval)
    methods = Methods.of(*kinds, inputs.PREVALENCE.read_optional(prevalence))
    cells, rule = (tp, fn, fp, tn), _read_rule(min_sensitivity, min_specificity)
    of_table = (table, truth, tests, positive, test_positive, count, cuts, order, by, *rule)
    has_cells = any(cell is not None for cell in cells)
    roles = inputs.TRUTH.mention() + " and " + inputs.TESTS.mention()
    if has_cells == any(part is not None for part in (*of_table, *reading.values())):
        hint = "give tp, fn, fp and tn, or else a table with " + roles
        raise DecibanError("a study is either four counts or a table", hint=hint)
    if has_cells:
        test = assess_binary("test", ("positive", "negative"), _read_cells(cells), methods)
        return Study({"test": test}, methods.prevalence)
    names = inputs.TESTS.read(tests)
    if table is None or truth is None or not names:
        what = "a study needs a table, its truth column and a test's column"
        raise DecibanError(what, hint="name them with " + roles)
    if len(names) > MAX_TESTS:
        raise inputs.TESTS.error(f"{len(names)} tests are over the limit of {MAX_TESTS}")
    from deciban.study.accuracy.subject_reader import Request, SubjectReader
    from deciban.tables import open_table

    source = open_table(table, **reading)
    declared = {source.find(name) for name in KINDS.read(reading.get("kinds"))}
    asked = inputs.TEST_POSITIVE.read(test_positive)
    shapes = inputs.CUTS.read(cuts), inputs.ORDER.read(order)
    request = Request(truth, names, positive, asked, count, by, *shapes, declared)
    with located(file=source.name):
        subjects = SubjectReader(source, request)
        _refuse_idle_rule(rule, subjects.sample)
        record = Study(**vars(measure_study(subjects.sample, subjects.worth, methods, rule)))
    column, label, *_ = subjects.truth
    notes = [source.summary(), *source.notes, *subjects.notes]
    return replace(
        record, truth=column, positive=label, hypotheses=subjects.hypotheses, notes=notes
    )


def _read_rule(sensitivity: Written | None, specificity: Written | None) -> CutRule:
    first, second = inputs.MIN_SENSITIVITY, inputs.MIN_SPECIFICITY
    rule = CutRule(first.read_optional(sensitivity), second.read_optional(specificity))
    if all(rule):
        raise first.error("one cut-off cannot be chosen for both", "leave out " + second.mention())
    return rule


def _refuse_idle_rule(rule: CutRule, sample: Sample) -> None:
    has_choice = any(test.kind == "measurement" or len(test.cuts) > 1 for test in sample.tests)
    if any(rule) and not has_choice:
        given = inputs.MIN_SENSITIVITY if rule.sensitivity else inputs.MIN_SPECIFICITY
        raise given.error("no test has cut-offs to choose from", "leave it out")


def _read_cells(values: Sequence[Written | None]) -> TwoByTwo:
    given = list(zip(inputs.CELLS, values, strict=True))
    if absent := [cell.name for cell, value in given if value is None]:
        what = f"there is no count for {list_names(absent)}"
        raise DecibanError(what, hint="give all four; a count may be 0")
    counts = TwoByTwo(*(cell.read(value) for cell, value in given))
    if not any(counts):
        raise DecibanError("tp, fn, fp and tn are all 0", hint="a study needs subjects")
    return counts
