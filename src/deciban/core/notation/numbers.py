"""Numbers, amounts and counts: `2,5`, `3 million`, `3 per 1000`.

Text is read in decimal arithmetic, so that `99.9999999999999%` keeps its complement exactly.
"""

import math
import re
from decimal import Context, Decimal

from deciban.core.errors import DecibanError, quoted
from deciban.core.names import fold

MAX_LENGTH = 400
MAX_EXPONENT = 9999
MAX_COUNT = 10**15

EXACT = Context(prec=MAX_LENGTH)
_MULTIPLES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "quadrillion": 15}
SYMBOLS = str.maketrans({"−": "-", "％": "%", "’": None, "'": None})
NUMBER = rf"([+-]?)([0-9.,]*)(?:e([+-]?[0-9]+))?({'|'.join(_MULTIPLES)})?"

Written = str | float
"""A number, or text in the notation."""


def parse_number(value: object) -> float:
    """A finite number: `2.5`, `2,5`, `1e-5`, `1,000,000`, `3 million`."""
    number = float(read_decimal(cleaned(value)))
    if math.isinf(number):
        raise DecibanError(f"{quoted(value)} is too large")
    return number


def parse_amount(value: object) -> float:
    """A number, also as a share or a rate, which may pass 1: `150%`, `3 per 1000`, `1/2`."""
    text = cleaned(value)
    if text.endswith("%"):
        return parse_number(text[:-1].replace(",", ".")) / 100
    sides = read_rate(text)
    if sides is None:
        return parse_number(value)
    if not sides[1]:
        raise DecibanError(f"{quoted(value)} divides by 0")
    return parse_number(EXACT.divide(*sides).normalize())


def parse_count(value: object) -> int:
    """A whole number, 0 or more. Here `1,000` is a thousand."""
    count = read_decimal(cleaned(value), whole=True)
    if count < 0 or count != count.to_integral_value():
        raise DecibanError(f"{quoted(value)} is not a count", hint="give a whole number, 0 or more")
    if count > MAX_COUNT:
        raise DecibanError(f"{quoted(value)} is over the limit of {MAX_COUNT:,} for a count")
    return int(count)


def parse_expected_count(value: object) -> float:
    """As `parse_count`, but a smoothed or corrected count may have decimals after a point."""
    is_smoothed = re.fullmatch(r"0\.\d+|\d{1,15}\.\d\d?|\d(\.\d)?e-\d\d?", cleaned(value))
    return parse_number(value) if is_smoothed else parse_count(value)


def cleaned(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 4 * MAX_LENGTH:
        raise DecibanError(f"a value is over the limit of {MAX_LENGTH} characters")
    text = str(value)
    if len(text) > MAX_LENGTH:
        raise DecibanError(f"{quoted(text)} is over the limit of {MAX_LENGTH} characters")
    return fold(text).translate(SYMBOLS).replace("percent", "%")


def read_decimal(text: str, *, whole: bool = False) -> Decimal:
    """Read one number. `whole` says that thousands are likelier here than three decimals."""
    if text.isascii() and text.isdigit():
        return Decimal(text)
    found = re.fullmatch(NUMBER, text)
    digits = found and _plain_digits(found[2], whole=whole and not (found[3] or found[4]))
    if not found or not digits or not re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", digits):
        raise DecibanError(f"{quoted(text)} is not a number", hint="write it like 2.5 or 1e-5")
    exponent = int(found[3] or 0) + _MULTIPLES.get(found[4], 0)
    if abs(exponent) > MAX_EXPONENT:
        raise DecibanError(f"{quoted(text)} is beyond the limit of 1e±{MAX_EXPONENT}")
    return Decimal(f"{found[1]}{digits}e{exponent}")


def _plain_digits(digits: str, *, whole: bool) -> str:
    """Remove thousands separators, and make a decimal comma a point."""
    either = re.fullmatch(r"([1-9][0-9]{0,2})([.,])([0-9]{3})", digits)
    if either and (either[2] == ".") == whole:
        small = f"{either[1]}.{either[3]}".rstrip("0").rstrip(".")
        large = either[1] + either[3]
        spelt_small = small + "0" if small == digits else small
        raise DecibanError(
            f"{digits} could be {small} or {large}", hint=f"write {spelt_small} or {large}"
        )
    if re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{2})*(,[0-9]{3})+(\.[0-9]*)?", digits):
        return digits.replace(",", "")
    if not either and re.fullmatch(r"[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*)?", digits):
        digits = digits.replace(".", "")
    return digits.replace(",", ".")


def read_rate(text: str) -> tuple[Decimal, Decimal] | None:
    """Both sides of `1 in 100`, `3 per thousand` or `1/5`."""
    if not (found := re.fullmatch(r"(.+?)(?:in|/|per)a?(.+)", text)):
        return None
    part = "1" if found[1] == "one" else found[1]
    total = "1" + found[2] if found[2] in _MULTIPLES else found[2]
    return read_decimal(part, whole=True), read_decimal(total, whole=True)
