"""Reading and writing files: text decoding, size limits, atomic writes and JSON."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from deciban.core.errors import DecibanError

PathLike = str | os.PathLike[str]
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def detect_encoding(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252. Left free to choose, a detector misreads Western files."""
    import chardet

    found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)
    if found["encoding"] is None:
        raise DecibanError("this is not a text file", hint="save it as UTF-8 text")
    return found["encoding"]


def decode(data: bytes) -> str:
    encoding = detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeError:
        raise DecibanError(f"this is not {encoding} text", hint="save it as UTF-8") from None


@contextmanager
def os_errors(path: PathLike, doing: str) -> Iterator[None]:
    """Turn the system's errors into ours. `doing` is `read` or `write`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        raise DecibanError(f"cannot {doing} it: {reason}", file=path) from None


def read_bytes(path: PathLike, limit: int) -> bytes:
    """A whole file, refused without being read if it is over `limit` bytes."""
    with os_errors(path, "read"), Path(path).open("rb") as file:
        data = b"".join(_chunks(file, limit))
    if len(data) > limit:
        raise DecibanError(f"the file is over the limit of {limit / 2**20:g} MB", file=path)
    return data


def _chunks(file: BinaryIO, limit: int) -> Iterator[bytes]:
    while limit >= 0 and (chunk := file.read(2**20)):
        limit -= len(chunk)
        yield chunk


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A scratch path to write to. It takes the place of `path` only if all goes well."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise DecibanError("cannot write it: it is not an ordinary file", file=path)
    if target.exists() and not target.stat().st_mode & 0o222:
        raise DecibanError(
            "cannot write it: it is read-only", hint="choose another name", file=path
        )
    scratch = target.with_name(f".{os.urandom(6).hex()}.{target.name[-100:]}")
    try:
        with os_errors(path, "write"):
            # A file that was private stays private, also while it is being written.
            scratch.touch(target.stat().st_mode & 0o777 | 0o600 if target.exists() else 0o666)
            yield scratch
            with scratch.open("r+b") as file:
                os.fsync(file.fileno())
            scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: PathLike, content: str | bytes) -> None:
    """Write atomically; text as UTF-8."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )


def split_sheet(path: str) -> tuple[str, str | None]:
    """`book.xlsx#Cases` as the file and the sheet. Either may hold a # of its own."""
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises on a name that is too long)
        for at, letter in enumerate(path):
            if letter == "#" and os.path.isfile(path[:at]):  # noqa: PTH113
                return path[:at], path[at + 1 :]
    return path, None


def refuse_overwrite(output: PathLike | None, *inputs: object, noun: str = "an input") -> None:
    """Refuse an output that is one of the inputs under any name, or a part of a folder of them."""
    paths = [os.fspath(source) for source in inputs if isinstance(source, str | os.PathLike)]
    if output and any(_would_replace(Path(output), split_sheet(path)[0]) for path in paths):
        raise DecibanError(
            f"writing here would overwrite {noun}", hint="choose another name", file=output
        )


def _would_replace(output: Path, source: str) -> bool:
    try:
        if source == "-":
            return os.path.samestat(output.stat(), os.fstat(0))
        is_part = output.suffix == ".parquet" and Path(source).resolve() in output.resolve().parents
        return output.samefile(source) or is_part
    except OSError:  # one of them does not exist yet
        return os.path.realpath(output) == os.path.realpath(source)


def jsonable(value: Any) -> Any:
    """Plain JSON data: infinities as `"Infinity"` and `"-Infinity"`, NaN as None."""
    if isinstance(value, float):
        if math.isfinite(value):
            return float(value)
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value is None or isinstance(value, str | int | bytes):
        return value
    if isinstance(value, Mapping):
        return {key: jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return jsonable(value.tolist())


def json_text(value: Any) -> str:
    """Indented, and in ASCII so that it survives any console."""
    import msgspec

    return msgspec.json.format(json.dumps(jsonable(value), allow_nan=False), indent=2) + "\n"
