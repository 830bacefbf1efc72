"""Several tests as terms of one penalised logistic fit, whose weights add."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.core.scale import Z95
from deciban.stats.logistic import basis, newton
from deciban.stats.logistic.basis import Basis, Shape
from deciban.study.accuracy.sample import Readings, Sample
from deciban.study.accuracy.smoothing import BENDS, Ranges, bends, ranges_of, smooth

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


def term_of(sample: Sample, test: Readings) -> TestTerm:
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
        return np.array(
            [max(row @ self.fit.posterior.solve(row[:, None])[:, 0], 0) for row in rows]
        )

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


def fit_together(terms: Sequence[TestTerm], sample: Sample) -> FittedTests:
    """One term for each test of a sample in which every row has a truth.

    A test keeps the direction that it has alone, unless the others reverse it.
    """
    terms = [term.as_alone() for term in terms]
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
