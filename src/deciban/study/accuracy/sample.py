"""The subjects of a study: what each test said of them, and who had the condition."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deciban.core.arrays import Flags, Floats, Integers, sum_by
from deciban.stats import roc

Codes = NDArray[np.int8]

_FEW_CELLS = 16  # for so few, a pass over bytes for each is quicker than `bincount`


class Readings(NamedTuple):
    """One test's column. A `measurement` has outcomes too: bands, for the tables that need them."""

    name: str
    kind: Literal["binary", "categories", "words", "grades", "bands", "measurement"]
    outcomes: list[str]
    rows: Codes | Floats
    """Indices into the outcomes, or -1 if missing; for a test that has an order, numbers or NaN."""
    cuts: Sequence[float] = ()
    """Between the outcomes of a test that has an order."""

    def codes(self) -> Codes:
        if not self.cuts:
            return self.rows.astype(np.int8, copy=False)
        codes = -np.isnan(self.rows).astype(np.int8)
        for cut in self.cuts:
            codes += self.rows >= cut
        return codes

    def at_cut(self, cut: float, higher: bool) -> "Readings":
        """As a binary test, which is positive on one side of the cut."""
        sides = self._replace(cuts=[cut]).codes()
        rows = np.where(sides < 0, sides, 1 - sides) if higher else sides
        return Readings(self.name, "binary", ["positive", "negative"], rows)


@dataclass(frozen=True, eq=False)
class Sample:
    truth: Codes
    """Per row, 1 for the condition, 0 for its absence, and -1 if it was not verified."""
    weights: Floats | None = None
    """How many subjects each row stands for."""
    tests: Sequence[Readings] = ()
    groups: Readings | None = None
    tallies: dict[str, roc.Tally] = field(default_factory=dict)
    """Those already made, as sorting is the dearest step of a large study."""

    @property
    def counts(self) -> Floats:
        return np.ones(len(self.truth)) if self.weights is None else self.weights

    def size(self, rows: Flags) -> float:
        return float(np.count_nonzero(rows) if self.weights is None else self.weights[rows].sum())

    def take(self, rows: Flags | Integers) -> "Sample":
        tests = [test._replace(rows=test.rows[rows]) for test in self.tests]
        groups = self.groups and self.groups._replace(rows=self.groups.rows[rows])
        weights = None if self.weights is None else self.weights[rows]
        return Sample(self.truth[rows], weights, tests, groups)

    def reweighted(self, truth: Codes, weights: Floats) -> "Sample":
        return replace(self, truth=truth, weights=weights, tallies={})

    def discounted(self, worth: float) -> "Sample":
        """With each row worth only this much of a subject."""
        return self if worth == 1 else self.reweighted(self.truth, worth * self.counts)

    def design_effect(self, subjects: Integers) -> float:
        """How many rows tell as much as one, where rows share these subjects (Rao and Scott 1992).

        It is the most by which any test's mean result in either group varies beyond chance.
        """
        effects = [1.0]
        for codes, truth in product(map(Readings.codes, self.tests), (0, 1)):
            rows = (codes >= 0) & (self.truth == truth)
            deviations = codes[rows] - codes[rows].sum() / max(rows.sum(), 1)
            sums, sizes = sum_by(subjects[rows], deviations), sum_by(subjects[rows], None)
            if deviations.any():
                effects.append(sums @ sums / (deviations @ deviations))
            elif rows.any():  # results that never vary cannot show that a subject's rows differ
                effects.append(sizes @ sizes / sizes.sum())
        return float(max(effects))

    def complete(self) -> "Sample":
        """Those who have a truth and every result."""
        return self.take(np.min([self.truth, *(test.codes() for test in self.tests)], axis=0) >= 0)

    def cross(self, *tests: Readings) -> NDArray[Any]:
        """Counts by each test's outcome and then by truth, ill first, of the rows that have all."""
        shape = [len(test.outcomes) + 1 for test in tests] + [3]
        cells = np.zeros(len(self.truth), np.min_scalar_type(-math.prod(shape)))
        for column, size in zip([*map(Readings.codes, tests), self.truth], shape, strict=True):
            cells *= size
            cells += column + 1
        known = np.arange(math.prod(shape)).reshape(shape)[(slice(1, None),) * len(shape)]
        if self.weights is None and known.size <= _FEW_CELLS:
            counts = np.array([np.count_nonzero(cells == cell) for cell in known.ravel().tolist()])
        else:
            counts = np.bincount(cells, self.weights, math.prod(shape))[known]
        return roc.whole_if_so(counts.reshape(known.shape)[..., ::-1])

    def tally(self, test: Readings) -> roc.Tally:
        if test.name not in self.tallies:
            rows: Any = ~np.isnan(test.rows) & (self.truth >= 0)
            rows = rows if self.weights is None else rows & (self.weights > 0)
            rows = slice(None) if rows.all() else rows
            weights = None if self.weights is None else self.weights[rows]
            values = np.asarray(test.rows[rows], np.float64)
            self.tallies[test.name] = roc.tally(values, self.truth[rows] == 1, weights)
        return self.tallies[test.name]
