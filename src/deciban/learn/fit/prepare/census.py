"""The first pass: exact totals and level counts, and a bounded sample from the whole input.

The sample is a priority sample within each class (Duffield, Lund and Thorup, *Priority sampling
for estimation of arbitrary subset sums*, 2007). A row's priority depends only on its number and
count, so the samples of batches merge into the sample of the whole, in any order, and a rare
class is as well represented as a common one.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.core.hashing import Keys
from deciban.learn.fit.prepare.decoder import MOST_LEVELS, Decoded
from deciban.learn.model.bins import Values
from deciban.learn.model.classes import check_class_count
from deciban.tables import Categories

WHOLE_ROWS = 50_000  # a table of up to this many rows is its own sample
SAMPLE_ROWS = 40_000
FEW_LEVELS = 1_000

Levels = Counter[str | None]


@dataclass(frozen=True)
class ClassSample:
    """Rows of one class."""

    values: Mapping[str, Values]
    aside: Mapping[str, Keys]
    count: Floats
    lot: Floats  # decides what is held out
    priority: Floats
    cut: float = np.inf  # every row with a priority below this is here

    def lowest(self, size: int, cut: float = np.inf) -> "ClassSample":
        rows, cut = _lowest(self.priority, size, min(cut, self.cut))
        if len(rows) == len(self.count):
            return replace(self, cut=cut)
        own = self.count[rows], self.lot[rows], self.priority[rows]
        return ClassSample(*_at(self, rows), *own, cut)

    def __add__(self, other: "ClassSample") -> "ClassSample":
        names = [name for name in self.values if name in other.values]
        return ClassSample(
            {name: _joined(self.values[name], other.values[name]) for name in names},
            {name: np.concatenate([own, other.aside[name]]) for name, own in self.aside.items()},
            np.concatenate([self.count, other.count]),
            np.concatenate([self.lot, other.lot]),
            np.concatenate([self.priority, other.priority]),
            min(self.cut, other.cut),
        )

    @property
    def chance(self) -> Floats:
        """That each row had of being drawn."""
        return np.minimum(self.count * self.cut, 1)


def _at(whole: ClassSample | Decoded, rows: Integers) -> tuple[dict[str, Values], dict[str, Keys]]:
    values = {name: _taken(column, rows) for name, column in whole.values.items()}
    return values, {name: keys[rows] for name, keys in whole.aside.items()}


def _taken(values: Values, rows: Integers) -> Values:
    if not isinstance(values, Categories):
        return values.take(rows)
    taken = Categories(values.levels, values.codes.take(rows))
    return occurring(taken) if len(values.levels) > FEW_LEVELS else taken


def occurring(values: Categories) -> Categories:
    """Without the levels that no row has."""
    occurs = np.bincount(values.codes, minlength=len(values.levels)) > 0
    levels = list(compress(values.levels, occurs.tolist()))
    return Categories(levels, (np.cumsum(occurs, dtype=np.int32) - 1).take(values.codes))


def _joined(first: Any, second: Any) -> Values:
    """Each batch has its own codes for the levels."""
    if not isinstance(first, Categories):
        return np.concatenate([first, second])
    if first.levels == second.levels:
        return Categories(first.levels, np.concatenate([first.codes, second.codes]))
    index = {level: code for code, level in enumerate(first.levels)}
    recode = np.array([index.setdefault(level, len(index)) for level in second.levels], np.int32)
    return Categories(list(index), np.concatenate([first.codes, recode.take(second.codes)]))


def _lowest(priority: Floats, size: int, cut: float) -> tuple[Integers, float]:
    if len(priority) > size:
        cut = min(cut, float(np.partition(priority, size)[size]))
    return np.flatnonzero(priority < cut), cut


@dataclass(frozen=True)
class Numbers:
    """What a sample could miss of a number column."""

    low: float
    high: float
    apart: Floats  # the count of each special code, then of blanks

    def __add__(self, other: "Numbers") -> "Numbers":
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return Numbers(low, high, self.apart + other.apart)


@dataclass(frozen=True)
class Census:
    rows: int
    unlabelled: int
    used: int  # rows with a class and a count above zero
    squares: float  # the sum of their squared counts
    totals: Counter[str]  # by class
    levels: Mapping[str, Levels]
    numbers: Mapping[str, Numbers]
    samples: Mapping[str, ClassSample]  # by class

    @property
    def is_whole(self) -> bool:
        """Whether the sample is the whole table."""
        return self.used <= WHOLE_ROWS

    def span(self, column: str) -> tuple[float, float] | None:
        """The least and the greatest value, if the column has such."""
        own = self.numbers.get(column)
        return (
            (float(own.low), float(own.high))
            if own and np.isfinite([own.low, own.high]).all()
            else None
        )

    def __add__(self, other: "Census") -> "Census":
        totals, used = self.totals + other.totals, self.used + other.used
        check_class_count(len(totals))
        size = _class_sample_size(used, len(totals))
        samples = {
            label: _merged([c.samples[label] for c in (self, other) if label in c.samples], size)
            for label in totals
        }
        levels = {
            name: _commonest(counts + other.levels[name])
            for name, counts in self.levels.items()
            if name in other.levels
        }
        numbers = {name: own + other.numbers[name] for name, own in self.numbers.items()}
        rows, unlabelled = self.rows + other.rows, self.unlabelled + other.unlabelled
        squares = self.squares + other.squares
        return Census(rows, unlabelled, used, squares, totals, levels, numbers, samples)


def _class_sample_size(used: int, classes: int) -> int:
    return used if used <= WHOLE_ROWS else SAMPLE_ROWS // max(classes, 2)


def _merged(samples: list[ClassSample], size: int) -> ClassSample:
    cut = min(sample.cut for sample in samples)
    _, cut = _lowest(np.concatenate([sample.priority for sample in samples]), size, cut)
    first, *others = (sample.lowest(size, cut) for sample in samples)
    return sum(others, first)


def _commonest(counts: Levels) -> Levels:
    """Keeps memory bounded. Twice the limit is kept, so that a level can still catch up."""
    if len(counts) <= 3 * MOST_LEVELS:
        return counts
    return Counter(dict(counts.most_common(2 * MOST_LEVELS)))


def take_sample(decoded: Decoded) -> Census:
    """A census of the rows and classes, without the totals of each column."""
    count = decoded.counts()
    used = int(np.count_nonzero(count))
    weights = None if decoded.count is None and used == decoded.rows else count
    totals = Counter({k: n for k, n in _tally(decoded.label, weights).items() if k is not None})
    samples = _samples(decoded, weights, list(totals), _class_sample_size(used, len(totals)))
    unlabelled = int(_tally(decoded.label, None)[None]) if None in decoded.label.levels else 0
    return Census(decoded.rows, unlabelled, used, float(count @ count), totals, {}, {}, samples)


def take_census(decoded: Decoded, special: Mapping[str, Sequence[float]]) -> Census:
    census, count = take_sample(decoded), decoded.counts()
    is_all = census.used == decoded.rows
    weights = None if decoded.count is None and is_all else count
    kept = slice(None) if is_all else count > 0
    levels, numbers = {}, {}
    for name, values in decoded.values.items():
        if isinstance(values, Categories):
            levels[name] = _tally(values, weights)
        else:
            numbers[name] = _numbers(values[kept], count[kept], special.get(name, ()))
    return replace(census, levels=levels, numbers=numbers)


def _numbers(values: Floats, count: Floats, special: Sequence[float]) -> Numbers:
    low, high = (end.reduce(values, initial=np.nan) for end in (np.fmin, np.fmax))
    apart = [*(values == code for code in special), np.isnan(values)]
    return Numbers(low, high, np.array([count @ rows for rows in apart]))


def _tally(values: Categories, count: Floats | None) -> Levels:
    counts = np.bincount(values.codes, count, len(values.levels)).tolist()
    return Counter({level: n for level, n in zip(values.levels, counts, strict=True) if n})


def _samples(
    decoded: Decoded, count: Floats | None, labels: list[str], size: int
) -> dict[str, ClassSample]:
    """With no `count`, every row counts once."""
    priority, samples = decoded.draws(salt=1), {}
    if count is not None:
        with np.errstate(divide="ignore", over="ignore"):
            priority = np.minimum(priority / count, 1e300)
    for label in labels:
        is_class = decoded.label.codes == decoded.label.levels.index(label)
        members = np.flatnonzero(is_class if count is None else is_class & (count > 0))
        chosen, cut = _lowest(priority.take(members), size, np.inf)
        rows = members[chosen]
        own = np.ones(len(rows)) if count is None else count[rows]
        lot = decoded.draws(rows)
        samples[label] = ClassSample(*_at(decoded, rows), own, lot, priority[rows], cut)
    return samples
