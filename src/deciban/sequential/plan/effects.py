"""Estimates after Wald's test has stopped. Stopping when ahead overstates the lead."""

import math
from typing import Any, NamedTuple

import scipy

from deciban.core.scale import Z95
from deciban.sequential.exact.barriers import TIE, Barriers, Detail
from deciban.sequential.exact.walk import SumWalk
from deciban.stats.search import root

_FINE = Detail(grain=1 / 16)


class EffectSize(NamedTuple):
    """What a test has measured. For categories, `naive` and `interval` are mappings."""

    naive: Any
    adjusted: float | None
    """Corrected for stopping, where the exact distribution of the stop is known."""
    interval: Any
    level: float
    kind: str
    """`stagewise`, or `anytime` for an interval that is valid whenever it is looked at."""
    misfit: bool = False


class Stopped:
    """A test that ended after `n` observations with this mean."""

    def __init__(
        self, walk: SumWalk, barriers: Barriers, n: int, mean: float, span: tuple[float, float]
    ) -> None:
        self.walk, self.barriers, self.n, self.mean, self.span = walk, barriers, n, mean, span
        inward = (walk.tilted(0.5) - mean) / (n + 1) if mean in span else 0
        self.start = walk.to_line(mean + inward)
        self.stride = walk.line_deviation(mean + inward) / math.sqrt(n)

    def estimate(self, weight: float) -> EffectSize:
        return EffectSize(self.mean, self.adjusted(), self.interval(weight), 0.95, "stagewise")

    def adjusted(self) -> float:
        """The truth under which the naive estimate averages what was seen (Whitehead 1986)."""
        if self.mean in self.span:
            return self.mean

        def surplus(place: float) -> float:
            # The bias of the mean is the variance times the slope of E[1/N].
            truth, step = self.walk.from_line(place), self.stride / 20
            low, high = (self.walk.from_line(place + way * step) for way in (-1, 1))
            ends = [self.walk.stops(self.barriers, at, _FINE).moment(-1) for at in (low, high)]
            slope = (ends[1] - ends[0]) / (high - low) if high > low else 0
            return truth + self.walk.variance(truth) * slope - self.mean

        place = root(surplus, self.start, self.stride / 2, 32)
        return self.walk.from_line(place) if math.isfinite(place) else self.mean

    def interval(self, weight: float) -> tuple[float, float]:
        """The truths that leave 2.5% in each tail, an earlier stop counting as more extreme
        (Armitage 1957; Tsiatis, Rosner and Mehta 1984)."""
        return self._end(weight, -1), self._end(weight, 1)

    def _end(self, weight: float, side: int) -> float:
        if self.mean == self.span[side > 0]:
            return self.mean
        towards_h1 = side * self.walk.per_unit < 0
        barriers = self.barriers._replace(
            max_n=self.n, cut=weight - 2 * TIE if towards_h1 else weight
        )

        def surprise(place: float) -> float:
            stops = self.walk.stops(barriers, self.walk.from_line(place))
            tail = min(max(stops.p_h1 if towards_h1 else stops.p_h0, 1e-200), 1 - 1e-15)
            return -side * (float(scipy.special.ndtri(tail)) + Z95)

        place = root(surprise, self.start + 2 * side * self.stride, self.stride / 2)
        return self.walk.from_line(place) if math.isfinite(place) else self.span[place > 0]
