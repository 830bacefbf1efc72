"""Watching a table or a pipe, once or across runs."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from msgspec.structs import replace

from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError
from deciban.core.files import PathLike, refuse_overwrite
from deciban.core.scale import Floats
from deciban.sequential.monitor.standing import Standing
from deciban.sequential.monitor.tracker import Tracker
from deciban.sequential.plan.observations import blame_position
from deciban.sequential.processes.process import Rows
from deciban.sequential.watch.dating import dates_of_the_stop
from deciban.sequential.watch.headings import ColumnRoles
from deciban.sequential.watch.intake import Intake, Lot
from deciban.sequential.watch.order import Ordered, RowOrder, in_order, missing_days
from deciban.sequential.watch.periods import first_period, in_periods, summed
from deciban.sequential.watch.repeats import MOST_STORED, SeenIds, has_lasting_ids, once_each
from deciban.sequential.watch.running_totals import RunningTotals
from deciban.sequential.watch.sides import Sides
from deciban.sequential.watch.state import (
    STATE_FILE,
    Counted,
    Counting,
    Instalment,
    State,
    load_state,
)
from deciban.tables import Table, follow_table, open_table
from deciban.tables.inputs import KINDS, Reading, TableLike

S = TypeVar("S", bound=Standing)


class Pass:
    """One pass over one source."""

    def __init__(
        self,
        monitor: Tracker,
        path: PathLike | None,
        headings: ColumnRoles,
        control: str | None,
        counting: Counting,
    ) -> None:
        self.family, self.path, self.monitor = monitor.rule.family, path, monitor
        self.headings, self.counting = headings, counting
        self.sides = Sides.starting(self.family, control)
        self.parts: list[Instalment] = []
        self.last_line: list[float] | None = None
        self.ids = SeenIds()
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.repeats = 0
        self.saved = load_state(path, self.family.terms) if path else None
        if self.saved:
            self._resume(self.saved, control)
        self.counted = Counted(self.parts, self.parts[-1].source if self.parts else "", None, False)
        self.totals = RunningTotals(self.family, self.counting)

    def _resume(self, saved: State, control: str | None) -> None:
        asked, before = self.counting, saved.counting or Counting(is_as_written=True)
        self.monitor.resume(saved.monitor)
        self.parts, self.last_line = saved.parts, saved.last_line
        self.ids, self.sides = SeenIds(saved.ids), Sides(self.family, saved.labels)
        self.headings = self.headings.over(saved.columns)
        is_running = asked.over(before).running_totals
        # While each arm has one row, its running total is its own count.
        has_one_each = 0 < sum(part.rows for part in saved.parts) <= len(self.monitor.later)
        is_open = before.running_totals is None and has_one_each and before.recent
        recounts = bool(is_running) != bool(before.running_totals) and not is_open
        now, then = (len(replace(x, date=None).names()) for x in (self.headings, saved.columns))
        if now > then or recounts or (control and self.sides.of(control) != 0):
            hint = "keep the options that it began with, or start a new state file"
            raise DecibanError("this test began with other options", hint=hint, file=self.path)
        self.counting = asked.over(before)

    def count(self, data: TableLike | None, append: bool, reading: Reading) -> Iterator[float]:
        """Count a table or a pipe, and after each lot give the fraction that is done."""
        is_pipe = isinstance(data, str) and data == "-"
        if kinds := (self.counting.kinds or {}) | KINDS.read(reading.get("kinds")):
            self.counting, reading = (
                replace(self.counting, kinds=kinds),
                {**reading, "kinds": kinds},
            )
        if data is not None and not is_pipe:
            yield from self._read(data, append, reading)
        elif is_pipe and cast(io.BufferedReader, sys.stdin.buffer).peek(1):
            yield from self._follow(follow_table(**reading), append)
        elif not self.saved:
            raise DecibanError("there are no observations", hint="give a table, or pipe lines in")

    def _read(self, data: TableLike, append: bool, reading: Reading) -> Iterator[float]:
        """The state changes only once the whole table has been found sound."""
        source, ordered, may_grow = "", None, False
        if isinstance(data, str | os.PathLike):
            refuse_overwrite(self.path, data)
            source = os.path.relpath(Path(data).resolve(), Path(self.path or "").resolve().parent)
        is_growing = self.path and source and not append
        table = _opened_growing(data, reading) if is_growing else open_table(data, **reading)
        if table.unfinished:
            ordered = self._with_last_line(open_table(data, **reading), append)
            may_grow = bool(ordered) and not isinstance(self.headings.value, dict)
        ordered = ordered or self._ordered(table, append)
        self._begin(source, append)
        self.counting = replace(
            self.counting, is_shuffled=ordered.is_shuffled, is_reversed=ordered.is_reversed
        )
        rows = self.intake.table.rows or 1
        for lot in ordered.lots:
            if may_grow and lot.places[-1] + 1 == rows:
                self._take(lot.pick(slice(-1)))
                self._hold_back(lot.pick(slice(-1, None)))
            else:
                self._take(lot, ordered.must_be_summed)
            yield min((int(lot.places[-1]) + 1) / rows, 1)
        self.notes += ordered.notes
        self._finish()

    def _open(self, table: Table, is_pipe: bool) -> Intake:
        self.intake = Intake(table, self.family, self.headings, self.sides, self.counting, is_pipe)
        self.notes += self.totals.read_headings(self.intake, is_new=not self.saved)
        return self.intake

    def _ordered(self, table: Table, append: bool) -> Ordered:
        intake = self._open(table, is_pipe=False)
        if self.counting.is_as_written and not append:
            return Ordered(list(map(intake.lot, intake.batches())))
        if self.headings.trials or self.totals.is_running:
            return in_periods(intake, self.totals)
        earlier = self.counting if self.saved and not append else None
        return in_order(intake, earlier, bool(self.path))

    def _with_last_line(self, table: Table, append: bool) -> Ordered | None:
        labels = list(self.sides.labels)
        try:
            return self._ordered(table, append)
        except DecibanError as error:  # if the fault is in another line, it is met again
            self.sides.labels = labels
            self.notes.append(f"The last line seems half written and was left out: {error.what}.")
            return None

    def _follow(self, table: Table, append: bool) -> Iterator[float]:
        """Lines that have been read are gone, so the state follows every batch."""
        intake = self._open(table, is_pipe=True)
        self._begin("", append)
        survey = RowOrder()
        with suppress(KeyboardInterrupt):
            for lot in map(intake.lot, intake.batches()):
                survey.refuse_disorder(lot, intake)
                if self._take(lot):
                    self.save()
                yield 0.0
                if self.monitor.ending:
                    return
            self._finish()

    def _begin(self, source: str, append: bool) -> None:
        self.headings = self.intake.headings
        if append and self.last_line and not (source and source == self.parts[-1].source):
            self._keep_last_line(self.parts, self.parts[-1].source)
        # Guessed ids are gathered afresh from a whole table.
        if not self.headings.id and not (
            append and (has_lasting_ids(self.intake) or not self.intake.id)
        ):
            self.ids = SeenIds()
        self.last_line = None
        self.counted = Counted(self.parts, source, self.intake.table.name, append)

    def _records(self, lot: Lot) -> Floats:
        """All that is known of each row, as numbers. An id takes two, to keep all of its bits."""
        records = lot.rows.matrix()
        if self.headings.id and lot.ids is not None:
            records = np.hstack([records, np.ascontiguousarray(lot.ids).view("<u4").reshape(-1, 2)])
        return np.ascontiguousarray(records + 0.0)  # -0 and 0 are the same value

    def _take(self, lot: Lot, must_be_summed: bool = False) -> bool:
        """Count the rows that are new, and say whether there were any."""
        records = self._records(lot) if self.path else np.zeros((0, 0))
        first = self.counted.skip(records)
        if first and lot.ids is not None and not self.headings.id and not self.counted.append:
            self.ids.add(lot.ids[:first][~self.ids.repeated(lot.ids[:first])])
        if not (lot := lot.pick(slice(first, None))).rows.size:
            return False
        if self.path:
            # Ids tell which rows are new, so with them the dates of two tables may overlap.
            is_told = has_lasting_ids(self.intake) and self.counting.repeats != "all"
            period, dates = (
                first_period(self.intake, lot),
                lot.times if self.intake.has_dates else None,
            )
            self.counted.add(records[first:], lot.rows, period, dates, may_overlap=is_told)
        given = lot.rows.size
        lot = once_each(self.intake, lot, self.ids, self.counting.repeats)
        if lot.ids is not None and self.counting.repeats != "all":
            self.ids.add(lot.ids)
        if self.path and len(self.ids) > MOST_STORED:
            what = f"the ids are over the limit of {MOST_STORED:,} for a state"
            raise DecibanError(what, hint="watch the whole table without one", file=self.path)
        self.repeats += given - lot.rows.size
        rows = self.totals.own(lot.rows, blame := self.intake.blame(lot))
        if must_be_summed:
            rows = summed(rows, rows.arm_places, self.family.has_deviations)
        before, was_going = self.monitor.n, not (self.monitor.stop or self.monitor.waiting)
        self.monitor.take(rows, blame)
        if was_going and self.monitor.verdict and self.intake.has_dates and lot.times is not None:
            self.notes += dates_of_the_stop(self.monitor, before, rows, lot.times)
        return True

    def _hold_back(self, line: Lot) -> None:
        """A line with no end may be half written. It counts in this report, and is read again."""
        record = self._records(line)
        if self.counted.skip(record):
            return
        if not once_each(self.intake, line, self.ids, self.counting.repeats).rows.size:
            self.repeats += 1
        else:
            copy(self.totals).own(line.rows, self.intake.blame(line))
            self.last_line = record[0].tolist()
            self.notes.append("The last line has no line end, so the next run reads it again.")

    def count_last_line(self) -> None:
        if self.last_line:
            cells, roles = iter(np.array(self.last_line)[:, None]), self.headings
            given = roles.arm, roles.trials, roles.covariate, roles.share, roles.deviation
            rows = Rows(next(cells), *(next(cells) if role else None for role in given))
            self.monitor.take(self.totals.own(rows, blame_position))
            if roles.id:
                halves = np.concatenate(list(cells)).astype("<u4")
                self.ids.add(halves.view("<u8"))

    def _keep_last_line(self, parts: list[Instalment], source: str) -> None:
        """Count it for good."""
        if self.last_line:
            self.count_last_line()
            parts.append(Instalment.of(source, np.array([self.last_line])))
            self.last_line = None

    def _finish(self) -> None:
        self.counted.finish()
        self.notes += [
            *missing_days(self.counted.days()),
            *self.intake.table.notes,
            *self.intake.notes,
        ]
        self.warnings += self.counted.warnings
        if self.repeats:
            self.notes.append(
                f"Not counted: {fmt.count(self.repeats, 'later row')} of units that returned."
            )
        if self.saved:
            added, earlier = self.counted.added + bool(self.last_line), self.counted.skipped
            passed = f", after passing over {earlier:,} counted before" if earlier else ""
            self.notes.insert(0, f"Read {fmt.count(added, 'new row')}{passed}.")
        self.save()

    def save(self) -> None:
        if self.path:
            totals = self.totals
            counting = replace(
                self.counting, running_totals=totals.is_running, recent=totals.recent
            )
            state = State(
                plan=self.family.terms.fingerprint(),
                columns=self.headings,
                labels=self.sides.labels,
                parts=self.counted.recorded(),
                last_line=self.last_line,
                monitor=self.monitor.snapshot(),
                ids=self.ids.stored(),
                checksum="",
                counting=counting,
            )
            STATE_FILE.save(self.path, state.sealed())

    def look_now(self) -> None:
        """A look is remembered, so a last line that it takes in is counted for good."""
        self._keep_last_line(self.counted.parts, self.counted.source)
        self.monitor.look()
        self.save()

    def standing(self, kind: type[S], prior_db: float | None) -> S:
        self.count_last_line()
        if self.monitor.waiting:
            self.notes.append("The last rows of counts wait for those of the other arms.")
        return kind.of(self.monitor, prior_db, self.sides.names(), self.notes, self.warnings)


def _opened_growing(path: Any, reading: Reading) -> Table:
    """Without its last line, if that may still be in the writing."""
    size = _size(path)
    growing = open_table(path, growing=True, **reading)
    if growing.unfinished or size is None:
        return growing
    # Only a table read as finished leaves out a closing row of totals.
    finished = open_table(path, **reading)
    return finished if _size(path) == size else growing


def _size(path: PathLike) -> int | None:
    return Path(path).stat().st_size if Path(path).is_file() else None
