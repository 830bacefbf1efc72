"""Parquet files and folders of them, a bounded number of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from deciban.core.errors import DecibanError
from deciban.tables.arrow_types import stored_intervals, with_periods_as_dates
from deciban.tables.columns import Coded
from deciban.tables.formats.source import Chunk, Streamed, counted_from

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())


class Part(NamedTuple):
    """One file, and the columns that the `key=value` folders above it hold constant."""

    name: str
    open: Callable[[], Path | IO[bytes]]
    constants: dict[str, str | None]


def parts_in(folder: Path) -> list[Part]:
    parts = []
    for path in sorted(folder.rglob("*")):
        steps = path.relative_to(folder).parts
        if path.suffix.lower() in (".parquet", ".pq") and not any(s[0] in "._" for s in steps):
            pairs = (unquote(step).split("=", 1) for step in steps[:-1] if "=" in step)
            constants = {key: None if value == _NULL_PARTITION else value for key, value in pairs}
            if path.is_file():
                parts.append(Part(str(path), path.resolve, constants))
    if not parts:
        raise DecibanError("this folder holds no Parquet files", hint="name the table itself")
    return parts


class Parquet(Streamed):
    def __init__(self, name: str, parts: list[Part]) -> None:
        self._parts = parts
        self._schemas, rows = [], 0
        for part in parts:
            with _reading(part), _opened(part) as file:
                self._schemas.append(file.schema_arrow)
                rows += file.metadata.num_rows
        names = [_names(part, schema) for part, schema in zip(parts, self._schemas, strict=True)]
        super().__init__(name, names[0])
        for part, own in zip(parts, names, strict=True):
            if differing := set(own) ^ set(self.columns):
                raise DecibanError(
                    f"only one of this file and {parts[0].name} has the column {min(differing)!r}",
                    hint="keep one table in each folder",
                    file=part.name,
                )
        self.rows = self.estimated_rows = self._rows = rows

    def _chunks(self, columns: Sequence[str], size: int) -> Iterator[Chunk]:
        read = 0
        for part, schema in zip(self._parts, self._schemas, strict=True):
            start = 0
            for batch in _batches(part, schema, [c for c in columns if c in schema.names], size):
                rows = batch.num_rows
                cells = {c: _column(batch, schema, part, c) for c in columns}
                read += rows
                yield Chunk(cells, rows, read / self._rows, counted_from(part.name, start))
                start += rows


def _opened(part: Part, **options: Any) -> Any:
    # In nanoseconds, Spark's timestamps would wrap round after the year 2262.
    return pq.ParquetFile(part.open(), coerce_int96_timestamp_unit="us", **options)


def _names(part: Part, schema: Any) -> list[str]:
    own = [name for name in schema.names if not name.startswith("__index_level_")]
    return own + [key for key in part.constants if key not in own]


def _batches(part: Part, schema: Any, columns: list[str], size: int) -> Iterator[Any]:
    # Text is stored coded; keeping it so saves hashing every row again.
    text = [name for name in columns if schema.field(name).type in _TEXT_TYPES]
    options = {"read_dictionary": text, "buffer_size": 1 << 20, "pre_buffer": False}
    with _reading(part), _opened(part, **options) as file:
        intervals = {own.path for own in file.schema if own.converted_type == "INTERVAL"}
        for batch in file.iter_batches(size, columns=columns):
            for name in intervals.intersection(columns):
                at = batch.schema.get_field_index(name)
                batch = batch.set_column(at, name, stored_intervals(batch.column(at)))
            yield batch


def _column(batch: Any, schema: Any, part: Part, name: str) -> Any:
    if name not in schema.names:
        return pl.repeat(part.constants[name], batch.num_rows, dtype=pl.String, eager=True)
    column = batch.column(name)
    if schema.field(name).type in _TEXT_TYPES:
        return Coded(pl.Series(column.dictionary), pl.Series(column.indices), None)
    return with_periods_as_dates(column, schema.field(name))


@contextmanager
def _reading(part: Part) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise DecibanError(
            f"this Parquet file cannot be read ({str(error).strip()})",
            hint="it may be cut short or damaged: write it again",
            file=part.name,
        ) from error
