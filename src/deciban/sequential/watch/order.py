"""Putting rows of single units in an order that has nothing to do with their arms or outcomes."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Flags
from deciban.core.names import list_names
from deciban.core.scale import Floats
from deciban.sequential.inputs import DATE
from deciban.sequential.watch.intake import Intake, Lot
from deciban.sequential.watch.state import Counting
from deciban.tables import date_text

MOST_KEPT = 2**22
"""Beyond so many rows, a table that is in order is read twice rather than kept in memory."""
FEWEST_SORTED = 100


class Streaks:
    """Counts the runs of a flag, as lots go by."""

    def __init__(self) -> None:
        self.n = self.ones = self.runs = 0
        self._last: bool | None = None

    def add(self, flags: Flags) -> None:
        self.runs += np.count_nonzero(flags[1:] != flags[:-1]) + (flags[0] != self._last)
        self.n, self.ones = self.n + len(flags), self.ones + int(np.count_nonzero(flags))
        self._last = bool(flags[-1])

    def are_few(self, part: float) -> bool:
        """Whether there are at most this part of the runs expected, and chance is ruled out."""
        n, ones, zeros, runs = self.n, self.ones, self.n - self.ones, self.runs
        if not ones or not zeros or runs > max(part * 2 * ones * zeros / n, 4):
            return False
        # About the chance of so few (Wald and Wolfowitz 1940).
        breaks = min(runs // 2, ones, zeros)
        ways = _log_choose(ones, breaks) + _log_choose(zeros, breaks) - _log_choose(n, ones)
        return ways < math.log(1e-5)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def missing_days(seen: Collection[float]) -> list[str]:
    """A note on the gaps in dates that otherwise come daily or weekly."""
    if len(seen) < 2:
        return []
    days = np.array(sorted(seen))
    step, usual, longest = np.quantile(np.diff(days), [0, 0.5, 1])
    if step not in (1, 7) or usual > 2 * step or not step < longest <= 1000:
        return []
    missing = np.setdiff1d(np.arange(days[0], days[-1], step), days).tolist()
    return [f"There are no rows for {list_names(map(date_text, missing), 6)}."]


class RowOrder:
    """What the order of a table's rows looks like."""

    def __init__(self, lots: Iterable[Lot] = ()) -> None:
        self.arms, self.values = Streaks(), Streaks()
        self.is_in_order, self.has_ties, self.latest = True, False, -math.inf
        self.days: set[float] = set()
        self._rises = self._falls = 0
        self._middle: float | None = None
        self._is_first_high = False
        for lot in lots:
            self.add(lot)

    @property
    def is_long(self) -> bool:
        return self.values.n > MOST_KEPT

    def add(self, lot: Lot) -> None:
        self._add_values(lot.rows.values)
        if lot.rows.arms is not None:
            self.arms.add(lot.rows.arms == 0)
        if lot.times is not None:
            steps = np.diff(lot.times, prepend=self.latest)
            self.is_in_order &= bool((steps >= 0).all())
            self.has_ties |= bool((steps == 0).any())
            self.latest, days = float(lot.times[-1]), np.floor(lot.times)
            if len(self.days) < 10_000:
                self.days.update(days[np.diff(days, prepend=np.nan) != 0][:10_000].tolist())

    def _add_values(self, values: Floats) -> None:
        self._rises += int(np.count_nonzero(values[1:] > values[:-1]))
        self._falls += int(np.count_nonzero(values[1:] < values[:-1]))
        if self._middle is None and values.min() < values.max():
            self._middle = float(values.mean())
            self._is_first_high = values[0] > self._middle
        if self._middle is None:  # until they vary, all values are on the side of the first
            self.values.add(np.zeros(len(values), bool))
        else:
            self.values.add((values > self._middle) != self._is_first_high)

    def missing_days(self, intake: Intake) -> list[str]:
        return missing_days(self.days) if intake.has_dates and intake.is_timed else []

    def refuse_disorder(self, lot: Lot, intake: Intake) -> None:
        """For a pipe, which cannot be put in order. Logs may run a little out of step."""
        if lot.times is not None:
            latest = np.maximum.accumulate(np.append(self.latest, lot.times))
            if (is_late := lot.times <= latest[1:] - 1).any():
                what = "this row is a day or more older than one before it"
                hint = "give the table as a file, which can be put in order"
                raise intake.blame(lot)(int(is_late.argmax()), "date", what, hint)
        self.add(lot)
        if lot.rows.trials is None:
            self.refuse_if_sorted(intake)

    def refuse_if_sorted(self, intake: Intake) -> None:
        """A watch for a change expects long runs, and dates vouch for the order. Measurements
        whose level shifts have long runs too, but go up and down within them."""
        values = self.values
        is_exempt = (intake.is_timed and not self.has_ties) or intake.family.terms.change
        is_noisy = min(self._rises, self._falls) > values.n / 5
        if not (is_exempt or is_noisy) and values.n >= FEWEST_SORTED and values.are_few(0.1):
            raise intake.table.error(
                f"the rows seem sorted by outcome: {values.n:,} of them form only "
                f"{values.runs:,} runs of high and low values",
                "put them in order of arrival, or name their dates with " + DATE.mention("COLUMN"),
            )


class Ordered(NamedTuple):
    lots: Iterable[Lot]
    notes: Sequence[str] = ()
    is_shuffled: bool = False
    is_reversed: bool = False
    must_be_summed: bool = False
    """Whether only the totals of each arm can be used, as the rows have no order."""


def surveyed(intake: Intake) -> tuple[RowOrder, Iterable[Lot]]:
    """The order of a table's rows, and the rows."""
    survey, kept = RowOrder(), list[Lot]()
    for lot in map(intake.lot, intake.batches()):
        survey.add(lot)
        kept = [] if survey.is_long else [*kept, lot]
    return survey, kept or map(intake.lot, intake.batches())


def in_order(intake: Intake, earlier: Counting | None, has_state: bool) -> Ordered:
    """`earlier` says what the last run did with rows that share a date, if this one must match."""
    survey, lots = surveyed(intake)
    notes, is_reversed = [], False
    if intake.is_timed and not survey.is_in_order:
        whole = Lot.joined(list(lots))
        times = np.asarray(whole.times)
        # Rows that share a time keep their order, which a table with the newest first has reversed.
        is_reversed = earlier.is_reversed is True if earlier else bool((np.diff(times) <= 0).all())
        places = np.arange(len(times))[:: -1 if is_reversed else 1]
        lots = [whole.pick(places[np.argsort(times[places], kind="stable")])]
        survey = RowOrder(lots)
        notes.append(f"The rows were put in order of {intake.period}.")
    if intake.is_timed:
        is_clumped = survey.has_ties and (survey.arms.are_few(0.7) or survey.values.are_few(0.7))
    elif not (is_clumped := survey.arms.are_few(0.1)):
        survey.refuse_if_sorted(intake)
    elif not has_state:
        note = "The rows are grouped by arm and have no dates, so the test looks once, at them all."
        return Ordered([Lot.joined(list(lots))], [note], must_be_summed=True)
    if survey.values.n >= 20 * len(survey.days):
        notes += survey.missing_days(intake)
    if not (earlier.is_shuffled if earlier else is_clumped):
        return Ordered(lots, notes, False, is_reversed)
    within = f" within each {intake.period}" if intake.is_timed else ""
    notes.append(f"Rows grouped by arm or by outcome were shuffled{within}.")
    return Ordered([_shuffled(Lot.joined(list(lots)))], notes, True, is_reversed)


def _shuffled(lot: Lot) -> Lot:
    """Seeded, so that earlier days keep their order when the table has grown."""
    draws = np.random.default_rng(0).random(lot.rows.size)
    return lot.pick(np.argsort(draws) if lot.times is None else np.lexsort([draws, lot.times]))
