"""What a form needs to know of a table: its columns, their values, and the obvious roles."""

import re
from collections.abc import Collection, Iterable
from functools import cache

from deciban.core.errors import DecibanError
from deciban.tables import Table, level_text
from deciban.tables.ids import names_id, words_of
from deciban.tables.labels import answer_of, class_names, natural_order
from deciban.web import limits

TOP_ROWS = 3
GLIMPSED_ROWS = 1_000
MOST_LEVELS = 100
LONG_ROWS = 200_000

_NUMBER = re.compile(r"[-+<>≤≥= ]*[0-9.,]")
_OUTCOME_WORDS = {
    *("truth", "reference", "gold", "diagnosis", "disease", "condition", "biopsy"),
    *("outcome", "target", "label", "class", "default", "defaulted", "bad"),
}


def _as_written(cell: object) -> str:
    return cell if isinstance(cell, str) else level_text(cell) or ""


class Preview:
    def __init__(self, table: Table) -> None:
        self._table, self.columns = table, list(table.columns)
        across = len(self.columns)
        for size, limit, noun in (
            (across, limits.MAX_COLUMNS, "columns"),
            (across * (table.estimated_rows or 0), limits.MAX_CELLS, "cells"),
        ):
            if size > limit:
                what = f"the table is over this page's limit of {limit:,} {noun}"
                raise table.error(what, limits.TOO_LARGE_HINT)
        self._glimpse = next(table.batches(rows=GLIMPSED_ROWS), None)
        self.levels = cache(self._levels)
        self.is_long = (table.estimated_rows or 0) > LONG_ROWS

    def top(self) -> list[list[str]]:
        rows = self._glimpse.with_columns({}).head(TOP_ROWS).rows() if self._glimpse else []
        return [[_as_written(cell) for cell in row] for row in rows]

    def glimpsed(self, column: str) -> list[str]:
        """A column's values in the first rows."""
        found = self._glimpse.categories(column).levels if self._glimpse else []
        return [level for level in found if level]

    def named(self, words: Collection[str]) -> list[str]:
        """The columns that have one of these words in their heading."""
        return [c for c in self.columns if set(words_of(c)) & set(words)]

    def is_measurement(self, column: str) -> bool:
        values = self.glimpsed(column)
        return len(values) > 2 and all(_NUMBER.match(value) for value in values)

    def is_id(self, column: str) -> bool:
        """Whether it names the rows, rather than says anything of them."""
        is_unique = self._glimpse is not None and len(self.glimpsed(column)) == self._glimpse.rows
        is_named = names_id(column) or column in self.named(["name", "date"])
        return is_named or (is_unique and not self.is_measurement(column))

    def outcome(self) -> str:
        """The column that plainly says how each case ended, or else nothing."""
        every = {column: _classes(self.glimpsed(column)) for column in self.columns}
        few = {column: classes for column, classes in every.items() if 1 <= len(classes) <= 10}
        if named := [column for column in self.named(_OUTCOME_WORDS) if column in few]:
            return named[0] if len(named) == 1 else ""
        answers = [c for c, classes in few.items() if None not in map(answer_of, classes)]
        last = self.columns[-1]
        if last in answers or (not answers and len(every[last]) == 2):
            return last
        return answers[0] if len(answers) == 1 else ""

    def _levels(self, column: str) -> list[str]:
        """All of a column's values: none if there are too many to choose among."""
        found: set[str] = set()
        try:
            for batch in self._table.batches([column]) if column in self.columns else ():
                found.update(filter(None, batch.categories(column).levels))
                if len(found) > MOST_LEVELS:
                    return []
        except DecibanError:
            return []  # The answer meets the same mistake, and reports it.
        return sorted(_classes(found), key=natural_order)


def _classes(labels: Iterable[str]) -> set[str]:
    """One spelling of each."""
    return set(class_names(dict.fromkeys(labels, 1)).values())
