"""Hashes that are the same in every batch and process, and the draws that are made from them."""

from typing import Any
from zlib import crc32

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.hashing import Keys, mixed
from deciban.learn.model.bins import Values
from deciban.tables import Categories


def uniform(keys: Any, seed: int, salt: int = 0) -> Floats:
    """A draw from (0, 1) for each whole number."""
    return ((mixed(keys, 2 * seed + salt) >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52


def value_keys(name: str, values: Values) -> Keys:
    """A key for each cell. The sum of several columns' keys is a key for the row."""
    salt = _text_key(name)
    if isinstance(values, Categories):
        by_level = np.array([_text_key(level or "") for level in values.levels], np.uint64)
        return mixed(by_level, salt).take(values.codes)
    bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)  # one NaN, one zero
    return mixed(bits ^ (bits >> np.uint64(32)), salt)


def _text_key(text: str) -> int:
    return crc32(text.encode(errors="replace"))
