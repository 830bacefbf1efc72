"""Values that a laboratory reports as a limit: `<0.1`, `>1000`, `≤5`."""

import math
import re
import sys
from typing import NamedTuple

from deciban.core.notation.numbers import parse_number

SIGN = r"(?:[<>]=?|[≤≥]) ?"
_SIDES = {"<": -1, "≤": -1, ">": 1, "≥": 1}
_MOST_DIGITS = 12


class Limit(NamedTuple):
    """A value known only to lie below (`side` −1) or above (+1) a number."""

    value: float
    side: int
    inclusive: bool = False

    @property
    def rank(self) -> float:
        """The number that stands for it in a table: the next float beyond the limit."""
        return math.nextafter(self.value, self.side * math.inf)

    @property
    def low(self) -> float:
        """The least that the true value can be."""
        return -math.inf if self.side < 0 else self._nearest

    @property
    def high(self) -> float:
        """The most that the true value can be."""
        return math.inf if self.side > 0 else self._nearest

    @property
    def _nearest(self) -> float:
        return self.value if self.inclusive else self.rank

    def __str__(self) -> str:
        signs = "≤≥" if self.inclusive else "<>"
        return f"{signs[self.side > 0]}{self.value:.15g}"


def parse_limit(written: object) -> Limit | None:
    """The limit that a value states, or None if it starts with no such sign."""
    found = re.fullmatch(f"({SIGN})(.+)", written.strip()) if isinstance(written, str) else None
    if not found:
        return None
    sign = found[1].strip()
    return Limit(parse_number(found[2]), _SIDES[sign[0]], inclusive=sign not in ("<", ">"))


def limit_of(rank: float) -> Limit | None:
    """The limit that a number from a table stands for, or None if it is an ordinary number."""
    for side in (-1, 1):
        value = math.nextafter(rank, -side * math.inf)
        is_plain = value == 0 or sys.float_info.min < abs(value) < math.inf
        if is_plain and rank != 0 and value == float(f"{value:.{_MOST_DIGITS}g}"):
            return Limit(value + 0.0, side)  # adding 0 turns −0 into 0
    return None
