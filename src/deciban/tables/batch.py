"""Consecutive rows of a table, whose columns are converted as they are asked for."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from deciban.core.arrays import Floats, Integers
from deciban.core.errors import DecibanError, quoted
from deciban.tables import columns as convert
from deciban.tables.columns import Categories, Column, Kind
from deciban.tables.formats.source import Chunk, pieces
from deciban.tables.values.numbers import limit_sides, tidied
from deciban.tables.values.reader import Blame, apparent_kind
from deciban.tables.values.readers import Readers

_ROWS_WORTH_THREADS = 20_000


class Batch:
    """Consecutive rows. Each accessor imposes its kind, and converts only its own column."""

    def __init__(self, readers: Readers, chunk: Chunk, start: int) -> None:
        self.rows, self.start, self.done = chunk.rows, start, chunk.done
        self.chunk, self._readers = chunk, readers
        self._parsed: dict[tuple[str, Kind | None], Floats] = {}

    def numbers(self, column: str) -> Floats:
        """Floats with NaN for missing. The array may be a read-only view of the input.

        A limit such as `<0.1` is the next float beyond it, so that it ranks rightly.
        """
        return self._values(column, "number")

    def exact_numbers(self, column: str) -> Floats:
        """As `numbers`, but refusing a limit: for counts, and for values that are added up."""
        values, name = self.numbers(column), self._readers.find(column)
        if self._readers[name].has_limits and len(rows := np.flatnonzero(self.limits(name))):
            cell = convert.as_text(self._column(name))[int(rows[0])]
            what = f"{quoted(cell)} is a limit, but this column needs exact numbers"
            raise self.error(rows[0], name, what, "give the number itself")
        return values

    def counts(self, column: str) -> Floats:
        """As `exact_numbers`, for whole numbers, among which 1,049 is over a thousand."""
        self._readers[self._readers.find(column)].is_whole = True
        return self.exact_numbers(column)

    def limits(self, column: str) -> Integers:
        """−1 for a value such as `<0.1`, +1 for one such as `>1000`, and 0 for all others."""
        cells = self._column(column)
        if convert.stated_kind(cells) == "number":
            return np.zeros(self.rows, np.int8)
        return limit_sides(tidied(convert.as_text(cells)))

    def dates(self, column: str) -> Floats:
        """Days since 1970-01-01, with NaN for missing."""
        return self._values(column, "date")

    def categories(self, column: str, missing_words: bool = True) -> Categories:
        """Levels and codes. Without `missing_words`, as for ids, NA and its like stay levels."""
        if not missing_words:
            return convert.categories(self._column(column))
        return self._readers.categories(self._readers.find(column), self._column(column))

    def digests(self, column: str) -> NDArray[np.uint64]:
        """A hash of each level, 0 if missing, for a column of ids. It may be stored."""
        return convert.digests(self._column(column))

    def error(
        self, row: int, column: str | None, what: str, hint: str | None = None
    ) -> DecibanError:
        """An error that names the file, true line and column of a row of this batch."""
        return self.chunk.locate(int(row)).error(what, hint, column)

    def with_columns(self, added: Mapping[str, Any]) -> pl.DataFrame:
        """The cells as they were read, then the `added` columns."""
        self._readers.refuse_overwriting(added)
        cells = {name: convert.as_series(column) for name, column in self.chunk.columns.items()}
        return pl.DataFrame({**cells, **added})

    def pieces(self, size: int) -> Iterator["Batch"]:
        """Batches of at most `size` rows, with the values that have been parsed already."""
        if 0 < self.rows <= size:
            yield self
            return
        start = self.start
        for chunk in pieces(self.chunk, start, size):
            piece, rows = Batch(self._readers, chunk, start), slice(start - self.start, None)
            piece._parsed = {key: own[rows][: chunk.rows] for key, own in self._parsed.items()}
            yield piece
            start += chunk.rows

    def judged(self, so_far: Mapping[str, Kind | None]) -> dict[str, Kind | None]:
        """The kinds of some columns of text, given what earlier batches made of them."""
        if self.rows < _ROWS_WORTH_THREADS or len(so_far) < 2:
            return {name: self._judge(name, kind) for name, kind in so_far.items()}
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            return dict(zip(so_far, pool.map(self._judge, so_far, so_far.values()), strict=True))

    def _judge(self, name: str, so_far: Kind | None) -> Kind | None:
        kind = so_far or apparent_kind(self._column(name))
        if kind is None or kind == "category":
            return kind
        kind, values = self._readers[name].judge(self._column(name), kind, self._blame(name))
        if values is not None:
            self._parsed[name, kind] = values
        return kind

    def _column(self, name: str) -> Column:
        columns = self.chunk.columns
        return columns[name if name in columns else self._readers.find(name)]

    def _blame(self, column: str) -> Blame:
        return lambda row, what, hint: self.error(row, column, what, hint)

    def _values(self, given: str, kind: Kind) -> Floats:
        name = self._readers.find(given)
        if (values := self._parsed.get((name, kind))) is not None:
            return values
        column = self._column(name)
        stated, values = convert.stated_kind(column), convert.stated_numbers(column)
        is_fitted = self._readers.is_fitted(name)
        # A model that learnt a date as a sheet's serial number would misread days since 1970.
        is_other_kind = stated != "date" if kind == "date" else stated == "date" and is_fitted
        if values is None or (is_other_kind and not np.isnan(values).all()):
            return self._readers[name].values(column, kind, self._blame(name))
        if kind == "number" and convert.is_duration(column):
            self._readers[name].is_duration = True
        if kind == "number" and is_fitted:
            self._readers[name].check_scale(values, "", self._blame(name))
        return values
