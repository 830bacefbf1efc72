"""CSV and TSV: finding their layout, and reading a file of them a block at a time."""

import io
import math
import re
from abc import abstractmethod
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import IO, NamedTuple, TypeAlias

from deciban.core.errors import DecibanError, located
from deciban.core.files import os_errors
from deciban.tables.columns import Column
from deciban.tables.formats.decoding import Decoder
from deciban.tables.formats.delimited import (
    ONE_COLUMN,
    Dialect,
    find_separator,
    records,
    whole_records,
)
from deciban.tables.formats.headings import SAMPLE_ROWS, decimal_mark, find_header, is_blank
from deciban.tables.formats.signatures import refuse_prose
from deciban.tables.formats.source import (
    END_ROWS,
    Chunk,
    Place,
    Source,
    TextStyle,
)

Opener: TypeAlias = Callable[[], IO[bytes]]

CHUNK_BYTES = 16 << 20
CHUNK_ROWS = 500_000
HEAD_BYTES = 64 << 10
HELD_BYTES = 1 << 20  # a file no larger is parsed once, however often it is read
LONGEST_LINE_BYTES = 16 << 20
_FIRST_BYTES = 2 << 20  # so that a look at the first rows is quick

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\r?\n')


class Block(NamedTuple):
    """Whole lines, and a way to get them again for an error, so that they need not be kept."""

    data: bytes
    done: float
    again: Callable[[], bytes]


class Text(Source):
    """Finds the layout from `head`, the first whole lines, and parses the blocks that follow."""

    def __init__(self, name: str, head: bytes, decoder: Decoder, keep_empty_rows: bool) -> None:
        text = decoder(head.removeprefix(BOM_UTF8)).decode()
        stated = _SEPARATOR_LINE.match(text)
        text = "\n" + text[stated.end() :] if stated else text
        separator = stated[1] if stated and stated[1].isascii() else find_separator(text)
        found = list(islice(records(text, separator), SAMPLE_ROWS))
        rows = [fields for _, _, fields in found]
        if all(map(is_blank, rows)) or not text.strip(" \r\n\t,;|\0"):
            raise DecibanError("there is no table here: it is empty", file=name)
        refuse_prose(text, rows)
        header = find_header(rows, may_be_from_r=text.startswith('"') or separator == "\t")
        if not any(header.names):
            raise DecibanError("there is no table here: no column has a name", file=name)
        super().__init__(name, [column for column in header.names if column])
        self.headings, self.around_header = header.headings, header.around
        self.notes = decoder.notes  # it may add one later, far down the file
        self.notes += header.notes
        self.decimal_mark = decimal_mark(rows) or ("." if separator == "," else None)
        self.usual_mark = "." if separator in (ONE_COLUMN, " ") else None
        self._decoder, self._line_end = decoder, "\r\n" if "\r\n" in text else "\n"
        self._dialect = Dialect(name, separator, header.names, keep_empty_rows)
        self._fields = {column: j for j, column in enumerate(header.names)}
        self._first_line = found[header.data_start - 1][1] if header.data_start else 1
        skipped = [line.end() for line in islice(_LINE.finditer(head), self._first_line - 1)]
        self._start = skipped[-1] if skipped else len(head) - len(head.removeprefix(BOM_UTF8))

    @abstractmethod
    def _blocks(self) -> Iterator[Block]:
        """The lines after the header."""

    def chunks(self, columns: Sequence[str]) -> Iterator[Chunk]:
        line = self._first_line
        for block in self._blocks():
            chunk, lines = self._parse(block, columns, line)
            if chunk.rows:
                yield chunk
            line += lines

    def text_style(self) -> TextStyle:
        separator, mark = self._dialect.separator, self.decimal_mark
        has_commas = mark == "," or (separator == ";" and mark is None)
        if separator in (ONE_COLUMN, " "):
            separator = ";" if has_commas else ","
        return TextStyle(separator, has_commas, self._line_end, self._decoder.encoding or "utf-8")

    def _parse(self, block: Block, columns: Sequence[str], line: int) -> tuple[Chunk, int]:
        """The block's rows, and how many lines they took."""
        fields = sorted(self._fields[name] for name in columns) or [0]
        with located(file=self.name):
            parsed, lines = self._dialect.parse(self._lines(block.data, line), fields, line)
        by_field = dict(zip(fields, parsed, strict=True))
        cells = {name: by_field[self._fields[name]] for name in columns}
        locate = partial(self._locate, block.again, line)
        widen = partial(self._widen, block.again, line)
        return Chunk(cells, len(parsed[0]), block.done, locate, widen), lines

    def _lines(self, data: bytes, first_line: int) -> bytes:
        return self._decoder(data if data.endswith(b"\n") else data + b"\n", first_line)

    def _locate(self, again: Callable[[], bytes], first_line: int, row: int) -> Place:
        rows = self._dialect.rows(self._lines(again(), first_line).decode(), first_line)
        return Place(self.name, next(islice(rows, row, None), (first_line + row,))[0])

    def _widen(self, again: Callable[[], bytes], first_line: int) -> dict[str, Column]:
        return dict(self._parse(Block(again(), 0, again), self.columns, first_line)[0].columns)


class TextFile(Text):
    """A file as it stood when it was opened: what is appended later is not read."""

    def __init__(
        self, name: str, opener: Opener, decoder: Decoder, growing: bool, keep_empty_rows: bool
    ) -> None:
        self._open = opener
        with opener() as file:
            size = file.seek(0, io.SEEK_END)
            file.seek(0)
            head = file.read(HEAD_BYTES) + _rest_of_line(file, name)
            while head.count(b"\n") < 20 and (line := _rest_of_line(file, name)):
                head += line
            head = head[:size]
            whole_head = head[: whole_records(head)] if growing else head
            super().__init__(name, whole_head, decoder, keep_empty_rows)
            tail_start = max(self._start, size - max(len(head), HEAD_BYTES))
            file.seek(tail_start)
            tail = file.read(max(size - tail_start, 0))
        self._end = tail_start + self._data_length(tail, growing, whole=tail_start == self._start)
        self._line_bytes = max(len(head) - self._start, 1) / max(head.count(b"\n", self._start), 1)
        self.text_bytes = self._end - self._start
        self.estimated_rows = round(self.text_bytes / self._line_bytes)

    def chunks(self, columns: Sequence[str]) -> Iterator[Chunk]:
        if self.text_bytes > HELD_BYTES:
            return super().chunks(columns)
        return (own.only(columns) for own in self._held)

    @cached_property
    def _held(self) -> list[Chunk]:
        chunks = super().chunks(self.columns)
        return [chunk._replace(widen=partial(dict, chunk.columns)) for chunk in chunks]

    def ends(self, columns: Sequence[str]) -> Chunk | None:
        size = math.ceil(END_ROWS * self._line_bytes)
        if self.text_bytes <= max(2 * size, HELD_BYTES):
            return super().ends(columns)
        first, last = self._read(self._start, size), self._read(self._end - size, size)
        for skip in range(1, 5):  # the tail may start inside quotes, which end a few lines on
            lines = first[: whole_records(first)] + last.split(b"\n", skip)[-1]
            with suppress(DecibanError):  # a real mistake is reported when its turn comes
                return self._parse(Block(lines, 0.0, partial(bytes, lines)), columns, 0)[0]
        return None

    def _data_length(self, tail: bytes, growing: bool, *, whole: bool) -> int:
        """How much of the file's end is data, and not blank or half written."""
        if growing:
            end = whole_records(tail) if whole else tail.rfind(b"\n") + 1
            self.unfinished = bool(tail[end:].strip())
            return end
        padding = b" \r\n\x1a" + self._dialect.separator.encode()
        last = tail.rfind(b"\n", 0, len(tail.rstrip(padding + b"`"))) + 1
        lines = tail[last:].splitlines(keepends=True)
        while lines and lines[-1].strip(padding) in (b"", b"```"):
            lines.pop()
        return last + sum(map(len, lines))

    def _blocks(self) -> Iterator[Block]:
        blocks = self._read_blocks()
        block = next(blocks, None)
        with ThreadPoolExecutor(1) as pool:  # the next block is read while this one is parsed
            while block:
                coming = pool.submit(next, blocks, None) if block.done < 1 else None
                yield block
                block = coming.result() if coming else None

    def _read_blocks(self) -> Iterator[Block]:
        # Each column costs a fixed time per chunk, so wide tables take larger ones.
        usual = CHUNK_BYTES * min(1 + len(self.columns) // 100, 4)
        # Memory goes by rows as much as by bytes, so very short lines take smaller ones.
        usual = min(usual, math.ceil(CHUNK_ROWS * self._line_bytes))
        at, size = self._start, min(usual, _FIRST_BYTES)
        while at < self._end:
            is_last = at + size >= self._end
            block = self._read(at, self._end - at if is_last else self._to_line_end(at, size))
            length = len(block) if is_last else whole_records(block)
            if length:
                done = (at + length - self._start) / (self._end - self._start)
                yield Block(block[:length], done, partial(self._read, at, length))
                at, size = at + length, usual
            elif size < LONGEST_LINE_BYTES:
                size *= 2
            else:
                raise long_line(self._dialect.file)

    def _to_line_end(self, at: int, size: int) -> int:
        """A little less than `size`, so that a block seldom has to be cut, and so copied."""
        near = min(size, 4096)
        return size - near + (self._read(at + size - near, near).rfind(b"\n") + 1 or near)

    def _read(self, at: int, length: int) -> bytes:
        with os_errors(self._dialect.file, "read"), self._open() as file:
            file.seek(at)
            block = file.read(length)
        if len(block) < length:
            raise DecibanError("the file shrank while it was being read", file=self.name)
        return block


def long_line(name: str) -> DecibanError:
    what = f"a row is over the limit of {LONGEST_LINE_BYTES >> 20} MB, so this is not a table"
    return DecibanError(what, file=name)


def _rest_of_line(file: IO[bytes], name: str) -> bytes:
    line = file.readline(LONGEST_LINE_BYTES)
    if len(line) == LONGEST_LINE_BYTES:
        raise long_line(name)
    return line
