"""How values become bins. Fitting, scoring and the report all go through these classes.

Every kind numbers its bins from 0 to `size − 1`, and gives the code `size` to a value that has
no bin. For a column the last bin is the blank one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.core.names import list_names
from deciban.core.notation.censored import limit_of
from deciban.learn.model.spelling import codes_by_key, level_key
from deciban.tables import Batch, Categories, Kind, date_text

BLANK, UNSEEN = "(blank)", "(unseen)"
COMPARED_AT_ONCE = 32_768  # stays in the processor's cache
FEW_VALUES = 1_000

Values = Floats | Categories


def read_values(batch: Batch, column: str, kind: Kind) -> Values:
    if kind == "category":
        return batch.categories(column)
    return batch.dates(column) if kind == "date" else batch.numbers(column)


@dataclass(frozen=True)
class NumberBins:
    """Ranges that include their lower edge, then the special codes, then the blank."""

    edges: tuple[float, ...]
    special: tuple[float, ...] = ()
    kind: Kind = "number"
    in_percent: bool = False
    """Whether labels state fractions as the percentages that the table had."""

    @property
    def ranges(self) -> int:
        return len(self.edges) + 1

    @property
    def size(self) -> int:
        return self.ranges + len(self.special) + 1

    @cached_property
    def _ends(self) -> Floats:
        """The edges, then a NaN for each further bin. Only a blank sorts past those."""
        return np.array([*self.edges, *[np.nan] * (len(self.special) + 1)])

    def codes(self, values: Any) -> Integers:
        codes: Integers
        if len(values) <= FEW_VALUES:
            codes = self._ends.searchsorted(values, "right").astype(np.uint8)
        else:
            codes = self._edges_passed(values)
        for code, special in enumerate(self.special, self.ranges):
            codes[values == special] = code
        return codes

    def _edges_passed(self, values: Floats) -> Integers:
        """Counting has no branch to mispredict, unlike a binary search."""
        codes, edges = np.empty(len(values), np.uint8), self._ends[: len(self.edges), None]
        for start in range(0, len(values), COMPARED_AT_ONCE):
            piece = slice(start, start + COMPARED_AT_ONCE)
            passed = edges <= np.ascontiguousarray(values[piece])
            np.add.reduce(passed.view(np.uint8), axis=0, out=codes[piece])
        codes |= np.isnan(values).view(np.uint8) * np.uint8(self.size - 1)
        return codes

    def text(self, value: float) -> str:
        """Every digit that the value has, so that a label states the edge in use."""
        if self.in_percent:
            return f"{Decimal(repr(float(value))).scaleb(2):f}%"
        return date_text(value) if self.kind == "date" else repr(float(value)).removesuffix(".0")

    def _end(self, edge: float, if_limit: str) -> str:
        """An edge may lie just above a limit, to part `>1000` from 1000."""
        limit = limit_of(edge) if self.kind == "number" else None
        return (
            if_limit.format(self.text(limit.value)) if limit and limit.side > 0 else self.text(edge)
        )

    def span(self, first: int, last: int) -> str:
        """The label of the ranges from `first` to `last` together."""
        low = self._end(self.edges[first - 1], "over {}") if first else None
        high = self._end(self.edges[last], "{} inclusive") if last < len(self.edges) else None
        if low and high is None and low.startswith("over"):
            return low
        if high and low is None and high.endswith("inclusive"):
            return f"up to {high}"
        below, above = ("before", "or later") if self.kind == "date" else ("under", "and over")
        if low is None:
            return "any value" if high is None else f"{below} {high}"
        return f"{low} {above}" if high is None else f"{low} to {high}"

    @cached_property
    def labels(self) -> tuple[str, ...]:
        spans = (self.span(code, code) for code in range(self.ranges))
        return (*spans, *(f"code {self.text(value)}" for value in self.special), BLANK)

    def group_label(self, codes: Sequence[int]) -> str:
        return self.span(codes[0], codes[-1]) if codes[-1] < self.ranges else self.labels[codes[0]]


@dataclass(frozen=True)
class LevelBins:
    """The levels in each bin, usually one, then the blank."""

    levels: tuple[tuple[str, ...], ...]
    kind: Kind = "category"
    ranges = 0

    @property
    def size(self) -> int:
        return len(self.levels) + 1

    @cached_property
    def code_of(self) -> dict[str | None, int]:
        members: list[tuple[str | None, ...]] = [*self.levels, (None,)]
        return {level: code for code, levels in enumerate(members) for level in levels}

    @cached_property
    def code_of_key(self) -> dict[str, int]:
        """For a spelling that the fit never saw, by its `level_key`."""
        return codes_by_key({level: code for level, code in self.code_of.items() if level})

    def codes(self, values: Any) -> Integers:
        size, exact = self.size, self.code_of
        by_level = [
            exact[level] if level in exact else self.code_of_key.get(level_key(level), size)
            for level in values.levels
        ]
        return np.asarray(np.array(by_level, np.min_scalar_type(size)).take(values.codes))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return (*map(self._label, self.levels), BLANK)

    def _label(self, levels: Sequence[str]) -> str:
        """Of several spellings that only this bin has, the first stands for all."""
        if len(levels) == 1:
            return levels[0]
        first: dict[str, str] = {}
        for level in levels:
            first.setdefault(key if (key := level_key(level)) in self.code_of_key else level, level)
        return ", ".join(first.values())

    def group_label(self, codes: Sequence[int]) -> str:
        return list_names(self.labels[code] for code in codes)


Bins = NumberBins | LevelBins


@dataclass(frozen=True)
class PairGrid:
    """A pair's bins: groups of one column's bins by groups of another's, row by row.

    `groups` has, for each column, the group of every code. Its last group is off the grid.
    """

    columns: tuple[int, int]
    groups: tuple[Integers, Integers]

    @cached_property
    def shape(self) -> tuple[int, int]:
        return int(self.groups[0][-1]), int(self.groups[1][-1])

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @cached_property
    def steps(self) -> list[Integers]:
        """How far each code moves along the cells; off the grid is past the end."""
        strides = self.shape[1], 1
        return [
            np.where(group == group[-1], self.size, group * stride).astype(np.uint16)
            for group, stride in zip(self.groups, strides, strict=True)
        ]

    def codes(self, column_codes: Sequence[Integers]) -> Integers:
        first, second = (column_codes[column] for column in self.columns)
        cell: Integers = self.steps[0].take(first) + self.steps[1].take(second)
        np.minimum(cell, self.size, out=cell)
        return cell
