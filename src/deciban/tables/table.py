"""A table: the one interface through which every job reads data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
import polars as pl

from deciban.core.arrays import Integers
from deciban.core.errors import DecibanError, located
from deciban.core.formatting import count
from deciban.core.names import list_names
from deciban.core.progress import Progress
from deciban.tables.batch import Batch
from deciban.tables.columns import Column, Kind, as_series, is_duration, stated_kind, stated_order
from deciban.tables.conventions import Convention
from deciban.tables.formats.dataframes import as_column
from deciban.tables.formats.source import Source, joined_chunks
from deciban.tables.inputs import KEEP_NA, KINDS, TOTALS, Kinds
from deciban.tables.skipping.data_rows import DataRows
from deciban.tables.values.readers import Readers

KEPT_BYTES = 600 << 20
_BYTES_A_CELL, _BYTES_A_ROW = 20, 10


class Table:
    """Rows from a file or a dataframe, read only as far as they are needed. See `open_table`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.name, self.columns = source.name, source.columns
        self._data, self._readers = DataRows(source), Readers(source, self._whole_column)
        self._kinds: dict[str, Kind] = {}
        self._whole: Batch | None = None
        self._counted: int | None = None

    @property
    def rows(self) -> int | None:
        """The number of rows, where the format states it or a whole pass has counted them."""
        return self.source.rows if self._counted is None else self._counted

    @property
    def estimated_rows(self) -> int | None:
        return self.source.estimated_rows if self.rows is None else self.rows

    @property
    def unfinished(self) -> bool:
        """Whether the last line of a growing file was left out, as it has no line end yet."""
        return self.source.unfinished

    @property
    def notes(self) -> list[str]:
        """What was skipped or interpreted, as sentences."""
        return [*self.source.notes, *self._data.notes, *self._readers.notes]

    def find(self, name: str) -> str:
        """The column that a name means: exactly, or but for case and spaces."""
        return self._readers.find(name)

    def error(self, what: str, hint: str | None = None, column: str | None = None) -> DecibanError:
        return DecibanError(what, hint=hint, file=self.name, field=column)

    def declare(
        self, kinds: Kinds, keep_na: str | Iterable[str] | None = None, totals: str | None = None
    ) -> None:
        """Say how to read it from now on. The arguments are those of `open_table`."""
        for name, kind in (KINDS.read(kinds) if kinds else {}).items():
            with located(field=KINDS.mention()):
                column = self.find(name)
            self._readers.declare(column, kind)
            self._kinds[column] = cast(Kind, kind.partition("-")[0])
            self._whole = None
        if keep_na:
            with located(field=KEEP_NA.mention()):
                self._readers.keep_na.update(map(self.find, KEEP_NA.read(keep_na)))
        if totals:
            self._data = DataRows(self.source, TOTALS.read(totals))
            self._whole = self._counted = None

    def convention(self, column: str, span: tuple[float, float] | None = None) -> Convention:
        """How a `column` that has been read was written. `span` is its least and greatest value."""
        return self._readers.convention(self.find(column), span)

    def expect(self, conventions: Mapping[str, Convention]) -> None:
        """Read columns as a model's own were written, and refuse other units."""
        self._readers.expect(conventions)
        if self._whole:
            self._whole = Batch(self._readers, self._whole.chunk, 0)

    def order(self, column: str) -> list[str] | None:
        """The levels from low to high, if the `column` is an ordered category or an enum."""
        kept = self._kept([name := self.find(column)])
        if not kept and self.source.repeatable:
            kept = next(self.batches([name]), None)
        return stated_order(kept.chunk.columns[name]) if kept else None

    def batches(
        self, columns: Iterable[str] | None = None, rows: int | None = None
    ) -> Iterator[Batch]:
        """These `columns` of all rows, in batches of bounded size, and of at most `rows`."""
        wanted = self._wanted(columns)
        if kept := self._kept(wanted):
            yield from kept.pieces(rows or max(kept.rows, 1))
            return
        start = 0
        for chunk in self._data.chunks(wanted):
            yield from Batch(self._readers, chunk, start).pieces(rows or max(chunk.rows, 1))
            start += chunk.rows
        self._counted = start

    def read(self, columns: Iterable[str] | None = None) -> Batch:
        """These `columns` of all rows as one batch, which is kept for later calls."""
        wanted = self._wanted(columns)
        if kept := self._kept(wanted):
            return kept
        self._whole = Batch(
            self._readers, joined_chunks(list(self._data.chunks(wanted)), wanted), 0
        )
        self._counted = self._whole.rows
        return self._whole

    def kinds(
        self, columns: Iterable[str] | None = None, progress: Progress | None = None
    ) -> dict[str, Kind]:
        """Each column's kind: as declared, as its type states, or as all of its text allows."""
        wanted = self._wanted(columns)
        if undecided := [name for name in wanted if name not in self._kinds]:
            for name, kind in self._judged(undecided, progress).items():
                # Nothing but <50 and ≥50 names two groups, and is no measurement.
                is_groups = self._readers.holds_only_limits(name)
                self._kinds[name] = "category" if kind is None or is_groups else kind
        return {name: self._kinds[name] for name in wanted}

    def with_columns(self, added: Mapping[str, Any]) -> Any:
        """The input followed by the `added` columns, in the caller's library (Polars for a file).

        A dataframe keeps any rows that were skipped, with nothing in the added columns.
        """
        self.refuse_overwriting(added)
        if not self.source.extended:
            return self.read().with_columns(added)
        if skipped := self._data.skipped:
            before = np.array(skipped) - np.arange(len(skipped))
            added = {name: _with_gaps(values, before) for name, values in added.items()}
        return self.source.extended(added)

    def refuse_overwriting(self, names: Iterable[str]) -> None:
        self._readers.refuse_overwriting(names)

    def summary(self) -> str:
        """What was read, in a sentence: the rows, and the kinds that have been decided."""
        rows = "rows" if self.rows is None else count(self.rows, "row")
        parts = []
        for kind, plural in [("number", "numbers"), ("date", "dates"), ("category", "categories")]:
            if names := [name for name in self.columns if self._kinds.get(name) == kind]:
                parts.append(f"{count(len(names), kind, plural)} ({list_names(names)})")
        origin = f" from {self.source.file}" if self.source.file else ""
        return f"Read {rows}{origin}{': ' if parts else ''}{', '.join(parts)}."

    def _judged(self, undecided: list[str], progress: Progress | None) -> dict[str, Kind | None]:
        found: dict[str, Kind | None] = dict.fromkeys(undecided)
        if self._is_worth_keeping(undecided):
            self.read()
        for batch in self.batches(undecided):
            stated = {n: stated_kind(batch.chunk.columns[n]) for n in undecided if not found[n]}
            text = [name for name in undecided if not stated.get(name)]
            found |= stated
            for name in stated:
                if stated[name] == "number" and is_duration(batch.chunk.columns[name]):
                    self._readers[name].is_duration = True
            found |= batch.judged({name: found[name] for name in text})
            undecided = [name for name in text if found[name] != "category"]
            if progress:
                progress(batch.done, "Reading")
            if not undecided and batch.done < 1:
                break
        return found

    def _is_worth_keeping(self, columns: list[str]) -> bool:
        """A text file of modest size is parsed once, for its kinds and then its values."""
        size, rows = self.source.text_bytes, self.estimated_rows or 0
        parsed = rows * (_BYTES_A_CELL * len(self.columns) + _BYTES_A_ROW)
        is_mostly_wanted = 2 * len(columns) >= len(self.columns) and not self._kept(columns)
        return is_mostly_wanted and size > 0 and size + parsed <= KEPT_BYTES

    def _wanted(self, columns: Iterable[str] | None) -> list[str]:
        return self.columns if columns is None else list(dict.fromkeys(map(self.find, columns)))

    def _kept(self, wanted: Sequence[str]) -> Batch | None:
        whole = self._whole
        return whole if whole and all(name in whole.chunk.columns for name in wanted) else None

    def _whole_column(self, name: str) -> Iterator[Column]:
        if self.source.repeatable:
            yield from (batch.chunk.columns[name] for batch in self.batches([name]))


def _with_gaps(values: Any, before: Integers) -> pl.Series:
    rows = np.insert(np.arange(len(values), dtype=float), before, np.nan)
    return as_series(as_column(values)).gather(pl.Series(rows, nan_to_null=True).cast(pl.Int64))
