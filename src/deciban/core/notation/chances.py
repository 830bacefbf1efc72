"""Probabilities, odds and weights, with their uncertainty: `18 of 20`, `1:99`, `13 db`."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, TypeVar

from deciban.core.errors import DecibanError, quoted
from deciban.core.notation.numbers import (
    EXACT,
    NUMBER,
    cleaned,
    parse_count,
    parse_number,
    read_decimal,
    read_rate,
)
from deciban.core.scale import DB_PER_NAT, db_to_probability

MAX_WEIGHT_DB = 1e9

_INFINITE = frozenset({"inf", "infinity", "infinite", ".inf", "∞"})
_NATS_PER_UNIT = {
    "db": 1 / DB_PER_NAT,
    "deciban": 1 / DB_PER_NAT,
    "ban": math.log(10),
    "bit": math.log(2),
    "nat": 1.0,
}
_WEIGHT = r"(.+?)(db|deciban|ban|bit|nat)s?"

T = TypeVar("T")


class Chance(NamedTuple):
    """A probability, with what is known of its uncertainty."""

    value: float
    log: float
    log_complement: float
    counts: tuple[int, int] | None = None
    """Times seen and number of trials."""
    interval: tuple[float, float] | None = None
    """A 95% interval, in log-odds."""

    @property
    def logit(self) -> float:
        return self.log - self.log_complement

    @property
    def is_exact(self) -> bool:
        return self.counts is None and self.interval is None

    def complement(self) -> "Chance":
        counts = self.counts and (self.counts[1] - self.counts[0], self.counts[1])
        interval = self.interval and (-self.interval[1], -self.interval[0])
        return Chance(
            math.exp(self.log_complement), self.log_complement, self.log, counts, interval
        )


class Weight(NamedTuple):
    """The natural log of a likelihood ratio, and a 95% interval for it if one was stated."""

    log: float
    interval: tuple[float, float] | None = None


def parse_probability(value: object) -> float:
    """A probability in any spelling, without its uncertainty."""
    return parse_chance(value).value


def parse_chance(value: object) -> Chance:
    """A probability in any spelling, with its counts or its interval."""
    chance, interval = _with_interval(cleaned(value), _chance, lambda end: end.logit)
    if interval is None:
        return chance
    if math.isinf(interval[0]) or math.isinf(interval[1]):
        raise DecibanError(
            f"the interval of {quoted(value)} touches 0% or 100%",
            hint="give the counts behind it, such as 20 of 20",
        )
    return chance if chance.counts else chance._replace(interval=interval)


def parse_prior(value: object) -> Chance:
    """As `parse_chance`, for a prior, where a bare 1 is a slip and `50/50` is not a fraction."""
    text = cleaned(value)
    if re.fullmatch(r"1([.,]0*)?", text):
        raise DecibanError(
            "a bare 1 would mean certainty", hint="write 1% for one in a hundred, or 100%"
        )
    if re.fullmatch(r"[0-9.]+/[0-9.]+", text):
        first, second = _sides(text.split("/"))
        if first == second or first + second in (1, 100):
            return _share(first, first + second, text)
    return parse_chance(value)


def parse_odds(value: object) -> tuple[float, ...]:
    """Odds over several hypotheses, `1:2:3`, as natural logs in proportion."""
    parts = _sides([cleaned(part) for part in str(value).split(":")])
    return tuple(map(_ln, parts))


def parse_ratio(value: object) -> Weight:
    """A likelihood ratio: `19.8`, `3:1`, `1/5`, `8.7 (5.65 to 13)`, or a weight with its unit."""
    return _weight_with_interval(value, _ratio)


def parse_weight(value: object) -> Weight:
    """A weight with its unit: `13 db`, `1.3 ban`, `4.3 bits`, `3 nats`."""
    return _weight_with_interval(value, _weight)


def parse_db(value: object) -> float:
    """Decibans, where the field's name already gives the unit to a bare number."""
    text = cleaned(value)
    unit = re.fullmatch(_WEIGHT, text)
    if unit and unit[2] not in ("db", "deciban"):
        return _weight(text) * DB_PER_NAT
    return parse_number(unit[1] if unit else text)


def _ln(number: Decimal) -> float:
    if not number:
        return -math.inf
    if abs(number.adjusted()) < 300:
        return math.log(number)
    return math.log(number.scaleb(-number.adjusted())) + number.adjusted() * math.log(10)


def _sides(texts: list[str]) -> list[Decimal]:
    sides = [read_decimal(text, whole=True) for text in texts]
    if min(sides) < 0 or not max(sides):
        raise DecibanError(
            f"{quoted(':'.join(texts))} is not a ratio",
            hint="no side may be negative, and one must be above 0",
        )
    return sides


def _share(part: Decimal, total: Decimal, text: str) -> Chance:
    if not 0 <= part <= total or not total:
        raise DecibanError(
            f"{quoted(text)} is not a probability", hint="give a value from 0% to 100%"
        )
    share, rest = EXACT.divide(part, total), EXACT.divide(EXACT.subtract(total, part), total)
    return Chance(float(share), _ln(share), _ln(rest))


@lru_cache(1024)
def _chance(text: str) -> Chance:
    if text.endswith("%"):
        return _share(read_decimal(text[:-1].replace(",", ".")), Decimal(100), text)
    if re.fullmatch(_WEIGHT, text):
        logit = _weight(text)
        spill = math.log1p(math.exp(-abs(logit)))
        value = db_to_probability(logit * DB_PER_NAT)
        return Chance(value, min(logit, 0) - spill, min(-logit, 0) - spill)
    if found := re.fullmatch(r"(.+?)(?:out)?of(.+)", text):
        seen, trials = parse_count(found[1]), parse_count(found[2])
        if seen > trials or not trials:
            raise DecibanError(
                f"{seen} of {trials} is not a proportion",
                hint="give the times seen, then the size of the whole group, above 0",
            )
        return _share(Decimal(seen), Decimal(trials), text)._replace(counts=(seen, trials))
    if sides := read_rate(text):
        return _share(*sides, text)
    if text.count(":") == 1:
        ahead, behind = _sides(text.split(":"))
        return _share(ahead, EXACT.add(ahead, behind), text)
    if not re.fullmatch(NUMBER, text) or not text:
        raise DecibanError(
            f"{quoted(text)} is not a probability",
            hint="write it like 1%, 0.01, 1 in 100, 1:99 or 18 of 20",
        )
    number = read_decimal(text)
    if 1 < number <= 100:
        raise DecibanError(
            f"a probability of {text} is over 1", hint=f"for a percentage, write {text}%"
        )
    return _share(number, Decimal(1), text)


def _ratio(text: str) -> float:
    if text in _INFINITE:
        return math.inf
    if re.fullmatch(_WEIGHT, text):
        return _weight(text)
    if found := re.fullmatch(r"(.+?)(?::|/|to|in)(.+)", text):
        above, below = _sides([found[1], found[2]])
        return _ln(above) - _ln(below)
    if not re.fullmatch(NUMBER, text) or text.startswith("-"):
        raise DecibanError(
            f"{quoted(text)} is not a likelihood ratio",
            hint="write it like 19.8, 3:1 or 1/5; evidence against lies between 0 and 1",
        )
    return _ln(read_decimal(text))


def _weight(text: str) -> float:
    found = re.fullmatch(_WEIGHT, text)
    amount = found[1] if found else text
    if amount.lstrip("+-") in _INFINITE:
        return -math.inf if amount.startswith("-") else math.inf
    if not found:
        raise DecibanError(
            f"the weight {quoted(text)} has no unit",
            hint="write it like 13 db, 1.3 ban, 4.3 bits or 3 nats",
        )
    nats = float(read_decimal(amount)) * _NATS_PER_UNIT[found[2]]
    if abs(nats) * DB_PER_NAT > MAX_WEIGHT_DB:
        raise DecibanError(
            f"{quoted(text)} is over the limit of {MAX_WEIGHT_DB:,.0f} db",
            hint="write infinity for certainty",
        )
    return nats


def _weight_with_interval(value: object, read: Callable[[str], float]) -> Weight:
    nats, interval = _with_interval(cleaned(value), read, float)
    if interval and (math.isinf(interval[0]) or math.isinf(interval[1])):
        raise DecibanError(
            f"the interval of {quoted(value)} reaches 0 or infinity",
            hint="give the counts behind it",
        )
    return Weight(nats, interval)


def _with_interval(
    text: str, read: Callable[[str], T], position: Callable[[T], float]
) -> tuple[T, tuple[float, float] | None]:
    """Read `value (low to high)`. The ends may leave the value's unit out."""
    found = re.fullmatch(r"([^(\[]+)[(\[](?:95%(?:ci|interval)[:,]?)?(.*)[)\]]", text)
    if not found:
        return read(text), None
    centre = read(found[1])
    ends = re.split(r"to|–|;|(?<=[0-9%b])-", found[2])
    if len(ends) != 2:
        raise DecibanError(
            f"cannot read the interval in {quoted(text)}", hint="write it like 90% (84% to 94%)"
        )
    unit = re.search(r"(%|db|decibans?|bans?|bits?|nats?)?$", found[1])
    suffix = unit[0] if unit else ""
    low, high = (position(read(end + suffix if end[-1:].isdigit() else end)) for end in ends)
    if not low <= position(centre) <= high:
        raise DecibanError(
            f"the interval in {quoted(text)} does not hold its value",
            hint="write the value, then its lower and upper ends in the same unit",
        )
    return centre, (low, high)
