"""A term of a scorecard: one column, or one pair of columns, and its weights."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from deciban.core.arrays import Flags, Floats
from deciban.core.scale import Z95
from deciban.learn.model.bins import Bins, NumberBins, PairGrid, Values, read_values
from deciban.tables import Batch, Convention

B = TypeVar("B", bound=Bins | PairGrid, covariant=True)


@dataclass(frozen=True, eq=False)
class Term(Generic[B]):
    """Arrays are (bins, classes). Weights are in decibans against the reference class."""

    name: str
    bins: B
    counts: Floats
    """The cases that the fit saw."""
    db: Floats
    error_db: Floats
    """The standard error of `db`."""
    alone_db: Floats | None
    """What a column would weigh with no other beside it."""
    overlap_share: float
    """The part of the overlap line that drops out where this term is unseen."""
    direction: int = 0
    written: Convention = field(default_factory=Convention)
    """How a column's values were written, for `Table.expect`."""

    def __post_init__(self) -> None:
        if isinstance(self.bins, NumberBins) and self.written.unit == "%":
            object.__setattr__(self, "bins", replace(self.bins, in_percent=True))

    def read(self: "Term[Bins]", batch: Batch) -> Values:
        """A column's values, read as they were in the fit."""
        return read_values(batch, self.name, self.bins.kind)

    @cached_property
    def seen(self) -> Flags:
        """For each code, whether it weighs. The last code, that of no bin, never does."""
        return seen_codes(self.bins, np.append(self.counts.sum(axis=1), 0))

    @cached_property
    def db_by_code(self) -> Floats:
        return np.pad(self.db, ((0, 1), (0, 0)))

    def interval_db(self, at: int) -> tuple[Floats, Floats]:
        """The 95% interval of each bin's weight for one class."""
        half = Z95 * self.error_db[:, at]
        return self.db[:, at] - half, self.db[:, at] + half


def seen_codes(bins: Bins | PairGrid, counts: Floats) -> Flags:
    """A range or a cell that had no cases still has its neighbours' weight."""
    seen: Flags = counts > 0
    if isinstance(bins, PairGrid):
        seen[:] = True
    elif seen[: bins.ranges].any():
        seen[: bins.ranges] = True
    seen[-1] = False
    return seen
