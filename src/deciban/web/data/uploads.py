"""Uploaded files. They are held in memory under random tokens, so they end with the server."""

import threading
from contextlib import suppress
from functools import lru_cache
from secrets import token_urlsafe

from deciban.core.errors import DecibanError, located
from deciban.core.files import decode
from deciban.core.formatting import printable
from deciban.tables import HeldFile, open_table
from deciban.tables.inputs import Reading
from deciban.web import limits
from deciban.web.data.preview import Preview
from deciban.web.fields import Fields

MOST_READINGS = 2
_GZIP = b"\x1f\x8b"


class Upload:
    """`name` is only for messages: it is never used as a path."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data
        self.file = HeldFile(data, name)
        self.outline = lru_cache(MOST_READINGS)(self._outline)

    def text(self) -> str:
        with located(file=self.name):
            return decode(self.data)

    def sheets(self) -> list[str]:
        with suppress(DecibanError):  # Its outline meets the same mistake.
            return self.file.sheets
        return []

    def _outline(self, sheet: str, encoding: str, keep_empty_rows: bool) -> Preview:
        if self.data.startswith(_GZIP):  # Its size is not known until it has been unpacked.
            raise DecibanError("the file is compressed", hint="unpack it first", file=self.name)
        reading: Reading = {"sheet": sheet or None, "encoding": encoding or None}
        return Preview(open_table(self.file, keep_empty_rows=keep_empty_rows, **reading))


class Uploads:
    """The least recently used go first when there are too many."""

    def __init__(self) -> None:
        self._held: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def add(self, name: str, data: bytes) -> str:
        token, held = token_urlsafe(16), self._held
        with self._lock:
            held[token] = Upload(printable(name)[:200] or "upload", data)
            while (
                len(held) > limits.MAX_HELD_UPLOADS
                or sum(len(upload.data) for upload in held.values()) > limits.MAX_HELD_BYTES
            ):
                del held[next(iter(held))]
        return token

    def find(self, token: str) -> Upload | None:
        with self._lock:
            if token in self._held:
                self._held[token] = self._held.pop(token)
            return self._held.get(token)

    def get(self, fields: Fields, name: str) -> Upload:
        """The upload that a field names."""
        if upload := self.find(fields[name]):
            return upload
        raise DecibanError("the file is no longer held", hint="choose it again", field=name)
