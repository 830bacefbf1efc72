"""Scoring a whole table, batch by batch: into memory, into a file, or into a list."""

from collections.abc import Iterator
from typing import Any, TypeAlias, cast

import numpy as np
import polars as pl

from deciban.core.errors import located
from deciban.core.progress import Progress
from deciban.learn.rows.local import table_batches, threaded
from deciban.learn.score.scorer import Added, Scorer
from deciban.learn.score.unseen import Unseen, refuse_lost
from deciban.tables import Batch, Reading, TableLike, open_table
from deciban.tables.scored import refuse_taken

WIDEST_DB = 100

ScoredPart: TypeAlias = tuple[Batch, dict[str, Added]]


class ScoringPass:
    """One pass over a table that this model can score."""

    def __init__(
        self, scorer: Scorer, source: TableLike, reading: Reading, progress: Progress | None
    ) -> None:
        self.scorer, self.progress = scorer, progress
        self.table = open_table(source, keep_empty_rows=True, **reading)
        self.needed = scorer.expect(self.table)
        with located(file=self.table.name):
            refuse_taken(scorer.names, self.table.columns)
        self.unseen: dict[str, int] = {}
        """By column, the rows whose value weighed nothing, once the pass is over."""

    def parts(self, columns: list[str] | None) -> Iterator[ScoredPart]:
        """The last is held back if a main column proves to be lost, so no output is complete."""
        card, held = self.scorer.card, list[ScoredPart]()
        unseen = np.zeros((2, len(card.columns)), np.int64)
        for batch, added, own in threaded(self._scored, table_batches(self.table, columns)):
            if self.progress:
                self.progress(batch.done, "Scoring")
            yield from held
            unseen, held = unseen + own, [(batch, added)]
        counts = zip(card.columns, unseen[0].tolist(), strict=True)
        self.unseen = {term.name: rows for term, rows in counts if rows}
        if self.unseen and not self.scorer.allow_unseen:
            refuse_lost(card, unseen, self.table.name)
        yield from held

    def _scored(self, batch: Batch) -> tuple[Batch, dict[str, Added], Unseen]:
        codes = self.scorer.codes(batch)
        return batch, self.scorer.added(codes), self.scorer.count_unseen(codes)

    def with_scores(self) -> TableLike:
        scorer, parts = self.scorer, [added for _, added in self.parts(self.needed)]
        parts = parts or [scorer.added([np.empty(0, np.intp)] * len(scorer.card.terms))]
        added = {name: _joined([part[name] for part in parts]) for name in scorer.names}
        return cast(TableLike, self.table.with_columns(added))


def _joined(parts: list[Any]) -> Added:
    if len(parts) == 1:
        return cast(Added, parts[0])
    return pl.concat(parts) if isinstance(parts[0], pl.Series) else np.concatenate(parts)


class ScoreTotals:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.rows = scorer, 0
        self.expected = np.zeros(len(scorer.card.classes))  # cases of each class
        self.histogram = np.zeros(2 * WIDEST_DB)  # of `db`, by whole deciban from −WIDEST_DB
        self.unseen, self.notes = dict[str, int](), list[str]()
        self.listed: list[dict[str, Any]] | None = None

    def counted(self, scoring: ScoringPass, columns: list[str] | None) -> Iterator[ScoredPart]:
        """The parts of a pass, each of which is added to these totals."""
        for batch, added in scoring.parts(columns):
            *chances, db = map(np.asarray, list(added.values())[: len(self.expected) + 1])
            self.rows += batch.rows
            self.expected += [own.sum() for own in chances]
            cell = np.clip(db + WIDEST_DB, 0, len(self.histogram) - 1).astype(np.intp)
            self.histogram += np.bincount(cell, minlength=len(self.histogram))
            yield batch, added
        self.unseen, self.notes = scoring.unseen, scoring.table.notes
