"""Versioned JSON files: models, plans and monitor state."""

import json
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from deciban.core.errors import DecibanError, located, quoted
from deciban.core.files import PathLike, jsonable, read_bytes, write_file

T = TypeVar("T")


class _Header(msgspec.Struct):
    format: str
    version: int


@dataclass(frozen=True)
class Format(Generic[T]):
    """A kind of stored file. `shape` is the msgspec Struct or dataclass that it holds."""

    name: str
    version: int
    shape: type[T]
    limit: int = 256 * 2**20

    def dumps(self, content: T) -> bytes:
        fields = msgspec.to_builtins(content, builtin_types=(bytes,))  # which may be vast
        data = {"format": self.name, "version": self.version, **fields}
        written = msgspec.json.format(msgspec.json.encode(jsonable(data)), indent=1) + b"\n"
        self._check_size(written, "it could not be opened again, so it was not saved")
        return written

    def loads(self, data: bytes) -> T:
        self._check_size(data)
        try:
            fields = msgspec.json.decode(data.decode(json.detect_encoding(data)))
            self._check(msgspec.convert(fields, _Header))
            del fields["format"], fields["version"]
            # Lax conversion reads "Infinity" back as a float.
            return msgspec.convert(fields, self.shape, strict=False)
        except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
            raise DecibanError(
                f"this is damaged, or is not a {self.name} file: {error}",
                hint="restore it from a copy, or make it again",
            ) from None

    def save(self, path: PathLike, content: T) -> None:
        write_file(path, self.dumps(content))

    def load(self, path: PathLike) -> T:
        with located(file=path):
            return self.loads(read_bytes(path, self.limit))

    def _check_size(self, data: bytes, hint: str | None = None) -> None:
        if len(data) > self.limit:
            what = f"this {self.name} file is over the limit of {self.limit / 2**20:,.3g} MB"
            raise DecibanError(what, hint=hint)

    def _check(self, header: _Header) -> None:
        if header.format != self.name:
            raise DecibanError(f"this is a {quoted(header.format)} file, not a {self.name} file")
        if not 1 <= header.version <= self.version:
            raise DecibanError(
                f"this file has format version {header.version}, and this release reads "
                f"versions 1 to {self.version}",
                hint="if a newer deciban wrote it, upgrade deciban",
            )
