"""The weights that one class received, in bounded memory. Batches add up in any order."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deciban.core.arrays import Flags, Floats, Integers, sum_by
from deciban.core.scale import DB_PER_NAT
from deciban.stats.ranking import Ranking

MOST_CELLS = 100_000
_ALL_BUT_SIGN = 2**63 - 1


@dataclass(frozen=True)
class WeightSpread:
    """Each distinct weight has a cell, until there are too many.

    Beyond that, weights that differ only in their last `dropped` bits share a cell, and as few
    bits are dropped as will do. So the cells do not depend on how the rows were batched.
    """

    keys: Integers  # rising
    counts: Floats
    sums: Floats  # of the weights in each cell, in decibans
    squares: float  # the sum of the rows' squared counts
    dropped: int
    most: int

    @classmethod
    def of(cls, db: Floats, counts: Floats | None, most: int = MOST_CELLS) -> "WeightSpread":
        if counts is None:
            db, squares = np.sort(db), float(len(db))
        else:
            order = np.argsort(db)
            db, counts, squares = db[order], counts[order], float(counts @ counts)
        db += 0.0  # turns −0 into 0
        sums = db if counts is None else counts * db
        return cls._gathered(_flip(db.view(np.int64)), counts, sums, squares, 0, most)

    def __add__(self, other: "WeightSpread") -> "WeightSpread":
        dropped = max(self.dropped, other.dropped)
        keys = np.concatenate([self._keys(dropped), other._keys(dropped)])
        order = np.argsort(keys, kind="stable")
        counts = np.concatenate([self.counts, other.counts])[order]
        sums = np.concatenate([self.sums, other.sums])[order]
        squares = self.squares + other.squares
        return self._gathered(keys[order], counts, sums, squares, dropped, self.most)

    def _keys(self, dropped: int) -> Integers:
        return self.keys >> (dropped - self.dropped)

    @classmethod
    def _gathered(
        cls,
        keys: Integers,
        counts: Floats | None,
        sums: Floats,
        squares: float,
        dropped: int,
        most: int,
    ) -> "WeightSpread":
        """From rising keys that may repeat. With no counts, each is one case."""
        changes = (keys[1:] ^ keys[:-1]).view(np.uint64)

        def parted(bits: int) -> Flags:
            """Which neighbours still differ without their last bits."""
            return changes > np.uint64(2**bits - 1)

        more = bisect_left(range(64), True, key=lambda n: int(np.count_nonzero(parted(n))) < most)
        starts = np.append(0, np.flatnonzero(parted(more)) + 1)
        ends = np.append(starts[1:], len(keys) + 0.0)
        cases = ends - starts if counts is None else np.add.reduceat(counts, starts)
        sums = np.add.reduceat(sums, starts)
        return cls(keys[starts] >> more, cases, sums, squares, dropped + more, most)

    @cached_property
    def db(self) -> Floats:
        """The mean weight in each cell."""
        return self.sums / self.counts if self.dropped else _flip(self.keys).view(np.float64)

    @cached_property
    def total(self) -> float:
        return float(self.counts.sum())

    def mean(self, by_cell: Floats | Flags) -> float:
        with np.errstate(invalid="ignore"):  # certainty both ways has no mean
            return float(by_cell @ self.counts / self.total)


def _flip(bits: Integers) -> Integers:
    """Between the bits of floats and whole numbers that sort as the floats do."""
    flipped = bits >> 63
    flipped &= _ALL_BUT_SIGN
    flipped ^= bits
    return flipped


def ranked(negative: WeightSpread, positive: WeightSpread) -> Ranking:
    db, counts = shared_cells(negative, positive)
    return Ranking(db / DB_PER_NAT, *counts)


def shared_cells(negative: WeightSpread, positive: WeightSpread) -> tuple[Floats, list[Floats]]:
    """The weight of each cell that either class has, and each class's cases there."""
    dropped = max(negative.dropped, positive.dropped)
    keys = [own._keys(dropped) for own in (negative, positive)]
    every = np.concatenate(keys)
    order = every.argsort(kind="stable")  # which merges the two rising runs
    is_first = np.append(True, (every := every.take(order))[1:] != every[:-1])
    cells, index = every[is_first], np.empty_like(order)
    index[order] = is_first.cumsum() - 1
    counts = [
        sum_by(at, own.counts, len(cells))
        for at, own in zip(np.split(index, [len(keys[0])]), (negative, positive), strict=True)
    ]
    if dropped:
        db = sum_by(index, np.concatenate([negative.sums, positive.sums])) / sum(counts)
    else:
        db = _flip(cells).view(np.float64)
    return db, counts
