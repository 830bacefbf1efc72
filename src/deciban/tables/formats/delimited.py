"""Parsing of CSV and TSV text: Polars for regular rows, the `csv` module for all others."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from deciban.core.errors import DecibanError
from deciban.core.formatting import count
from deciban.tables.cells import total_word
from deciban.tables.formats.headings import SAMPLE_ROWS, is_blank

ONE_COLUMN = "\x1f"  # the separator of a file in which nothing separates
_LONGEST_FIELD = 1 << 20
_CACHED_BYTES = 1 << 18
_FEW_BYTES = 3000  # the csv module has read these before Polars has started
_SEPARATORS = "\t;,|"
_DECIMAL_COMMA = re.compile(r"[<>]?[-+]?(\d+|\d{1,3}(\.\d{3})+)(,\d+)?( ?%)?|NA")
_QUOTED_WITH_SPACES = re.compile(r'"[^"\n]*"( "[^"\n]*")+\r?\n')  # as R's write.table starts
_OPENS_QUOTE = re.compile(rb'(?:^|[,;\t|]) *"(?:[^"]|"")*+$')
_ZLIB_MARKS = (b"x^", b"x\x01", b"x\xda")  # Polars would try to unpack text that starts so
_END = "\uffff"  # no text holds this character; a quote left open swallows it
_QUOTE, _NEWLINE = b'"\n'

csv.field_size_limit(1 << 26)  # the default of 128 kB refuses long free text


def _reader(text: str, separator: str) -> Any:
    # Spaces are part of a cell, unless some stand before an opening quote.
    is_padded = ' "' in text and re.search(rf'(?:^|[\n{re.escape(separator)}]) +"', text)
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=bool(is_padded))


def records(text: str, separator: str, first_line: int = 1) -> Iterator[tuple[int, int, list[str]]]:
    """Each record with its first line and the line after its last."""
    reader, line = _reader(text, separator), first_line
    for fields in reader:
        yield line, first_line + reader.line_num, fields
        line = first_line + reader.line_num


def find_separator(text: str) -> str:
    """The separator that splits the most rows into one same number of fields."""

    def regularity(separator: str) -> float:
        sample = islice(_reader(text, separator), SAMPLE_ROWS)
        widths = [len(row) for row in sample if not is_blank(row)]
        share = max(map(widths.count, set(widths) - {1}), default=0) / max(len(widths), 1)
        if widths and widths[0] > 1:
            return share + 1e-3
        follows_title = len(widths) > 2 and widths[-1] == widths[-2] > 2
        return share if share > 0.5 or follows_title else 0

    if _QUOTED_WITH_SPACES.match(text):
        return " "
    scores = {separator: regularity(separator) for separator in _SEPARATORS if separator in text}
    if not any(scores.values()):
        return ONE_COLUMN
    best = max(scores, key=scores.__getitem__)
    first, *lines = text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    cells = filter(None, map(str.strip, lines))
    are_decimals = "," not in first and all(map(_DECIMAL_COMMA.fullmatch, cells))
    return ONE_COLUMN if best == "," and are_decimals else best


def whole_records(data: bytes) -> int:
    """The length of the longest start of `data` that ends a line outside quotes."""
    end = cut = data.rfind(b"\n") + 1
    if b'"' not in data:
        return end
    open_quote = _count(data[:end], _QUOTE) % 2
    while open_quote and end - cut < _LONGEST_FIELD:
        previous = data.rfind(b"\n", 0, cut - 1) + 1
        line, cut = data[previous:cut], previous
        open_quote ^= line.count(b'"') % 2
        if not open_quote and _OPENS_QUOTE.search(line):
            return cut
    return end  # an odd quote that opens no field is an inch mark


def _count(data: bytes, byte: int) -> int:
    octets = np.frombuffer(data, np.uint8)
    pieces = (octets[at : at + _CACHED_BYTES] for at in range(0, len(data), _CACHED_BYTES))
    return sum(int(np.count_nonzero(piece == byte)) for piece in pieces)


def _inside_quotes(octets: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Whether an odd number of quotes has passed, worked out in words of 64 bits."""
    packed = np.packbits(octets == _QUOTE, bitorder="little")
    words = np.pad(packed, (0, -len(packed) % 8)).view("<u8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> 63)
    return np.unpackbits(words.view(np.uint8), count=len(octets), bitorder="little").view(bool)


def _has_quote_after_space(data: bytes) -> bool:
    octets = np.frombuffer(data, np.uint8)
    return b" " in data and bool(((octets[:-1] == ord(" ")) & (octets[1:] == _QUOTE)).any())


@dataclass(frozen=True)
class Dialect:
    """How one file's rows are written. A field named None is an empty column."""

    file: str
    separator: str
    names: list[str | None]
    keep_empty_rows: bool

    def parse(self, data: bytes, wanted: list[int], line: int) -> tuple[list[pl.Series], int]:
        """These fields of whole UTF-8 lines, as text, and how many lines there were."""
        if len(data) > _FEW_BYTES and (frame := self._regular(data, wanted)) is not None:
            return frame.get_columns(), _count(data, _NEWLINE) if b'"' in data else frame.height
        rows = [fields for _, fields in self.rows(data.decode(), line)]
        columns = [pl.Series([row[j] or None for row in rows], dtype=pl.String) for j in wanted]
        return columns, len(data.splitlines())

    def _regular(self, data: bytes, wanted: list[int]) -> pl.DataFrame | None:
        """Polars' reading, unless it could differ from the careful one."""
        width = len(self.names)
        if data.startswith(_ZLIB_MARKS):
            return None
        if b'"' in data and _has_quote_after_space(data):
            opening = rb'(?:^|[\n%b]) +"' % re.escape(self.separator.encode())
            if re.search(opening, data):
                return None  # Polars takes a quote after a space for text
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=self.separator,
                schema={str(j): pl.String for j in range(width)},
                columns=wanted if len(wanted) < width else None,
            )
        except (pl.exceptions.PolarsError, OSError):
            return None
        if not self._is_rectangle(data, frame) or self._has_empty_row(data, frame):
            return None
        return frame

    def _is_rectangle(self, data: bytes, frame: pl.DataFrame) -> bool:
        """Polars pads short rows, and cuts long ones unless it reads every column."""
        width, read_all = len(self.names), frame.width == len(self.names)
        if read_all and b'"' not in data:
            is_full = not frame.to_series(width - 1).has_nulls()
            return is_full or _count(data, ord(self.separator)) == frame.height * (width - 1)
        octets = np.frombuffer(data, np.uint8)
        marks = octets == ord(self.separator)
        if not read_all:
            marks |= octets == _NEWLINE
        if b'"' in data:
            marks &= ~_inside_quotes(octets)
        if read_all:
            return bool(np.count_nonzero(marks) == frame.height * (width - 1))
        ends = np.flatnonzero(marks)
        return len(ends) == frame.height * width and bool(
            (octets[ends[width - 1 :: width]] == _NEWLINE).all()
        )

    def _has_empty_row(self, data: bytes, frame: pl.DataFrame) -> bool:
        """The bytes decide, so that every choice of columns gives the same rows."""
        is_filled = (not (own.has_nulls() or (own < "!").any()) for own in frame.iter_columns())
        if self.keep_empty_rows or any(is_filled):
            return False
        blank = pl.Series([True])
        for column in frame:
            blank &= (column < "!").fill_null(True)
            if not blank.any():
                return False
        empty = rb'[ \t"%b]*\r?\n' % re.escape(self.separator.encode())
        return bool(re.match(empty, data) or re.search(b"\n" + empty, data))

    def rows(self, text: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
        """The data rows with their lines, refusing any that is too long or too short."""
        width = len(self.names)
        needed = max(j for j, name in enumerate(self.names) if name) + 1
        for line, _, fields in records(text + _END, self.separator, first_line):
            if fields == [_END]:
                return
            if fields and fields[-1].endswith(_END):
                raise self._error("a quote opens here and never closes", "close or remove it", line)
            if fields == ["```"]:  # the end of a fence, as copied from Markdown
                continue
            if is_blank(fields) and not (width == 1 and fields == [""] and '""' in text):
                if self.keep_empty_rows and len(fields) >= width - (width == 1):
                    yield line, [""] * width
            elif (len(fields) < needed and total_word(fields[0]) < 2) or not is_blank(
                fields[width:]
            ):
                raise self._ragged(len(fields), needed, line)
            else:
                yield line, fields + [""] * (width - len(fields))

    def _ragged(self, found: int, needed: int, line: int) -> DecibanError:
        hint = (
            f"put quotes around any value that holds {self.separator!r}"
            if found > needed
            else "complete the row, or delete it if it is not data"
        )
        what = f"this row has {count(found, 'field')}, but the header has {needed}"
        return self._error(what, hint, line)

    def _error(self, what: str, hint: str, line: int) -> DecibanError:
        return DecibanError(what, hint=hint, file=self.file, line=line)
