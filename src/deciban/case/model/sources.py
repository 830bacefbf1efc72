"""Independent sources of evidence. Each gives at most one line of the ledger."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from deciban.case.model.items import Item, Seen
from deciban.core.arrays import Floats, Integers
from deciban.core.errors import DecibanError
from deciban.evidence.draws import Effect
from deciban.evidence.likelihoods import Observation

Column = tuple[Sequence[Observation], Integers]
"""The distinct observations of a finding, and which of them each row of a table has."""
Columns = Mapping[str, Column]


class EvidenceSource(ABC):
    """One finding, or a group that must be weighed as one."""

    members: Sequence[Item]
    relation = ""
    """Why its members are weighed as one: a sentence, after their names."""
    origin = ""
    """What its members share, where no more is known of their dependence."""
    correlation: Floats | None = None
    """Of its two members' results under each hypothesis, if that is stated."""
    has_table = False
    """Whether its figures give the real chance of each combination of results."""

    @property
    def scope(self) -> tuple[str, ...]:
        """For a link of a chain, the variables whose states stand in place of the hypotheses."""
        return self.members[0].given

    @property
    def first_name(self) -> str:
        """Sums go in this order, so that the order of writing cannot change a rounding."""
        return min([item.name for item in self.members])

    def observed(self, seen: Seen) -> list[Item]:
        return [item for item in self.members if seen.get(item.name)]

    def log_likelihood(self, seen: Seen) -> Floats:
        """Of all that was seen here. At least one member must have been observed."""
        items = self.observed(seen)
        return items[0].log_likelihood(seen) if len(items) == 1 else self.joint(items, seen)

    def parts(self, seen: Seen) -> Iterator[Effect]:
        items = self.observed(seen)
        return items[0].parts(seen) if len(items) == 1 else self.joint_parts(items, seen)

    def possibilities(self, item: Item, seen: Seen) -> Floats | None:
        """Log-probabilities of an open member's results, given the others; None if unknown."""
        others = [other for other in self.observed(seen) if other is not item]
        return self.given(item, others, seen) if others else item.evidence.possibilities()

    def joint_possibilities(self, items: Sequence[Item], seen: Seen) -> Floats | None:
        """The same for several, with an axis for each and then one for the hypotheses."""
        joint = np.zeros(1)
        for item in items:
            shape, tables = joint.shape[:-1], []
            for cell in np.ndindex(*shape):
                supposing = {o.name: _result(o, at) for o, at in zip(items, cell, strict=False)}
                if (table := self.possibilities(item, {**seen, **supposing})) is None:
                    return None
                tables.append(table)
            joint = joint[..., None, :] + np.reshape(tables, (*shape, *tables[0].shape))
        return joint

    def columns(self, columns: Columns, rows: int) -> list[Column]:
        """Of each member. One with no column keeps the result that the case gives it."""
        return [
            columns.get(item.name) or ([item.observation], np.zeros(rows, np.intp))
            for item in self.members
        ]

    def lines(self, columns: Columns, rows: int) -> Floats:
        """Its log-likelihood in each row of a table."""
        table, codes = self.distinct_lines(columns, rows)
        return table.take(codes, 0)

    def distinct_lines(self, columns: Columns, rows: int) -> tuple[Floats, Integers]:
        """The same as a line for each combination of results, and the one that each row has."""
        members = self.columns(columns, rows)
        first_rows, which = patterns([codes for _, codes in members], rows)
        lines = np.zeros((len(first_rows), self.members[0].log_likelihoods([]).shape[1]))
        for at, row in enumerate(first_rows.tolist()):
            picked = zip(self.members, members, strict=True)
            seen = {item.name: observations[codes[row]] for item, (observations, codes) in picked}
            try:
                lines[at] = self.log_likelihood(seen) if self.observed(seen) else 0
            except DecibanError as error:
                what = f"in row {row + 1}, {error.what}"
                raise DecibanError(what, hint=error.hint) from None
        return lines, which

    def log_chance(self, seen: Seen) -> Floats | None:
        """The real chance of what was seen, where the figures give one and it is not tempered."""
        items = self.observed(seen)
        is_real = all(item.evidence.is_absolute and item.temper == 1 for item in items)
        return self.log_likelihood(seen) if is_real and (self.has_table or not items[1:]) else None

    def zero_count(self, seen: Seen) -> int:
        """The size of the smallest group that never showed what was seen, or 0."""
        sizes = [
            item.evidence.zero_counts.get(value, 0)
            for item in self.observed(seen)
            for value, _ in seen[item.name]
        ]
        return min(filter(None, sizes), default=0)

    @property
    def is_exact(self) -> bool:
        return all(item.evidence.is_exact for item in self.members)

    @abstractmethod
    def joint(self, items: Sequence[Item], seen: Seen) -> Floats:
        """The log-likelihood of two or more members."""

    def joint_parts(self, items: Sequence[Item], seen: Seen) -> Iterator[Effect]:
        return iter(())

    def given(self, item: Item, others: Sequence[Item], seen: Seen) -> Floats | None:
        """As `possibilities`, where other members were seen."""
        return None


def in_order(sources: Iterable[EvidenceSource], names: Iterable[str]) -> list[EvidenceSource]:
    """Each where the first of its members stands among these names."""
    order = {name: at for at, name in enumerate(names)}
    return sorted(sources, key=lambda source: min([order[item.name] for item in source.members]))


def patterns(keys: Sequence[Integers], rows: int) -> tuple[Integers, Integers]:
    """The first row of each distinct combination of these codes, and which each row has."""
    combined, size = np.zeros(rows, np.int64), 1
    for key in keys:
        count = int(key.max(initial=0)) + 1
        if size * count >= 2**62:
            combined, size = np.unique(combined, return_inverse=True)[1], rows
        combined, size = combined * count + key, size * count
    narrow = combined.astype(np.min_scalar_type(size))
    _, first_rows, which = np.unique(narrow, return_index=True, return_inverse=True)
    return first_rows, which


def _result(item: Item, row: int) -> Observation:
    """What one row of a finding's possibilities stands for."""
    return ((row if item.evidence.outcomes else float(item.evidence.grid[row]), 1),)
