"""Groups of rows: what names them, and how alike the rows of one group are."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.core.hashing import Keys
from deciban.learn.fit.prepare.drawn import Drawn
from deciban.learn.fit.prepare.keys import value_keys

LARGE_GROUP = 20  # beyond this many rows, a group's say in a correlation grows only with its size


class Likeness(NamedTuple):
    correlation: float
    deviates: float
    """How many standard errors it is from zero."""


def likeness(group: Integers, residual: Floats, weight: Floats, copies: Any = 1) -> Likeness:
    """The correlation of residuals (rows, any) between two cases of one group.

    A row stands for `copies` cases of a sample, which together have its `weight` in the table.
    """
    squares = (residual**2).sum(axis=1)
    own = weight**2 / np.maximum(copies, 1)  # what each case adds with itself
    products = sum(sum_by(group, weight * column) ** 2 for column in residual.T)
    products -= sum_by(group, own * squares)
    if_equal = sum_by(group, (sum_by(group, weight).take(group) * weight - own) * squares)
    say = 1 / np.maximum(sum_by(group, copies + np.zeros(len(group))), LARGE_GROUP)
    if (most := say @ if_equal) <= 1e-9 * (say.take(group) @ (own * squares)):
        return Likeness(0.0, 0.0)
    alone = own * squares
    if_none = 2 * (sum_by(group, alone) ** 2 - sum_by(group, alone**2 / np.maximum(copies, 1)))
    deviates = say @ products / np.sqrt(np.maximum(say**2 @ if_none, 1e-300))
    return Likeness(float(np.clip(say @ products / most, 0, 1)), float(deviates))


def surprises(label: Integers, weight: Floats) -> Floats:
    """Each row's class less the base rate: (rows, classes)."""
    totals = sum_by(label, weight)
    return np.asarray(np.eye(len(totals))[label] - totals / totals.sum())


def numbered(keys: Any) -> Integers:
    return np.unique(keys, return_inverse=True)[1]


@dataclass(frozen=True)
class GroupKey:
    """What the rows of a group share: some ids, and the values of some columns."""

    ids: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    otherwise: tuple[str, ...] = ()
    """The columns that serve where those are blank."""

    def __call__(self, values: Mapping[str, Any], aside: Mapping[str, Any], lot: Floats) -> Keys:
        """A row in which all of these are blank is a group of its own."""
        keys = np.zeros(len(lot), np.uint64)
        for name in self.ids:
            keys += aside[name]
        for name in self.columns:
            keys += value_keys(name, values[name])
        blank = np.zeros(1, np.uint64)
        for name in self.columns:
            blank += value_keys(name, np.full(1, np.nan))
        if self.otherwise:
            return np.where(keys == blank, GroupKey((), self.otherwise)(values, aside, lot), keys)
        return np.where(keys == blank, lot.view(np.uint64), keys)

    def of(self, drawn: Drawn) -> Keys:
        return self(drawn.values, drawn.aside, drawn.lot)


@dataclass(frozen=True)
class Patterns:
    """The different rows of a sample, in an order that does not depend on the table's."""

    drawn: Drawn
    key: GroupKey

    @cached_property
    def _found(self) -> tuple[Keys, Integers, Integers]:
        return np.unique(self.key.of(self.drawn), return_index=True, return_inverse=True)

    @property
    def keys(self) -> Keys:
        return self._found[0]

    @property
    def rows(self) -> Integers:
        """One that shows each pattern."""
        return self._found[1]

    @property
    def pattern(self) -> Integers:
        """Of each row."""
        return self._found[2]

    @cached_property
    def unit(self) -> Integers:
        """Of each row. Rows of one pattern and one class are one unit."""
        if len(self.rows) == len(self.pattern):
            return self.pattern
        return numbered(self.pattern * (self.drawn.label.max() + 1) + self.drawn.label)

    @cached_property
    def unit_rows(self) -> Integers:
        """One that shows each unit."""
        rows = np.empty(self.unit.max() + 1, np.intp)
        rows[self.unit] = np.arange(len(self.unit))
        return rows
