"""Which columns are ids, and the bins of the others."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from deciban.core.arrays import Floats, sum_by
from deciban.core.errors import located
from deciban.core.notation.censored import limit_of
from deciban.learn.fit.inputs import BINS
from deciban.learn.fit.prepare.census import Census
from deciban.learn.fit.prepare.codes import holds_codes, sentinels
from deciban.learn.fit.prepare.drawn import Drawn
from deciban.learn.fit.prepare.levels import level_bins
from deciban.learn.fit.prepare.manual import Binning
from deciban.learn.model.bins import Bins, NumberBins
from deciban.stats.logistic.ranges import quantile_edges, range_medians
from deciban.tables import Convention, Kind
from deciban.tables.ids import ID_SHARE, names_id, names_subject

FEWEST_FOR_ID = 10
FEWEST_NAMED = 15  # values of an id, for it to name subjects; fewer are the levels of a category
FEWEST_FOR_RUN = 30


class BinnedColumn(NamedTuple):
    name: str
    bins: Bins
    typical: Floats  # the median of each range
    counts: Floats  # by code: exact for levels, estimated from the sample for numbers
    direction: int


@dataclass(frozen=True)
class CountedColumns:
    """The evidence of a table that has been counted."""

    kinds: Mapping[str, Kind]
    census: Census
    drawn: Drawn
    written: Mapping[str, Convention]
    binning: Binning

    def ids(self, cases: Floats | None = None) -> list[str]:
        """The columns that only tell cases apart. A row of the sample is `cases` cases, or one."""
        cases = np.ones(len(self.drawn.label)) if cases is None else cases
        return [
            name for name in self.kinds if name not in self.drawn.values or self._is_id(name, cases)
        ]

    def _is_id(self, name: str, cases: Floats) -> bool:
        """Text that hardly repeats, whole numbers that run on, or either when named as an id."""
        column, is_open = self.drawn.columns[name], name not in self.binning.declared
        distinct = int(np.count_nonzero(column.filled))
        if not is_open or self.kinds[name] == "date" or distinct < FEWEST_FOR_ID:
            return False
        if column.is_number and not column.is_whole:
            return False
        filled = cases if column.filled.all() else cases[column.filled.take(column.codes)]
        if names_id(name) and distinct > np.minimum(filled, 1).sum() / 2:
            return True
        if not column.is_number:
            return bool(distinct >= ID_SHARE * filled.sum())
        low, high = np.asarray(column.values)[[0, distinct - 1]]
        runs_on = distinct >= FEWEST_FOR_RUN and high / 2 - low / 2 < self.census.rows
        # A lone column is what the user means.
        return bool(runs_on and len(self.kinds) > 1 and distinct >= filled.sum() - 0.5)

    def coded(self) -> list[str]:
        """The columns of numbers that are better read as categories. An id is no evidence."""
        cases, columns = np.maximum(self.drawn.count, 1), self.drawn.columns
        return [
            name
            for name, kind in self.kinds.items()
            if kind == "number"
            and name not in self.binning.declared
            and holds_codes(name, columns[name])
            and not (names_subject(name) and len(columns[name].filled) >= FEWEST_NAMED)
            and not self._is_id(name, cases)
        ]

    def binned(self, name: str, cases: Floats) -> BinnedColumn:
        """`cases` is how many independent cases each row of the sample is."""
        if self.kinds[name] != "category":
            return self._number(name, cases)
        tally, by_class = self.census.levels[name], partial(self._by_class, name, cases)
        with located(field=BINS.mention() + f" of {name}"):
            bins = level_bins(tally, self.binning.groups.get(name, ()), by_class)
        counts = [*(sum(map(tally.__getitem__, group)) for group in bins.levels), tally[None], 0]
        return BinnedColumn(name, bins, np.empty(0), np.array(counts, float), 0)

    def _by_class(self, name: str, cases: Floats) -> dict[str | None, Floats]:
        column: Any = self.drawn.columns[name]
        label, classes = self.drawn.label, self.drawn.label.max() + 1
        sums = sum_by(column.codes * classes + label, cases, len(column.filled) * classes)
        return dict(zip(column.values.levels, sums.reshape(-1, classes), strict=True))

    def _number(self, name: str, cases: Floats) -> BinnedColumn:
        column, exact, binning = self.drawn.columns[name], self.census.numbers[name], self.binning
        values, count = np.asarray(column.values), sum_by(column.codes, self.drawn.standing)
        special = stated = binning.special.get(name, ())
        edges, direction = binning.edges.get(name), binning.direction.get(name, 0)
        if not (stated or edges or direction):
            special = sentinels(column, cases)
        # The sample may have missed a rare value, such as a flag's ones; the extremes are exact.
        for end in {exact.low, exact.high}:
            if not np.isnan(end) and end not in values:
                at, least = values.searchsorted(end), self.drawn.standing.min()
                values, count = np.insert(values, at, end), np.insert(count, at, least)
        ordinary = np.isfinite(values)
        for code in special:
            ordinary &= values != code
        ordered, cumulative = values[ordinary], np.cumsum(count[ordinary])
        edges = self._edges(name, ordered, cumulative) if edges is None else edges
        bins = NumberBins(edges, special, self.kinds[name])
        counts = sum_by(bins.codes(values), count, bins.size + 1)
        counts[-1 - len(exact.apart) : -1] = exact.apart
        typical = range_medians(ordered, cumulative, edges)
        return BinnedColumn(name, bins, typical, counts, direction)

    def _edges(self, name: str, ordered: Floats, cumulative: Floats) -> tuple[float, ...]:
        most, has_limits = self.binning.most_bins, self.written[name].limits
        whole = self.kinds[name] == "date" or bool((ordered == np.floor(ordered)).all())
        edges = tuple(quantile_edges(ordered, cumulative, most, whole, exact=has_limits))
        return (
            _with_limits_apart(edges, ordered) if has_limits and len(ordered) > most > 2 else edges
        )


def _with_limits_apart(edges: tuple[float, ...], ordered: Floats) -> tuple[float, ...]:
    """What lay beyond the range of an assay is not the same as a value at its end."""
    low, high = limit_of(ordered[0]), limit_of(ordered[-1])
    first = [low.value] if low and low.side < 0 else edges[:1]
    last = [high.rank] if high and high.side > 0 else edges[-1:]
    return tuple(sorted({*first, *edges[1:-1], *last}))
