"""The ROC curve of a score or measurement, and the area under it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.core.scale import Z95
from deciban.stats.estimate import Estimate
from deciban.stats.search import edge

CURVE_POINTS = 400
_BLOCK = 8192  # values at a time: they stay in the cache, and are too few for BLAS to start threads


class Tally(NamedTuple):
    """Distinct values in rising order, and how many with and without the condition lie below each.

    The counts have one entry more than the values: the last is the size of the group.
    """

    values: Floats
    ill_below: Floats
    well_below: Floats

    def between(self, cuts: Sequence[float]) -> tuple[list[float], list[float]]:
        """Each group's count in the bands that these cuts make. A cut belongs to the band above."""
        ends = [0, *np.searchsorted(self.values, cuts), len(self.values)]
        ill, well = (whole_if_so(np.diff(below[ends])) for below in self[1:])
        return ill.tolist(), well.tolist()

    def marks(self, ill_shares: Floats, well_shares: Floats) -> Integers:
        """Rising places in the counts: both ends, and where each group reaches these shares."""
        wanted = zip(self[1:], (ill_shares, well_shares), strict=True)
        found = [np.searchsorted(below, shares * below[-1]) for below, shares in wanted]
        return np.array(sorted({0, len(self.values), *np.concatenate(found).tolist()}))


def whole_if_so(counts: np.ndarray) -> np.ndarray:
    """Counts as integers, unless some are expected counts with fractions."""
    whole = counts.astype(np.int64)
    return whole if (whole == counts).all() else counts


def tally(values: Floats, ill: np.ndarray, weights: Floats | None) -> Tally:
    """Tally values, none of them missing, each standing for one subject or for `weights`."""
    if weights is not None:
        return ranked(values, ill, weights)[0]
    rising, is_ill = _sorted_with(values, ill)
    is_start = np.ones(len(rising) + 1, bool)
    is_start[1:-1] = rising[1:] != rising[:-1]
    # Fresh memory is much of the cost, so the counts stay narrow until they are final.
    of_ill = np.append(np.uint32(0), is_ill)
    of_ill = of_ill.cumsum(dtype=np.uint32, out=of_ill)[is_start]
    of_well = np.arange(len(is_start), dtype=np.uint32)[is_start] - of_ill
    return Tally(rising[is_start[:-1]], of_ill.astype(float), of_well.astype(float))


def _sorted_with(values: Floats, flags: np.ndarray) -> tuple[Floats, np.ndarray]:
    """Values in rising order with their flags, several times faster than by an indirect sort.

    A float's bits rise with its size, so each value gives up its sign to carry its flag. The
    negative ones are sorted apart, and leave zeros that hold their place at the front.
    """
    keys, is_negative = values.view(np.uint64) << 1, values < 0
    keys |= flags
    negative = np.sort(keys.compress(is_negative))
    keys *= ~is_negative
    keys.sort()
    keys[: len(negative)] = negative[::-1]
    flags = keys.astype(np.uint8) & 1
    keys >>= 1
    rising = keys.view(np.float64)
    rising[: len(negative)] *= -1
    return rising, flags


def ranked(values: Floats, ill: np.ndarray, weights: Floats) -> tuple[Tally, np.ndarray]:
    """The tally, and each row's index into its values."""
    distinct, ranks = np.unique(values, return_inverse=True)
    return from_counts(distinct, *(np.bincount(ranks, weights * own) for own in (ill, ~ill))), ranks


def from_counts(values: Floats, ill: np.ndarray, well: np.ndarray) -> Tally:
    """From each group's count at each of these distinct, rising values."""
    return Tally(values, *(np.append(0.0, own).cumsum() for own in (ill, well)))


def placements(ill: Floats, well: Floats, all_ill: float, all_well: float) -> tuple[Floats, Floats]:
    """At each value, the share of the well below it and of the ill above it; ties count half."""
    return (well[1:] + well[:-1]) / (2 * all_well), 1 - (ill[1:] + ill[:-1]) / (2 * all_ill)


def area(found: Tally, sizes: tuple[float, float] | None = None) -> Estimate:
    """The chance that an ill subject has a higher value than a well one.

    The interval is DeLong's (1988), on the logit scale. That has no width when the groups do not
    overlap or one has a single member; Newcombe's (2006) score interval serves there.
    For a tally of survey weights, `sizes` are the effective numbers of the ill and the well.
    """
    totals = float(found.ill_below[-1]), float(found.well_below[-1])
    sizes = sizes or totals
    auc, squares = _moments(found)
    variance = sum(
        square / (total * (size - 1)) if size > 1 else math.inf
        for square, total, size in zip(squares, totals, sizes, strict=True)
    )
    if not 0 < auc < 1 or not 0 < variance < math.inf:
        return _newcombe(auc, *sizes)
    factor = math.exp(min(Z95 * math.sqrt(variance) / (auc * (1 - auc)), 700))
    low, high = (auc * f / (auc * f + 1 - auc) for f in (1 / factor, factor))
    return Estimate.around(auc, low, high, "DeLong, logit scale")


def _moments(found: Tally) -> tuple[float, list[float]]:
    """The mean placement, and each group's squares about it."""
    values, ill, well = found
    # Placements are measured from the nearer end, or the squares of a near-perfect test cancel.
    middle = len(values) // 2
    is_high = well[middle] / well[-1] >= ill[middle] / ill[-1]
    total, of_ill = _placed_sums(ill, well, from_top=is_high)
    _, of_well = _placed_sums(well, ill, from_top=not is_high)
    shift = total / ill[-1]
    squares = [max(of_ill - ill[-1] * shift**2, 0), max(of_well - well[-1] * shift**2, 0)]
    return float(np.clip(1 - shift if is_high else shift, 0, 1)), squares


def _placed_sums(own: Floats, other: Floats, from_top: bool) -> tuple[float, float]:
    """Over one group, the share of the other that lies below each (or above), and its square."""
    total = squares = 0.0
    for start in range(0, len(own) - 1, _BLOCK):
        mine, theirs = own[start : start + _BLOCK + 1], other[start : start + _BLOCK + 1]
        counts, doubled = mine[1:] - mine[:-1], theirs[1:] + theirs[:-1]
        if from_top:
            doubled -= 2 * other[-1]
        total += abs(float(counts @ doubled))
        counts *= doubled
        squares += float(counts @ doubled)
    return total / (2 * other[-1]), squares / (2 * other[-1]) ** 2


def _newcombe(auc: float, ill: float, well: float) -> Estimate:
    def rejects(x: float) -> bool:
        shape = (1 - x) / (2 - x) + x / (1 + x)
        variance = x * (1 - x) * (1 + ((ill + well) / 2 - 1) * shape) / (ill * well)
        return (auc - x) ** 2 > Z95**2 * variance

    return Estimate.around(auc, edge(auc, 0, rejects), edge(auc, 1, rejects), "Newcombe")


def curve(found: Tally, higher: bool) -> tuple[list[float], list[float]]:
    """False and true positive rates, rising, thinned to a few hundred evenly spaced points."""
    _, ill, well = found
    steps = np.linspace(0, 1, CURVE_POINTS // 2)
    at = found.marks(steps, steps) if len(ill) > CURVE_POINTS else slice(None)
    rates = [below[at] / below[-1] for below in (well, ill)]
    false, true = (1 - rate[::-1] if higher else rate for rate in rates)
    return false.tolist(), true.tolist()
