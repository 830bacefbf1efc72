"""The sample as one table, with each column's distinct values found once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from deciban.core.arrays import Flags, Floats, Integers
from deciban.learn.fit.prepare.census import Census, occurring
from deciban.learn.model.bins import Values
from deciban.learn.model.classes import Classes
from deciban.learn.rows.local import threaded
from deciban.tables import Categories

T = TypeVar("T")
U = TypeVar("U")

WORTH_THREADS = 500_000  # cells


class Distinct(NamedTuple):
    """A column as its values, and each row's index into them."""

    values: Values
    """Numbers in rising order, or levels. Each is there once."""
    codes: Integers
    filled: Flags
    """For each value, whether it is more than a blank."""

    @property
    def is_number(self) -> bool:
        return not isinstance(self.values, Categories)

    @property
    def is_whole(self) -> bool:
        """Whether all of a column's numbers are."""
        numbers = np.asarray(self.values)[self.filled]
        return bool((numbers == np.floor(numbers)).all())


@dataclass(frozen=True)
class Drawn:
    values: Mapping[str, Values]
    aside: Mapping[str, Any]
    label: Integers
    count: Floats
    chance: Floats  # that each row had of being drawn
    lot: Floats

    @cached_property
    def columns(self) -> dict[str, Distinct]:
        return dict(zip(self.values, self.each(_distinct, self.values.values()), strict=True))

    def each(self, function: Callable[[T], U], columns: Iterable[T]) -> list[U]:
        """Work on some columns, on all cores if the sample is large enough to gain by it."""
        is_large = len(self.label) * len(self.values) > WORTH_THREADS
        return list(threaded(function, columns) if is_large else map(function, columns))

    @cached_property
    def standing(self) -> Floats:
        """How many cases of the table each row stands for."""
        return self.count / self.chance


def draw(census: Census, classes: Classes) -> Drawn:
    names = sorted(census.samples)
    samples = [census.samples[name] for name in names]
    whole = sum(samples[1:], samples[0])
    label = np.repeat([classes.index[name] for name in names], [len(own.count) for own in samples])
    chance = np.concatenate([own.chance for own in samples])
    return Drawn(whole.values, whole.aside, label, whole.count, chance, whole.lot)


def _distinct(values: Values) -> Distinct:
    if not isinstance(values, Categories):
        filled = ~np.isnan(values)  # one blank would put NumPy on its slow sort
        numbers, codes = np.unique(values[filled], return_inverse=True)
        if len(codes) < len(values):
            ranks, codes = codes, np.full(len(values), len(numbers))
            numbers, codes[filled] = np.append(numbers, np.nan), ranks
        return Distinct(numbers, codes, ~np.isnan(numbers))
    levels, places = occurring(values)
    filled = np.array([level is not None for level in levels])
    return Distinct(Categories(levels, np.arange(len(levels))), places, filled)
