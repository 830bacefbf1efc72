"""Which rows are totals: each account of the table is weighed, and the likeliest is taken."""

from collections.abc import Iterator

import numpy as np

from deciban.core.arrays import Flags
from deciban.tables.skipping.grid import Grid, Mark
from deciban.tables.skipping.odds import POSSIBLE, SURE, Odds, total_odds
from deciban.tables.skipping.summaries import closing_statistics, outline_totals
from deciban.tables.skipping.sums import find_sums

_MANY_ROWS = 10_000


def find_totals(grid: Grid, began: bool = True, ended: bool = True) -> dict[int, Odds]:
    """The rows that may be totals, and their odds in bans.

    `began` and `ended` say whether the grid's first and last rows are also the table's.
    """
    if outline := outline_totals(grid):
        return dict.fromkeys(outline, Odds(SURE))
    best: dict[int, Odds] = {}
    labelled = np.flatnonzero(grid.odd_rows | (grid.wording == 2)).tolist()
    for hinted in {own.tobytes(): own for own in _hints(grid)}.values():
        best = max(best, total_odds(grid, find_sums(grid, hinted), began, ended), key=_support)
        totals = {row for row, own in best.items() if own.bans >= SURE}
        explains_all = totals and totals.issuperset([*best, *labelled])
        if explains_all and (grid.rows - 1 in totals or grid.rows > _MANY_ROWS):
            break
    totals.update(np.flatnonzero(grid.wording == 2).tolist())
    return best | dict.fromkeys(closing_statistics(grid, list(totals)), Odds(SURE))


def _hints(grid: Grid) -> Iterator[Flags]:
    """Sets of rows whose labels suggest totals. A search leaves them out of its sums."""
    worded, none = grid.wording > 0, np.zeros(grid.rows, bool)
    yield worded
    yield grid.odd_rows | (grid.wording == 2)
    for at in grid.naming:
        for shape in grid.shapes[at].codes[-2:]:  # subtotals end the table, or the rows above do
            alike = grid.bearing(Mark(at, shape))
            if 1 < alike.sum() <= 0.4 * grid.rows and _balance(grid, alike):
                yield alike | (grid.wording == 2)
    yield none


def _balance(grid: Grid, rows: Flags) -> bool:
    """Whether some rows come to as much as the others, leaving out any grand total at the end."""
    sides = np.where(rows, 1, -1)[:, None] * grid.amounts
    balances = np.abs([sides.sum(axis=0), sides[:-1].sum(axis=0)])
    return bool((balances < 1e-9 * np.abs(sides).sum(axis=0)).any())


def _support(odds: dict[int, Odds]) -> float:
    return sum(own.bans - POSSIBLE + 1e-9 for own in odds.values())
