"""Quick looks for a reason to seek totals, which most tables that have none pass."""

from collections import Counter
from collections.abc import Collection
from typing import cast

import numpy as np
import polars as pl

from deciban.core.arrays import Flags, Floats
from deciban.tables.cells import TOTAL_WORDS, is_gap, names_statistic, total_word
from deciban.tables.columns import (
    Column,
    as_text,
    first_texts,
    holds_objects,
    stated_kind,
)
from deciban.tables.formats.source import END_ROWS, Chunk
from deciban.tables.skipping.grid import MOST_GROUPS, Grid, holds_numbers, numbers_of, shape_of
from deciban.tables.skipping.matching import is_among
from deciban.tables.skipping.summaries import MOST_CLOSING, statistic_rows
from deciban.tables.skipping.totals import find_totals

_MOST_IN_A_ROW = 4
_FEW = 5
_GAP = 5.0  # in a long table, how many times the next number a total is at least
_MOST_EXAMINED = 8
_ODD_NAMES = {None, *(x for word in TOTAL_WORDS for x in (word, word.title(), word.upper()))}


def has_signs(grid: Grid) -> bool:
    """For a whole table of a few hundred rows."""
    return _has_telling_label(grid) or _doubles(grid.amounts) or _has_outliers(grid.amounts)


def may_hide_totals(ends: Grid) -> bool:
    """Whether the first and last rows of a long table give reason to search it all."""
    sizes = np.abs(ends.amounts)
    inner, outer = sizes[MOST_CLOSING:-MOST_CLOSING].max(axis=0, initial=0), sizes.max(axis=0)
    if ((outer > _GAP * inner) & (outer != 1)).any():
        return True
    is_suspect = _has_telling_label(ends) or _doubles(ends.amounts)
    return is_suspect and bool(statistic_rows(ends, []) or find_totals(ends))


def _has_telling_label(grid: Grid) -> bool:
    for at, column in grid.written.items():
        cells = first_texts(column, grid.rows)
        if total_word(" ".join(filter(None, set(cells)))) or names_statistic(cells[-1] or ""):
            return True
        if at == 0 and at in grid.naming:
            shapes = {shape_of(cells[row] or "") for row in (0, grid.rows // 2, -1)}
            if None in cells or (len(shapes) > 1 and any("9" in own for own in shapes)):
                return True
    return False


def _doubles(amounts: Floats) -> bool:
    """Once the first totals have passed, a running sum is twice what it was just before them."""
    amounts = amounts[:, np.abs(amounts).max(axis=0) != 1]
    running = np.stack([amounts, amounts[::-1]]).cumsum(axis=1)
    for totals in range(1, min(_MOST_IN_A_ROW, len(amounts) // 3) + 1):
        doubled = _is_twice(running[:, 3 * totals - 1 :], running[:, 2 * totals - 1 : -totals])
        if doubled.any() and 4 * doubled.sum(axis=2).max() >= min(amounts.shape[1], 8):
            return True
    return False


def _has_outliers(amounts: Floats) -> bool:
    """Whether, in half of the columns, a few numbers are half of the sum or far above the rest."""
    ranked = np.sort(np.abs(amounts), axis=0)[::-1]
    top = ranked[: min(_MOST_IN_A_ROW, len(ranked) // 3)]
    below = ranked[1 : len(top) + 1]
    tells = _is_twice(ranked.sum(axis=0), top.cumsum(axis=0)) | ((top > 3 * below) & (below > 0))
    columns = np.count_nonzero((tells & (top != 1)).any(axis=0))
    return bool(columns and columns >= min(amounts.shape[1] / 2, 2))


def _is_twice(large: Floats, small: Floats) -> Flags:
    return np.abs(large - 2 * small) < 1e-9 * np.abs(large)


class Lookout:
    """Watches rows go by for one that stands out: by a number, or by its first column's label."""

    def __init__(self, decimal_mark: str | None) -> None:
        self._mark, self._rows = decimal_mark, 0
        self._largest: dict[str, float] = {}
        self._longest: dict[str, float] = {}
        self._usual: set[str | None] = set()
        self._initials: tuple[str, str] | None = None

    def sees(self, chunk: Chunk, names: list[str]) -> bool:
        """Whether there is reason to seek totals, going by these columns of the next rows."""
        is_long = chunk.rows >= END_ROWS
        gap = _GAP if is_long else min(1 + self._rows / 100, _GAP)
        self._rows += chunk.rows
        towers = [self._towers(name, chunk.columns[name], gap) for name in names]
        odd = self._odd_rows(chunk.columns[names[0]])
        return any(towers) or any(not is_long or self._ends_a_block(chunk, names, x) for x in odd)

    def _towers(self, name: str, column: Column, gap: float) -> bool:
        """Whether the largest numbers leap clear of the rest, as no smooth tail does."""
        if (values := self._numbers(name, column)) is None:
            return False
        before = self._largest.get(name, 0.0)
        top = max(np.fmax.reduce(values), -np.fmin.reduce(values))
        if not gap * before < top < np.inf:
            return False
        self._largest[name] = top
        usual = np.abs(np.append(values[:END_ROWS], values[-END_ROWS:]))
        usual = np.sort(usual[usual > 0])
        floor = (
            max(before, usual[-_FEW] if len(values) >= END_ROWS and len(usual) > _FEW else 0) or 1
        )
        if top <= gap * floor:
            return False
        sizes = np.sort(np.abs(np.append(values[np.abs(values) > floor], floor)))
        return bool((sizes[1:] > gap * sizes[:-1]).any())

    def _numbers(self, name: str, column: Column) -> Floats | None:
        """Of a long column of text, only its ends and what is written longer than they are."""
        kind, longest = stated_kind(column), self._longest.get(name, 0)
        if kind in ("date", "category") or longest == np.inf:
            return None
        if kind or len(column) <= 2 * END_ROWS:
            return numbers_of(column, self._mark)
        if not longest and not holds_numbers(column):
            self._longest[name] = np.inf
            return None
        text = as_text(column)
        lengths = text.str.len_bytes()
        self._longest[name] = max(longest, cast(int, lengths.max() or 0))
        if self._longest[name] == longest:
            return None
        usual = cast(int, max(lengths[:END_ROWS].median() or 0, lengths[-END_ROWS:].median() or 0))
        longer = text.filter(lengths > max(usual, self._longest[name] - 2))
        return numbers_of(text[:END_ROWS].append(longer).append(text[-END_ROWS:]), self._mark)

    def _odd_rows(self, column: Column) -> list[int]:
        """A few rows whose label is unlike the ids, a new level, a blank or a total's."""
        if stated_kind(column) in ("number", "date"):
            blanks = np.flatnonzero(np.isnan(cast(Floats, numbers_of(column, None))))
            return list(blanks.tolist()) if len(blanks) <= _MOST_EXAMINED else []
        is_objects = holds_objects(column)  # `as_text` would look at each one in Python
        text = (
            pl.Series(column.tolist(), dtype=pl.String, strict=False)
            if is_objects
            else as_text(column)
        )
        if not self._usual:
            head = Counter(text[:END_ROWS].to_list())
            self._usual = {
                x for x, n in head.items() if n > _FEW or (x and len(head) > MOST_GROUPS)
            }
            self._initials = _shared_initials(head)
        if self._initials:
            is_odd = (text < self._initials[0]) | (text >= self._initials[1])
            if not (is_odd.any() or is_odd.has_nulls()):
                return []
            rows = np.flatnonzero(is_odd.fill_null(None not in self._usual).to_numpy())
        elif len(self._usual) <= MOST_GROUPS:
            rows = np.flatnonzero(~is_among(text, self._usual))
        else:
            rows = np.flatnonzero(is_among(text, _ODD_NAMES - self._usual))
        firsts: dict[str | None, list[int]] = {}
        for row in rows[:END_ROWS].tolist():
            firsts.setdefault(text[row], []).append(row)
        new = sorted(firsts.keys() - self._usual, key=lambda x: (-total_word(x or "all"), x or ""))
        self._usual.update(x for x in new if x and not total_word(x))
        return [row for x in new for row in firsts[x][: 1 if x else None]][:_MOST_EXAMINED]

    def _ends_a_block(self, chunk: Chunk, names: list[str], row: int) -> bool:
        """Whether a row is called a total, or the rows around it hold one."""
        if total_word(first_texts(chunk.columns[names[0]][row : row + 1], 1)[0] or "") == 2:
            return True
        rows = range(chunk.rows)[max(row - END_ROWS, 0) : row + END_ROWS]
        near = {name: chunk.columns[name][rows.start : rows.stop] for name in names}
        grid, at = Grid(near, len(rows), self._mark), row - rows.start
        sizes = np.abs(grid.amounts)
        before, after = sizes[max(at - 2, 0) : at].sum(axis=0), sizes[at + 1 : at + 3].sum(axis=0)
        is_large = (sizes[at] >= np.minimum(before, after)) & (sizes[at] > 1)
        return bool(is_large.any() and find_totals(grid))


def _shared_initials(labels: Collection[str | None]) -> tuple[str, str] | None:
    """What numbers, dates or ids such as P17 all sort between, the second excluded."""
    initials = {x[0] for x in labels if x and not is_gap(x)}
    if initials and all(x.isdigit() or x == "-" for x in initials):
        return "-", ":"
    if len(initials) == 1 and len(labels) > MOST_GROUPS:
        return min(initials), chr(ord(min(initials)) + 1)
    return None
