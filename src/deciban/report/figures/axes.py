"""The deciban scale as an axis, and the round probabilities that lie along it."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from deciban import formatting as fmt
from deciban.scale import probability_to_db

_SMALL = [0.5, 0.1, 0.01, *(10.0**-power for power in range(3, 9)), 0.25, 0.05, 0.02, 0.4]


class Ruler(NamedTuple):
    """Maps decibans from `low` to `high` onto pixels from `start` to `end`."""

    low: float
    high: float
    step: float
    start: float
    end: float

    @classmethod
    def around(cls, values: Iterable[float], start: float, end: float) -> "Ruler":
        """Round limits that hold 0 and every finite value, with room for infinite ones."""
        known = [0.0, *(value for value in values if not math.isnan(value))]
        finite = [value for value in known if math.isfinite(value)]
        span = max(max(finite) - min(finite), 4.0)
        low = min(finite) - span * (0.3 if min(known) == -math.inf else 0.03)
        high = max(finite) + span * (0.3 if max(known) == math.inf else 0.03)
        power = 10 ** math.floor(math.log10(span / 7))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= span / 7)
        return cls(step * math.floor(low / step), step * math.ceil(high / step), step, start, end)

    def place(self, db: float) -> float:
        share = (min(max(db, self.low), self.high) - self.low) / (self.high - self.low)
        return self.start + share * (self.end - self.start)

    def ticks(self) -> list[float]:
        first, last = round(self.low / self.step), round(self.high / self.step)
        return [index * self.step for index in range(first, last + 1)]

    def probability_ticks(self, gap: float) -> dict[float, str]:
        """Round probabilities by their decibans, at least `gap` pixels apart, roundest first."""
        chosen: dict[float, str] = {}
        for small in _SMALL:
            for db in (probability_to_db(small), -probability_to_db(small)):
                label = fmt.percent_of_db(db)
                is_clear = all(abs(self.place(db) - self.place(at)) >= gap for at in chosen)
                if self.low <= db <= self.high and is_clear and label[0].isdigit():
                    chosen[db] = label
        return dict(sorted(chosen.items()))


def signed(db: float) -> str:
    return ("+" if db > 0 else "") + fmt.number(db)
