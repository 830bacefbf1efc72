"""From the columns of a table to checked observations, with what says who and when they are."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple, cast

import numpy as np

from deciban.core.arrays import Flags, Integers
from deciban.core.errors import DecibanError, located
from deciban.core.hashing import Keys
from deciban.core.names import fold
from deciban.core.scale import Floats
from deciban.sequential.families.family import NUMBERS, Family
from deciban.sequential.inputs import BLANK_IS_ZERO, COLUMN
from deciban.sequential.plan.observations import Blame, checked, refusal
from deciban.sequential.processes.process import Places, Rows
from deciban.sequential.watch.dating import Dating, find_dating, read_dates
from deciban.sequential.watch.headings import PERIOD_NAMES, ColumnRoles, Heading
from deciban.sequential.watch.sides import Sides
from deciban.sequential.watch.state import Counting
from deciban.tables import Batch, Table
from deciban.tables.ids import Holder, holder_of
from deciban.tables.labels import find_class

BATCH_ROWS = 2**18
MANY_LEVELS = 10
"""A column with fewer values, which only seems to name units, may name kinds of them."""


class Lot(NamedTuple):
    """Some rows of a table."""

    rows: Rows
    places: Integers
    """Where each stands in the table."""
    times: Floats | None
    ids: Keys | None
    marks: Keys | None = None
    """A digest of each row's other cells, which tells one segment of a period from another."""

    def pick(self, at: Places | Flags) -> "Lot":
        rest: list[Any] = [None if part is None else np.asarray(part)[at] for part in self[1:]]
        return Lot(self.rows.pick(at), *rest)

    @classmethod
    def joined(cls, lots: Sequence["Lot"]) -> "Lot":
        def join(parts: Sequence[Any]) -> Any:
            return None if any(part is None for part in parts) else np.concatenate(parts)

        if len(lots) == 1:
            return lots[0]
        rows, *rest = zip(*lots, strict=True)
        return cls(Rows(*map(join, zip(*rows, strict=True))), *map(join, rest))


class Intake:
    def __init__(
        self,
        table: Table,
        family: Family,
        headings: ColumnRoles,
        sides: Sides,
        counting: Counting,
        is_pipe: bool,
    ) -> None:
        self.table, self.family, self.sides = table, family, sides
        self.counting, self.is_pipe = counting, is_pipe
        given = headings.spelt_as_in(table)
        dating = find_dating(table, given, is_pipe)
        self.headings = given.filled_in(table, family, dating.period, is_pipe)
        if not given.date and dating.period in self.headings.names():  # nothing else could serve
            dating = Dating()
        self.period, self.has_dates, self.is_timed = dating
        self.id = self.headings.id or self.headings.likely_id(table)
        may_have_segments = self.headings.trials and family.has_arms and self.period and not is_pipe
        others = self.headings.others(table) if may_have_segments else []
        self._marked = [name for name in others if name != self.period]
        self.notes: list[str] = []
        self._batch: Batch | None = None

    def batches(self) -> Iterator[Batch]:
        found = [
            self.id,
            self.period if self.is_timed or self.headings.trials else None,
            *self._marked,
        ]
        return self.table.batches([*self.headings.names(), *filter(None, found)], BATCH_ROWS)

    def lot(self, batch: Batch) -> Lot:
        self._batch, headings = batch, self.headings
        if isinstance(headings.value, dict):
            rows = self._side_by_side(batch, headings.value)
        else:
            rows = self._rows(batch, "")
            rows = rows._replace(arms=self._arms(batch, headings.arm) if headings.arm else None)
        places = batch.start + np.arange(batch.rows)
        rest: list[Any] = [places, self._times(batch), self._ids(batch, rows), self._marks(batch)]
        if rows.size > batch.rows:
            rest = [None if x is None else x.repeat(rows.size // batch.rows) for x in rest]
        lot = Lot(rows, *rest)
        return lot._replace(rows=checked(self.family, rows, self.blame(lot)))

    def _marks(self, batch: Batch) -> Keys | None:
        if not self._marked:
            return None
        return batch.with_columns({})[self._marked].hash_rows().to_numpy()

    def blame(self, lot: Lot) -> Blame:
        def blame(row: int, role: str, what: str, hint: str | None) -> DecibanError:
            arm = "" if lot.rows.arms is None else self.sides.labels[int(lot.rows.arms[row])]
            batch, at = self.find(lot.places[row])
            return batch.error(at, _column(getattr(self.headings, role), arm or ""), what, hint)

        return blame

    def find(self, place: int) -> tuple[Batch, int]:
        """The batch that holds a row of the table, and the row's place in it."""
        batches = itertools.chain(filter(None, [self._batch]), self.batches())
        batch = next(one for one in batches if one.start <= place < one.start + one.rows)
        return batch, place - batch.start

    def cell(self, place: int, column: str) -> str | None:
        """As it was written."""
        batch, row = self.find(place)
        levels, codes = batch.categories(column, missing_words=False)
        return levels[int(codes[row])]

    def _rows(self, batch: Batch, arm: str) -> Rows:
        def numbers(
            heading: Heading, is_needed: bool = True, is_whole: bool = False
        ) -> Floats | None:
            column = _column(heading, arm)
            if not column:
                return None
            values = batch.counts(column) if is_whole else batch.exact_numbers(column)
            if is_needed and (missing := np.isnan(values)).any():
                raise batch.error(int(missing.argmax()), column, *refusal(NUMBERS, None))
            return values

        headings, family = self.headings, self.family
        value = _column(headings.value, arm) or ""
        has_words = family.categories or (family.is_share and not headings.trials)
        covariates = numbers(headings.covariate, is_needed=False)
        if covariates is not None and np.isnan(covariates).any() and not self.notes:
            self.notes.append(f"Blanks in {headings.covariate} count as 0, as for a new unit.")
        return Rows(
            self._words(batch, value) if has_words else self._values(batch, value),
            trials=numbers(headings.trials, is_whole=bool(family.trials and family.trials.whole)),
            covariates=covariates,
            shares=numbers(headings.share),
            squares=numbers(headings.deviation, is_needed=False),
        )

    def _side_by_side(self, batch: Batch, columns: Mapping[str, str]) -> Rows:
        self.sides.learn(columns)
        each = []
        for label in sorted(columns, key=self.sides.of):
            if math.isnan(arm := self.sides.of(label)):
                raise COLUMN.error(*self.sides.stranger(label))
            each.append(self._rows(batch, label)._replace(arms=np.full(batch.rows, float(arm))))
        cells = np.hstack([rows.matrix() for rows in each])
        return each[0].like(cells.reshape(batch.rows * len(each), -1))

    def _times(self, batch: Batch) -> Floats | None:
        if not self.is_timed or not self.period:
            return None
        try:
            times = (read_dates if self.has_dates else Batch.numbers)(batch, self.period)
        except DecibanError:
            if self.headings.date or not self.is_pipe:
                raise
            self.period, self.is_timed = None, False  # it only seemed to hold dates
            return None
        if (missing := np.isnan(times)).any():
            if self.headings.date or fold(self.period) in PERIOD_NAMES:
                what = "the date is missing, so this row has no place in the order"
                raise batch.error(int(missing.argmax()), self.period, what, "fill it in")
            self.is_timed = False  # such as the date of a purchase, which only some rows have
            return None
        return times

    def _ids(self, batch: Batch, rows: Rows) -> Keys | None:
        """A 64-bit digest of each unit's id; 0 for a blank in a column that was only guessed."""
        if not self.id:
            return None
        if self.counting.is_as_written and self.headings.id:
            levels, codes = self._levels(batch, self.id, missing_words=False)
            digests = b"".join(blake2b(level.encode(), digest_size=8).digest() for level in levels)
            return np.frombuffer(digests, "<u8").take(codes)
        ids = batch.digests(self.id)
        if self.headings.id and not ids.all():
            raise batch.error(int(ids.argmin()), self.id, "the id is missing", "fill it in")
        if not (self.headings.id or batch.start) and _are_kinds(self.id, ids[:2000], rows):
            self.id = None
        return ids if self.id else None

    def _levels(
        self, batch: Batch, column: str, missing_words: bool = True
    ) -> tuple[list[str], Integers]:
        levels, codes = batch.categories(column, missing_words=missing_words)
        if None in levels:
            row = int((codes == levels.index(None)).argmax())
            raise batch.error(row, column, *refusal(self.family.values, None))
        return cast(list[str], levels), codes

    def _values(self, batch: Batch, column: str) -> Floats:
        values = batch.counts(column) if self.family.values.whole else batch.exact_numbers(column)
        if self.headings.deviation or not (missing := np.isnan(values)).any():
            return values
        if self.counting.blank_is_zero:
            return np.where(missing, 0, values)
        raise batch.error(int(missing.argmax()), column, *self._refusal(None))

    def _words(self, batch: Batch, column: str) -> Floats:
        family = self.family
        blank = 0 if self.counting.blank_is_zero and not family.categories else math.nan
        found = batch.categories(column, missing_words=not family.categories)
        return _coded(
            batch, column, found, lambda text: family.code(text) if text else blank, self._refusal
        )

    def _refusal(self, text: str | None) -> tuple[str, str]:
        what, hint = refusal(self.family.values, text)
        if text is None and not self.family.categories:
            hint += "; if a blank means none, as for no sale, add " + BLANK_IS_ZERO.mention()
        return what, hint

    def _arms(self, batch: Batch, column: str) -> Floats:
        levels, codes = self._levels(batch, column)
        if None in self.sides.labels:
            is_crowded = len(levels) > 2  # then the first two to appear are the arms
            firsts = np.unique(codes, return_index=True)[1] if is_crowded else range(len(levels))
            with located(file=self.table.name, field=column):
                self.sides.learn(levels[at] for at in np.argsort(firsts)[:100])
        return _coded(batch, column, (levels, codes), self.sides.of, self.sides.stranger)


def _coded(
    batch: Batch,
    column: str,
    found: tuple[Sequence[Any], Integers],
    code: Callable[[str], float],
    refused: Callable[[str], tuple[str, str]],
) -> Floats:
    levels, codes = found
    numbers = np.array([code(level) for level in levels], float).take(codes)
    if (is_unknown := np.isnan(numbers)).any():
        row = int(is_unknown.argmax())
        raise batch.error(row, column, *refused(levels[codes[row]]))
    return numbers


def _are_kinds(name: str, ids: Keys, rows: Rows) -> bool:
    """Whether a column that is named like an id holds a few kinds, such as new and returning."""
    kinds = len(np.unique(ids))
    if kinds >= min(MANY_LEVELS, len(ids)):
        return False
    if fold(name).isalpha() and not fold(name).endswith("id"):  # a bare noun: `customer`
        return True
    if 3 * kinds > len(ids):
        return False
    if rows.arms is None:
        return holder_of(name) != Holder.PERSON
    # A unit keeps to one arm.
    return len(set(zip(ids.tolist(), rows.arms[: len(ids)].tolist(), strict=True))) > kinds


def _column(heading: Heading, arm: str) -> str | None:
    return heading[find_class(arm, heading) or arm] if isinstance(heading, dict) else heading
