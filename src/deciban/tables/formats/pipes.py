"""CSV and TSV from a pipe, whose lines come once."""

import codecs
import io
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from deciban.core.errors import DecibanError
from deciban.tables.formats.decoding import Decoder
from deciban.tables.formats.delimited import whole_records
from deciban.tables.formats.signatures import refuse_other_files
from deciban.tables.formats.text_files import LONGEST_LINE_BYTES, Block, Text, long_line

# Only the next line shows whether one of these is a heading or a value.
_UNDECIDED = (b"", b"y", b"n", b"t", b"f")


class Pipe(Text):
    """Gives whatever whole lines have arrived, without waiting for more."""

    repeatable = False

    def __init__(self, name: str, stream: io.BufferedIOBase, encoding: str | None) -> None:
        first = stream.read1(1 << 20)
        refuse_other_files(first)
        decoder = Decoder(encoding, first)
        arriving: Iterable[bytes] = chain([first], iter(partial(stream.read1, 1 << 20), b""))
        if decoder.is_wide:
            arriving = map(
                str.encode, codecs.iterdecode(arriving, decoder.encoding or "", "replace")
            )
        self._arrivals, head = _whole_lines(arriving, name), b""
        while head.strip().lower() in _UNDECIDED and (lines := next(self._arrivals, None)):
            head += lines
        super().__init__(name, head, decoder, keep_empty_rows=False)
        self._waiting, self._is_spent = head[self._start :], False

    def _blocks(self) -> Iterator[Block]:
        if self._is_spent:
            hint = "open it with open_table, which keeps a copy"
            raise DecibanError("a stream's rows come only once", hint=hint, file=self.name)
        waiting, self._waiting = self._waiting, b""
        for lines in filter(None, chain([waiting], self._arrivals)):
            yield Block(lines, 0.0, partial(bytes, lines))
        self._is_spent = True


def _whole_lines(arriving: Iterable[bytes], name: str) -> Iterator[bytes]:
    pending = b""
    for arrived in arriving:
        pending += arrived
        if end := whole_records(pending):
            yield pending[:end]
            pending = pending[end:]
        elif len(pending) > LONGEST_LINE_BYTES:
            raise long_line(name)
    if pending:
        yield pending
