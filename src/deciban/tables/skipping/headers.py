"""The header of a second export, pasted under the first."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from deciban.core.names import fold
from deciban.tables.cells import level_text, looks_like_number
from deciban.tables.columns import Column, as_text, first_texts, stated_kind
from deciban.tables.formats.source import Chunk, Source
from deciban.tables.labels import answer_of
from deciban.tables.skipping.matching import is_among

_MOST_SHARE = 0.1  # of the rows; any more, and they are cases whose levels name the columns
_MOST_PROBED = 8


class Headers:
    def __init__(self, source: Source) -> None:
        self._source = source

    @cached_property
    def _written(self) -> list[str]:
        return [_plain(heading) for heading in self._source.headings]

    @cached_property
    def _around(self) -> set[tuple[str, ...]]:
        return {_shape(row) for row in self._source.around_header}

    @cached_property
    def _spellings(self) -> set[str | None]:
        every = {*self._source.columns, *self._source.headings}
        cased = {own for name in every for own in (name, name.lower(), name.upper(), name.title())}
        return {own or None for name in cased for own in (name, name.strip())}

    def repeats(self, chunk: Chunk) -> list[int]:
        """The rows that repeat the header, or the titles and units beside it."""
        if not (chunk.widen and chunk.rows) or all(map(looks_like_number, self._source.columns)):
            return []
        if not len(suspects := self._suspects(chunk.columns or chunk.widen())):
            return []
        columns = chunk.widen()
        if not len(suspects := np.intersect1d(suspects, self._suspects(columns))):
            return []
        texts = [as_text(column) for column in columns.values()]
        if not _are_headings(texts, suspects):
            return []
        rows = [row for row in suspects.tolist() if self._is_header(chunk, texts, row)]
        return sorted({beside for row in rows for beside in self._with_neighbours(texts, row)})

    def _suspects(self, columns: Mapping[str, Column]) -> np.ndarray:
        """The rows in which each of a few columns holds some column's name."""
        probed = list(columns.values())[:_MOST_PROBED]
        if any(map(stated_kind, probed)):
            return np.empty(0, int)
        # A heading is quickest to rule out among numbers.
        first, *others = sorted(probed, key=lambda own: (first_texts(own, 1)[0] or "A") >= "A")
        rows = np.flatnonzero(is_among(as_text(first), self._spellings))
        for column in others:
            if len(rows):
                rows = rows[is_among(as_text(column).gather(rows), self._spellings)]
        return rows

    def _is_header(self, chunk: Chunk, texts: list[pl.Series], row: int) -> bool:
        cells = [_plain(text[row]) for text in texts]
        if cells in (self._written, [fold(name) for name in self._source.columns]):
            return True
        if sorted(cells) == sorted(self._written):
            what = "the header comes again here, with the columns in another order"
            raise chunk.locate(row).error(what, "give both parts the same order of columns")
        return False

    def _with_neighbours(self, texts: list[pl.Series], row: int) -> list[int]:
        rows = [row]
        for step in (-1, 1):
            at = row + step
            while 0 <= at < len(texts[0]) and abs(at - row) <= len(self._around):
                if _shape([text[at] or "" for text in texts]) not in self._around:
                    break
                rows.append(at)
                at += step
        return rows


def _are_headings(texts: list[pl.Series], rows: np.ndarray) -> bool:
    """`ill` may be a column's name and also its value. A heading is like no value under it."""
    for text in texts:
        names = text.gather(rows).drop_nulls()
        is_name = text.is_in(names.implode())
        others = [x.strip() for x in first_texts(text.filter(~is_name), 20) if x]
        if not len(names) or is_name.sum() > len(rows) or looks_like_number(names[0]):
            continue
        is_rare = len(texts) > 1 and len(rows) <= max(2, _MOST_SHARE * len(text))
        are_values = all(looks_like_number(x) or answer_of(x) is not None for x in others)
        if is_rare or (are_values and answer_of(names[0]) is None):
            return True
    return False


def _plain(cell: str | None) -> str:
    return fold(level_text(cell) or "")


def _shape(row: Sequence[str]) -> tuple[str, ...]:
    """A title without its date or number, which the next export's will not share."""
    return tuple(re.sub(r"\d+", "9", cell.strip()) for cell in row if cell.strip())
