"""Weights from the penalised fit: a measurement's curve, and several tests that add."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from deciban.core.arrays import Floats, sum_by
from deciban.core.scale import DB_PER_NAT, expit, log
from deciban.stats.estimate import Estimate
from deciban.stats.ranking import Ranking
from deciban.stats.roc import Tally
from deciban.stats.validation import supported_bounds
from deciban.study.accuracy.sample import Sample
from deciban.study.accuracy.smoothing import Ranges, ranges_of, smooth

# `additive` loads SciPy, which a study of one test does without; so it is imported on first use.

FULL_CELL = 20
"""A combination of results that this many subjects had speaks for itself."""
SPREAD_POINTS = 20
_UNSEEN = 2.0  # subjects' worth, shared among the combinations that nobody had
_CLOSE_DB = np.array([0.1, 0.4, 0.4])  # how near a curve and its band stay to the fit, when thinned
_WIDEST_BAND = 5.0  # nats
_METHOD = "penalised logistic fit"


class WeightCurve(NamedTuple):
    """A weight that is straight between rising `values`, and level beyond the first and last."""

    values: Floats
    db: Floats
    """Three rows: the weight, and the ends of its 95% band, which are infinite where it is open."""
    bounds_db: tuple[float, float] = (-np.inf, np.inf)
    """The most that the study can support, each way."""
    spread: Sequence[float] = ()
    """Evenly spaced quantiles of the measurement, both groups counting alike."""

    def at(self, value: float) -> Estimate:
        """The weight of a measured `value`, in decibans."""
        weight, low, high = (float(np.interp(value, self.values, row)) for row in self.db)
        return Estimate.around(weight, low, high, _METHOD)

    def nats(self, values: Floats) -> Floats:
        return np.asarray(np.interp(values, self.values, self.db[0]) / DB_PER_NAT)

    def records(self) -> list[dict[str, Any]]:
        return [{"at": x, "db": self.at(x).to_dict()} for x in self.values.tolist()]

    def to_dict(self) -> dict[str, Any]:
        return {"points": self.records(), "bounds_db": list(self.bounds_db)}


def ranking_of(nats: Floats, ill: Floats, well: Floats) -> Ranking:
    scores, places = np.unique(nats, return_inverse=True)
    return Ranking(scores, sum_by(places, well), sum_by(places, ill))


def fit_curve(found: Tally) -> tuple[WeightCurve, Ranking]:
    """The curve, and the weights that it gives the subjects."""
    ranges = ranges_of(found)
    values, ill, well, _ = ranges
    band = _with_open_tails(smooth(ranges).band, ill, well)
    low, high = supported_bounds(ranking_of(band[0], ill, well))
    band[0] = np.clip(band[0], low, high)
    first, last = _informative(band, ranges.mass)
    # The curve is level beyond its ends, so their intervals answer for all the values out there.
    for end, beyond in ((first, band[:, : first + 1]), (last, band[:, last:])):
        band[1:, end] = beyond[1].min(), beyond[2].max()
    curve = _thinned(values[first : last + 1], DB_PER_NAT * band[:, first : last + 1])
    curve = curve._replace(bounds_db=(DB_PER_NAT * low, DB_PER_NAT * high), spread=_spread(found))
    return curve, ranking_of(band[0], ill, well)


def _with_open_tails(band: Floats, ill: Floats, well: Floats) -> Floats:
    """Past one group's last subject, nothing can show that the weight turns back, or stops."""
    for way in (1, -1):
        weight, low, high = band[:, ::way]
        last_ill, last_well = (np.flatnonzero(own[::way])[-1] for own in (ill, well))
        if last_ill > last_well:
            weight[last_well:] = np.maximum.accumulate(weight[last_well:])
            high[last_well + 1 :] = np.inf
        else:
            weight[last_ill:] = np.minimum.accumulate(weight[last_ill:])
            low[last_ill + 1 :] = -np.inf
    return band


def _informative(band: Floats, mass: Floats) -> tuple[int, int]:
    """The first and last ranges, less level ends where values are rare or the band says little."""
    middles = np.cumsum(mass) - mass / 2
    is_kept = (np.abs(middles - 0.5) < 0.48) & (band[2] - band[1] < _WIDEST_BAND)
    steps = np.flatnonzero(np.diff(band[0]))
    is_kept[steps] = is_kept[steps + 1] = True
    places = np.flatnonzero(is_kept)
    return (places[0], places[-1]) if len(places) > 1 else (0, len(mass) - 1)


def _thinned(values: Floats, db: Floats) -> WeightCurve:
    """The fewest points that stay close to these, each as a short decimal."""
    db = np.array([db[0], db.min(axis=0), db.max(axis=0)])
    kept, finite = [0, len(values) - 1], np.clip(db, -1e6, 1e6)
    while True:
        drawn = np.array([np.interp(values, values[kept], row[kept]) for row in finite])
        gaps = (np.abs(drawn - finite) / _CLOSE_DB[:, None]).max(axis=0)
        if not gaps.max() > 1 or gaps.argmax() in kept:
            break
        kept = sorted([*kept, int(gaps.argmax())])
    steps = np.diff(values[kept])
    slack = 0.02 * np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
    return WeightCurve(np.array([*map(_shortest, values[kept].tolist(), slack)]), db[:, kept])


def _shortest(value: float, slack: float) -> float:
    roundings = (float(f"{value:.{digits}e}") for digits in range(17))
    return next(rounded for rounded in roundings if abs(rounded - value) <= slack)


def _spread(found: Tally) -> list[float]:
    marks = np.unique(np.linspace(0, len(found.values), 4000).astype(int))
    mass = sum(below[marks] / below[-1] for below in found[1:]) / 2
    at = marks[np.searchsorted(mass, (np.arange(SPREAD_POINTS) + 0.5) / SPREAD_POINTS)]
    values = found.values[at - 1]
    slack = 0.01 * (values[SPREAD_POINTS // 2 + 2] - values[SPREAD_POINTS // 2 - 3])
    return [_shortest(value, min(slack, abs(value) / 100)) for value in values.tolist()]


class AdditiveWeights(NamedTuple):
    """With every result known, the weight is the base plus each test's part, within the bounds."""

    base_db: Floats
    parts: Sequence[WeightCurve]
    """For a test with outcomes, its values are their indices."""
    bounds_db: tuple[float, float]


def fit_additive_weights(sample: Sample) -> AdditiveWeights:
    from deciban.study.accuracy import additive

    complete = sample.complete()
    fitted = additive.fit_together(
        [additive.term_of(sample, test) for test in sample.tests], complete
    )
    bins = [term.bins(test) for term, test in zip(fitted.terms, complete.tests, strict=True)]
    ill = complete.counts * complete.truth
    low, high = supported_bounds(ranking_of(fitted.totals(bins), ill, complete.counts - ill))
    parts = []
    for at, (_, ranges) in enumerate(fitted.terms):
        points = ranges.values, DB_PER_NAT * fitted.band(at)
        parts.append(WeightCurve(*points) if ranges.edges is None else _thinned(*points))
    base = DB_PER_NAT * fitted.base_band()
    return AdditiveWeights(base, parts, (DB_PER_NAT * low, DB_PER_NAT * high))


def covariance_db(sample: Sample, curves: Sequence[WeightCurve | None]) -> Floats:
    """Of the tests' own weights, within the groups."""
    complete, weights = sample.complete(), []
    for test, curve in zip(complete.tests, curves, strict=True):
        if curve:
            weights.append(curve.nats(np.asarray(test.rows, np.float64)))
        else:
            counts = complete.cross(test) + 0.5
            weights.append(log(counts[:, 0] / counts[:, 1])[test.codes()])
    db = DB_PER_NAT * np.array(weights)
    within = [np.cov(db, ddof=0, aweights=complete.counts * (complete.truth == t)) for t in (0, 1)]
    return np.asarray(np.mean(within, axis=0))


def leaning_counts(sample: Sample) -> Floats:
    """Joint counts in which each thin combination leans towards what an additive model expects."""
    from deciban.stats.logistic.basis import Basis, Shape
    from deciban.study.accuracy import additive

    complete = sample.complete()
    counts = complete.cross(*complete.tests)
    flat = counts.reshape(-1, 2)
    sizes, cells = flat.sum(axis=1), np.indices(counts.shape[:-1]).reshape(counts.ndim - 1, -1)
    rows = [
        test._replace(rows=np.tile(codes, 2).astype(np.int8), cuts=())
        for test, codes in zip(complete.tests, cells, strict=True)
    ]
    table = Sample(np.array([1, 0], np.int8).repeat(len(flat)), flat.T.ravel().astype(float), rows)
    added = additive.fit_together(
        [additive.term_of(complete, test) for test in complete.tests], table
    )
    departures = Basis(np.eye(len(flat))[:, sizes > 0], np.full((sizes > 0).sum(), Shape.PAIR))
    bins = [*cells, np.arange(len(flat))]
    every = [
        *added.terms,
        additive.TestTerm(departures, Ranges(np.arange(float(len(flat))), *flat.T)),
    ]
    fitted = additive.fit_terms(every, [np.tile(own, 2) for own in bins], table.truth, table.counts)
    chance = expit(np.clip(fitted.totals(bins) + fitted.prior, -30, 30))
    independent = np.prod(
        [np.bincount(codes, sizes)[codes] / sizes.sum() for codes in cells], axis=0
    )
    expected = np.where(sizes > 0, sizes, _UNSEEN * independent) * np.array([chance, 1 - chance])
    return np.where(sizes >= FULL_CELL, flat.T, expected).T.reshape(counts.shape)
