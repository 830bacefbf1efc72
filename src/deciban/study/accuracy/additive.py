"""Several tests as terms of one penalised logistic fit, whose weights add.

This loads SciPy, which most studies do without, so it is imported on first use.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.core.scale import Z95, expit
from deciban.stats.logistic import basis, newton
from deciban.stats.logistic.basis import Basis, Shape
from deciban.stats.validation import supported_bounds
from deciban.study.accuracy.curves import ranking_of
from deciban.study.accuracy.paired import FULL_CELL
from deciban.study.accuracy.sample import Readings, Sample
from deciban.study.accuracy.smoothing import BENDS, Ranges, bends, ranges_of, smooth

_UNSEEN = 2.0  # subjects' worth, shared among the combinations that nobody had
REVERSAL = 1.0
"""The Wald statistic at which a test may weigh the other way, once the others are known."""
_CURVINESS = 0.5  # of the parts that bend, beside the straight line


class TestTerm(NamedTuple):
    """A test's bins: its outcomes, numbered from 0, or narrow ranges of a measurement."""

    basis: Basis
    ranges: Ranges

    def bins(self, test: Readings) -> Integers:
        """Each row's bin. Missing results have a last bin of their own, which weighs nothing."""
        codes, edges = test.codes(), self.ranges.edges
        found = codes if edges is None else np.searchsorted(edges, test.rows, "right")
        return np.where(codes < 0, len(self.ranges.values), found).astype(np.intp)

    def held(self, direction: int) -> "TestTerm":
        return self._replace(basis=replace(self.basis, direction=direction))

    def as_alone(self) -> "TestTerm":
        """Held to the direction that it has by itself, if it is ordered and has one."""
        _, ill, well, _ = self.ranges
        if self.basis.ordered and len(self.basis.shapes) and ill.any() and well.any():
            return self.held(smooth(self.ranges).direction)
        return self


def _term_of(sample: Sample, test: Readings) -> TestTerm:
    if test.kind == "measurement":
        ranges = ranges_of(sample.tally(test))
        return TestTerm(_curve_basis(ranges), ranges)
    ill, well = sample.cross(test).T.astype(float)
    ranges = Ranges(np.arange(len(ill), dtype=float), ill, well)
    if test.cuts:
        return TestTerm(basis.number_basis(ill + well, ranges.values, BENDS), ranges)
    levels = basis.level_basis(ill + well)
    return TestTerm(replace(levels, ordered=2) if len(ill) == 2 else levels, ranges)


def _curve_basis(ranges: Ranges) -> Basis:
    """A straight line on the scale that suits the values, and smooth departures from it."""
    parts = basis.ordered_parts(ranges.mass, ranges.scale(), BENDS)
    if Shape.SMOOTH in parts and (bent := bends(parts[Shape.VALUE][:, 0], ranges.mass)).size:
        parts[Shape.SMOOTH] = basis.bounded(bent)
    columns = [part * (1 if shape == Shape.VALUE else _CURVINESS) for shape, part in parts.items()]
    shapes = np.repeat(list(parts), [part.shape[1] for part in columns])
    return Basis(np.hstack(columns), shapes, len(ranges.values))


class FittedTests(NamedTuple):
    """In nats. A row's log likelihood ratio is `base` plus the weight of its bin in each term."""

    terms: Sequence[TestTerm]
    fit: newton.Fit
    prior: float
    """The log-odds of the condition among the rows."""
    prior_variance: float

    @property
    def base(self) -> float:
        return float(self.fit.estimate.weights[0, 0]) - self.prior

    def weights(self, at: int) -> Floats:
        """Of one term's bins. One that is held monotone is exactly so."""
        nats = self.fit.estimate.weights[self.fit.estimate.design.bins(at + 1), 0][:-1]
        way = self.terms[at].basis.direction
        return np.asarray(way * np.maximum.accumulate(way * nats) if way else nats)

    def totals(self, bins: Sequence[Integers]) -> Floats:
        parts = [np.append(self.weights(at), 0)[own] for at, own in enumerate(bins)]
        return np.asarray(self.base + np.sum(parts, axis=0))

    def of_rows(self, sample: Sample) -> Floats:
        pairs = zip(self.terms, sample.tests, strict=True)
        return self.totals([term.bins(test) for term, test in pairs])

    def bounds(self, sample: Sample) -> Floats:
        """The most that the sample to which it was fitted can support, each way."""
        ill = sample.counts * sample.truth
        return np.array(
            supported_bounds(ranking_of(self.of_rows(sample), ill, sample.counts - ill))
        )

    def errors(self, at: int) -> Floats:
        return np.asarray(np.sqrt(self._variances(self._rows(at))))

    def band(self, at: int) -> Floats:
        """Three rows: a term's weights, and the ends of their 95% intervals."""
        return self._band(self.weights(at), self._rows(at), self.errors(at))

    def base_band(self) -> Floats:
        """A ratio does not depend on the groups' sizes, so the variance of those is taken off."""
        rows = np.eye(1, len(self.fit.estimate.variance))
        error = np.sqrt(np.maximum(self._variances(rows) - self.prior_variance, 0))
        return self._band(np.array([self.base]), rows, error)[:, 0]

    def _band(self, nats: Floats, rows: Floats, errors: Floats) -> Floats:
        """Widened by what shrinking took off."""
        estimate, posterior = self.fit
        lost = rows @ posterior.solve(estimate.coefficients / estimate.variance[:, None])[:, 0]
        down, up = np.minimum(lost, 0) - Z95 * errors, np.maximum(lost, 0) + Z95 * errors
        return np.array([nats, nats + down, nats + up])

    def _variances(self, rows: Floats) -> Floats:
        return np.maximum([row @ self.fit.posterior.solve(row[:, None])[:, 0] for row in rows], 0)

    def _rows(self, at: int) -> Floats:
        """A term's weights, as combinations of all the fit's components."""
        design, matrix = self.fit.estimate.design, self.terms[at].basis.matrix
        rows = np.zeros((len(matrix), design.component_starts[-1]))
        rows[:, design.components(at + 1)] = matrix
        return rows


def fit_terms(
    terms: Sequence[TestTerm], bins: Sequence[Integers], ill: Integers, counts: Floats
) -> FittedTests:
    padded = [replace(t.basis, matrix=np.pad(t.basis.matrix, ((0, 1), (0, 0)))) for t in terms]
    fit = newton.fit_additive(padded, bins, ill.astype(np.intp), counts)
    sizes = np.bincount(ill, counts)
    return FittedTests(terms, fit, float(np.log(sizes[1] / sizes[0])), float((1 / sizes).sum()))


def fit_together(whole: Sample, sample: Sample) -> FittedTests:
    """A term for each test, shaped on the `whole` and fitted to a `sample` that has every truth.

    A test keeps the direction that it has alone, unless the others reverse it.
    """
    terms = [_term_of(whole, test).as_alone() for test in whole.tests]
    bins = [term.bins(test) for term, test in zip(terms, sample.tests, strict=True)]
    free = fit_terms([term.held(0) for term in terms], bins, sample.truth, sample.counts)
    for at, term in enumerate(terms):
        nats, way = free.weights(at), term.basis.direction
        if way and term.ranges.trend(nats) != way and _strength(free, at) > REVERSAL:
            terms[at] = term.held(-way)
    if not any(term.basis.direction for term in terms):
        return free
    return fit_terms(terms, bins, sample.truth, sample.counts)


def _strength(fitted: FittedTests, at: int) -> float:
    """A term's mean squared weight over its mean variance: for a straight line, Wald's test."""
    mass = fitted.terms[at].ranges.ill + fitted.terms[at].ranges.well
    return float(mass @ fitted.weights(at) ** 2 / (mass @ fitted.errors(at) ** 2 + 1e-100))


def leaning_counts(sample: Sample) -> Floats:
    """Joint counts in which each thin combination leans towards what an additive model expects."""
    complete = sample.complete()
    counts = complete.cross(*complete.tests)
    flat = counts.reshape(-1, 2)
    sizes, cells = flat.sum(axis=1), np.indices(counts.shape[:-1]).reshape(counts.ndim - 1, -1)
    rows = [
        test._replace(rows=np.tile(codes, 2).astype(np.int8), cuts=())
        for test, codes in zip(complete.tests, cells, strict=True)
    ]
    table = Sample(np.array([1, 0], np.int8).repeat(len(flat)), flat.T.ravel().astype(float), rows)
    each = Basis(np.eye(len(flat))[:, sizes > 0], np.full((sizes > 0).sum(), Shape.PAIR))
    departures = TestTerm(each, Ranges(np.arange(float(len(flat))), *flat.T))
    terms, bins = [*fit_together(complete, table).terms, departures], [*cells, np.arange(len(flat))]
    fitted = fit_terms(terms, [np.tile(own, 2) for own in bins], table.truth, table.counts)
    chance = expit(np.clip(fitted.totals(bins) + fitted.prior, -30, 30))
    independent = np.prod([np.bincount(own, sizes)[own] / sizes.sum() for own in cells], axis=0)
    expected = np.where(sizes > 0, sizes, _UNSEEN * independent) * np.array([chance, 1 - chance])
    return np.where(sizes >= FULL_CELL, flat.T, expected).T.reshape(counts.shape)
