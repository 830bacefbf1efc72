"""Labels that stand once for a group of rows, as in a pivot table or in cells that were merged."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

import polars as pl

from deciban.tables.columns import as_series
from deciban.tables.formats.source import Chunk

_JUDGED_ROWS = 10_000
_MOST_LEVELS = 3


def with_group_labels(
    chunks: Iterator[Chunk], names: Sequence[str], filled: set[str]
) -> Iterator[Chunk]:
    """Rows whose blank labels are taken from above, if the first rows show such an outline.

    `names` are all of the table's columns, and `filled` gains those that were changed.
    """
    above: dict[str, pl.Series] = {}
    for at, chunk in enumerate(chunks):
        if not at:
            outer = _outer_columns(chunk, names)
            filled.update(outer)
            above = {x: as_series(chunk.columns[x])[:1] for x in outer if x in chunk.columns}
        cells = dict(chunk.columns)
        for name, label in above.items():
            cells[name] = pl.concat([label, as_series(cells[name])]).forward_fill()[1:]
            above[name] = cells[name][-1:]
        yield chunk._replace(columns=cells) if above else chunk


def _outer_columns(first: Chunk, names: Sequence[str]) -> Sequence[str]:
    """Each outer label stands once, and the next column tells its rows apart by the same few.

    Values that are merely missing seldom fall so.
    """
    read = (first.columns[name] for name in names[:_MOST_LEVELS] if name in first.columns)
    if not first.widen or first.rows < 4:
        return []
    if not any(as_series(column[:_JUDGED_ROWS]).has_nulls() for column in read):
        return []
    cells, rows = first.widen(), min(first.rows, _JUDGED_ROWS)
    leading = [as_series(cells[name][:rows]) for name in names[: _MOST_LEVELS + 1]]
    outer = list(takewhile(pl.Series.has_nulls, leading))
    if not 0 < len(outer) < len(leading):
        return []
    inner, groups = leading[len(outer)], outer[0].drop_nulls()
    is_outline = (
        outer[0][0] is not None
        and 3 * outer[-1].null_count() >= rows
        and 2 <= len(groups) == groups.n_unique()
        and 3 * inner.n_unique() <= 2 * rows
        and not any((a.is_not_null() & b.is_null()).any() for a, b in pairwise(outer))
        and len(set(zip(*map(pl.Series.forward_fill, outer), inner, strict=True))) == rows
    )
    return names[: len(outer)] if is_outline else []
