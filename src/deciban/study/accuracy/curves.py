"""A measurement's weight as a curve: within what the study supports, and in few points."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from deciban.core.arrays import Floats, sum_by
from deciban.core.scale import DB_PER_NAT
from deciban.stats.estimate import Estimate
from deciban.stats.ranking import Ranking
from deciban.stats.roc import Tally
from deciban.stats.validation import supported_bounds
from deciban.study.accuracy.smoothing import ranges_of, smooth

SPREAD_POINTS = 20
_CLOSE_DB = np.array([0.1, 0.4, 0.4])  # how near a curve and its band stay to the fit, when thinned
_WIDEST_BAND = 5.0  # nats
_METHOD = "penalised logistic fit"


class FittedCurve(NamedTuple):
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


def fit_curve(found: Tally) -> tuple[FittedCurve, Ranking]:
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
    curve = thinned(values[first : last + 1], DB_PER_NAT * band[:, first : last + 1])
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


def thinned(values: Floats, db: Floats) -> FittedCurve:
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
    return FittedCurve(np.array([*map(_shortest, values[kept].tolist(), slack)]), db[:, kept])


def _shortest(value: float, slack: float) -> float:
    roundings = (float(f"{value:.{digits}e}") for digits in range(17))
    return next(rounded for rounded in roundings if abs(rounded - value) <= slack)


def _spread(found: Tally) -> list[float]:
    marks = np.linspace(0, len(found.values), 4000).astype(int)
    mass = sum(below[marks] / below[-1] for below in found[1:]) / 2
    at = marks[np.searchsorted(mass, (np.arange(SPREAD_POINTS) + 0.5) / SPREAD_POINTS)]
    values = found.values[at - 1]
    slack = 0.01 * (values[SPREAD_POINTS // 2 + 2] - values[SPREAD_POINTS // 2 - 3])
    return [_shortest(value, min(slack, abs(value) / 100)) for value in values.tolist()]
