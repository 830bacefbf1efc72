"""The readers of all of a table's columns, and what the user and a model have said of them."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import msgspec

from deciban.core.errors import DecibanError, located
from deciban.core.names import list_names, match_name
from deciban.tables.cells import MISSING_WORDS
from deciban.tables.columns import Categories, Column, categories, merged
from deciban.tables.conventions import Convention
from deciban.tables.formats.source import Source
from deciban.tables.inputs import KEEP_NA
from deciban.tables.values.reader import ColumnReader

# Beside these, NA is Namibia, North America or sodium. None of them is a genotype or an answer.
_CODES_LIKE_NA = frozenset(
    "US UK GB DE FR IT ES NL SE CH ZA BW ZW ZM MZ KE NG IN CN JP BR MX AU "  # noqa: SIM905
    "EU EMEA APAC LATAM Cl Ca Mg".split()
)
_UNKNOWN = Convention()


class Readers:
    def __init__(self, source: Source, whole_column: Callable[[str], Iterable[Column]]) -> None:
        self._source, self._whole_column = source, whole_column
        self._names = set(source.columns)
        self._readers: dict[str, ColumnReader] = {}
        self._declared: dict[str, str] = {}
        self._fitted: dict[str, Convention] = {}
        self._na_missing: set[str] = set()
        self.keep_na: set[str] = set()

    def __getitem__(self, name: str) -> ColumnReader:
        if name not in self._readers:
            fitted, source = self._fitted.get(name, _UNKNOWN), self._source
            mark = source.decimal_mark or fitted.decimal_mark or source.usual_mark
            whole = partial(self._whole_column, name)
            reader = ColumnReader(name, self._declared.get(name), fitted, mark, whole)
            self._readers.setdefault(name, reader)  # another thread may have been first
        return self._readers[name]

    @property
    def notes(self) -> list[str]:
        notes = sorted({note for reader in self._readers.values() for note in reader.notes})
        if names := [name for name in self._source.columns if name in self._na_missing]:
            fix = "; if it is a level, add " + KEEP_NA.mention(names[0]) + "."
            notes.append(f"Read NA as missing in {list_names(names, 5)}" + fix)
        return notes

    def find(self, name: str) -> str:
        """The column that a name means: exactly, or but for case and spaces."""
        if name in self._names:
            return name
        with located(file=self._source.name):
            return match_name(str(name), self._source.columns, "column")

    def refuse_overwriting(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self._names:
                what = f"there is already a column named {name!r}, and it would be overwritten"
                raise DecibanError(
                    what, hint="rename or remove that column", file=self._source.name
                )

    def declare(self, name: str, kind: str) -> None:
        self._declared[name] = kind
        self._readers.pop(name, None)

    def expect(self, conventions: Mapping[str, Convention]) -> None:
        for given, convention in conventions.items():
            self._fitted[name := self.find(given)] = convention
            self._readers.pop(name, None)

    def holds_only_limits(self, name: str) -> bool:
        reader = self._readers.get(name)
        return reader is not None and reader.has_limits and not reader.has_exact_values

    def is_fitted(self, name: str) -> bool:
        return name in self._fitted

    def convention(self, name: str, span: tuple[float, float] | None) -> Convention:
        found = self[name].convention()
        return msgspec.structs.replace(found, span=span, keep_na=name in self.keep_na)

    def categories(self, name: str, column: Column) -> Categories:
        """Levels, among which NA and its like are missing unless there is reason to keep them."""
        found, fitted = categories(column), self._fitted.get(name)
        if not fitted and not _CODES_LIKE_NA.isdisjoint(found.levels):
            self.keep_na.add(name)
        if name in self.keep_na or (fitted and fitted.keep_na):
            return found
        if "NA" in found.levels and not fitted:
            self._na_missing.add(name)
        levels = [None if x and x.lower() in MISSING_WORDS else x for x in found.levels]
        return found if levels == found.levels else Categories(*merged(levels, found.codes))
