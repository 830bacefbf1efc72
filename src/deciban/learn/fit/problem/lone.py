"""A model of one number, such as a comparison score, whose weight is then the whole evidence.

Its ranges follow the weight rather than the cases, so that neighbours differ little, and the
weight stops at what so many cases can support.
"""

from collections.abc import Sequence

import numpy as np

from deciban.core.arrays import Floats, sum_by
from deciban.core.scale import DB_PER_NAT
from deciban.learn.fit.prepare.counted import BinnedColumn
from deciban.learn.fit.prepare.drawn import Distinct
from deciban.learn.model.bins import NumberBins
from deciban.stats.logistic.basis import number_basis
from deciban.stats.logistic.newton import fit_additive
from deciban.stats.logistic.ranges import quantile_edges, range_medians
from deciban.stats.ranking import Ranking
from deciban.stats.validation import supported_bounds

LARGEST_STEP = 3 / DB_PER_NAT
BY_WEIGHT = 0.85  # of the ranges; the others follow the cases
ROUNDS = 3
SMOOTH = 16


def is_lone_number(columns: Sequence[BinnedColumn], classes: int) -> bool:
    return len(columns) == 1 and classes == 2 and columns[0].bins.ranges > 2


def bounded(nats: Floats, counts: Floats) -> Floats:
    """Log likelihood ratios by bin, for the second of the classes in `counts` against the first."""
    scores, rank = np.unique(nats, return_inverse=True)
    ranking = Ranking(scores, *(sum_by(rank, own) for own in counts.T))
    return np.clip(nats, *supported_bounds(ranking))


def with_even_steps(
    column: BinnedColumn, distinct: Distinct, label: np.ndarray, count: Floats, most: int
) -> BinnedColumn:
    """The column with other edges, if its weight would leap between its ranges."""
    bins = column.bins
    assert isinstance(bins, NumberBins)
    values = np.asarray(distinct.values)
    ordinary = np.isfinite(values) & ~np.isin(values, bins.special)
    by_class = np.transpose([sum_by(distinct.codes, count * (label == k)) for k in (0, 1)])
    values, by_class = values[ordinary], by_class[ordinary]
    cumulative, edges, points = np.cumsum(by_class.sum(axis=1)), bins.edges, values
    if len(values) <= most or not by_class.any(axis=0).all() or np.abs(values).max() > 1e300:
        return column
    for attempt in range(ROUNDS):
        counts = np.transpose([_by_range(values, edges, own) for own in by_class.T])
        typical = range_medians(values, cumulative, edges)
        steps = np.abs(np.diff(_curve(counts, typical)))
        if steps.max(initial=0) < (0 if attempt else LARGEST_STEP) + 1e-9:
            break
        # Where the classes part, the weight climbs through values that no case has.
        between = np.linspace(typical[:-1], typical[1:], most, endpoint=False)[1:]
        points = np.union1d(points, between[:, steps > LARGEST_STEP])
        climbed = np.interp(points, typical, np.append(0, np.cumsum(steps)) / steps.sum())
        below = np.interp(points, values, cumulative / cumulative[-1])
        place = BY_WEIGHT * climbed + (1 - BY_WEIGHT) * below
        # Undo the closer spacing that quantiles are given in the tails.
        edges = tuple(quantile_edges(points, 1 - np.cos(np.pi * place), most, bins.kind == "date"))
    if edges == bins.edges:
        return column
    counts = np.append(_by_range(values, edges, by_class.sum(axis=1)), column.counts[bins.ranges :])
    typical = range_medians(values, cumulative, edges)
    return column._replace(
        bins=NumberBins(edges, bins.special, bins.kind), typical=typical, counts=counts
    )


def _by_range(values: Floats, edges: tuple[float, ...], cases: Floats) -> Floats:
    return sum_by(np.searchsorted(edges, values, "right"), cases, len(edges) + 1)


def _curve(counts: Floats, typical: Floats) -> Floats:
    basis, totals = number_basis(counts.sum(axis=1), typical, SMOOTH), counts.sum(axis=0)
    codes, label = np.divmod(np.arange(counts.size), 2)
    weights = fit_additive([basis], [codes], label, counts.ravel()).estimate.weights[:, 0]
    log_odds = weights[0] + weights[1:]
    return bounded(log_odds - np.log(totals[1] / totals[0]), counts)
