"""Which column says when each row came, and how it is read."""

import re
from datetime import date
from typing import NamedTuple

import numpy as np

from deciban.core.errors import DecibanError
from deciban.core.names import fold
from deciban.core.scale import Floats
from deciban.sequential.monitor.tracker import Tracker
from deciban.sequential.plan.stated import WHOLE
from deciban.sequential.processes.process import Rows
from deciban.sequential.watch.headings import PERIOD_NAMES, ColumnRoles
from deciban.tables import Batch, Table, date_text
from deciban.tables.ids import words_of

LONG_TABLE = 2**18
_SHORTHAND = re.compile(r"((?:19|20|21)\d\d)(?:(\d\d)(\d\d)|[-/](\d\d))")
"""A day such as 20260302, or a month such as 2026-03."""


class Dating(NamedTuple):
    period: str | None = None
    has_dates: bool = False
    is_timed: bool = False
    """Whether its dates or numbers order the rows. Other periods only label them."""


def find_dating(table: Table, given: ColumnRoles, is_pipe: bool) -> Dating:
    names = given.likely_periods(table)
    sure = next((name for name in names if fold(name) in PERIOD_NAMES or name == given.date), None)
    if is_pipe:  # which cannot be read ahead
        return Dating(sure, sure is not None, sure is not None)
    if dated := next((name for name in names if _holds_dates(table, name)), None):
        return Dating(dated, True, True)
    stamps = (name for name in names if words_of(name)[-1:] in (["timestamp"], ["ts"]))
    if ordering := given.date or next(stamps, None):
        return Dating(ordering, False, True)
    return Dating(sure, False, sure is not None and _runs_one_way(table, sure, bool(given.trials)))


def read_dates(batch: Batch, column: str) -> Floats:
    """Days since 1970."""
    try:
        return batch.dates(column)
    except DecibanError:
        if (days := _shorthand_dates(batch, column)) is None:
            raise
        return days


def dates_of_the_stop(monitor: Tracker, before: float, rows: Rows, dates: Floats) -> list[str]:
    """Notes for a test that had `before` observations, and stopped within these rows."""
    reached = before + (np.ones(rows.size) if rows.trials is None else rows.trials).cumsum()

    def date_of(n: float) -> str:
        return date_text(float(dates[np.searchsorted(reached[:-1], n)]))

    notes = [f"The stop came on {date_of(monitor.n - WHOLE)}."]
    began = monitor.rule.began(monitor.totals)
    if began is not None and began >= before:
        notes.append(f"The change most likely began on {date_of(began + WHOLE)}.")
    return notes


def _holds_dates(table: Table, name: str) -> bool:
    """A long table is judged by its first rows, which spares a pass over it."""
    try:
        is_long = (table.estimated_rows or 0) >= LONG_TABLE
        if not is_long and table.kinds([name])[name] == "date":
            return True
        if (first := next(table.batches([name], 1000), None)) is None:
            return False
        is_dated = is_long and first.judged({name: None})[name] == "date"
        return is_dated or _shorthand_dates(first, name) is not None
    except DecibanError:  # a slip in a column that should hold dates is met again
        return fold(name) in ("date", "datetime")


def _shorthand_dates(batch: Batch, column: str) -> Floats | None:
    levels, codes = batch.categories(column, missing_words=False)
    days = []
    for level in levels:
        if not (match := _SHORTHAND.fullmatch(level or "")):
            return None
        try:
            days.append(date(int(match[1]), int(match[2] or match[4]), int(match[3] or 1)))
        except ValueError:
            return None
    return np.array(days, "datetime64[D]").astype(float).take(codes)


def _runs_one_way(table: Table, name: str, may_rise: bool) -> bool:
    """Whether numbered periods come newest first or, if they `may_rise`, oldest first."""
    last, ways = np.zeros(0), set[float]()
    try:
        for batch in table.batches([name]):
            numbers = np.append(last, batch.numbers(name))
            steps, last = np.diff(numbers), numbers[-1:]
            ways.update(np.unique(np.sign(steps[steps != 0])).tolist())
            if ways - {-1} and not (may_rise and ways == {1}):
                return False
    except DecibanError:
        return False
    return bool(ways)
