"""What every format gives a table: column names, and chunks of rows that know where they were."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from deciban.core.errors import DecibanError
from deciban.tables.columns import Coded, Column, as_series

END_ROWS = 250


class Place(NamedTuple):
    """Where a row stands: on a line of a file, or else at a row number, counted from 1."""

    file: str | None
    line: int | None = None
    row: int | None = None

    def __str__(self) -> str:
        return f"line {self.line}" if self.row is None else f"row {self.row}"

    def error(self, what: str, hint: str | None, column: str | None = None) -> DecibanError:
        if self.row is not None:
            column = str(self) if column is None else f"{self}, {column}"
        return DecibanError(what, hint=hint, file=self.file, line=self.line, field=column)


class Chunk(NamedTuple):
    columns: Mapping[str, Column]
    rows: int
    done: float
    locate: Callable[[int], Place]
    widen: Callable[[], Mapping[str, Column]] | None = None
    """Gives every column of the same rows, for a table that is all text."""

    def only(self, names: Sequence[str]) -> "Chunk":
        if list(self.columns) == names:
            return self
        return self._replace(columns={name: self.columns[name] for name in names})


class TextStyle(NamedTuple):
    """How a text file was saved."""

    separator: str = ","
    decimal_comma: bool = False
    line_end: str = "\n"
    encoding: str = "utf-8"


class Source(ABC):
    """One input. Subclasses read as little as they can until `chunks` is called."""

    rows: int | None = None
    estimated_rows: int | None = None
    decimal_mark: str | None = None
    """What settles 1,234 against 1.234, if the file shows it."""
    usual_mark: str | None = "."
    """The same, failing all else."""
    path: str | None = None
    text_bytes = 0
    """The size of a file that has to be parsed on each pass."""
    around_header: Sequence[Sequence[str]] = ()
    """The titles and units that were skipped."""
    number_formats: Mapping[str, str | int] | None = None
    """For a sheet, how its columns are shown."""
    extended: Callable[[Mapping[str, Any]], Any] | None = None
    """Gives a dataframe with more columns, in its own library."""
    is_all_data = False
    """Whether every row counts, even one that looks like a total."""
    unfinished = False
    repeatable = True

    def __init__(self, name: str | None, columns: Sequence[str]) -> None:
        if len(set(columns)) < len(columns):
            twice = next(column for column in columns if columns.count(column) > 1)
            hint = "rename one of them"
            raise DecibanError(f"two columns are named {twice!r}", hint=hint, file=name)
        self.name = self.file = name
        self.columns = self.headings = list(columns)
        self.notes: list[str] = []

    @abstractmethod
    def chunks(self, columns: Sequence[str]) -> Iterator[Chunk]:
        """The rows in order, with only these columns, a bounded number at a time."""

    def ends(self, columns: Sequence[str]) -> Chunk | None:
        """The first and last `END_ROWS` rows, or only the first if the last are slow to get.

        Its `done` is 1 only if no rows were left out.
        """
        return ends_of(joined_chunks(list(self.chunks(columns)), columns))

    def text_style(self) -> TextStyle:
        return TextStyle()


class Streamed(Source):
    """Gives any number of rows at a time, but its last rows only after all the others."""

    @abstractmethod
    def _chunks(self, columns: Sequence[str], size: int) -> Iterator[Chunk]:
        """At most `size` rows at a time."""

    def chunks(self, columns: Sequence[str]) -> Iterator[Chunk]:
        return self._chunks(columns, rows_per_chunk(len(columns)))

    def ends(self, columns: Sequence[str]) -> Chunk | None:
        first: list[Chunk] = []
        for chunk in self._chunks(columns, 2 * END_ROWS + 1):
            first.append(chunk)
            if sum(own.rows for own in first) > 2 * END_ROWS:
                return joined_chunks(first, columns)._replace(done=0.0)
        return joined_chunks(first, columns)._replace(done=1.0)


def counted_from(file: str | None, start: int) -> Callable[[int], Place]:
    return lambda row: Place(file, row=start + row + 1)


def rows_per_chunk(columns: int) -> int:
    """About five million cells, which is some 40 MB of numbers."""
    return max(1024, min(1 << 20, 5_000_000 // max(columns, 1)))


def ends_of(chunk: Chunk) -> Chunk:
    if chunk.rows <= 2 * END_ROWS:
        return chunk._replace(done=1.0)
    return _runs_of(chunk, [slice(0, END_ROWS), slice(chunk.rows - END_ROWS, chunk.rows)], 0.0)


def without_rows(chunk: Chunk, rows: Sequence[int]) -> Chunk:
    """`rows` are in rising order."""
    if not rows:
        return chunk
    starts = [0, *(row + 1 for row in rows)]
    return _runs_of(chunk, list(map(slice, starts, [*rows, chunk.rows])), chunk.done)


def _runs_of(chunk: Chunk, runs: list[slice], done: float) -> Chunk:
    def cut(columns: Mapping[str, Column]) -> dict[str, Column]:
        return {name: _joined([column[run] for run in runs]) for name, column in columns.items()}

    def locate_in_run(row: int) -> Place:
        at = bisect_right(starts, row) - 1
        return locate(runs[at].start + row - starts[at])

    starts = [0, *accumulate(run.stop - run.start for run in runs)]
    locate, widen = chunk.locate, chunk.widen
    widen_runs = (lambda: cut(widen())) if widen else None
    return Chunk(cut(chunk.columns), starts[-1], done, locate_in_run, widen_runs)


def pieces(chunk: Chunk, start: int, size: int) -> Iterator[Chunk]:
    for first in range(0, chunk.rows, size):
        last = min(first + size, chunk.rows)
        cells = {name: column[first:last] for name, column in chunk.columns.items()}
        done = chunk.done * (start + last) / (start + chunk.rows)
        yield Chunk(cells, last - first, done, partial(_shifted, chunk, first))


def _shifted(chunk: Chunk, first: int, row: int) -> Place:
    return chunk.locate(first + row)


def joined_chunks(chunks: list[Chunk], names: Sequence[str]) -> Chunk:
    if len(chunks) == 1:
        return chunks[0]
    starts = [0, *accumulate(chunk.rows for chunk in chunks)]
    locators = [chunk.locate for chunk in chunks]

    def locate(row: int) -> Place:
        i = bisect_right(starts, row) - 1
        return locators[i](row - starts[i])

    nothing = [pl.Series(dtype=pl.String)]
    cells = {n: _joined([chunk.columns[n] for chunk in chunks] or nothing) for n in names}
    return Chunk(cells, starts[-1], 1.0, locate)


def _joined(parts: list[Column]) -> Column:
    """The pieces of one column end to end, in their own type if they share one."""
    first = parts[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(parts)
    if all(isinstance(part, Coded) for part in parts):
        if all(part.values is first.values for part in parts):
            return replace(first, codes=pl.concat([part.codes for part in parts]))
        starts = np.cumsum([0, *(len(part.values) for part in parts)]).tolist()
        codes = [part.codes + start for part, start in zip(parts, starts, strict=False)]
        return Coded(pl.concat([part.values for part in parts]), pl.concat(codes), None)
    if hasattr(first, "type") and all(getattr(part, "type", None) == first.type for part in parts):
        import pyarrow as pa

        arrays = [array for part in parts for array in getattr(part, "chunks", [part])]
        return pa.chunked_array(arrays, first.type)
    series = [as_series(part) for part in parts]
    if all(part.dtype == series[0].dtype for part in series):
        return reduce(pl.Series.append, series)
    return pl.concat([own.to_frame("part") for own in series], how="vertical_relaxed").to_series()
