"""How many rows each subject of a large table has, in bounded memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.core.hashing import Keys, mixed
from deciban.learn.fit.prepare.decoder import Decoded
from deciban.learn.fit.repeats.grouping import GroupKey
from deciban.stats.logistic.kernel import Totals

MOST_BITS = 22


@dataclass(frozen=True)
class Sizes(Totals):
    """Rows by a hash of their subject. Subjects that share a counter are allowed for on average."""

    counters: np.ndarray

    @cached_property
    def _own_share(self) -> float:
        """Of the rows in a row's counter, those that are its own subject's."""
        filled = self.counters[self.counters > 0].astype(float)
        return float(max(1 - filled.sum() ** 2 / len(self.counters) / (filled @ filled), 1e-9))

    @property
    def subjects(self) -> float:
        return np.count_nonzero(self.counters) / self._own_share

    def of(self, keys: Keys) -> Floats:
        rows = self.counters.take(_counter(keys, len(self.counters)))
        return np.asarray(np.maximum(rows.astype(float) * self._own_share, 1))


def count_sizes(decoded: Decoded, key: GroupKey, rows: int, counts: bool) -> Sizes:
    """For a table of this many `rows`. With `counts`, a row of n cases is n rows."""
    size = 2 ** min(int(8 * rows).bit_length(), MOST_BITS)
    keys = key(decoded.values, decoded.aside, decoded.draws())
    amounts = decoded.counts() if counts else decoded.counts() > 0
    return Sizes(np.bincount(_counter(keys, size), amounts, size).astype(np.float32))


def _counter(keys: Keys, size: int) -> Integers:
    return (mixed(keys, 0) >> np.uint64(65 - size.bit_length())).astype(np.intp)
