"""How one column is read: its kind, and the one spelling that all of its values follow."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, NoReturn, TypeAlias

import numpy as np
import polars as pl

from deciban.core.arrays import Floats
from deciban.core.errors import DecibanError, quoted
from deciban.tables.cells import CURRENCY, date_text, is_gap, looks_like_number
from deciban.tables.columns import Column, Kind, as_text, first_texts, number_text
from deciban.tables.conventions import Convention
from deciban.tables.inputs import KINDS
from deciban.tables.values import dates, numbers
from deciban.tables.values.numbers import NUMBER_SPELLINGS, Parsed, tidied

Blame: TypeAlias = Callable[[int, str, str], DecibanError]  # (row, what, hint)

# With this many different numbers and so few kinds of other text, the text is a slip.
_MANY_VALUES = 20
_FEW_STRAYS = 3
_FIRST_ROWS = 60
_POINT, _COMMA = NUMBER_SPELLINGS.values()


class ColumnReader:
    """What the values so far have shown of one column. `fitted` is what a model expects of it."""

    def __init__(
        self,
        name: str,
        declared: str | None,
        fitted: Convention,
        decimal_mark: str | None,
        whole_column: Callable[[], Iterable[Column]],
    ) -> None:
        self._name, self._declared, self._fitted = name, declared, fitted
        self._whole_column = whole_column
        self._usual = NUMBER_SPELLINGS.get(decimal_mark or "")
        self._spellings = {"number": [_POINT, _COMMA], "date": [dates.DAY_FIRST, dates.MONTH_FIRST]}
        if declared and "-" in declared:
            self._spellings[declared.partition("-")[0]] = [declared]
        self._examples: set[float] = set()
        self._unit: str | None = None
        self._first_year: int | None = None
        self.has_limits = self.has_exact_values = self.is_duration = self.is_whole = False
        self.notes: set[str] = set()

    def convention(self) -> Convention:
        marks: dict[tuple[str | None, ...], Literal[".", ","]] = {(_POINT,): ".", (_COMMA,): ","}
        orders = self._spellings["date"]
        return Convention(
            unit=self._unit or "",
            decimal_mark=marks.get(tuple(self._spellings["number"])),
            day_first=orders == [dates.DAY_FIRST] if len(orders) == 1 else None,
            limits=self.has_limits,
            duration=self.is_duration,
        )

    def values(self, column: Column, kind: Kind, blame: Blame) -> Floats:
        """Numbers or days. A value that is neither, or that reads two ways, is refused."""
        text = self._text(column)
        readings = self._readings(text, kind)
        if len((best := _best(readings)).strays):
            self._refuse_stray(text, best, kind, blame)
        if _difference(readings) is not None:
            whole = [x for x, own in readings.items() if not np.nansum(own.values % 1)]
            if self.is_whole and len(whole) == 1:
                self._spellings[kind] = whole
            elif not self._settle_by_other_rows(kind):
                self._refuse_ambiguous(text, readings, kind, blame)
            return self.values(column, kind, blame)
        if kind == "number":
            self.check_scale(best.values, best.unit, blame)
        return best.values

    def check_scale(self, values: Floats, unit: str, blame: Blame) -> None:
        """Refuse 10 where a model learnt 10%, and 10% where it learnt 10."""
        fitted = self._fitted
        if self._declared or not fitted.span or {fitted.unit, unit} != {"", "%"}:
            return
        top, sizes = max(map(abs, fitted.span)), np.abs(values)
        if not (telling := sizes > 0).any():
            return
        as_they_are = "; to read the column as it is, add " + KINDS.mention(f"{self._name}=number")
        if unit == "%" and top > 2:
            what = f"this is a percentage, but the model learnt plain numbers up to {top:g}"
            raise blame(int(telling.argmax()), what, "leave out the % sign" + as_they_are)
        if not unit and np.median(sizes[telling]) > min(10 * top, max(2 * top, 1)):
            row = int(np.nanargmax(sizes))
            what = f"{values[row]:g} has no % sign, but the model learnt percentages"
            raise blame(row, what, f"write {values[row]:g}% or {values[row] / 100:g}" + as_they_are)

    def judge(self, column: Column, kind: Kind, blame: Blame) -> tuple[Kind, Floats | None]:
        """A column of numbers or dates after one more chunk: its kind, and settled values."""
        text = self._text(column)
        readings = self._readings(text, kind)
        best = _best(readings)
        if kind == "number" and numbers.has_leading_zero(text):
            return "category", None
        if len(self._examples) <= _MANY_VALUES:
            self._examples.update(x for x in best.values[:500].tolist() if x == x)
        if not len(best.strays):
            is_final = _difference(readings) is None and self._fitted.unit is None
            return kind, best.values if is_final else None
        strays = text.gather(best.strays)
        few = strays.n_unique() <= _FEW_STRAYS or len(strays) <= text.count() / 100
        if few and len(self._examples) > _MANY_VALUES:
            other_way = ", or add " + KINDS.mention(f"{self._name}=category")
            self._refuse_stray(text, best, kind, blame, other_way)
        self.notes = {f"{self._name} is a category, because {quoted(strays[0])} is not a {kind}."}
        return "category", None

    def _text(self, column: Column) -> pl.Series:
        text, largest_typed = number_text(column)
        if largest_typed < 100 and self._usual == _POINT and _holds(text, ","):
            self._usual = None  # beside the number 1.005, the text 1,015 is hardly a thousand
        return text

    def _settle_by_other_rows(self, kind: Kind) -> bool:
        """The rest of the column decides or, failing that, the rows that a model learnt from."""
        for other in self._whole_column():
            self._readings(self._text(other), kind)
            if len(self._spellings[kind]) == 1:
                return True
        if kind == "date" and (day_first := self._fitted.day_first) is not None:
            self._spellings[kind] = [dates.DAY_FIRST if day_first else dates.MONTH_FIRST]
        return len(self._spellings[kind]) == 1

    def _readings(self, text: pl.Series, kind: Kind) -> dict[str, Parsed]:
        """The text under the spellings that fit it, or under all that were left if none does."""
        return self._as_numbers(text) if kind == "number" else self._as_dates(tidied(text))

    def _as_dates(self, text: pl.Series) -> dict[str, Parsed]:
        if dates.has_short_years(text):
            self._first_year = self._first_year or self._choose_century(text)
            text = dates.with_full_years(text, self._first_year)
        spellings = self._spellings["date"]
        if not dates.needs_day_order(text):
            return {spellings[0]: dates.parse_dates(text, spellings[0])}
        readings = {spelling: dates.parse_dates(text, spelling) for spelling in spellings}
        if fitting := _fitting(readings):
            self._spellings["date"] = list(fitting)
        return fitting or readings

    def _choose_century(self, text: pl.Series) -> int:
        years = dates.years_in(text)
        for other in self._whole_column():
            years |= dates.years_in(tidied(as_text(other)))
        span = self._fitted.span
        first = dates.first_year_around(span) if span else dates.first_year_for(years, self._name)
        placed = sorted(dates.full_year(year, first) for year in years if year < 100)
        read_as = " to ".join(map(str, dict.fromkeys([placed[0], placed[-1]])))
        self.notes.add(f"Read the two-digit years of {self._name} as {read_as}.")
        return first

    def _as_numbers(self, text: pl.Series) -> dict[str, Parsed]:
        if readings := self._plain(text):
            return self._in_one_unit(readings)
        text = tidied(text)
        for spelling in sorted(self._spellings["number"], key=lambda s: s != self._usual):
            readings[spelling] = numbers.parse_numbers(text, spelling, self._fitted.unit)
            if spelling == self._usual and not len(readings[spelling].strays):
                break
        if (fitting := _fitting(readings)) and text.str.contains("[.,]").any():
            self._settle_mark(list(fitting))
        return self._in_one_unit(fitting or readings)

    def _plain(self, text: pl.Series) -> dict[str, Parsed]:
        """The fast path, for digits and one decimal mark whose meaning is not in doubt."""
        left = self._spellings["number"]
        spelling = left[0] if len(left) == 1 else self._usual or _POINT
        if spelling == _COMMA and _holds(text, "."):
            return {}
        pointed = text.str.replace(",", ".", literal=True) if spelling == _COMMA else text
        if (values := numbers.plain_numbers(pointed)) is None:
            return {}
        if len(left) > 1 and _holds(text, "," if spelling == _COMMA else "."):
            if self._usual is None:
                return {}  # 1.234 may be over a thousand
            self._settle_mark([spelling])
        return {spelling: Parsed(values, np.empty(0, np.intp))}

    def _settle_mark(self, spellings: list[str]) -> None:
        self._spellings["number"] = spellings
        if spellings == [_COMMA]:
            self.notes.add("Read commas as decimal marks.")

    def _in_one_unit(self, readings: dict[str, Parsed]) -> dict[str, Parsed]:
        """Every value is a stray if its unit is not that of the earlier rows, or of the model."""
        best = _best(readings)
        if best.unit == self._unit == "" and self.has_exact_values and not best.limits:
            return readings
        present = len(best.values) - int(np.count_nonzero(np.isnan(best.values)))
        if not present:
            return readings
        if not self._allows(best.unit):
            rows = np.flatnonzero(~np.isnan(best.values))
            return {spelling: p._replace(strays=rows) for spelling, p in readings.items()}
        self._unit = self._unit or best.unit
        self.has_limits |= best.limits > 0
        self.has_exact_values |= present > best.limits
        if best.unit and not len(best.strays):
            how = (
                "as fractions: 1% is 0.01" if best.unit == "%" else f"without its unit, {best.unit}"
            )
            self.notes.add(f"Read {self._name} {how}.")
        return readings

    def _allows(self, unit: str) -> bool:
        if self._fitted.unit:
            return unit in ("", self._fitted.unit)
        units = {unit, unit if self._unit is None else self._unit}
        # Only some amounts in a column may carry their currency sign.
        return len(units) == 1 or ("" in units and bool(re.fullmatch(CURRENCY, max(units))))

    def _refuse_stray(
        self, text: pl.Series, best: Parsed, kind: Kind, blame: Blame, other_way: str = ""
    ) -> NoReturn:
        row = int(best.strays[0])
        cell, unit = text[row].strip(), self._fitted.unit or self._unit or best.unit
        if kind == "number" and unit and looks_like_number(cell) and numbers.unit_of(cell) != unit:
            whose = "the model learnt it" if self._fitted.unit else "the rest of it is"
            what = f"{quoted(cell)} is not in the column's unit: {whose} in {unit}"
            raise blame(row, what, f"convert it to {unit}" + other_way)
        example = "12.5, or <0.1 for a limit" if kind == "number" else "2024-01-31"
        hint = (
            f"write it like the rest of the column (such as {example}); leave it blank if unknown"
        )
        raise blame(row, f"{quoted(cell)} is not a {kind}", hint + other_way)

    def _refuse_ambiguous(
        self, text: pl.Series, readings: dict[str, Parsed], kind: Kind, blame: Blame
    ) -> NoReturn:
        row = _difference(readings) or 0
        show = date_text if kind == "date" else "{:.15g}".format
        first, second = (show(parsed.values[row]) for parsed in readings.values())
        one, other = (KINDS.mention(f"{self._name}={spelling}") for spelling in readings)
        raise blame(
            row,
            f"{text[row]!r} could be {first} or {second}, and no other value settles it",
            "add " + one + " for the first, or " + other + " for the second",
        )


def _holds(text: pl.Series, mark: str) -> bool:
    if mark in "".join(filter(None, text.head(_FIRST_ROWS).to_list())):
        return True
    return len(text) > _FIRST_ROWS and mark in text.str.join().item()


def _fitting(readings: dict[str, Parsed]) -> dict[str, Parsed]:
    return {spelling: parsed for spelling, parsed in readings.items() if not len(parsed.strays)}


def _best(readings: dict[str, Parsed]) -> Parsed:
    return min(readings.values(), key=lambda parsed: len(parsed.strays))


def _difference(readings: dict[str, Parsed]) -> int | None:
    """The first row on which two spellings disagree."""
    if len(readings) < 2:
        return None
    one, other = (parsed.values for parsed in readings.values())
    rows = np.flatnonzero((one != other) & ~np.isnan(one))
    return int(rows[0]) if len(rows) else None


def apparent_kind(column: Column) -> Kind | None:
    """What most of the first values look like; None if every value is missing."""
    kinds = _kinds_of(first_texts(column, _FIRST_ROWS))
    if len(kinds) < 10 and len(column) > _FIRST_ROWS:
        kinds = _kinds_of(tidied(as_text(column)).drop_nulls().head(_FIRST_ROWS).to_list())
    if not kinds:
        return None
    if 2 * kinds.count("date") >= len(kinds):
        return "date"
    return "number" if 2 * kinds.count("number") >= len(kinds) else "category"


def _kinds_of(cells: list[str | None]) -> list[Kind]:
    """Of those that are not missing."""
    kind_of = {cell: _kind_of(cell) for cell in set(cells)}
    return [kind for cell in cells if (kind := kind_of[cell])]


def _kind_of(cell: str | None) -> Kind | None:
    if cell is None or is_gap(text := cell.strip()):
        return None
    if text.replace(".", "", 1).lstrip("-").isdecimal():
        return "number"
    if dates.looks_like_date(text):
        return "date"
    return "number" if looks_like_number(text) else "category"
