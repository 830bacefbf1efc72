"""A table as the search for totals sees it: numbers that might add up, and labels."""

import calendar
import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from deciban.core.arrays import Flags, Floats, Integers
from deciban.tables.cells import is_gap, looks_like_number, total_word
from deciban.tables.columns import (
    Categories,
    Column,
    as_text,
    categories,
    first_texts,
    merged,
    number_text,
    stated_kind,
    stated_numbers,
)
from deciban.tables.values.numbers import NUMBER_SPELLINGS, parse_numbers, tidied

MOST_GROUPS = 30
_MOST_KEYS = 4
_RARE = 0.005
_MANY_ROWS = 5000
_LARGEST = 1e18  # so that no sum overflows
_NUMBER = "9"  # the label of any number or date
_CALENDAR = [*calendar.day_name, *calendar.month_name[1:]]
_DIGITS = re.compile(r"\d+")
_DAY_OR_MONTH = re.compile(
    r"\b(?:{})\b".format("|".join(f"{name[:3]}(?:{name[3:]})?" for name in _CALENDAR)), re.I
)


class Mark(NamedTuple):
    """A shape of label in one column."""

    column: int
    shape: int


Marks = frozenset[Mark]


class Grid:
    """Its numbers are read at once. Most tables never need their labels, which cost more."""

    def __init__(self, columns: Mapping[str, Column], rows: int, decimal_mark: str | None) -> None:
        self.rows = rows
        self._columns = [(own, numbers_of(own, decimal_mark)) for own in columns.values()]
        self._text = [at for at, (_, values) in enumerate(self._columns) if values is None]
        self.naming = [
            at
            for at, (column, values) in enumerate(self._columns)
            if values is None or _counts_rows(values) or stated_kind(column) == "date"
        ]
        """The columns that say which row this is: text, dates and row numbers."""
        kept = [values for at, (_, values) in enumerate(self._columns) if at not in self.naming]
        numbers = np.array(kept, float).reshape(len(kept), rows).T
        is_usable = np.abs(numbers) < _LARGEST
        self.numbers: Floats = np.where(is_usable, numbers, np.nan)
        self.amounts: Floats = np.where(is_usable, numbers, 0.0)

    @property
    def written(self) -> dict[int, Column]:
        """The columns in which some cell may be a word."""
        return {
            at: column
            for at, (column, values) in enumerate(self._columns)
            if values is None or (not stated_kind(column) and np.isnan(values).any())
        }

    @cached_property
    def labels(self) -> list[Categories]:
        """For each column. Among numbers, only text and blanks tell rows apart."""
        return [_labels_of(column, values) for column, values in self._columns]

    def texts(self, row: int) -> list[str]:
        """A row's cells that are neither blank nor numbers."""
        columns = (own for own, values in self._columns if values is None or np.isnan(values[row]))
        return [text for own in columns if (text := first_texts(own[row : row + 1], 1)[0])]

    @cached_property
    def keys(self) -> list[tuple[int | None, Integers]]:
        """The columns that may part rows into groups with totals of their own, and their codes."""
        keys: list[tuple[int | None, Integers]] = [
            (at, self.labels[at].codes)
            for at in sorted(self._text, key=lambda at: len(self.labels[at].levels))
            if 2 <= len(self.labels[at].levels) <= min(MOST_GROUPS, self.rows - 2)
        ]
        for column in self.amounts.T[:_MOST_KEYS]:
            if len(set(column[:20].tolist())) <= 3 and 2 <= len(values := np.unique(column)) <= 4:
                keys.append((None, values.searchsorted(column)))  # such as arms 1 and 2
        return keys[:_MOST_KEYS]

    @cached_property
    def wordings(self) -> Integers:
        """For each column and row, how plainly the label calls it a total. See `total_word`."""
        found = np.zeros((len(self.labels), self.rows), np.int8)
        for at, (levels, codes) in enumerate(self.labels):
            if total_word(" ".join(filter(None, levels))):
                found[at] = np.array([total_word(x or "") for x in levels], np.int8).take(codes)
        return found

    @cached_property
    def wording(self) -> Integers:
        return np.asarray(self.wordings.max(axis=0))

    @cached_property
    def shapes(self) -> list[Categories]:
        return [
            Categories(*merged([x and shape_of(x) for x in levels], codes))
            for levels, codes in self.labels
        ]

    def marks(self, row: int, block: Integers) -> Marks:
        """The labels of a row that no row of a block has."""
        return frozenset(
            Mark(column, int(codes[row]))
            for column, (shapes, codes) in enumerate(self.shapes)
            if len(shapes) > 1 and codes[row] not in codes[block]
        )

    def bearing(self, mark: Mark) -> Flags:
        return np.asarray(self.shapes[mark.column].codes == mark.shape)

    def is_blank(self, mark: Mark) -> bool:
        """No label, or only a number, such as a count under words."""
        shape = self.shapes[mark.column].levels[mark.shape]
        return shape is None or (shape == _NUMBER and mark.column in self._text)

    def is_odd(self, mark: Mark) -> bool:
        """A word among dates or numbers, or a blank where dates or ids stand."""
        is_word = self.shapes[mark.column].levels[mark.shape] is not None
        is_unusual = self._usual_shapes[mark.column] not in (None, mark.shape)
        return is_unusual and (is_word or mark.column in self.naming)

    @cached_property
    def odd_rows(self) -> Flags:
        """Those whose label is odd, blank or rare, in a column that says which row this is."""
        found = np.zeros(self.rows, bool)
        for at in self.naming:
            shapes, codes = self.shapes[at]
            is_rare = (np.bincount(codes) < _RARE * self.rows) & (len(shapes) <= MOST_GROUPS)
            is_odd = [own is None or self.is_odd(Mark(at, j)) for j, own in enumerate(shapes)]
            if 2 * (rows := (is_rare | is_odd).take(codes)).sum() <= self.rows:
                found |= rows
        return found

    def is_dated(self, row: int) -> bool:
        """Whether a row has a date or a numbered name, and no label that is odd."""
        dated = (
            at
            for at in self.naming
            if at in self._text or stated_kind(self._columns[at][0]) == "date"
        )
        return not self.odd_rows[row] and any(self._usual_shapes[at] is not None for at in dated)

    @cached_property
    def _usual_shapes(self) -> list[int | None]:
        """The shape of a column's dates or numbered labels, if half of its rows or more have it."""
        usual: list[int | None] = []
        for shapes, codes in self.shapes:
            rows = np.bincount(codes)
            most = int(rows.argmax())
            is_usual = 2 * rows[most] >= self.rows and _NUMBER in (shapes[most] or "")
            usual.append(most if is_usual else None)
        return usual

    def label(self, row: int) -> str | None:
        """What best names a row in a message."""
        return max(self.texts(row), key=total_word, default=None)


def shape_of(label: str) -> str:
    """Without its numbers, weekdays and months, so that Week 1 is like Week 2."""
    return _DAY_OR_MONTH.sub(2 * _NUMBER, _DIGITS.sub(_NUMBER, label))


def numbers_of(column: Column, decimal_mark: str | None) -> Floats | None:
    """None unless the column is mostly numbers, or is dates by its type."""
    if kind := stated_kind(column):
        return None if kind == "category" else stated_numbers(column)
    return _numbers(number_text(column)[0], decimal_mark) if holds_numbers(column) else None


def holds_numbers(text: Column) -> bool:
    cells = [x.strip() for x in first_texts(text, 9) if x and not is_gap(x.strip())]
    return 2 * sum(map(looks_like_number, cells)) >= len(cells)


def _labels_of(column: Column, values: Floats | None) -> Categories:
    if values is None:
        # Ids and dates cannot be groups, so only their shapes matter, and those are few.
        is_ids = len(column) > _MANY_ROWS and len(set(first_texts(column, 200))) > MOST_GROUPS
        return categories(as_text(column).str.replace_all("[0-9]+", _NUMBER) if is_ids else column)
    others = np.isnan(values)
    if stated_kind(column) or not others.any():
        return Categories([_NUMBER, None], others.view(np.int8))
    found, codes = categories(as_text(column).filter(others)), np.zeros(len(values), np.int32)
    codes[others] = found.codes + 1
    levels = [None if x is None or is_gap(x) else x for x in found.levels]
    return Categories(*merged([_NUMBER, *levels], codes))


def _numbers(text: pl.Series, decimal_mark: str | None) -> Floats:
    """What can be read as numbers, under the spelling that reads the most."""
    pointed = text.str.replace(",", ".", literal=True) if decimal_mark == "," else text
    plain = pointed.cast(pl.Float64, strict=False)
    is_plain = plain.null_count() == text.null_count() or not any(
        looks_like_number(x.strip()) for x in text.filter(plain.is_null()).drop_nulls().head(9)
    )
    if is_plain and (decimal_mark == "." or not text.str.contains(r"\d\.\d\d\d$").any()):
        return plain.to_numpy()
    marks = sorted(NUMBER_SPELLINGS, key=lambda mark: mark != (decimal_mark or ","))
    readings = (parse_numbers(tidied(text), NUMBER_SPELLINGS[mark]) for mark in marks)
    return min(readings, key=lambda parsed: len(parsed.strays)).values


def _counts_rows(values: Floats) -> bool:
    """Whether a column numbers its rows or days: 1, 2, 3, or 1, 1, 2, 2."""
    if len(values) > 3 and abs(float(values[2]) - float(values[1])) > 1:
        return False
    known = values[np.abs(values) < _LARGEST]
    steps = np.diff(known)
    if np.count_nonzero(steps == 1) > 0.9 * len(steps) > 20:
        return True  # though some are missing, as between a long table's ends
    if not steps.any() or not ((steps == 0) | (steps == 1)).all():
        return False
    # Sorted answers, with or without their total, are 0, 0, 1, 1, 2.
    if len(known) < len(values):
        return bool(known[0] > 0 or known[-1] > 1)
    return bool(known[-2] - known[0] > 1 or (len(steps) > 1 and steps.all()))
