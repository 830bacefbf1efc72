"""The odds that a row is a total and not a case, in bans, so that 2 means a hundred to one.

They are a sum of three terms: for the row's place, for its label and for its numbers.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Flags, Floats
from deciban.tables.skipping.grid import Grid, Mark, Marks
from deciban.tables.skipping.summaries import MOST_CLOSING
from deciban.tables.skipping.sums import Sum

SURE, DOUBTFUL, POSSIBLE = 1.5, -1.0, -2.0

# Place: one table in thirty ends in a total, and fewer have one elsewhere.
_CLOSING, _IN_BLOCKS, _NOT_CLOSING, _FOR_SOME_ROWS = -1.5, -2.0, -2.5, -4.0
_BESIDE_OTHER_TOTALS = 1.0

# Label: a new one that is no word for a total, that holds one, and that is one.
_OUT_OF_PLACE = (1.5, 3.5, 4.5)  # a word among dates, or a blank or a repeat among names
_AMONG_NAMES = (-1.0, 2.0, 3.3)
_AMONG_LEVELS = (-0.5, 0.5, 1.6)
_BLANK_LEVEL, _EACH_FURTHER, _SHARED_LABEL = 0.2, 1.1, 0.7
_NO_LABELS, _LIKE_A_CASE, _OWN_DATE = -1.3, -2.5, -6.0

# Numbers: most totals add up, some are out of date, and a few show only rates.
_OUT_OF_DATE, _ONLY_RATES, _NEITHER = -1.3, -2.4, -4.0
_A_PAIR = -1.9  # 10, 20, 30 and their like are commoner than chance would have it
_NOTHING_ADDED = -0.7
_FINER_THAN_CASES = 3.2
_TAIL = 1.5  # Pareto's exponent for cases beyond the largest of the others

_NEARLY_ALL = 0.8
_FAR_BEYOND = 100


class Odds(NamedTuple):
    bans: float
    is_sum: bool = False


class _Evidence(NamedTuple):
    sum: Sum
    numbers: float
    label: float
    marks: Marks


def total_odds(grid: Grid, sums: list[Sum], began: bool, ended: bool) -> dict[int, Odds]:
    """For the rows that could be totals. `began` and `ended` say which ends are the table's."""
    table = _Weighing(grid, sums, ended)
    of_sums = table.of_sums()
    odds = dict.fromkeys(_beyond_the_cut(grid, began, ended), DOUBTFUL)
    odds |= table.of_others(of_sums) | of_sums
    return {row: Odds(bans, row in of_sums) for row, bans in odds.items() if bans >= POSSIBLE}


class _Weighing:
    """One account of a table: these rows are sums, and the rest are cases unless words say no."""

    def __init__(self, grid: Grid, sums: list[Sum], ended: bool) -> None:
        self._grid, self._sums, self._ended = grid, sums, ended
        is_sum = np.zeros(grid.rows, bool)
        is_sum[[own.row for own in sums]] = True
        self._plain = ~is_sum & (grid.wording < 2)
        self._closing = np.arange(grid.rows) >= grid.rows - MOST_CLOSING
        self._closing[: np.flatnonzero(self._plain).max(initial=-1) + 1] = False
        self._is_large = _of_a_totals_size(grid, ~is_sum & ~self._plain, self._plain)
        self._cases = self._plain | ~(is_sum | self._is_large | self._closing)
        self._worded = ~is_sum & ~self._cases
        self._largest = np.abs(grid.amounts[self._cases]).max(axis=0, initial=0)
        self._count = int(np.count_nonzero(self._cases))
        self._borne = [
            np.bincount(codes[self._cases], minlength=len(shapes)) for shapes, codes in grid.shapes
        ]
        self._has_names = [self._count > 2 and borne.max() <= 1 for borne in self._borne]
        self._has_gaps = any(
            None in shapes and borne[shapes.index(None)]
            for (shapes, _), borne in zip(grid.shapes, self._borne, strict=True)
        )
        self._bearers = [np.bincount(codes) for _, codes in grid.shapes]

    def of_sums(self) -> dict[int, float]:
        every = [self._evidence(own) for own in self._sums]
        shared = Counter(own.marks for own in every if own.marks)
        together = self._together(
            [own for own in every if own.numbers + own.label > 0 or shared[own.marks] > 1]
        )
        odds = {}
        for found, numbers, label, marks in every:
            alone = self._place(found.row, len(found.block) >= self._count, label) + label + numbers
            beside = np.inf if shared[marks] > 1 else _BESIDE_OTHER_TOTALS + label + numbers
            bans = max(alone, min(together, beside))
            odds[found.row] = min(bans, DOUBTFUL) if label == _OWN_DATE else bans
        return odds

    def of_others(self, of_sums: dict[int, float]) -> dict[int, float]:
        """Rows that do not add up. Only one that closes the table under a word can be sure."""
        grid, odds = self._grid, {}
        sure = [own for own in self._sums if of_sums[own.row] >= SURE]
        like_totals = (grid.wording == 2) & any(grid.wording[own.row] == 2 for own in sure)
        for mark in {mark for own in sure for mark in self._telling(own.marks)}:
            like_totals |= grid.bearing(mark) & grid.is_odd(mark)
        if np.count_nonzero(self._plain & ~like_totals) < 2:
            return {}
        for row in set(np.flatnonzero(self._worded | like_totals).tolist()) - set(of_sums):
            marks = frozenset(Mark(at, own.codes[row]) for at, own in enumerate(grid.shapes))
            label = self._label(row, self._telling(marks), None)
            bans = label + self._unsummed(row)
            alone = bans + self._place(row, not row or self._closing[row], label)
            odds[row] = min(bans + _BESIDE_OTHER_TOTALS if like_totals[row] else alone, DOUBTFUL)
            if self._closing[row]:
                odds[row] = max(odds[row], alone)
        return odds

    def _together(self, every: list[_Evidence]) -> float:
        """The odds that sums are all totals, if they share out the cases among them."""
        if len(every) < 2 or sum(len(own.sum.block) for own in every) < _NEARLY_ALL * self._count:
            return -np.inf
        bans, seen = _IN_BLOCKS, set()
        for found, numbers, label, marks in every:
            if marks and marks in seen:
                label = _SHARED_LABEL * (found.parts > 1)
            elif label <= 0 and not self._closing[found.row]:
                label -= np.log10(len(found.block))  # the block might have ended at any row
            bans += numbers + label
            seen.add(marks)
        return bans

    def _place(self, row: int, is_for_all: bool, label: float) -> float:
        if is_for_all:
            return _CLOSING if self._closing[row] else _NOT_CLOSING
        # Any row may equal a sum by chance, but few close the table or have a rare label.
        is_singled_out = label > 0 or self._closing[row] or self._grid.odd_rows[row]
        return _FOR_SOME_ROWS - (0 if is_singled_out else np.log10(self._grid.rows / 4))

    def _evidence(self, found: Sum) -> _Evidence:
        numbers = found.digits + self._beyond(found.row, found.columns)
        marks = self._telling(found.marks)
        label = self._label(found.row, marks, found.key)
        if not len(found.columns):
            numbers += _NOTHING_ADDED
        elif len(found.block) == 2 and self._grid.amounts.shape[1] == 1 and label <= 0:
            numbers += _A_PAIR
        return _Evidence(found, numbers, label, marks)

    def _beyond(self, row: int, columns: np.ndarray | slice) -> float:
        """How unlikely a case is to exceed all the others by so much."""
        sizes, largest = np.abs(self._grid.amounts[row, columns]), self._largest[columns]
        height = (sizes[largest > 0] / largest[largest > 0]).max(initial=0)
        return float(np.log10((self._count + 1) * height**_TAIL)) if height > 1 else 0.0

    def _unsummed(self, row: int) -> float:
        if self._is_large[row]:
            own = self._grid.numbers[row]
            left_out = np.count_nonzero((own <= self._largest) & (own % 1 == 0) & (own != 0))
            return _OUT_OF_DATE + self._beyond(row, slice(None)) - min(int(left_out), 2)
        if not (self._ended and self._closing[row]):
            return _NEITHER
        return _as_rates(self._grid.numbers[row], self._grid.numbers[self._plain])

    def _telling(self, marks: Marks) -> Marks:
        """A label that cases bear too is an ordinary one."""
        return frozenset(
            own
            for own in marks
            if self._borne[own.column][own.shape]
            <= (1 - _NEARLY_ALL) * self._bearers[own.column][own.shape]
        )

    def _label(self, row: int, marks: Marks, key: int | None) -> float:
        """The weight of the label that tells most, and a little for each other one."""
        grid = self._grid
        if grid.is_dated(row) and not grid.wording[row] and not any(map(self._recurs, marks)):
            return _OWN_DATE
        if not marks:
            return _LIKE_A_CASE if set(grid.naming) - {key} else _NO_LABELS
        if self._has_gaps:  # where cases have blanks too, one more says little
            marks = frozenset(own for own in marks if not grid.is_blank(own))
        if not marks:
            return _AMONG_LEVELS[0]
        (weight, _), *others = sorted(((self._mark(row, own), own) for own in marks), reverse=True)
        return weight + _EACH_FURTHER * sum(own > 0 or grid.is_blank(mark) for own, mark in others)

    def _recurs(self, mark: Mark) -> bool:
        return bool(self._bearers[mark.column][mark.shape] > 1)

    def _mark(self, row: int, mark: Mark) -> float:
        grid = self._grid
        is_blank = grid.is_blank(mark) and mark.column in grid.naming
        if grid.is_odd(mark) or (self._has_names[mark.column] and (is_blank or self._recurs(mark))):
            scale = _OUT_OF_PLACE
        else:
            scale = _AMONG_NAMES if self._has_names[mark.column] else _AMONG_LEVELS
        return max(scale[grid.wordings[mark.column][row]], _BLANK_LEVEL if is_blank else -np.inf)


def _of_a_totals_size(grid: Grid, rows: Flags, cases: Flags) -> Flags:
    """Which of these rows are, as when cases were added or deleted since."""
    own, amounts = np.abs(grid.amounts[rows]), np.abs(grid.amounts[cases])
    largest = amounts.max(axis=0, initial=0)
    is_large = (own > 1.5 * largest) | ((own > largest) & (own >= 0.8 * amounts.sum(axis=0)))
    # Its other numbers are sums too, or rates, and neither lies below every case.
    least = grid.amounts[cases].min(axis=0, initial=np.inf)
    is_small = (grid.numbers[rows] < least) & (own != len(amounts))
    found = rows.copy()
    found[rows] = is_large.sum(axis=1) > is_small.sum(axis=1)
    return found


def _as_rates(own: Floats, cases: Floats) -> float:
    """The weight of numbers that lie amid the cases', and may have more decimals than theirs."""
    bans = _ONLY_RATES
    for rate, column in zip(own, cases.T, strict=True):
        values = column[~np.isnan(column)]
        if np.isnan(rate) or not len(values) or rate == values.min() == values.max():
            continue
        if not values.min() < rate < values.max():
            return _NEITHER
        places = next((at for at in range(6) if np.allclose(values, values.round(at))), 6)
        bans += _FINER_THAN_CASES * (not np.isclose(rate, rate.round(places)))
        bans += np.log10(values.std() / max(abs(rate - values.mean()), values.std() / 5))
    return bans


def _beyond_the_cut(grid: Grid, began: bool, ended: bool) -> list[int]:
    """Rows at one end that dwarf the rest, and may sum rows that lie past the other end."""
    if grid.rows <= _FAR_BEYOND or (began and ended):
        return []
    sizes, ends = np.abs(grid.amounts), np.arange(MOST_CLOSING)
    largest = sizes[MOST_CLOSING:-MOST_CLOSING].max(axis=0)
    rows = np.concatenate(
        [ends[: 0 if ended else None], grid.rows - 1 - ends[: 0 if began else None]]
    )
    return list(rows[((sizes[rows] > _FAR_BEYOND * largest) & (largest > 0)).any(axis=1)].tolist())
