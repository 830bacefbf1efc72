"""Finding the rows that belong to one subject.

A subject shows in an id that repeats, in rows that agree on several fine-grained columns far more
often than chance allows, or in small groups that nearly always end the same way.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Flags, Floats, Integers, sum_by
from deciban.learn.fit.prepare.counted import FEWEST_NAMED
from deciban.learn.fit.repeats.grouping import (
    GroupKey,
    Likeness,
    Patterns,
    likeness,
    numbered,
    surprises,
)
from deciban.tables.ids import names_id, names_subject

FEWEST_GROUPS = 30
LARGEST_SHARE = 0.25  # of the rows, in one subject
OFTEN_BLANK = 0.01
SMALL_GROUP = 30
FINE = 0.05  # the chance that two rows agree on a fine-grained column, at most
COMMON = 0.08
COPY = 0.99
ANCHORS = 12
PAIRS_COMPARED = 1000
BY_CHANCE = 0.1  # of the pairs of rows that agree on a key
CLEAR = 3.0  # standard errors
ALIKE, MOSTLY_ALIKE, ALL_ALIKE = 0.3, 0.5, 0.8  # correlations of outcomes


class Suspect(NamedTuple):
    key: GroupKey
    is_certain: bool
    """If not, the groups are subjects only if their outcomes agree more than a fit explains."""


class Search:
    """It looks at each different row once, so that copies are not taken for subjects."""

    def __init__(self, patterns: Patterns, declared: Collection[str]) -> None:
        self.drawn, self.rows, self.declared = patterns.drawn, patterns.unit_rows, declared
        self.names = patterns.key.columns

    def suspect(self) -> Suspect | None:
        if key := self._named():
            if (self.drawn.aside[key.ids[0]] == 0).mean() > OFTEN_BLANK:
                key = replace(key, otherwise=next(self._agreeing(), GroupKey()).columns)
            return Suspect(key, is_certain=True)
        if len(self.rows) < 2 * FEWEST_GROUPS:
            return None
        keys = (key for search in (self._agreeing, self._deciding) for key in search())
        return next((Suspect(key, is_certain=False) for key in keys), None)

    def _named(self) -> GroupKey | None:
        """Of several ids, the one with the fewest values: a customer holds the loans."""
        found = {}
        for name, ids in self.drawn.aside.items():
            if names_subject(name) and name not in self.declared:
                sizes = np.unique(ids[ids != 0], return_counts=True)[1]
                if len(sizes) >= FEWEST_NAMED and 1 < sizes.max() < LARGEST_SHARE * sizes.sum():
                    found[name] = len(sizes)
        return GroupKey(ids=(min(found, key=found.__getitem__),)) if found else None

    @cached_property
    def _codes(self) -> Integers:
        """(columns, rows)"""
        return np.array([self.drawn.columns[n].codes.take(self.rows) for n in self.names], np.int32)

    @cached_property
    def _shares(self) -> list[Floats]:
        """For each value of each column, the share of the other rows that have it."""
        return [(sum_by(codes, None) - 1) / len(codes) for codes in self._codes]

    @cached_property
    def _chances(self) -> dict[int, float]:
        """For each fine-grained column in which values repeat, that two rows agree on it.

        Common values such as the blank or zero tell nothing, and are left out.
        """
        found, rows = {}, len(self.rows)
        for at, shares in enumerate(self._shares):
            rare = shares[shares < COMMON]
            repeats = rare.sum()
            mass = repeats + len(rare) / rows
            if mass > LARGEST_SHARE and repeats * rows > FEWEST_GROUPS - 0.5:
                found[at] = float(rare @ rare + repeats / rows) / mass**2
        return {at: chance for at, chance in found.items() if chance < FINE}

    @cached_property
    def _fine(self) -> list[int]:
        """Those columns, the finest first."""
        return sorted(self._chances, key=self._chances.__getitem__)

    @cached_property
    def _row_shares(self) -> Floats:
        """Of each row's value: (fine-grained columns, rows)."""
        return np.array([self._shares[at].take(self._codes[at]) for at in self._fine], np.float32)

    @cached_property
    def _rank_correlation(self) -> Floats:
        """Between the fine-grained columns. A category has no order, and follows only itself."""
        is_number = np.array([self.drawn.columns[self.names[at]].is_number for at in self._fine])
        ranks = self._codes[self._fine, :: len(self.rows) // PAIRS_COMPARED + 1]
        with np.errstate(invalid="ignore", divide="ignore"):
            found = np.nan_to_num(np.corrcoef(ranks)) * np.outer(is_number, is_number)
        np.fill_diagonal(found, 1)
        return np.asarray(found)

    @cached_property
    def _outcomes(self) -> tuple[Floats, Floats]:
        weight = 1 / self.drawn.chance[self.rows]
        return surprises(self.drawn.label[self.rows], weight), weight

    def _likeness(self, group: Integers) -> float:
        """Of outcomes within these groups, where that is clear."""
        found: Likeness = likeness(group, *self._outcomes)
        return found.correlation if found.deviates > CLEAR else 0.0

    def _agreeing(self) -> Iterator[GroupKey]:
        if len(self._fine) < 2:
            return
        for anchor in self._fine[:ANCHORS]:
            if shared := self._shared_with(anchor):
                key = GroupKey(columns=tuple(self.names[at] for at in sorted(shared)))
                group = numbered(key.of(self.drawn)[self.rows])
                if self._likeness(group) > self._needed(shared, group):
                    yield key

    def _needed(self, shared: list[int], group: Integers) -> float:
        """The correlation of outcomes. A postcode agrees with its latitude, yet is a category."""
        for at in shared:
            is_text = not self.drawn.columns[name := self.names[at]].is_number
            if is_text and len(self._shares[at]) > 0.9 * group.max() and not names_id(name):
                return MOSTLY_ALIKE
        return 0 if 2 * len(shared) > len(self.names) else ALIKE

    def _shared_with(self, anchor: int) -> list[int]:
        """The columns on which rows agree with each other if they agree on this one."""
        key: list[int] = []
        rows, group = np.arange(len(self.rows)), np.zeros(len(self.rows), np.intp)
        column: int | None = anchor
        while column is not None:
            key.append(column)
            codes = self._codes[column].take(rows)
            kept = np.flatnonzero(self._shares[column].take(codes) < COMMON)
            keys = group[kept] * len(self.rows) + codes[kept]
            # A plain sort with each row's place in its key is much faster than a stable argsort.
            order = np.sort(keys << 20 | np.arange(len(keys))) & (2**20 - 1)
            rows, is_tied = rows[kept[order]], np.diff(keys[order]) == 0
            if len(tied := np.flatnonzero(is_tied)) < FEWEST_GROUPS:
                break
            group, tied = (
                np.append(0, np.cumsum(~is_tied)),
                tied[:: len(tied) // PAIRS_COMPARED + 1],
            )
            agree = self._codes.take(rows[tied], 1) == self._codes.take(rows[tied + 1], 1)
            sizes = sum_by(group, None)
            by_chance = (
                prod(self._chances[at] for at in key) * len(rows) ** 2 / (sizes @ (sizes - 1))
            )
            if len(key) > 1 and by_chance < BY_CHANCE:
                varies = np.array([own.max() < 0.98 for own in self._shares])
                agreed = agree.mean(axis=1) >= 0.99 - 2 * by_chance
                return list(np.flatnonzero(varies & agreed).tolist())
            column = self._next_column(key, rows[tied], agree)
        return []

    def _next_column(self, key: list[int], rows: Integers, agree: Flags) -> int | None:
        """That on which these rows most exceed chance, as they `agree` with others like them."""
        # A fee that follows from the minutes agrees with them, and shows nothing by it.
        places = [self._fine.index(at) for at in key]
        is_open = np.abs(self._rank_correlation[places]).max(axis=0) <= COPY
        shares = self._row_shares.take(rows, 1)
        excess = np.vecdot(agree[self._fine] - 3 * shares, shares < COMMON) * is_open
        if excess.max() >= FEWEST_GROUPS / 3:
            return self._fine[int(excess.argmax())]
        # A sample of a large table has too few of a subject's rows to show on one column.
        is_thin = self.drawn.chance.min() < 0.5 and len(key) < 3 and places[0] < 3
        return self._fine[is_open.argmax()] if is_thin and is_open.any() else None

    def _deciding(self) -> Iterator[GroupKey]:
        """One column, whose groups end alike though its neighbouring values do not."""
        for name in self.drawn.aside:
            group = numbered(GroupKey((name,)).of(self.drawn)[self.rows])
            needed = ALL_ALIKE if name in self.drawn.values else ALIKE
            is_open = group.max() >= FEWEST_GROUPS and name not in self.declared
            if is_open and self._likeness(group) > needed and self._holds_traits(name, group):
                yield GroupKey(ids=(name,))
        if len(self.names) < 2:
            return
        for at, shares in zip(self._fine, self._row_shares, strict=True):
            name, group = self.names[at], self._codes[at]
            is_small = 0.5 < shares.mean() * len(group) < SMALL_GROUP
            is_open = is_small and name not in self.declared
            if is_open and self._likeness(group) > ALL_ALIKE and not self._is_smooth(name, group):
                yield GroupKey(columns=(name,))

    def _holds_traits(self, name: str, group: Integers) -> bool:
        """An ignored column may be a leak. A subject's rows are also alike in some number."""
        columns = zip(self.names, self._codes, strict=True)
        ranks = (own - own.mean() for n, own in columns if self.drawn.columns[n].is_number)
        alike = (likeness(group, own[:, None], self._outcomes[1]).correlation for own in ranks)
        return names_id(name) or max(alike, default=0) > ALL_ALIKE

    def _is_smooth(self, name: str, group: Integers) -> bool:
        if not self.drawn.columns[name].is_number:
            return False
        means = np.array([sum_by(group, own) for own in self._outcomes[0].T]) / sum_by(group, None)
        means -= means.mean(axis=1, keepdims=True)
        return bool(np.vdot(means[:, 1:], means[:, :-1]) > MOSTLY_ALIKE * np.vdot(means, means))
