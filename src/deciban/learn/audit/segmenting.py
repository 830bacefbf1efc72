"""Parting an audit's rows by period or by segment."""

from collections.abc import Callable, Collection, Iterator
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Integers
from deciban.learn.audit.inputs import BY, PERIOD
from deciban.learn.model.bins import BLANK
from deciban.learn.rows.source import RowSource
from deciban.tables import Batch, Categories
from deciban.tables.labels import natural_order

MOST_SEGMENTS = 600
MOST_PERIODS_CHOSEN = 24
_EPOCH = date(1970, 1, 1)
_PERIOD_NAMES: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: "{:04}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: day.isoformat()[:7],
    "quarter": lambda day: f"{day.year:04} Q{(day.month + 2) // 3}",
    "year": lambda day: f"{day.year:04}",
}


class Segmenter(NamedTuple):
    column: str
    is_date: bool
    period: str | None
    """With None, dates go by month until the whole span is known."""

    def __call__(self, batch: Batch) -> Categories:
        labels, codes = self._periods(batch) if self.is_date else batch.categories(self.column)
        check_segment_count(len(labels))
        return Categories([label or BLANK for label in labels], codes)

    def _periods(self, batch: Batch) -> tuple[list[str | None], Integers]:
        days, codes = np.unique(np.floor(batch.dates(self.column)), return_inverse=True)
        name = _PERIOD_NAMES[self.period or "month"]
        places: dict[str | None, int] = {}
        of_day = [
            places.setdefault(name(_EPOCH + timedelta(day)) if day == day else None, len(places))
            for day in days.tolist()
        ]
        return list(places), np.array(of_day).take(codes)

    def shown(self, labels: Collection[str]) -> dict[str, str]:
        """Each segment in order, and what it is shown under: months may go by quarter or year."""
        ordered = sorted(labels, key=lambda label: (label == BLANK, natural_order(label)))
        shown = {label: label for label in ordered}
        if not self.is_date or self.period:
            return shown
        months = {own: date.fromisoformat(f"{own}-01") for own in ordered if own != BLANK}
        for period in ("quarter", "year"):
            if len(set(shown.values())) > MOST_PERIODS_CHOSEN:
                shown |= {label: _PERIOD_NAMES[period](day) for label, day in months.items()}
        return shown


def segmenter(source: RowSource, column: str | None, period: str | None) -> Segmenter | None:
    if column is None:
        if period:
            raise PERIOD.error("there are no dates to part", "name them with " + BY.mention())
        return None
    period = PERIOD.read_optional(period)
    return Segmenter(column, bool(period) or source.kinds([column])[column] == "date", period)


def rows_by_segment(segments: Categories) -> Iterator[tuple[str, Integers]]:
    labels, codes = segments
    order = np.argsort(codes.astype(np.uint16), kind="stable")
    ends = np.cumsum(np.bincount(codes, minlength=len(labels)))[:-1]
    for label, rows in zip(labels, np.split(order, ends), strict=True):
        if label and len(rows):
            yield label, rows


def check_segment_count(segments: int) -> None:
    if segments > MOST_SEGMENTS:
        raise BY.error(
            f"this makes more than {MOST_SEGMENTS} groups",
            "choose a column with fewer values, or for dates a longer " + PERIOD.mention(),
        )
