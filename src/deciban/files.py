"""Reading and writing files: text decoding, size limits, atomic writes and JSON."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deciban.errors import DecibanError

PathLike = str | os.PathLike[str]
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes) -> str:
    """Text from UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    # Whatever decodes is a reading, and the first in our order wins: ranked by how plausible
    # their text looks, some UTF-8 files lose to Windows-1252.
    readings = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not readings:
        raise DecibanError("this is not a text file", hint="save it as UTF-8 text")
    return str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding)))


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


def _chunks(file: Any, limit: int) -> Iterator[bytes]:
    while limit >= 0 and (chunk := file.read(2**20)):
        limit -= len(chunk)
        yield chunk


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A scratch path to write to. It takes the place of `path` only if all goes well."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise DecibanError("cannot write it: it is not an ordinary file", file=path)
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


def refuse_overwrite(output: PathLike | None, *inputs: PathLike | None) -> None:
    """Refuse an output path that is one of the inputs."""
    if output and any(
        source and Path(source).resolve() == Path(output).resolve() for source in inputs
    ):
        raise DecibanError(
            "writing here would overwrite an input", hint="choose another name", file=output
        )


def jsonable(value: Any) -> Any:
    """Plain JSON data: infinities as `"Infinity"` and `"-Infinity"`, NaN as None."""
    if isinstance(value, float):
        if math.isfinite(value):
            return float(value)
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value is None or isinstance(value, str | int):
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
