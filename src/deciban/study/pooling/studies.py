"""Reading a table with one row for each study."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from deciban.core.arrays import Flags, Floats
from deciban.core.errors import DecibanError
from deciban.core.inputs import Input
from deciban.core.names import find_name, list_names
from deciban.core.notation.results import letters_of
from deciban.study.accuracy.answers import Labels, read_counts, read_labels
from deciban.study.accuracy.measures import why_no_contrast
from deciban.study.inputs import BY, COVARIATE
from deciban.tables import Batch, Table
from deciban.tables.roles import Roles

MAX_STUDIES = 100_000

CELL_NAMES = ("true positive", "false negative", "false positive", "true negative")
_NAME_HEADINGS = (
    *("study", "studyname", "studylabel", "studlab", "studyid", "authoryear", "author"),
    *("firstauthor", "reference", "citation", "publication", "paper", "trial", "name", "label"),
    *("source", "ref", "id"),
)


class StudyRows(NamedTuple):
    labels: list[str]
    counts: Floats
    """A row of tp, fn, fp and tn for each study."""

    def take(self, rows: Flags) -> "StudyRows":
        return StudyRows([self.labels[at] for at in np.flatnonzero(rows)], self.counts[rows])

    @property
    def sizes(self) -> Floats:
        """The subjects of each study with and without the condition."""
        return np.asarray(self.counts.reshape(-1, 2, 2).sum(axis=2))

    @property
    def why_no_contrast(self) -> str | None:
        return why_no_contrast(*self.sizes.sum(axis=0))

    @property
    def repeated(self) -> list[str]:
        """The names that more than one row has."""
        return [label for label, times in Counter(self.labels).items() if times > 1]

    @property
    def distinct(self) -> int:
        """How many different studies bear on sensitivity, or on specificity if that is fewer."""
        return min(len(set(self.take(sizes > 0).labels)) for sizes in self.sizes.T)


class StudyTable(NamedTuple):
    rows: StudyRows
    by: str | None
    are_tests: bool
    """Whether the groups are different tests, rather than subgroups of one."""
    groups: Labels | None
    covariate: str | None
    values: Floats | None
    copies: list[str]
    """Studies that were listed again with the same counts, and are taken once."""


def read_studies(table: Table, by: str | None, covariate: str | None) -> StudyTable:
    cells = [_count_column(table, name) for name in CELL_NAMES]
    others = [column for column in table.columns if column not in cells]
    given: dict[Input[Any], str | None] = {BY: by, COVARIATE: covariate}
    roles = Roles(others, given, table.name)
    by, covariate, batch = roles.column(BY), roles.column(COVARIATE), table.read()
    if not 2 <= batch.rows <= MAX_STUDIES:
        what = f"pooling needs from 2 to {MAX_STUDIES:,} studies, not {batch.rows:,}"
        alone = "measure a single study from its four counts"
        raise table.error(what, alone if batch.rows < 2 else "pool a random sample of them")
    counts = np.array([*_group_counts(batch, cells[:2]), *_group_counts(batch, cells[2:])]).T
    if not counts.sum(axis=1).all():
        raise batch.error(
            int(counts.sum(axis=1).argmin()), None, "this study has no subjects", "remove it"
        )
    # Different tests are not one test, so a column that names them parts the studies.
    tests = _headed([by] if by else roles.rest, "test", "indextest", "testname")
    if tests and 1 < len(set(_texts(batch, tests))) <= batch.rows / 2:
        by = tests
    rows = StudyRows(_names(table, batch, others, [c for c in roles.rest if c != by]), counts)
    if rows.why_no_contrast:
        raise table.error(f"in these studies {rows.why_no_contrast}", "pooling needs both groups")
    groups = read_labels(batch, by, None) if by else None
    is_new = _first_listings(rows, groups)
    values = batch.numbers(covariate)[is_new] if covariate else None
    groups = groups and groups._replace(codes=groups.codes[is_new])
    are_tests, copies = bool(by and by == tests), rows.take(~is_new).labels
    return StudyTable(rows.take(is_new), by, are_tests, groups, covariate, values, copies)


def _headed(columns: list[str], *headings: str) -> str | None:
    """The column with the first of these headings, whatever its case, marks or plural."""
    by_letters = {letters_of(column).removesuffix("s"): column for column in columns[::-1]}
    return next(filter(None, (by_letters.get(x.removesuffix("s")) for x in headings)), None)


def _count_column(table: Table, name: str) -> str:
    """Headed with its initials, its whole name or the start of it."""
    cell, long_name = "".join(word[0] for word in name.split()), letters_of(name)
    try:
        found = find_name(cell, table.columns) or _headed(table.columns, long_name, long_name[:-5])
        return found or table.find(cell)
    except DecibanError as error:
        hint = f"give each study its tp, fn, fp and tn; here are {list_names(table.columns)}"
        raise table.error(error.what, hint) from None


def _group_counts(batch: Batch, columns: list[str]) -> list[Floats]:
    """A study that lacks a group may leave both of its cells blank."""
    is_absent = np.isnan(batch.counts(columns[0])) & np.isnan(batch.counts(columns[1]))
    return [read_counts(batch, column, is_absent) for column in columns]


def _texts(batch: Batch, column: str) -> list[str | None]:
    levels, codes = batch.categories(column)
    return [levels[code] for code in codes.tolist()]


def _names(table: Table, batch: Batch, columns: list[str], spare: list[str]) -> list[str]:
    """From a column that is headed as names are, or else from one in which all the words differ."""
    column = _headed(spare, *_NAME_HEADINGS)
    if column is None:
        words = (name for name in spare if table.kinds([name])[name] == "category")
        column = next((name for name in words if len(set(_texts(batch, name))) == batch.rows), None)
    names = _texts(batch, column) if column else [None] * batch.rows
    if year := _headed(columns, "year", "publicationyear"):
        dated = zip(names, _texts(batch, year), strict=True)
        names = [f"{name} {y}" if name and y and y not in name else name for name, y in dated]
    return [name or f"Study {row}" for row, name in enumerate(names, 1)]


def _first_listings(rows: StudyRows, groups: Labels | None) -> Flags:
    codes = groups.codes.tolist() if groups else [0] * len(rows.labels)
    first: dict[object, int] = {}
    keys = zip(rows.labels, map(tuple, rows.counts.tolist()), codes, strict=True)
    return np.array([first.setdefault(key, at) == at for at, key in enumerate(keys)])
