"""A source's rows without totals and repeated headers, the same whichever columns are read."""

from collections import deque
from collections.abc import Iterator, Sequence

from deciban.core.errors import DecibanError, quoted
from deciban.core.formatting import count
from deciban.core.names import list_names
from deciban.tables.formats.source import (
    END_ROWS,
    Chunk,
    Source,
    ends_of,
    joined_chunks,
    without_rows,
)
from deciban.tables.inputs import TOTALS
from deciban.tables.skipping.grid import Grid
from deciban.tables.skipping.group_labels import with_group_labels
from deciban.tables.skipping.headers import Headers
from deciban.tables.skipping.odds import DOUBTFUL, SURE, Odds
from deciban.tables.skipping.signs import Lookout, has_signs, may_hide_totals
from deciban.tables.skipping.totals import find_totals

MOST_COLUMNS = 24
SECTION_CELLS = 12_000_000  # a longer table is searched a section at a time
PIPE_SECTION_ROWS, _FEW_HELD_ROWS = 200_000, 5000
_FIRST_COLUMNS = 8  # those in which a long table's ends are examined, whichever are read
_FIRST_ROWS = 60  # on a pipe, each of these may show that an earlier one was a total
_MOST_NAMED = 4


class DataRows:
    """`choice` settles the doubtful rows: "skip", or "keep", which keeps every total.

    A long table is searched only if its ends show a sign of totals, or a row stands out as it
    is being read.
    """

    def __init__(self, source: Source, choice: str | None = None) -> None:
        self._source, self._choice = source, choice
        self._columns = source.columns[:MOST_COLUMNS]
        self._mark = source.decimal_mark or source.usual_mark
        self._headers = Headers(source)
        self._totals: list[int] = []
        self._unwatched: set[str] | None = None
        """The columns that may yet show a sign of totals; None until the ends have been seen."""
        self._given = 0
        """How many rows have been handed on, or skipped."""
        self._settled: dict[int, bool] = {}
        """On a pipe, the rows that have been judged, and whether they were skipped."""
        self._places: dict[str, list[str]] = {"header": [], "skipped": [], "kept": []}
        self._outlined: set[str] = set()
        self.skipped: list[int] = []
        """The source's rows that the last whole pass left out."""

    @property
    def notes(self) -> list[str]:
        notes = []
        if places := self._places["header"]:
            notes.append(f"Skipped the header where it comes again, first on {places[0]}.")
        if places := self._places["skipped"]:
            rows = "the row" if len(places) == 1 else count(len(places), "row")
            skipped = f"Skipped {rows} of totals on {_listed(places)}"
            notes.append(skipped + "; to count such rows, add " + TOTALS.mention("keep") + ".")
        if places := self._places["kept"]:
            kept = f"Kept {_listed(places)} as data, though somewhat like a total"
            notes.append(kept + "; for a total, add " + TOTALS.mention("skip") + ".")
        if names := [name for name in self._columns if name in self._outlined]:
            notes.append(f"Gave each label in {list_names(names)} to the blanks under it.")
        return notes

    def chunks(self, columns: Sequence[str]) -> Iterator[Chunk]:
        if self._source.is_all_data or self._source.rows == 1:
            return self._source.chunks(columns)
        if self._choice == "keep":
            return self._without_headers(columns)
        if not self._source.repeatable:
            return self._piped(columns)
        return with_group_labels(self._without_totals(columns), self._columns, self._outlined)

    def _without_headers(self, columns: Sequence[str]) -> Iterator[Chunk]:
        start, headers = 0, []
        for chunk in self._source.chunks(columns):
            rows = self._headers.repeats(chunk)
            if rows and not self._places["header"]:
                self._places["header"] = [str(chunk.locate(rows[0]))]
            headers += [start + row for row in rows]
            start += chunk.rows
            yield without_rows(chunk, rows)
        totals = self._totals
        for header in headers:
            totals = [row + (row >= header) for row in totals]
        self.skipped = sorted(totals + headers)

    def _without_totals(self, columns: Sequence[str]) -> Iterator[Chunk]:
        if self._unwatched is None:
            self._unwatched = self._look_at_ends()
        if self._unwatched.isdisjoint(watched := self._watched(columns)):
            watched = []
        lookout, start = Lookout(self._mark), 0
        for chunk in self._without_headers(list(dict.fromkeys([*columns, *watched]))):
            if self._unwatched and watched and lookout.sees(chunk, watched):
                self._search()
                self._unwatched = set()
            rows = [row - start for row in self._totals if 0 <= row - start < chunk.rows]
            start += chunk.rows
            self._given = max(self._given, start)
            yield without_rows(chunk.only(columns), rows)
        self._unwatched.difference_update(watched)

    def _watched(self, columns: Sequence[str]) -> list[str]:
        """The first column, where labels stand, and those that are read anyway."""
        return [name for at, name in enumerate(self._columns) if not at or name in columns]

    def _look_at_ends(self) -> set[str]:
        """Search the table if they give reason to. Returns the columns that are left to watch."""
        if self._source.rows == 0 or not self._columns:
            return set()
        is_long = (self._source.estimated_rows or 0) > 2 * END_ROWS
        names = self._columns[:_FIRST_COLUMNS] if is_long else self._columns
        ends = self._source.ends(names)
        if ends and (self._choice == "skip" or self._has_signs(ends)):
            self._search()
            return set()
        return set() if ends and ends.done == 1 and not is_long else set(self._columns)

    def _has_signs(self, ends: Chunk) -> bool:
        is_telling = has_signs if ends.done == 1 else may_hide_totals
        return ends.rows > 1 and is_telling(self._grid(ends))

    def _search(self) -> None:
        self._places |= {"skipped": [], "kept": []}
        totals, start = [], 0
        for section, is_last in self._sections():
            if section.rows > 1:
                grid = self._grid(section)
                odds = find_totals(grid, not start, is_last)
                rows = self._settle(section, grid, odds, self._given - start)
                totals += [start + row for row in rows]
            start += section.rows
        self._totals = totals

    def _sections(self) -> Iterator[tuple[Chunk, bool]]:
        held: list[Chunk] = []
        for chunk in self._without_headers(self._columns):
            is_full = sum(own.rows for own in held) * len(self._columns) > SECTION_CELLS
            if is_full and chunk.done < 1:
                yield joined_chunks(held, self._columns), False
                held = []
            held.append(chunk)
        yield joined_chunks(held, self._columns), True

    def _piped(self, columns: Sequence[str]) -> Iterator[Chunk]:
        """Each arrival is judged as the end of the table so far."""
        watched, lookout, held = self._watched(columns), Lookout(self._mark), _Held(self._columns)
        for chunk in self._without_headers(list(dict.fromkeys([*columns, *watched]))):
            if not chunk.rows:
                continue
            # Once subtotals are many, searching all of them again would take too long.
            held.add(chunk, PIPE_SECTION_ROWS if len(self._settled) < 100 else _FEW_HELD_ROWS)
            is_due = lookout.sees(chunk, watched) or bool(self._places["skipped"])
            if not is_due and self._given < _FIRST_ROWS:
                is_due = self._has_signs(ends_of(held.table()))
            rows = self._new_totals(held.table(), held.start) if is_due else []
            skipped = [held.start + row - self._given for row in rows]
            self._given += chunk.rows
            yield without_rows(chunk.only(columns), skipped)

    def _new_totals(self, table: Chunk, start: int) -> list[int]:
        grid = self._grid(table)
        if not self._given and (grid.amounts > 1).any() and (grid.wording == 2).all():
            odds = dict.fromkeys(range(grid.rows), Odds(DOUBTFUL))  # it could end a test by itself
        else:
            odds = find_totals(grid, not start, False)
        fresh = {row: own for row, own in odds.items() if self._is_news(start + row, own)}
        rows = self._settle(table, grid, fresh, self._given - start)
        self._settled |= {start + row: row in rows for row in fresh}
        return rows

    def _is_news(self, row: int, odds: Odds) -> bool:
        return row not in self._settled or (odds.bans >= SURE and not self._settled[row])

    def _grid(self, chunk: Chunk) -> Grid:
        return Grid(chunk.columns, chunk.rows, self._mark)

    def _settle(self, chunk: Chunk, grid: Grid, odds: dict[int, Odds], given: int) -> list[int]:
        """The rows to skip, which are noted. The first `given` rows have been counted already."""
        rows = []
        for row, (bans, is_sum) in sorted(odds.items()):
            is_total = bans >= SURE or (self._choice == "skip" and row >= given)
            if is_total and row < given:
                raise _too_late(chunk, row, self._source.repeatable)
            if not is_total and bans >= DOUBTFUL and (row >= given or self._source.repeatable):
                raise _doubt(chunk, grid, row, is_sum, max(odds.values()).bans >= SURE)
            places = self._places["skipped" if is_total else "kept"]
            places.append(str(chunk.locate(row)) if len(places) < _MOST_NAMED else "")
            if is_total:
                rows.append(row)
        return rows


class _Held:
    """The last rows of a pipe, whose other columns are parsed only once they are needed."""

    def __init__(self, columns: list[str]) -> None:
        self._columns = columns
        self._wide, self._narrow = deque[Chunk](), deque[Chunk]()
        self.start = self._end = 0

    def add(self, chunk: Chunk, most: int) -> None:
        while self._end - self.start > most and len(self._wide) + len(self._narrow) > 1:
            self.start += (self._wide or self._narrow).popleft().rows
        self._narrow.append(chunk)
        self._end += chunk.rows

    def table(self) -> Chunk:
        self._wide += [own._replace(columns=own.widen()) for own in self._narrow if own.widen]
        self._narrow.clear()
        return joined_chunks(list(self._wide), self._columns).only(self._columns)


def _too_late(chunk: Chunk, row: int, is_file: bool) -> DecibanError:
    what = "this row has been counted, but the rest of the table shows that it is a total"
    skip = "add " + TOTALS.mention("skip") if is_file else "give the table as a file"
    hint = "delete it, or " + skip + "; to count it, add " + TOTALS.mention("keep")
    return chunk.locate(row).error(what, hint)


def _doubt(chunk: Chunk, grid: Grid, row: int, is_sum: bool, has_others: bool) -> DecibanError:
    label = grid.label(row)
    named = f"the row {quoted(label)}" if label else "this row"
    looks = "is called" if grid.wording[row] == 2 else "looks like"
    why = "equals a sum of other rows" if is_sum else f"{looks} a total, but does not add up"
    if_data = "delete the table's totals and add " if has_others else "add "
    hint = "if it is a total, add " + TOTALS.mention("skip") + "; if it is data, " + if_data
    return chunk.locate(row).error(f"{named} {why}", hint + TOTALS.mention("keep"))


def _listed(places: list[str]) -> str:
    """`lines 6 and 7`. Only the first few places are known."""
    noun = places[0].partition(" ")[0] + ("s" if len(places) > 1 else "")
    return f"{noun} {list_names((place.partition(' ')[2] for place in places), _MOST_NAMED)}"
