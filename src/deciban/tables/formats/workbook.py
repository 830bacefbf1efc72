"""One sheet of a spreadsheet. Its layout is found as in CSV, and its cells keep their types."""

import datetime as dt
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import compress, islice
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from deciban.core.arrays import Flags
from deciban.core.errors import DecibanError, located, quoted
from deciban.core.names import list_names, match_name
from deciban.tables.cells import cell_text
from deciban.tables.columns import Column
from deciban.tables.formats import sheet_xml
from deciban.tables.formats.headings import SAMPLE_ROWS, decimal_mark, find_header
from deciban.tables.formats.signatures import refuse
from deciban.tables.formats.source import Chunk, Place, Source
from deciban.tables.inputs import SHEET

_CELLS_AT_ONCE = 200_000
_TYPES = {
    float: pl.Float64,
    str: pl.String,
    bool: pl.Boolean,
    dt.date: pl.Date,
    dt.datetime: pl.Datetime,
    dt.timedelta: pl.Duration,
}


class _Loaded(NamedTuple):
    title: str
    cells: CalamineSheet
    survey: sheet_xml.Survey

    def rows(self) -> Iterator[list[Any]]:
        """From the sheet's first row, and from its first filled column."""
        return self.cells.iter_rows(empty_as_none=True) if self.cells.start else iter(())


class Sheet(Source):
    usual_mark = None  # a number that was left as text may come from any country

    def __init__(self, name: str, file: IO[bytes], sheet: str | None, keep_empty: bool) -> None:
        with _reading():
            loaded, others = _chosen(file, sheet)
        top, left = loaded.cells.start or (0, 0)
        first = list(islice(_with_merges(loaded, math.inf), top, top + SAMPLE_ROWS))
        texts = [[""] * left + [cell_text(cell) or "" for cell in row] for row in first]
        header = find_header([[""]] * top + texts)
        super().__init__(name, [column for column in header.names if column])
        self.headings, self.around_header = header.headings, header.around
        self.decimal_mark = decimal_mark([[x for x in row if type(x) is str] for row in first])
        self.notes = _notes(loaded, others, header.data_start) + header.notes
        if others:  # so that any mistake, such as an unknown column, names them
            self.name = f"{name} (sheet {quoted(loaded.title)}; it also has {list_names(others)})"
        places = {column: j for j, column in enumerate(header.names) if column and j >= left}
        formats = loaded.survey.formats
        self.number_formats = {name: formats[j] for name, j in places.items() if j in formats}
        body = islice(_with_merges(loaded, header.data_start), header.data_start, None)
        is_filled, columns = _columns(body, loaded.cells.width, keep_empty)
        self._lines = header.data_start + 1 + np.flatnonzero(is_filled | keep_empty)
        if keep_empty and not is_filled.all():
            line = self._lines[is_filled.argmin()]
            self.notes.append(f"Kept empty rows, first on line {line}, as rows with nothing known.")
        self.rows = self.estimated_rows = len(self._lines)
        nothing = pl.repeat(None, self.rows, dtype=pl.String, eager=True)
        self._cells = dict.fromkeys(self.columns, nothing) | {
            name: _with_zeros(columns[j - left], formats.get(j)) for name, j in places.items()
        }

    def chunks(self, columns: Sequence[str]) -> Iterator[Chunk]:
        cells = {name: self._cells[name] for name in columns}
        yield Chunk(cells, len(self._lines), 1.0, self._locate, self._cells.copy)

    def _locate(self, row: int) -> Place:
        return Place(self.file, int(self._lines[row]))


def sheet_titles(file: IO[bytes]) -> list[str]:
    with _reading():
        return _visible(CalamineWorkbook.from_filelike(file))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (CalamineError, zipfile.BadZipFile, ParseError, KeyError) as error:
        hint = "save it again as xlsx or CSV, without a password"
        raise DecibanError(f"this workbook cannot be read ({error})", hint=hint) from error


def _visible(book: CalamineWorkbook) -> list[str]:
    shown = (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
    return [sheet.name for sheet in book.sheets_metadata if (sheet.visible, sheet.typ) == shown]


def _chosen(file: IO[bytes], sheet: str | None) -> tuple[_Loaded, list[str]]:
    """The named sheet, or else the first with a table rather than a cover note, and the others."""
    archive = _archive(file)
    book = CalamineWorkbook.from_filelike(file)
    with located(field=SHEET.mention()):
        titles = [match_name(sheet, book.sheet_names, "sheet")] if sheet else _visible(book)
    best, most = None, 0
    for title in titles:
        loaded = _load(book, archive, title)
        top = (loaded.cells.start or (0, 0))[0]
        filled = [
            sum(map(_is_filled, row)) for row in islice(loaded.rows(), top, top + SAMPLE_ROWS)
        ]
        if sum(filled) > most:
            best, most = loaded, sum(filled)
        if sum(count > 1 for count in filled) > 2:
            break
    if best is None:
        raise DecibanError("there is no table here: the sheet is empty")
    return best, [title for title in titles if title != best.title]


def _archive(file: IO[bytes]) -> zipfile.ZipFile | None:
    archive = None
    with suppress(zipfile.BadZipFile):  # the old xls format is no archive
        archive = zipfile.ZipFile(file)
    file.seek(0)
    folders = {name.partition("/")[0] for name in archive.namelist()} if archive else {"xl"}
    if folders & {"word", "ppt"}:
        refuse("a Word or PowerPoint document")
    if not folders & {"xl", "content.xml"}:
        refuse("a zip archive", "unpack it first")
    return archive


def _load(book: CalamineWorkbook, archive: zipfile.ZipFile | None, title: str) -> _Loaded:
    parts = archive.namelist() if archive else []
    survey = sheet_xml.Survey("content.xml" not in parts, {}, [])
    if archive and "xl/workbook.xml" in parts:
        survey = sheet_xml.survey(archive, title)
        if survey.strays:
            copy = sheet_xml.without_cells(archive, title, survey.strays)
            book = CalamineWorkbook.from_filelike(copy)
    cells = book.get_sheet_by_name(title, load_merged_cells=survey.has_merges)
    if cells.height * cells.width > sheet_xml.MAX_CELLS:
        raise sheet_xml.too_many_cells("spans")
    return _Loaded(title, cells, survey)


def _notes(loaded: _Loaded, others: list[str], data_start: int) -> list[str]:
    notes: list[str] = []
    if others:
        read = f"Read the sheet {quoted(loaded.title)}, and not {list_names(others, word='or')}"
        notes.append(read + "; for another, add " + SHEET.mention(others[0]) + ".")
    if strays := loaded.survey.strays:
        notes.append(f"Left out what stands in {list_names(strays)}, far from the table.")
    if any(top >= data_start for top, _, _, _ in _merges(loaded)):
        notes.append("Gave the value of merged cells to each of them.")
    return notes


def _merges(loaded: _Loaded) -> list[tuple[int, int, int, int]]:
    """Top and bottom rows, then the first column and the one after the last, within `rows()`."""
    left, width = (loaded.cells.start or (0, 0))[1], loaded.cells.width
    ranges = loaded.cells.merged_cell_ranges if loaded.survey.has_merges else []
    return [
        (top, bottom, first - left, min(last - left + 1, width))
        for (top, first), (bottom, last) in ranges
        if left <= first < left + width
    ]


def _with_merges(loaded: _Loaded, data_start: float) -> Iterator[list[Any]]:
    """Rows in which a merged cell's value reaches down, beside any row's own cells.

    In the data it reaches across too, unless it is a remark as wide as the table.
    """
    waiting = sorted(_merges(loaded), reverse=True)
    reaching: list[tuple[int, int, int, Any]] = []
    for at, row in enumerate(loaded.rows()):
        while waiting and waiting[-1][0] <= at:
            _, bottom, first, after = waiting.pop()
            reaching.append((bottom, first, after - first, row[first]))
        if reaching and any(map(_is_filled, row)):
            reaching = [merge for merge in reaching if merge[0] >= at]
            for _, first, width, value in reaching:
                cells = width if at >= data_start and width < len(row) else 1
                row[first : first + cells] = [value] * cells
        yield row


def _is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _columns(rows: Iterator[list[Any]], width: int, keep_empty: bool) -> tuple[Flags, list[Column]]:
    """Which rows are filled, up to the last that is, and the columns.

    Only a block of cells at a time is held as objects.
    """
    filled: list[bool] = []
    parts: list[list[Column]] = [[] for _ in range(width)]
    while block := list(islice(rows, max(_CELLS_AT_ONCE // width, 1000))):
        # Most rows show by their first cell that they hold something.
        filled += [type(row[0]) is float or any(map(_is_filled, row)) for row in block]
        kept = block if keep_empty else compress(block, filled[-len(block) :])
        for own, cells in zip(parts, zip(*kept, strict=True), strict=False):
            own.append(_typed(cells))
    is_filled = np.trim_zeros(np.array(filled, bool), "b")
    return is_filled, [_joined(own)[: len(is_filled)] for own in parts]


def _typed(cells: Sequence[Any]) -> Column:
    types = set(map(type, cells)) - {type(None)}
    if types == {int, float} or types == {int}:
        return pl.Series(cells, dtype=pl.Float64, strict=False)
    if not types or (len(types) == 1 and types <= _TYPES.keys()):
        return pl.Series(cells, dtype=_TYPES[types.pop()] if types else pl.Null)
    return np.fromiter(cells, object, len(cells))


def _joined(parts: list[Column]) -> Column:
    types = {part.dtype if isinstance(part, pl.Series) else object for part in parts} - {pl.Null}
    if len(types) > 1 or object in types:
        return np.concatenate([np.fromiter(part, object, len(part)) for part in parts])
    dtype = types.pop() if types else pl.String
    return pl.concat([part.cast(dtype) for part in parts or [pl.Series()]])


def _with_zeros(column: Column, form: str | int | None) -> Column:
    """Codes such as 02134 are often stored as numbers, and only shown with their zeros."""
    if not (isinstance(form, str) and re.fullmatch("00+", form) and isinstance(column, pl.Series)):
        return column
    if column.dtype != pl.Float64 or not ((column % 1 == 0) & (column.abs() < 1e15)).all():
        return column
    is_padded = (column < 10.0 ** (len(form) - 1)).any()
    return column.cast(pl.Int64).cast(pl.String).str.zfill(len(form)) if is_padded else column
