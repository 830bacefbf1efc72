"""A measurement or a comparison score whose weight is read from a curve."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError, quoted
from deciban.core.notation import Weight, parse_number, parse_weight
from deciban.core.notation.censored import limit_of, parse_limit
from deciban.core.scale import Floats, log_sum
from deciban.evidence.cursor import Field, every, read_each
from deciban.evidence.declaration import FindingKind, Key
from deciban.evidence.draws import Effect, Sampler, log_share
from deciban.evidence.given_ratios import ratio_logs
from deciban.evidence.likelihoods import Evidence, Observation

MAX_POINTS = 1000
_LEVEL = 0.1  # nats, over all the values that a limit such as <0.1 allows

_WEIGHTS = Key(
    "weights",
    "Some values, each with its weight. It is straight between them, and level beyond.",
    "per_outcome",
    label="Weight at each value",
    help="Above 0 supports “{first}”. Between these values the weight is a straight line.",
    example="6 db (4 to 8)",
    scale="ratio",
)
_SPREAD = Key(
    "spread",
    "Equally likely values, both hypotheses counting alike, with spaces between them.",
    label="Typical values",
    help="Optional: equally likely values, from which to judge whether it is worth measuring.",
    example="0.9 2 3.5 6 14",
    is_optional=True,
)
_CURVE = Key("curve", "A measurement's weight, as a curve.", "parts", parts=(_WEIGHTS, _SPREAD))
_EXAMPLE = "{1: -10 db, 4: 0 db, 20: 12 db (8 to 16)}"


class Points(NamedTuple):
    """Weights that are straight between rising `values`, and level beyond the first and last."""

    values: Floats
    nats: Floats
    """Three rows: the weight, and the ends of its 95% interval."""

    @classmethod
    def of(cls, weights: dict[float, Weight]) -> "Points":
        values = sorted(weights)
        rows = [(w.log, *(w.interval or (w.log, w.log))) for w in map(weights.__getitem__, values)]
        return cls(np.array(values, float), np.array(rows).T)

    def at(self, values: Sequence[float] | Floats) -> Floats:
        return np.asarray(np.interp(values, self.values, self.nats[0]))

    def shifts(self, value: float, sampler: Sampler) -> Floats:
        """Draws of the weight at a value, less the weight itself."""
        weight, low, high = (float(np.interp(value, self.values, row)) for row in self.nats)
        return sampler.split_normal(weight, (low, high))


class WeightCurve(Evidence):
    is_absolute = False

    def __init__(self, points: Points, spread: Sequence[float]) -> None:
        self.points, self.grid = points, np.sort(spread)
        self.is_exact = bool((points.nats == points.nats[0]).all())
        self.has_chances = len(spread) > 0

    def read(self, result: Any) -> float:
        if (limit := parse_limit(result)) is None:
            return parse_number(result)
        values = np.clip([*self.points.values, limit.rank], limit.low, limit.high)
        if np.ptp(self.points.at(values)) > _LEVEL:
            what = f"the values that {quoted(result)} allows differ in weight"
            raise DecibanError(what, hint="give the value itself")
        return limit.rank

    def label(self, value: float) -> str:
        return str(limit_of(value) or fmt.number(value, 10))

    def log_likelihoods(self, values: Sequence[float] | Floats) -> Floats:
        return ratio_logs(self.points.at(values))

    def possibilities(self) -> Floats:
        """The spread is of both hypotheses alike, so the weights share each value out."""
        nats = self.points.at(self.grid if self.has_chances else self.points.values)
        logs = np.array([log_share(nats), log_share(-nats)]).T
        return np.asarray(logs - log_sum(logs))

    def parts(self, seen: Observation, sampler: Sampler) -> Iterator[Effect]:
        """Repeats share the curve's errors, so their distances from its ends add."""
        values, times = zip(*seen, strict=True)
        total = [np.interp(values, self.points.values, row) @ times for row in self.points.nats]
        if total[1] < total[2]:
            yield Effect("curve", {0: sampler.split_normal(total[0], (total[1], total[2]))})


def parse_finite_weight(written: object) -> Weight:
    weight = parse_weight(written)
    if not np.isfinite(weight.log):
        raise DecibanError("this weight must be finite", hint="give the most that it can be")
    return weight


def _parse_value(written: object) -> float:
    limit = parse_limit(written)
    return limit.rank if limit else parse_number(written)


def read_points(field: Field) -> Points:
    entries = field.entries(_EXAMPLE)
    values = every(lambda text: entries[text].check(_parse_value, text), entries)
    if not 2 <= len(set(values)) == len(values) <= MAX_POINTS:
        raise field.report(f"a curve needs from 2 to {MAX_POINTS:,} values, each given once")
    weights = read_each(entries.values(), parse_finite_weight)
    return Points.of(dict(zip(values, weights, strict=True)))


def _curve(fields: Sequence[Field], _: Sequence[str]) -> Evidence:
    keys = fields[0].keys(("weights", "spread"), f"{{weights: {_EXAMPLE}}}")
    if "weights" not in keys:
        raise fields[0].report("a curve needs weights", f"add weights: {_EXAMPLE}")
    points, spread = read_points(keys["weights"]), keys.get("spread")
    if spread is None:
        return WeightCurve(points, [])
    return WeightCurve(points, [spread.check(_parse_value, word) for word in spread.text().split()])


KINDS = (
    FindingKind(
        "curve",
        "A measurement: a curve of weight",
        (_CURVE,),
        _curve,
        "text",
        needs_two_hypotheses=True,
    ),
)
