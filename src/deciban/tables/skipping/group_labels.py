"""Labels that stand once for a group of rows, as in a pivot table or in cells that were merged."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

import polars as pl

from deciban.tables.columns import as_series
from deciban.tables.formats.source import Chunk

_MOST_ROWS = 10_000
_MOST_LEVELS = 3


def repeated_labels(table: Chunk, names: Sequence[str]) -> dict[str, pl.Series]:
    """The first columns with their blanks filled from above, if they are such an outline.

    Each outer label then stands once, and the next column tells its rows apart by the same
    few labels. Values that are merely missing seldom fall so.
    """
    read = [table.columns[name] for name in names[:_MOST_LEVELS] if name in table.columns]
    if not table.widen or not 4 <= table.rows <= _MOST_ROWS:
        return {}
    if not any(as_series(column).has_nulls() for column in read):
        return {}
    cells = table.widen()
    first = [as_series(cells[name]) for name in names[: _MOST_LEVELS + 1]]
    outer = list(takewhile(pl.Series.has_nulls, first))
    if not 0 < len(outer) < len(first):
        return {}
    inner, groups = first[len(outer)], outer[0].drop_nulls()
    filled = [column.forward_fill() for column in outer]
    is_outline = (
        outer[0][0] is not None
        and 2 <= len(groups) == groups.n_unique()
        and 3 * outer[-1].null_count() >= table.rows
        and 3 * inner.n_unique() <= 2 * table.rows
        and not any((a.is_not_null() & b.is_null()).any() for a, b in pairwise(outer))
        and len(set(zip(*filled, inner, strict=True))) == table.rows
    )
    return dict(zip(names, filled, strict=False)) if is_outline else {}
