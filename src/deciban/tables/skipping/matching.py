"""Which cells of a column are among a few texts, asked of every row that is read."""

from collections.abc import Collection
from functools import reduce
from operator import or_

import numpy as np
import polars as pl

from deciban.core.arrays import Flags

_FEW_ROWS = 200
_FEW_TEXTS = 12  # a comparison takes a fifteenth of the time of a look-up in a set


def is_among(text: pl.Series, cells: Collection[str | None]) -> Flags:
    if len(text) <= _FEW_ROWS:
        return np.fromiter(map(cells.__contains__, text.to_list()), bool, len(text))
    words = sorted(filter(None, cells)) or [""]
    may_match = (found := text >= words[0]).any()  # numbers sort before words
    if may_match and len(words) <= _FEW_TEXTS:
        found = reduce(or_, (text == word for word in words))
    elif may_match:
        found = text.is_in(pl.Series([words]))
    return (found.fill_null(None in cells) if found.has_nulls() else found).to_numpy()
