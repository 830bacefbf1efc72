"""A table for each of many cases, held so that what the cases share is worked out once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers

WORTH_SORTING = 100
"""Multiplications for one case, past which it pays to find the cases that agree."""
LARGE_TABLE = 256


class Variants(NamedTuple):
    """A table whose last axis lists variants, and the variant that each case takes."""

    table: Floats
    codes: Integers | None = None
    """None if there is a single variant, or one for each case."""
    ends: Integers | None = None
    """If given, each code holds for a run of cases, which stops short of this one."""

    @property
    def cases(self) -> int:
        if self.ends is not None:
            return int(self.ends[-1])
        return int(self.table.shape[-1]) if self.codes is None else len(self.codes)

    def holding(self, table: Floats) -> "Variants":
        return Variants(table, self.codes, self.ends)

    def without_runs(self) -> "Variants":
        if self.codes is None or self.ends is None:
            return self
        return Variants(self.table, self.codes.repeat(np.diff(self.ends, prepend=0)))

    def spread(self) -> Floats:
        """With a variant for each case."""
        codes = self.without_runs().codes
        return self.table if codes is None else _taken(self.table, codes)

    def part(self, start: int, stop: int) -> "Variants":
        if self.codes is None:
            return self if self.cases == 1 else Variants(self.table[..., start:stop])
        if self.ends is None:
            return Variants(self.table, self.codes[start:stop])
        runs = slice(self.ends.searchsorted(start, "right"), self.ends.searchsorted(stop) + 1)
        return Variants(self.table, self.codes[runs], np.minimum(self.ends[runs], stop) - start)


def distinct(inputs: Sequence[Variants]) -> tuple[Sequence[Variants], Integers | slice]:
    """Each distinct case once, with like cases together, and the place of each of the originals."""
    keys = [each.codes for each in inputs if each.codes is not None and each.ends is None]
    if len(keys) < len(inputs):
        return inputs, slice(None)
    order = np.lexsort(keys)
    is_new = np.diff(np.array(keys)[:, order], prepend=-1).any(axis=0)
    kept = [
        Variants(each.table, key[order[is_new]]) for each, key in zip(inputs, keys, strict=True)
    ]
    return kept, is_new.cumsum()[order.argsort()] - 1


def paired(a: Variants, b: Variants, work: int) -> tuple[Floats, Floats, Variants]:
    """Two tables with their variants side by side, and a batch that is to hold their product."""
    count, other_count = a.table.shape[-1], b.table.shape[-1]
    if other_count == 1 and count <= a.cases:
        return a.table, b.table, a
    if count == 1 and other_count <= b.cases:
        return a.table, b.table, b
    if a.codes is None or b.codes is None:
        return a.spread(), b.spread(), Variants(a.table)
    first, second, ends = a.codes, b.codes, None
    if a.ends is not None and b.ends is not None:
        ends = np.union1d(a.ends, b.ends)
        first, second = first[a.ends.searchsorted(ends)], second[b.ends.searchsorted(ends)]
    codes: Integers | None = None if ends is None else np.arange(len(ends))
    if work > WORTH_SORTING:
        pairs, codes = np.unique(first * other_count + second, return_inverse=True)
        first, second = np.divmod(pairs, other_count)
    elif count * other_count <= len(first) // 2:
        codes = first * other_count + second
        first, second = np.divmod(np.arange(count * other_count), other_count)
    return _taken(a.table, first), _taken(b.table, second), Variants(a.table, codes, ends)


def _taken(table: Floats, variants: Integers) -> Floats:
    """Indexing keeps each variant together in memory, as large products want; `take` does not."""
    is_large = table.size >= LARGE_TABLE * table.shape[-1]
    return table[..., variants] if is_large else table.take(variants, -1)
