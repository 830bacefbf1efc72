"""Opening a table. A file's format is told from its first bytes, never from its name."""

import gzip
import io
import os
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, NamedTuple, Unpack, cast

import numpy as np

from deciban.core.errors import DecibanError, located
from deciban.core.files import os_errors, split_sheet
from deciban.tables.formats.dataframes import frame_source
from deciban.tables.formats.decoding import Decoder
from deciban.tables.formats.pipes import Pipe
from deciban.tables.formats.signatures import refuse_binary, refuse_other_files
from deciban.tables.formats.source import Source
from deciban.tables.formats.text_files import HEAD_BYTES, Opener, TextFile
from deciban.tables.inputs import ENCODING, SHEET, Kinds, Reading, TableLike
from deciban.tables.table import Table

STANDARD_INPUT = "standard input"
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class _Options(NamedTuple):
    sheet: str | None
    encoding: str | None
    growing: bool
    keep_empty_rows: bool


class HeldFile:
    """A file's `data` and `name`. However often it is opened, a sheet is parsed once."""

    def __init__(self, data: bytes, name: str) -> None:
        self.data, self.name = data, name
        self._last: dict[_Options, Source] = {}

    @property
    def columns(self) -> list[str]:
        return open_table(self).columns

    @cached_property
    def sheets(self) -> list[str]:
        """The names of a workbook's sheets; none for any other file."""
        if not self.data.startswith(_WORKBOOK_MARKS):
            return []
        from deciban.tables.formats.workbook import sheet_titles

        with located(file=self.name):
            return sheet_titles(io.BytesIO(self.data))

    def _source(self, options: _Options) -> Source:
        source = self._last.get(options) or _file_source(self.data, self.name, options)
        self._last = {options: source}
        return source


def open_table(
    source: TableLike,
    kinds: Kinds = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    keep_na: str | Iterable[str] | None = None,
    totals: str | None = None,
    name: str | None = None,
    growing: bool = False,
    keep_empty_rows: bool = False,
) -> Table:
    """Open a `source`: a path, "-" for standard input, bytes, a dataframe, a query or a mapping.

    `kinds` overrides the kinds of some columns, `sheet` picks a workbook's sheet and `encoding`
    names a text file's. `keep_na` names columns in which NA is a level. `totals` is "skip" or
    "keep", for rows that equal a sum. `name` is what messages call the file.

    With `growing`, a last line that has no line end yet is left out. With `keep_empty_rows`,
    blank rows between data rows are rows in which everything is missing, and a dataframe keeps
    every row.
    """
    read_as = SHEET.read_optional(sheet), ENCODING.read_optional(encoding)
    options = _Options(*read_as, growing, keep_empty_rows)
    table = source if isinstance(source, Table) else Table(_source(source, name, options))
    table.declare(kinds, keep_na, totals)
    return table


def follow_table(
    stream: IO[bytes] | None = None, name: str = STANDARD_INPUT, **reading: Unpack[Reading]
) -> Table:
    """A `stream`, by default standard input. Its batches come once, as whole lines arrive.

    `name` and `reading` are as for `open_table`.
    """
    lines = cast(io.BufferedIOBase, stream or sys.stdin.buffer)
    with located(file=name):
        table = Table(Pipe(name, lines, ENCODING.read_optional(reading.get("encoding"))))
    return open_table(table, **reading)


def _source(given: TableLike, name: str | None, options: _Options) -> Source:
    if isinstance(given, HeldFile):
        return given._source(options)
    if isinstance(given, bytes):
        return _file_source(given, name or "the table", options)
    if not isinstance(given, str | os.PathLike):
        source = frame_source(given)
        source.is_all_data = options.keep_empty_rows or isinstance(given, np.ndarray)
        return source
    path, sheet = split_sheet(os.fspath(given))
    name = name or (STANDARD_INPUT if path == "-" else path)
    source = _file_source(path, name, options._replace(sheet=options.sheet or sheet))
    source.path = path
    return source


def _file_source(data: str | bytes, name: str, options: _Options) -> Source:
    try:
        with os_errors(name, "read"), located(file=name):
            return _by_format(data, name, options)
    except (EOFError, UnicodeError, zlib.error) as error:
        raise DecibanError(f"the file is damaged or cut short ({error})", file=name) from error


def _by_format(data: str | bytes, name: str, options: _Options) -> Source:
    if isinstance(data, str) and data != "-" and Path(data).is_dir():
        from deciban.tables.formats.parquet import Parquet, parts_in

        return Parquet(name, parts_in(Path(data)))
    opener = _opener(data)
    if _head(opener).startswith(b"\x1f\x8b"):
        with opener() as packed, gzip.open(packed) as unpacked:
            opener = _Spool(unpacked)
    head = _head(opener)
    if head.startswith(b"PAR1") and b"\0" in head:
        from deciban.tables.formats.parquet import Parquet, Part

        on_disk = isinstance(data, str) and isinstance(opener, partial)
        return Parquet(name, [Part(name, Path(str(data)).resolve if on_disk else opener, {})])
    if head.startswith(_WORKBOOK_MARKS):
        from deciban.tables.formats.workbook import Sheet

        with opener() as file:
            return Sheet(name, file, options.sheet, options.keep_empty_rows)
    refuse_other_files(head)
    decoder = Decoder(options.encoding, head)
    opener = _with_plain_lines(opener, head, decoder)
    return TextFile(name, opener, decoder, options.growing, options.keep_empty_rows)


def _opener(source: str | bytes) -> Opener:
    if isinstance(source, bytes):
        return partial(io.BytesIO, source)
    if source == "-":
        return _Spool(sys.stdin.buffer)
    path = Path(source)
    if path.is_file():
        return cast(Opener, partial(path.resolve().open, "rb"))
    with path.open("rb") as pipe:
        return _Spool(pipe)


def _head(opener: Opener) -> bytes:
    with opener() as file:
        return file.read(HEAD_BYTES)


def _with_plain_lines(opener: Opener, head: bytes, decoder: Decoder) -> Opener:
    """Rewrite UTF-16 and old Mac line ends, so that one newline byte ends each line."""
    if decoder.is_wide:
        with io.TextIOWrapper(opener(), decoder.encoding) as text:
            return _Spool(text, "utf-8")
    refuse_binary(head)
    if head[:-1].count(b"\r") <= 2 * head.count(b"\n"):
        return opener
    with io.TextIOWrapper(opener(), "latin-1") as text:  # Latin-1 keeps every byte
        return _Spool(text, "latin-1")


class _Spool:
    """A temporary copy of a stream, which can be opened again and again."""

    def __init__(self, stream: Any, encoding: str | None = None) -> None:
        self._folder = tempfile.mkdtemp(prefix="deciban-")
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._path = Path(self._folder, "table")
        with self._path.open("w" if encoding else "wb", encoding=encoding) as copy:
            shutil.copyfileobj(stream, copy)

    def __call__(self) -> IO[bytes]:
        return self._path.open("rb")
