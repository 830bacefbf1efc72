"""Telling a column's distinct values apart by 64-bit keys."""

import numpy as np
from numpy.typing import NDArray

from deciban.core.arrays import Integers
from deciban.core.hashing import GOLDEN

PROBED_ROWS = 2000
GOLDEN_MULTIPLIER = np.uint64(GOLDEN)  # odd, so it mixes keys and merges none
_CACHED_ROWS = 32_768


def factorize(keys: NDArray[np.uint64]) -> tuple[NDArray[np.intp], Integers]:
    """A row that shows each distinct key, and every row's code. The keys must be well mixed.

    Keys seen in a sample are looked up by their top bits; only the other rows are sorted. This is
    three times as fast as Arrow's `dictionary_encode`, and spares a CSV the import of PyArrow.
    """
    step = max(len(keys) // PROBED_ROWS, 8)
    common, examples = np.unique(keys[::step], return_index=True)
    alone = np.append(common[1:] >> 48 != common[:-1] >> 48, True)
    common, examples = common[alone], examples[alone] * step
    slots = np.zeros(1 << 16, np.uint16)
    slots[common >> 48] = np.arange(len(common))
    codes, missed = np.empty(len(keys), np.int32), np.empty(len(keys), bool)
    for start in range(0, len(keys), _CACHED_ROWS):
        rows = slice(start, start + _CACHED_ROWS)
        codes[rows] = found = slots.take((keys[rows] >> 48).view(np.int64))
        np.not_equal(common.take(found), keys[rows], out=missed[rows])
    if not len(others := np.flatnonzero(missed)):
        return examples, codes
    _, firsts, inverse = np.unique(keys[others], return_index=True, return_inverse=True)
    codes[others] = inverse + len(common)
    return np.concatenate([examples, others[firsts]]), codes
