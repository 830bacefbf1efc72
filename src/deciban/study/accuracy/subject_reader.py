"""From the rows of a table to a study's subjects."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.errors import located, quoted
from deciban.core.inputs import Input
from deciban.core.names import fold, list_names, match_name
from deciban.core.notation import MAX_COUNT
from deciban.core.notation.results import NOT_DONE
from deciban.core.scale import Floats
from deciban.study.accuracy import answers, cutting
from deciban.study.accuracy.answers import MAX_OUTCOMES, MOST_GRADES, Labels
from deciban.study.accuracy.measures import why_no_contrast
from deciban.study.accuracy.sample import Readings, Sample
from deciban.study.case_source import DEFAULT_HYPOTHESES
from deciban.study.inputs import BY, COUNT, CUTS, ORDER, TEST_POSITIVE, TESTS, TRUTH
from deciban.tables import Table
from deciban.tables.cells import looks_like_number
from deciban.tables.ids import names_subject, widest_id
from deciban.tables.labels import answer_of, find_class
from deciban.tables.roles import Roles

T = TypeVar("T")

_LEAST_EFFECT = 1.1
_GLIMPSE = 10_000  # rows
_NAMELESS = {"truth", "y", "label", "class", "target", "status", "outcome", "reference", "gold"}


class Request(NamedTuple):
    """What was asked of the table. Cuts and orders under "" are for every test that they suit."""

    truth: str
    tests: list[str]
    positive: object
    test_positive: list[str]
    counted_by: str | None
    by: str | None
    cuts: dict[str, list[float]]
    orders: dict[str, list[str]]
    declared: Collection[str]
    """The columns whose kinds were given."""


class SubjectReader:
    """Reads a table into its `sample`, and notes each choice that it made."""

    def __init__(self, table: Table, request: Request) -> None:
        self.table, self.request = table, request
        given: dict[Input[Any], Any] = {TRUTH: request.truth, COUNT: request.counted_by}
        roles = Roles(table.columns, given | {TESTS: request.tests, BY: request.by}, table.name)
        names, by = roles.columns(TESTS), roles.column(BY)
        ids = None if request.counted_by else widest_id(filter(names_subject, roles.rest))
        self.batch = table.read(c for c in table.columns if c not in roles.rest or c == ids)
        weights = self._weights(roles.column(COUNT))
        truth = roles.columns(TRUTH)[0]
        self.truth = answers.read_truth(self.batch, truth, request.positive, weights)
        self.sample = Sample(self.truth.codes, weights)
        if not self.sample.size(self.truth.codes >= 0):
            raise table.error("the truth is missing for every subject", "fill it in", truth)
        self.cuts = _by_test(CUTS, request.cuts, names)
        self.orders = _by_test(ORDER, request.orders, names)
        self.notes = [answers.truth_note(self.truth)]
        self._unused = set(request.test_positive)
        tests = [self._read(name) for name in names]
        self._refuse_unused(tests)
        self.sample = replace(self.sample, tests=tests, groups=self._groups(by) if by else None)
        self.worth = self._worth(ids) if ids else 1.0
        """Of each row, in subjects."""

    @property
    def hypotheses(self) -> tuple[str, str]:
        """The user's own words: the labels if they name something, or else the column."""
        column, positive, others, _ = self.truth
        if answer_of(positive) is None and not looks_like_number(positive):
            return positive, others[0] if len(others) == 1 else f"not {positive}"
        if answer_of(positive) and fold(column) not in _NAMELESS:
            name = column.rstrip("? ") or column
            return name, f"not {name}"
        return DEFAULT_HYPOTHESES

    def _weights(self, column: str | None) -> Floats | None:
        weights = answers.read_counts(self.batch, column) if column else None
        total = self.batch.rows if weights is None else weights.sum()
        if not total:
            raise self.table.error("there are no subjects", "give a row for each, below the header")
        if total > MAX_COUNT:
            raise self.table.error(f"the counts sum to over the limit of {MAX_COUNT:.0e}")
        return weights

    def _worth(self, column: str) -> float:
        """Rows of one subject, such as two eyes or two visits, count less the more they agree."""
        ids = self.batch.digests(column)
        if np.diff(np.sort(ids[ids != 0])).all():
            return 1.0
        own = np.where(ids == 0, np.arange(len(ids), dtype=ids.dtype), ids)  # for those with none
        distinct, subjects = np.unique(own, return_inverse=True)
        if (effect := self.sample.design_effect(subjects)) < _LEAST_EFFECT:
            return 1.0
        self.notes.append(
            f"By {column}, the rows are of {fmt.count(len(distinct), 'subject')}, and a subject's "
            f"results agree, so the intervals count {effect:.2g} rows as one."
        )
        return 1 / effect

    def _groups(self, column: str) -> Readings:
        labels = answers.read_labels(self.batch, column, self.sample.weights)
        if not labels.names:
            raise BY.error(f"every value of {column} is blank", "name another column")
        return Readings(column, "categories", *labels)

    def _read(self, name: str) -> Readings:
        if name not in self.orders and not self.table.order(name) and self._is_numeric(name):
            return self._numeric(name)
        labels = answers.read_labels(self.batch, name, self.sample.weights, NOT_DONE)
        test = Readings(name, "categories", *labels)
        counts = self.sample.cross(test)
        if not counts.any():
            raise self.table.error("no subject has both a truth and a result", "fill them in", name)
        order = self._order(name, labels)
        is_merged = any(find_class(label, labels.names) for label in self.request.test_positive)
        if len(order) > 2 and not is_merged:
            return self._rating(name, labels, order)
        positive = answers.positive_result(labels.names, self.request.test_positive, self.truth)
        if positive is None and len(labels.names) == 2:
            positive = find_class(order[-1], labels.names) if order else self._telling(test, counts)
        if positive is None and len(labels.names) > 2:
            self.notes.append(
                f"{name} has {len(labels.names)} results, each with its own weight; "
                + ORDER.mention()
                + " makes them a rating, and "
                + TEST_POSITIVE.mention()
                + " says which are positive."
            )
        return test if positive is None else self._binary(name, labels, positive)

    def _is_numeric(self, name: str) -> bool:
        kind = self.table.kinds([name])[name]
        if kind == "category" and name in self.request.declared:
            return False
        if self.cuts.get(name):
            return True
        if kind == "number":  # two values are a binary test
            values = self.batch.numbers(name)
            return bool(
                ((values > np.fmin.reduce(values)) & (values < np.fmax.reduce(values))).any()
            )
        # A measurement with a slip in it must be refused there, not read as many outcomes.
        labels = [x for x in next(self.batch.pieces(_GLIMPSE)).categories(name).levels if x]
        return len(labels) > MOST_GRADES and sum(map(looks_like_number, labels)) > 0.8 * len(labels)

    def _numeric(self, name: str) -> Readings:
        values = self.batch.numbers(name)
        if np.isinf(values).any():
            row = int(np.isinf(values).argmax())
            raise self.batch.error(row, name, "the value is infinite", "give a number, or none")
        test = self._varied(Readings(name, "measurement", [], values))
        found = self.sample.tally(test)
        cuts = sorted(set(self.cuts.get(name) or self.cuts.get("", [])))
        if len(cuts) >= MAX_OUTCOMES:
            raise CUTS.error(f"the limit is {MAX_OUTCOMES} bands")
        if cuts:
            return Readings(name, "bands", cutting.band_names(cuts), values, cuts)
        if len(found.values) <= MOST_GRADES:
            grades = np.unique(values[~np.isnan(values) & (self.sample.counts > 0)]).tolist()
            if len(grades) <= MOST_GRADES:
                names = [*map(cutting.value_name, grades)]
                return Readings(name, "grades", names, values, grades[1:])
        cuts = cutting.band_cuts(found)
        return test._replace(outcomes=cutting.band_names(cuts), cuts=cuts)

    def _varied(self, test: Readings) -> Readings:
        values, ill, well = self.sample.tally(test)
        if (why := why_no_contrast(ill[-1], well[-1])) or len(values) < 2:
            what = f"there is no ROC curve: of those with a value, {why or 'all have the same'}"
            hint = "an ordered test needs both groups, and values that vary"
            raise self.table.error(what, hint, test.name)
        return test

    def _order(self, name: str, labels: Labels) -> list[str]:
        """Its own order, or a general one if that knows most of its words."""
        general = self.orders.get("", [])
        known = sum(find_class(label, general) is not None for label in labels.names)
        order = self.orders.get(name) or (general if 2 * known > len(labels.names) else [])
        if len(set(order)) < len(order) or "" in order or len(order) > MAX_OUTCOMES:
            raise ORDER.error(f"an order has up to {MAX_OUTCOMES} words, each once", "correct it")
        for at, label in enumerate(labels.names):
            if order and find_class(label, order) is None:
                what, hint = f"{quoted(label)} is not in the order", "add it to " + ORDER.mention()
                raise self.batch.error(int(np.argmax(labels.codes == at)), name, what, hint)
        return order or self.table.order(name) or []

    def _rating(self, name: str, labels: Labels, order: list[str]) -> Readings:
        ranks = [order.index(find_class(label, order) or "") + 1 for label in labels.names]
        rows, cuts = np.array([*ranks, np.nan]).take(labels.codes), np.arange(2.0, len(order) + 1)
        return self._varied(Readings(name, "words", order, rows, cuts.tolist()))

    def _telling(self, test: Readings, counts: np.ndarray) -> str | None:
        """Of two results, the one that points to the condition."""
        (a, b), (c, d) = counts.astype(object)
        if a * d == b * c:
            return None
        positive = test.outcomes[int(a * d < b * c)]
        self.notes.append(
            f"In {test.name}, {fmt.named(positive)} is taken as positive because it is the result "
            "that points to the condition; " + TEST_POSITIVE.mention() + " chooses the other."
        )
        return positive

    def _binary(self, name: str, labels: Labels, positive: str) -> Readings:
        asked = {label: find_class(label, labels.names) for label in self.request.test_positive}
        self._unused -= {label for label, found in asked.items() if found}
        counted = [x for x in labels.names if x == positive or x in asked.values()]
        others, names = [x for x in labels.names if x not in counted], ["positive", "negative"]
        if len(counted) == len(others) == 1:
            names = counted + others
        elif len(labels.names) > 1:
            listed = list_names(map(fmt.named, counted), word="or")
            self.notes.append(f"In {name}, positive means {listed}.")
        sides = np.array([*(x in others for x in labels.names), -1], np.int8)
        return Readings(name, "binary", names, sides.take(labels.codes))

    def _refuse_unused(self, tests: Sequence[Readings]) -> None:
        """An option that changed nothing is a mistake."""
        results = dict.fromkeys(outcome for test in tests for outcome in test.outcomes)
        if self._unused:
            hint = f"choose from {list_names(results)}, or for a numeric test use " + CUTS.mention()
            raise TEST_POSITIVE.error(f"no test has the result {quoted(min(self._unused))}", hint)
        if self.cuts and not any(test.kind == "bands" for test in tests):
            raise CUTS.error("no test is numeric", "leave it out")
        if "" in self.orders and not any(find_class(x, self.orders[""]) for x in results):
            raise ORDER.error("no test has these words", f"choose from {list_names(results)}")


def _by_test(option: Input[Any], given: Mapping[str, T], tests: Sequence[str]) -> dict[str, T]:
    with located(field=option.mention()):
        return {name and match_name(name, tests, "test"): value for name, value in given.items()}
