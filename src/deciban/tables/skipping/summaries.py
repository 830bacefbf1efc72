"""Rows that a word gives away, though they are no plain sum of the others."""

from functools import partial
from itertools import takewhile

import numpy as np

from deciban.core.arrays import Flags, Floats, Integers
from deciban.tables.cells import names_statistic
from deciban.tables.skipping.grid import Grid

MOST_CLOSING = 8
_MOST_LEVELS = 4
_MANY_CASES = 10
_ROUNDING = 0.01


def outline_totals(grid: Grid) -> list[int]:
    """A pivot table's grand total and its subtotals, which bear only their groups' names.

    With one level of them, the other rows come to just twice the grand total.
    """
    grand: list[int] = np.flatnonzero(grid.wording == 2).tolist()
    if grand not in ([0], [grid.rows - 1]) or not grid.amounts.size:
        return []
    amounts = grid.amounts[:, grid.amounts[grand[0]].argmax()]
    total, rows = amounts[grand[0]], np.delete(np.arange(grid.rows), grand)
    times = amounts[rows].sum() / total if total > amounts[rows].max(initial=0) else 0
    if not 2 <= round(times) <= _MOST_LEVELS or not np.isclose(times, round(times), 1e-9):
        return []
    found: list[int] = []
    for copies in range(round(times) - 1, 0, -1):
        if not (heads := _heads(amounts, rows, copies) or _heads(amounts, rows[::-1], copies)):
            return []
        found, rows = found + heads, np.setdiff1d(rows, heads)
    return found + grand


def _heads(amounts: Floats, rows: Integers, copies: int) -> list[int]:
    """The rows that head blocks, if each block comes to just so many `copies` of its head."""
    heads, left, slack = [], 0.0, 1e-9 * amounts.max()
    for row, amount in zip(rows.tolist(), amounts[rows].tolist(), strict=True):
        if amount and abs(left) < slack:
            heads.append(row)
            left = copies * amount
        else:
            left -= amount
    return heads if abs(left) < slack else []


def closing_statistics(grid: Grid, totals: list[int]) -> list[int]:
    """Rows such as Mean and SD under the data, if one of them does hold its means."""
    rows, data = statistic_rows(grid, totals), np.ones(grid.rows, bool)
    data[rows + totals] = False
    return rows if data.sum() > 2 and any(_holds_means(grid, row, data) for row in rows) else []


def statistic_rows(grid: Grid, totals: list[int]) -> list[int]:
    """The last rows, but for totals, while each is named for a statistic."""
    closing = (row for row in range(grid.rows)[::-1][:MOST_CLOSING] if row not in totals)
    return list(takewhile(partial(_is_statistic, grid), closing))


def _is_statistic(grid: Grid, row: int) -> bool:
    """`Average` may also be a rating, and `N` an answer, that other rows have."""
    return any(map(names_statistic, grid.texts(row))) and any(
        names_statistic(levels[codes[row]] or "") and np.count_nonzero(codes == codes[row]) == 1
        for levels, codes in grid.labels
    )


def _holds_means(grid: Grid, row: int, data: Flags) -> bool:
    """To the digits shown, in every column that it fills, and not just as a case might."""
    own, cases = grid.numbers[row], np.count_nonzero(~np.isnan(grid.numbers[data]), axis=0)
    means = grid.amounts[data].sum(axis=0) / cases.clip(1)
    is_rounded = np.any([np.isclose(own, means.round(places)) for places in range(4)], axis=0)
    agrees = is_rounded | np.isclose(own, means, _ROUNDING)
    is_new = (grid.amounts[data] != own).all(axis=0) | (cases >= _MANY_CASES)
    return bool((agrees | np.isnan(own)).all() and (agrees & is_new).any())
