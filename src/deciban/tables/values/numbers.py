"""Text to numbers, under either decimal mark."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from deciban.core.arrays import Floats, Integers
from deciban.core.notation.censored import SIGN
from deciban.tables.cells import CURRENCY, MISSING_AMONG_NUMBERS, UNIT, is_gap

NUMBER_SPELLINGS = {".": "number-point", ",": "number-comma"}

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_NUMBER_SHAPES = {
    spelling: rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+{lakhs})(?:[{mark}]\d*)?"
    rf"|[{mark}]\d+){_EXPONENT}$|^[-+]?(?i:inf|infinity)$"
    for spelling, group, mark, lakhs in [
        ("number-point", ",", ".", r"|[1-9]\d?(?:,\d\d)+,\d{3}"),
        ("number-comma", ".", ",", ""),
    ]
}


class Parsed(NamedTuple):
    """Values, NaN where missing or unreadable, and the unreadable rows."""

    values: Floats
    strays: Integers
    unit: str = ""
    limits: int = 0
    """How many of the values are limits."""


def plain_numbers(text: pl.Series) -> Floats | None:
    """The fast path: every cell is missing, or a number as programs write them."""
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        others = text.filter(numbers.is_null()).drop_nulls()
        if not is_gap(others[0].strip()):
            return None
        if not (others == others[0]).all() and tidied(others.unique()).count():
            return None
    return numbers.to_numpy()


def tidied(text: pl.Series) -> pl.Series:
    """Text without padding or typographic forms, and null wherever it means missing."""
    cell = pl.col("cell")
    if (text.str.len_bytes() != text.str.len_chars()).any():
        cell = cell.str.normalize("NFKC").str.replace_many(["−", "’"], ["-", "'"])
    cell = cell.str.strip_chars(" \t\r\n\0")
    present = ~pl.col("cell").str.to_lowercase().is_in(list(MISSING_AMONG_NUMBERS))
    return text.to_frame("cell").select(cell).select(pl.when(present).then("cell")).to_series()


def parse_numbers(text: pl.Series, spelling: str, known_unit: str | None = None) -> Parsed:
    """Read tidied text. A limit such as `<0.1` becomes the next float beyond it."""
    sides = limit_sides(text)
    bare, unit = _without_unit(
        text.str.replace(f"^{SIGN}", "") if sides.any() else text, known_unit
    )
    numbers = _numbers(bare, spelling, "e-2" if unit == "%" else "")
    strays = (numbers.is_null() & text.is_not_null()).arg_true().to_numpy()
    values, limits = numbers.to_numpy(writable=True), np.flatnonzero(sides)
    with np.errstate(under="ignore"):
        values[limits] = np.nextafter(values[limits], sides[limits] * np.inf)
    return Parsed(values, strays, unit, len(limits))


def limit_sides(text: pl.Series) -> Integers:
    """−1 where tidied text states an upper limit, +1 for a lower one, and otherwise 0."""
    below, above = (
        (text.str.starts_with(strict) | text.str.starts_with(loose)).fill_null(False).cast(pl.Int8)
        for strict, loose in ("<≤", ">≥")
    )
    return (above - below).to_numpy()


def unit_of(cell: str) -> str:
    """The currency sign or the unit in one tidied number, if it has one."""
    found = re.search(CURRENCY, cell) or re.search(f"{UNIT}$", cell)
    return found[0].strip() if found else ""


def has_leading_zero(text: pl.Series) -> bool:
    """Whether any cell is written like 007, and so is a code."""
    if any(cell and cell[0] == " " for cell in text.head(20)):
        text = text.str.strip_chars_start()
    return bool(((text >= "00") & (text < "0:")).any())  # the colon follows 9


def _without_unit(text: pl.Series, known: str | None) -> tuple[pl.Series, str]:
    """Drop a currency sign or a known unit where it stands, or a unit that every value has."""
    present = text.drop_nulls()
    unit = known if known and known != "%" else unit_of(present[0] if len(present) else "")
    if re.fullmatch(CURRENCY, unit):
        return text.str.replace(f" ?[{unit}] ?", ""), unit
    if unit and unit == known != "%":
        return text.str.replace(f"(?i) ?{pl.escape_regex(unit)}$", ""), unit
    ending = unit if unit == "%" else f" {unit}"
    if unit and present.str.ends_with(ending).all():
        return text.str.strip_suffix(ending).str.strip_chars_end(" "), unit
    return text, ""


def _numbers(text: pl.Series, spelling: str, exponent: str) -> pl.Series:
    if (text.str.ends_with(")") | text.str.ends_with("-")).any():  # as accountants write them
        text = text.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
    cell = pl.col("cell")
    if spelling == "number-point":
        digits = cell.str.replace_many([",", "'", " "], [""] * 3)
    else:
        digits = cell.str.replace_many([".", "'", " ", ","], ["", "", "", "."])
    number = (digits + exponent).cast(pl.Float64, strict=False)
    shaped = cell.str.contains(_NUMBER_SHAPES[spelling])
    return text.to_frame("cell").select(pl.when(shaped).then(number)).to_series()
