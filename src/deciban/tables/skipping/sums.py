"""Finding the rows that equal a sum of other rows, and how unlikely each is by chance."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Flags, Floats, Integers
from deciban.tables.skipping.grid import Grid, Mark, Marks

_FIRST_WINDOW = 512
_LEVELS_BACK = 60  # how many subtotals a total of them is looked for behind
_MOST_FAILURES = 20  # after these, other hinted rows that are worded alike are not tried
_ROUNDING = 1e-3
_ROUNDED_SHARES = 0.02  # 33%, 33% and 33% come to 100%
# Digits of agreement that are enough under a hint, under an odd label, and under any.
_NO_DIGITS, _SOME_DIGITS, _MANY_DIGITS = -1.0, 0.7, 2.7
_COST_OF_A_CHOICE = _FOR_A_COPIED_NUMBER = 0.3
_COST_OF_A_COUNT_LEFT_OUT, _COST_OF_ONE_ROW = 2.0, 1.0


class Sum(NamedTuple):
    row: int
    digits: float
    """About how many digits agree that need not have: the evidence, in bans."""
    columns: Integers
    """Those in which it adds two numbers or more."""
    parts: int
    """The most numbers that were added in one column."""
    block: Integers
    """The rows that were added."""
    key: int | None
    """The column of labels that picked them, if one did."""
    marks: Marks
    """The labels that it has and they lack."""


def find_sums(grid: Grid, hinted: Flags) -> list[Sum]:
    """Totals under their rows, above them or among them. `hinted` rows are taken for no cases."""
    search = _Search(grid, hinted)
    if grid.numbers.shape[1]:
        rows = np.arange(grid.rows)
        search.along(rows)
        search.along(rows[::-1])
        search.among()
    return list(search.found.values())


class _Search:
    def __init__(self, grid: Grid, hinted: Flags) -> None:
        self.grid, self.open = grid, np.ones(grid.rows, bool)
        self.hinted = hinted.copy()  # it gains the rows that are labelled like a total found
        self.data = ~self.hinted
        self.found: dict[int, Sum] = {}
        self._marks = Counter[Mark]()

    def along(self, order: Integers) -> None:
        """Walk the rows in one direction. Each total that is found starts a new block."""
        starts, failures = [0], Counter[int]()
        while (at := self._next_total(order, starts, failures)) is not None:
            if at == starts[-1] and len(starts) > 1:
                starts.pop()
            starts.append(at + 1)

    def among(self) -> None:
        """Rows that equal the sum of all others wherever they stand, as after sorting."""
        for row in np.flatnonzero(self.open & self.hinted)[:_LEVELS_BACK].tolist():
            self._take_whole(row)
        while found := next(filter(None, map(self._take_whole, self._halves())), None):
            if found.key is None and not self.hinted[found.row]:
                break  # or 1, 1, 2, 4, 8 would be taken apart

    def _take_whole(self, row: int) -> Sum | None:
        rows = np.flatnonzero(self.data)
        best = self._best(row, rows[rows != row], any_group=True)
        if best and best.parts >= 2 and best.digits >= (0 if self.hinted[row] else _SOME_DIGITS):
            self._take(best)
        return self.found.get(row)

    def _take(self, found: Sum) -> None:
        self.found[found.row] = found
        self.open[found.row] = self.data[found.row] = False
        self.open[found.block] &= found.digits < 0  # no part of a likely sum is a total itself
        self._marks.update(found.marks)
        for mark in found.marks:
            if self._marks[mark] == (1 if self.grid.is_odd(mark) else 2):
                self.hinted |= self.grid.bearing(mark)

    def _next_total(self, order: Integers, starts: list[int], failures: Counter[int]) -> int | None:
        for at in self._suspects(order, starts[-1]):
            row = int(order[at])
            if self.hinted[row] and failures[self.grid.wording[row]] >= _MOST_FAILURES:
                continue
            for start in self._starts_for(order, at, starts):
                rows = order[start:at]
                best = self._best(row, rows[self.data[rows]], any_group=bool(self.hinted[row]))
                if best and self._ends_a_block(best, at == len(order) - 1):
                    self._take(best)
                    return at
            if self.hinted[row]:
                if found := self._of_a_run(row, order[starts[-1] : at]):
                    self._take(found)
                    return at
                failures[self.grid.wording[row]] += 1
        return None

    def _of_a_run(self, row: int, rows: Integers) -> Sum | None:
        """A row as the sum of only the last of these rows, which is one more way to be lucky."""
        rows, amounts = rows[self.data[rows]], self.grid.amounts
        column = np.abs(amounts[row]).argmax()
        fits = _close(amounts[rows[::-1], column].cumsum(), amounts[row, column])
        found = fits[1:].any() and self._weigh(row, rows[-2 - fits[1:].argmax() :], None, 2)
        if found and (digits := found.digits - np.log10(found.parts + 1)) >= _SOME_DIGITS:
            return found._replace(digits=digits)
        return None

    def _ends_a_block(self, found: Sum, is_last: bool) -> bool:
        """A chance sum that was taken for a total would spoil the true ones after it."""
        if self.hinted[found.row]:
            return found.digits >= _NO_DIGITS
        if is_last:
            return found.digits > 0
        if self.grid.odd_rows[found.row]:
            return found.digits >= _SOME_DIGITS
        needed = _MANY_DIGITS - _SOME_DIGITS * bool(found.marks)
        return found.digits >= needed and (len(found.columns) > 1 or found.parts > 3)

    def _suspects(self, order: Integers, start: int) -> Iterator[int]:
        """Positions whose row is hinted at, follows a total, or sums the rows since then."""
        seen, size = 0, _FIRST_WINDOW
        while start + seen < len(order):
            rows = order[start : start + size]
            amounts = self.grid.amounts[rows] * self.data[rows, None]
            suspect = self.hinted[rows] | _equals_running_sum(amounts)
            for _, codes in self.grid.keys:
                suspect |= _equals_running_sum(amounts, codes[rows])
            suspect[0] |= start > 0
            suspect[-1] |= start + size >= len(order)
            suspect &= self.open[rows]
            yield from (start + seen + np.flatnonzero(suspect[seen:])).tolist()
            seen, size = size, size * 8

    def _starts_for(self, order: Integers, at: int, starts: list[int]) -> list[int]:
        """A row right after a total may be another group's, or a total of totals."""
        is_hinted = self.hinted[order[at]]
        if at > starts[-1] or len(starts) == 1:
            return [starts[-1], 0] if starts[-1] and is_hinted else starts[-1:]
        size, previous = np.abs(self.grid.amounts[order[[at, at - 1]]]).sum(axis=1)
        if size < previous and not is_hinted:
            return [starts[-2]]
        return [*starts[-2:0:-1][:_LEVELS_BACK], 0]

    def _halves(self) -> list[int]:
        """The row of each column's largest value, if the other rows or a group add up to it."""
        amounts = self.grid.amounts * self.data[:, None]
        rows = np.abs(amounts).argmax(axis=0)
        tops = amounts[rows, np.arange(len(rows))]
        sums = [amounts.sum(axis=0)[None]]
        for _, codes in self.grid.keys:
            sums.append(np.array([np.bincount(codes, own) for own in amounts.T]).T)
        every = np.concatenate(sums)
        fits = (_close(every, tops) | _close(every, 2 * tops)).any(axis=0)
        halves = set(rows[fits & (tops != 0) & (tops != 1)].tolist())
        return [row for row in halves if self.open[row]]

    def _best(self, row: int, rows: Integers, any_group: bool) -> Sum | None:
        """The most telling way in which a row sums these rows, or one group of them."""
        blocks: list[tuple[Integers, int | None, int]] = [(rows, None, 0)]
        for column, codes in self.grid.keys:
            own = codes[rows]
            for code in np.unique(own) if any_group else [codes[row]]:
                blocks.append((rows[own == code], column, 1 + (code != codes[row])))
        sums = (self._weigh(row, *block) for block in blocks)
        return max(filter(None, sums), key=lambda found: found.digits, default=None)

    def _weigh(self, row: int, block: Integers, key: int | None, choices: int) -> Sum | None:
        """None if the row's numbers are not sums or, like rates, among the block's own."""
        grid, is_worded = self.grid, bool(self.grid.wording[row])
        if len(block) < 2 - (self.hinted[row] and (is_worded or grid.odd_rows[row])):
            return None
        own, parts = grid.numbers[row], grid.amounts[block]
        adds_up = _close(parts.sum(axis=0), own, _ROUNDING * is_worded * (own % 1 != 0))
        if not adds_up.any():
            return None
        others = ~adds_up & ~np.isnan(own)
        at_odds = others & ((own < parts.min(axis=0)) | (own > parts.max(axis=0)))
        is_near = _close(parts.sum(axis=0), own, _ROUNDED_SHARES)
        at_odds &= ~is_near & (own != len(block))
        if np.count_nonzero(at_odds) > is_worded * np.count_nonzero(adds_up & (own != 0)):
            return None
        if not is_worded and others.sum() > 1 + 3 * adds_up.sum():
            return None
        counts = np.count_nonzero(parts, axis=0) * adds_up
        # In 1, 1, 2, 4, 8 each number is the sum of those before it.
        doubles = len(block) > 2 and (own == 2 * parts[-1]) & (own == 4 * parts[-2])
        repeats = _close(np.abs(parts).max(axis=0), np.abs(own))  # as 1e12 + 1 does, to a float
        columns = np.flatnonzero((counts >= 2) & (own != 0) & ~(repeats | doubles))
        digits = _digits_of_sums(parts[:, columns]) - _COST_OF_A_CHOICE * (choices + others.sum())
        digits += _FOR_A_COPIED_NUMBER * np.count_nonzero(counts == 1) * (len(block) > 1)
        digits -= _COST_OF_A_COUNT_LEFT_OUT * (others & (own % 1 == 0) & ~is_near).sum()
        if len(block) == 1:  # as the total of a first day is
            digits += np.log10(np.abs(own[adds_up]).clip(1)).sum() / 2 - _COST_OF_ONE_ROW
        marks = grid.marks(row, block)
        return Sum(row, digits, columns, counts.max(), block, key, marks)


def _close(one: Floats, other: Floats, slack: Floats | float = 0.0) -> Flags:
    return np.abs(one - other) <= (1e-11 + slack) * np.abs(other)


def _equals_running_sum(amounts: Floats, groups: Integers | None = None) -> Flags:
    """The rows in which some number is the sum of two or more before it, in its own group."""
    if groups is None:
        return _at_running_sum(amounts, amounts.cumsum(axis=0))
    order = groups.argsort(kind="stable")
    ranked, flags = amounts[order], np.empty(len(order), bool)
    running = ranked.cumsum(axis=0)
    firsts = groups[order].searchsorted(groups[order])
    flags[order] = _at_running_sum(ranked, running - (running - ranked)[firsts])
    return flags


def _at_running_sum(amounts: Floats, running: Floats) -> Flags:
    fits = (np.abs(running - 2 * amounts) < 1e-9 * np.abs(amounts)) & (amounts != 1)
    fits[1:] &= amounts[1:] != amounts[:-1]
    return np.asarray(fits.any(axis=1))


def _digits_of_sums(parts: Floats) -> float:
    """Sums count in the largest step of their parts: 100 + 200 is only 3. A multiple adds none."""
    sums = {}
    for column in parts.T:
        scale = 10.0 ** min(6, 14 - int(np.log10(np.abs(column).sum() + 1)))
        steps = np.rint(column * scale).astype(np.int64)
        steps //= max(np.gcd.reduce(steps), 1)
        sums[steps.tobytes()] = max(abs(steps.sum()), 1)
    return float(np.log10(list(sums.values())).sum())
