"""Where to cut a numeric test, and how much the choice flatters it."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from deciban.core.notation.censored import limit_of
from deciban.core.scale import Floats
from deciban.stats.roc import Tally
from deciban.study.accuracy.curves import FittedCurve

_MANY_SUBJECTS = 100  # in the smaller group: enough for six bands rather than four
_REPEATS, _CELLS = 300, 160
_LARGE_GROUP = 20_000  # optimism is then about a tenth of a point, and a rough figure will do


class CutRule(NamedTuple):
    """The largest sensitivity plus specificity (Youden 1950), unless one of them is required."""

    sensitivity: float | None = None
    specificity: float | None = None

    def merit(self, ill_below: Floats, well_below: Floats, sign: Any) -> Floats:
        """Of each cut, along the last axis. `sign` is 1 where high values are positive, else -1."""
        ill, well = ill_below[..., -1:], well_below[..., -1:]
        if self == (None, None):
            return np.asarray((ill_below * (well / ill) - well_below) * (-sign / well))
        rates = 0.5 + sign * (0.5 - ill_below / ill), 0.5 - sign * (0.5 - well_below / well)
        at = int(self.sensitivity is None)
        # A cut that takes in r of n subjects is expected to take in r/(n + 1) of new ones.
        expected = rates[at] * (ill, well)[at] / ((ill, well)[at] + 1)
        shortfall = np.maximum((self[at] or 0) - 1e-12 - expected, 0)
        return np.asarray(rates[1 - at] + 1e-9 * rates[at] - (shortfall > 0) - 1e6 * shortfall)


def best_cut(found: Tally, higher: bool, rule: CutRule, among: Sequence[float] = ()) -> float:
    """The best of these cuts, or else of all, as a round number."""
    merit = rule.merit(found.ill_below, found.well_below, 1 if higher else -1)
    if among:
        return among[int(merit[np.searchsorted(found.values, among)].argmax())]
    best = int(merit[1:-1].argmax()) + 1
    enough = merit[best] - 0.002 * min(abs(merit[best]), abs(1 - merit[best]))
    return _roundest(found.values, best, lambda at: bool(merit[at] >= enough))


def optimism(shares: Floats, sizes: Sequence[float], rule: CutRule) -> Floats:
    """By how much the sensitivity and specificity of a chosen cut exceed its true ones.

    The study is run again many times on two groups with these `shares` of each cell, choosing the
    direction and the cut afresh each time.
    """
    repeats = _REPEATS if min(sizes) < _LARGE_GROUP else _REPEATS // 10
    random, below = np.random.default_rng(0), np.zeros((2, repeats, shares.shape[1] + 1))
    for group, size in enumerate(sizes):
        drawn = random.multinomial(max(round(size), 1), shares[group], repeats)
        below[group, :, 1:] = drawn.cumsum(axis=1)
    rates = below / below[..., -1:]
    areas = (np.diff(rates[0]) * (rates[1, :, 1:] + rates[1, :, :-1])).sum(axis=1) / 2
    sign = np.where(areas >= 0.5, 1, -1)
    chosen = rule.merit(below[0], below[1], sign[:, None])[:, 1:-1].argmax(axis=1) + 1
    # Measured from the repeats' own mean, a cut that never moves has no optimism at all.
    errors = (rates - rates.mean(axis=1, keepdims=True))[:, np.arange(repeats), chosen]
    return np.asarray(np.maximum([-1, 1] * (sign * errors).mean(axis=1), 0))


def fitted_shares(found: Tally, curve: FittedCurve) -> Floats:
    """Each group's shares of narrow cells, as the curve has them.

    The raw counts will not do: they hold the very luck that chose the cut.
    """
    values, ill, well = found
    steps = np.linspace(0, 1, _CELLS // 2)
    at = found.marks(steps, steps)
    odds = np.exp(curve.nats(values[(at[1:] + at[:-1]) // 2])) * ill[-1] / well[-1]
    counts = np.diff(ill[at] + well[at]) / (1 + odds) * np.array([odds, np.ones_like(odds)])
    if len(values) > (ill[-1] + well[-1]) / 2:  # new subjects would rarely tie with these
        counts = counts.repeat(-(-_CELLS // len(odds)), axis=1)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def band_cuts(found: Tally) -> list[float]:
    """Round cuts into equal parts, both groups counting alike. None is tuned to look good."""
    values, ill, well = found

    def mass(at: int) -> float:
        return float(ill[at] / ill[-1] + well[at] / well[-1])

    parts = 6 if min(ill[-1], well[-1]) >= _MANY_SUBJECTS else 4
    targets = np.linspace(0, 2, parts + 1)[1:-1]
    return _informative(found, sorted({_cut_near(values, mass, x, 0.3 / parts) for x in targets}))


def _cut_near(values: Floats, mass: Callable[[int], float], target: float, slack: float) -> float:
    at = bisect_left(range(len(values)), target, 1, len(values) - 1, key=mass)
    return _roundest(values, at, lambda other: abs(mass(other) - target) <= slack)


def _roundest(values: Floats, at: int, as_good: Callable[[int], bool]) -> float:
    """The number with fewest digits that cuts below `values[at]`, or somewhere as good."""
    middle = values[at - 1] / 2 + values[at] / 2
    for cut in (0.0, *(float(f"{x:.{n}g}") for n in range(1, 16) for x in (values[at], middle))):
        other = int(np.searchsorted(values, cut))
        if other == at or (0 < other < len(values) and as_good(other)):
            return cut
    return float(values[at])


def _informative(found: Tally, cuts: list[float]) -> list[float]:
    """Without the cuts that part two bands of the same weight, or bound an empty one."""
    for cut in list(cuts):
        i = cuts.index(cut)
        ill, well = found.between(cuts)
        if len(cuts) > 1 and ill[i] * well[i + 1] == ill[i + 1] * well[i]:
            cuts.remove(cut)
    return cuts


def band_names(cuts: Sequence[float]) -> list[str]:
    texts = [value_name(cut) for cut in cuts]
    inner = [f"{low} to under {high}" for low, high in pairwise(texts)]
    return [f"under {texts[0]}", *inner, f"{texts[-1]} or more"]


def value_name(value: float) -> str:
    return str(limit_of(value) or repr(value + 0.0).removesuffix(".0"))
