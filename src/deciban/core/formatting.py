"""Numbers as people read them. Nothing rounds to 0% or 100% unless it is exactly that."""

import math

from deciban.core.scale import db_to_probability, db_to_ratio, probability_to_db

UNDEFINED = "undefined"
_MULTIPLES = {6: "million", 9: "billion", 12: "trillion"}
_FINEST_DB = 80
_LEAST_DECIMAL_DB = -20.01


def number(value: float | None, digits: int = 3) -> str:
    """To `digits` significant figures, with every digit of a whole part kept: `0.0125`, `1,234`."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if not value:
        return "0"
    if not 1e-7 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def decibans(db: float | None, *, unit: bool = True) -> str:
    """`+13.0 db`. A small weight keeps enough digits not to look like none."""
    if db is None or math.isnan(db):
        return UNDEFINED
    if abs(db) < 5e-4:
        text = "0.0"
    elif math.isinf(db):
        text = "+∞" if db > 0 else "-∞"
    else:
        text = f"{db:+,.{1 if abs(db) >= 0.5 else 2 if abs(db) >= 0.05 else 3}f}"
    return f"{text} db" if unit else text


def percent(probability: float | None, digits: int = 2) -> str:
    """`17%`, `0.091%`, `99.98%`."""
    if probability is None or math.isnan(probability):
        return UNDEFINED
    return percent_of_db(probability_to_db(min(max(probability, 0.0), 1.0)), digits)


def percent_of_db(db: float, digits: int = 2) -> str:
    """The probability of odds in decibans, exact however extreme they are."""
    if math.isnan(db):
        return UNDEFINED
    if math.isinf(db):
        return "100%" if db > 0 else "0%"
    if abs(db) > _FINEST_DB:
        return "over 99.999999%" if db > 0 else "under 0.000001%"
    lesser = 100 * db_to_probability(-abs(db))
    if db <= 0:
        return number(lesser, digits) + "%"
    decimals = max(digits - 2, digits - 1 - math.floor(math.log10(lesser)))
    text = f"{100 - lesser:.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text) + "%"


def ratio(db: float, digits: int = 3) -> str:
    """The ratio that weighs `db`: `19.8`, `0.18`, `1 in 400`, `2.5 million`, `10^400`."""
    if math.isnan(db):
        return UNDEFINED
    if math.isinf(db):
        return "∞" if db > 0 else "0"
    if db >= 0:
        return large(db, digits)
    if db < _LEAST_DECIMAL_DB:
        return f"1 in {large(-db, digits)}"
    # Near 1, the last digit is all that tells the ratio from no evidence.
    return number(db_to_ratio(db), digits if db > -0.25 else max(digits - 1, 2))


def odds(db: float) -> str:
    """`1:99`, `4:1`."""
    if math.isnan(db):
        return UNDEFINED
    if math.isinf(db):
        return "1:0" if db > 0 else "0:1"
    return f"{large(db)}:1" if db >= 0 else f"1:{large(-db)}"


def large(db: float, digits: int = 3) -> str:
    """A number of 1 or more, given in decibans so that it cannot overflow."""
    if db >= 149.98:
        return f"10^{db / 10:.0f}"
    value = float(f"{db_to_ratio(db):.{digits}g}")
    if value < 10**6:
        return number(value, digits)
    power = max(power for power in _MULTIPLES if value >= 10**power)
    return f"{number(value / 10**power, digits)} {_MULTIPLES[power]}"


def frequency(db: float) -> str:
    """The probability of odds in decibans as a natural frequency: `about 1 in 6`."""
    if math.isinf(db):
        return "all" if db > 0 else "none"
    lesser = db_to_probability(-abs(db))
    if lesser < 0.125:
        one_in = abs(db) + 10 * math.log10(1 + db_to_ratio(-abs(db)))
        whole = large(one_in, 2) if one_in > 10 else str(round(1 / lesser))
        return f"about 1 in {whole}" if db < 0 else f"all but about 1 in {whole}"
    share = db_to_probability(db)
    # The simpler the fraction, the further it may lie from the figure.
    close = (
        n for n in range(2, 11) if abs(round(share * n) / n - share) < lesser * 0.2 / max(n, 4)
    )
    size = next(close, 100)
    return f"about {round(share * size)} in {size}"


def span(low: str, high: str) -> str:
    """An interval of two formatted ends."""
    return f"{low} to {high}"


def count(amount: float, noun: str = "", plural: str = "") -> str:
    """`1 row`, `1,234 rows`. An expected number keeps its fraction while that matters."""
    text = number(amount, 2)
    return f"{text} {noun if text == '1' else plural or noun + 's'}" if noun else text


def printable(text: str) -> str:
    """Text on one line, without the control characters that a terminal or XML would act on."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text)


def named(name: str) -> str:
    """A user's word for a hypothesis or finding, set off inside a sentence."""
    return f"“{name}”"


def db_interval(interval: tuple[float, float] | None) -> str:
    """`+8.1 to +11.2`, or nothing."""
    return span(*(decibans(end, unit=False) for end in interval)) if interval else ""
