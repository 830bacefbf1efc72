"""The three scales that an input can lie on, each with its notation and its even spacing."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.notation import Chance, parse_chance, parse_number, parse_ratio
from deciban.core.scale import (
    DB_PER_NAT,
    Z95,
    db_to_probability,
    db_to_ratio,
    probability_to_db,
    ratio_to_db,
)
from deciban.evidence.kinds.match import seen_again

Ends = tuple[float, float]


class Scale(NamedTuple):
    read: Callable[[object], tuple[float, Ends | None]]
    """A written value, and its 95% interval if it has one."""
    write: Callable[[float], str]
    show: Callable[[float], str]
    to_db: Callable[[float], float]
    from_db: Callable[[float], float]
    is_chance: bool = False

    def times(self, value: float, factor: float) -> Ends:
        """From `factor` times less to `factor` times more: for a chance, in its odds."""
        if not math.isfinite(db := self.to_db(abs(value))):
            return value, value
        low, high = (self.from_db(db + side * ratio_to_db(factor)) for side in (-1, 1))
        return (low, high) if value > 0 else (-high, -low)

    def spaced(self, ends: Ends, count: int) -> list[float]:
        """Even steps on the deciban scale where the range is wide, and plain even steps if not."""
        values = np.linspace(*ends, count).tolist()
        if self.is_wide(ends):
            low, high = map(self.to_db, ends)
            values = [*map(self.from_db, np.linspace(low, high, count).tolist())]
        return [ends[0], *values[1:-1], ends[1]]

    def is_wide(self, ends: Ends) -> bool:
        return ends[0] > 0 and ends[1] >= 20 * ends[0] and math.isfinite(self.to_db(ends[1]))


def _of_chance(chance: Chance) -> tuple[float, Ends | None]:
    if chance.counts:
        from scipy.special import betaincinv

        seen, size = chance.counts
        low, high = betaincinv(seen + 0.5, size - seen + 0.5, [0.025, 0.975]).tolist()
        return chance.value, (low, high)
    if chance.interval:
        low, high = (db_to_probability(end * DB_PER_NAT) for end in chance.interval)
        return chance.value, (low, high)
    return chance.value, None


def _of_ratio(written: object) -> tuple[float, Ends | None]:
    weight = parse_ratio(written)
    value, *ends = (
        db_to_ratio(nats * DB_PER_NAT) for nats in (weight.log, *(weight.interval or ()))
    )
    return value, (ends[0], ends[1]) if ends else None


def _of_tally(written: object) -> tuple[float, Ends | None]:
    """A cell of a study. The square root of a count has a standard deviation near 1/2."""
    count = parse_number(written)
    return count, (max(math.sqrt(count) - Z95 / 2, 0) ** 2, (math.sqrt(count + 1) + Z95 / 2) ** 2)


CHANCE = Scale(
    lambda written: _of_chance(parse_chance(written)),
    lambda value: f"{100 * value:.15g}%",
    lambda value: fmt.ratio(ratio_to_db(value)) if 0 < value < 0.00099 else fmt.percent(value, 3),
    probability_to_db,
    db_to_probability,
    is_chance=True,
)
RATIO = Scale(
    _of_ratio,
    lambda value: f"{ratio_to_db(value):.15g} db",
    lambda value: fmt.ratio(ratio_to_db(value)),
    ratio_to_db,
    db_to_ratio,
)
AMOUNT = Scale(
    lambda written: (parse_number(written), None),
    lambda value: f"{value:.15e}",
    lambda value: fmt.number(value, 4),
    ratio_to_db,
    db_to_ratio,
)
COUNT = AMOUNT._replace(write=lambda value: str(round(value)), show=lambda x: fmt.count(round(x)))
SCALES = {
    "chance": CHANCE,
    "profile": CHANCE._replace(read=lambda written: _of_chance(seen_again(written))),
    "ratio": RATIO,
    "amount": AMOUNT,
    "tally": COUNT._replace(read=_of_tally),
}
