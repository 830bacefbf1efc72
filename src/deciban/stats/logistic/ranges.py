"""Cutting a number into the ranges that a smooth curve is fitted over."""

import math

import numpy as np

from deciban.core.arrays import Floats


def quantile_edges(
    ordered: Floats, cumulative: Floats, most: int, whole: bool = False, exact: bool = False
) -> list[float]:
    """Edges between finite sorted values with these running counts, closer in the tails."""
    # Values that differ only by rounding, as 0.3 and 0.1 + 0.2 do, are parted only if `exact`.
    rounding = 0 if exact else 1e-15
    halves = ordered * 0.5
    gaps = np.flatnonzero(np.diff(halves) > rounding * np.abs(ordered[1:]))
    if len(gaps) >= most:
        below = cumulative.take(gaps)
        wanted = (1 - np.cos(np.pi * np.arange(1, most) / most)) / 2 + 1e-12
        nearest = np.searchsorted(below[1:] + below[:-1], 2 * cumulative[-1] * wanted)
        gaps = gaps[np.unique(nearest)]
    sides = zip(ordered[gaps].tolist(), ordered[gaps + 1].tolist(), strict=True)
    return [_between(low, high, whole) for low, high in sides]


def _between(low: float, high: float, whole: bool) -> float:
    """The shortest decimal in the middle half of a gap; with `whole`, a whole number in it."""
    middle, slack = low / 2 + high / 2, high / 4 - low / 4
    edge = high
    if slack > 0 and abs(middle) < 1e307:  # beyond that, rounding could overflow
        # A shorter decimal, if the gap has one, is also what these fewest places round to.
        fewest = -math.floor(math.log10(slack)) - 2
        for places in range(fewest, fewest + 3):
            if abs((rounded := round(middle, places)) - middle) < slack and rounded > low:
                edge = rounded + 0.0
                break
    return float(math.ceil(edge)) if whole and math.ceil(edge) <= high else edge


def range_medians(ordered: Floats, cumulative: Floats, edges: tuple[float, ...]) -> Floats:
    """The typical value of each range that these edges make."""
    if not len(ordered):
        return np.arange(len(edges) + 1.0)
    below = np.append(0, cumulative)[[0, *np.searchsorted(ordered, edges), len(ordered)]]
    middle = np.searchsorted(cumulative, (below[1:] + below[:-1]) / 2 * (1 + 1e-12))
    medians = ordered[np.minimum(middle, len(ordered) - 1)]
    return np.asarray(np.clip(medians, [-np.inf, *edges], [*edges, np.inf]))
