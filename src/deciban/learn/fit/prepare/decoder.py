"""From a batch of a table to the values, class and count of each row."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.core.errors import DecibanError, quoted
from deciban.core.hashing import Keys
from deciban.core.inputs import Input
from deciban.learn.fit.inputs import HOLDOUT_BY, IGNORE, SPLIT_BY, TARGET
from deciban.learn.fit.prepare.keys import uniform
from deciban.learn.inputs import ColumnOrValues
from deciban.learn.model.bins import Values, read_values
from deciban.learn.model.limits import MOST_COLUMNS
from deciban.learn.rows.outcomes import OutcomeReader, column_names, outcome_reader
from deciban.learn.rows.source import NumberedBatch, RowSource
from deciban.tables import Batch, Categories, Kind, TableLike
from deciban.tables.ids import ID_SHARE, looks_like_ids, names_id
from deciban.tables.roles import Roles

MOST_LEVELS = 50_000
MOST_PEEKED = 8


@dataclass(frozen=True)
class Decoded:
    start: int
    values: Mapping[str, Values]
    label: Categories
    count: Floats | None  # None when every row counts once
    aside: Mapping[str, Keys]  # the columns that may name a row's subject
    seed: int

    @property
    def rows(self) -> int:
        return len(self.label.codes)

    @property
    def nbytes(self) -> int:
        return sum(map(_bytes, [*self.values.values(), self.label, *self.aside.values()]))

    def counts(self) -> Floats:
        """What each row counts for: nothing, if its class is blank."""
        count = np.ones(self.rows) if self.count is None else self.count
        if None in self.label.levels:
            return np.where(self.label.codes == self.label.levels.index(None), 0, count)
        return count

    def draws(self, rows: Integers | None = None, salt: int = 0) -> Floats:
        """A uniform draw for each row, by its number. With no salt, it decides what is held out."""
        numbers = np.arange(self.rows) if rows is None else rows
        return uniform((numbers + self.start).view(np.uint64), self.seed, salt)


def _bytes(values: Values | Keys) -> int:
    if isinstance(values, Categories):
        return values.codes.nbytes + 100 * len(values.levels)
    return values.nbytes


@dataclass(frozen=True)
class RowDecoder:
    kinds: Mapping[str, Kind]
    outcomes: OutcomeReader
    split_by: str | None
    dated: Mapping[str, Kind]  # the column that decides what is held out, if there is one
    ignored: list[str]
    aside: list[str]  # the columns that may name a row's subject
    seed: int
    ids: set[str] = field(default_factory=set)
    """Columns that one batch has shown to be ids. Reading them further would only be slow."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.kinds, *self.dated, *self.outcomes.columns, *self.aside]))

    def __call__(self, part: NumberedBatch) -> Decoded:
        label, count = self.outcomes(part)
        values = dict(self._values(part.batch))
        aside = {name: part.batch.digests(name) for name in self.aside}
        return Decoded(part.start, values, label, count, aside, self.seed)

    def _values(self, batch: Batch) -> Iterator[tuple[str, Values]]:
        for name, kind in {**self.kinds, **self.dated}.items():
            if name in self.ids:
                continue
            values = read_values(batch, name, kind)
            if not isinstance(values, Categories):
                yield name, values
            elif len(values.levels) > max(MOST_LEVELS, ID_SHARE * batch.rows):
                self.ids.add(name)
            else:
                narrow = values.codes.astype(np.min_scalar_type(len(values.levels)))
                yield name, Categories(values.levels, narrow)


def make_decoder(
    source: RowSource,
    table: TableLike,
    outcomes: dict[Input[Any], ColumnOrValues | None],
    ignore: Iterable[str] | str,
    split_by: str | None,
    holdout_by: str | None,
    seed: int,
) -> RowDecoder:
    """`outcomes` holds the target, counts and weights. Every column with no role is evidence."""
    if outcomes[TARGET] is None:
        raise TARGET.error("None is not the name of a column")
    roles = Roles(
        source.columns, column_names(outcomes) | {SPLIT_BY: split_by, HOLDOUT_BY: holdout_by}
    )
    reader = outcome_reader(table, roles, TARGET, outcomes)
    # A column that has another role is no evidence already, so it may be ignored as well.
    ignored = set(Roles(source.columns, {IGNORE: ignore}).columns(IGNORE))
    evidence = [name for name in roles.rest if name not in ignored]
    if not evidence:
        raise DecibanError("no column is left to learn from")
    if len(evidence) > MOST_COLUMNS:
        raise DecibanError(f"{len(evidence):,} columns are over the limit of {MOST_COLUMNS:,}")
    kinds = source.kinds([*evidence, *roles.columns(HOLDOUT_BY)])
    dated = {name: kinds.pop(name) for name in roles.columns(HOLDOUT_BY)}
    if "category" in dated.values():
        what = f"{quoted(holdout_by)} holds neither dates nor numbers"
        raise HOLDOUT_BY.error(what, "to hold out whole groups, use " + SPLIT_BY.mention())
    left = [name for name in roles.rest if name in ignored]
    aside = roles.columns(SPLIT_BY) or [*filter(names_id, evidence), *_hidden_ids(source, left)]
    return RowDecoder(kinds, reader, roles.column(SPLIT_BY), dated, left, aside, seed)


def _hidden_ids(source: RowSource, ignored: list[str]) -> list[str]:
    """A column is often ignored for being an id, and sometimes because it cannot be read."""
    others = [name for name in ignored if not names_id(name)][:MOST_PEEKED]
    found = list(filter(names_id, ignored))
    with suppress(DecibanError):
        head = source.head(others) if others else None
        found += [n for n in others if head and looks_like_ids(head.categories(n, False).levels)]
    return found
