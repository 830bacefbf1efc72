"""The one writer: any table, or a table's own columns followed by added ones."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from deciban.core.errors import DecibanError, located
from deciban.core.files import PathLike, atomic_path, refuse_overwrite
from deciban.tables.batch import Batch
from deciban.tables.columns import Column
from deciban.tables.formats.dataframes import as_column
from deciban.tables.inputs import TableLike
from deciban.tables.opening import open_table
from deciban.tables.table import Table
from deciban.tables.writing.parts import Output
from deciban.tables.writing.text import write_stream, write_text

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


def write_table(destination: PathLike | None, frames: TableLike | Iterable[TableLike]) -> int:
    """Write `frames`, one table or its successive parts, and return the number of rows.

    The suffix of `destination` gives the format; None is standard output. A file is replaced
    only once the last row has been written.
    """
    open_whole = partial(open_table, keep_empty_rows=True, totals="keep")
    if not _is_parts(frames):
        table = open_whole(cast(TableLike, frames))
        return write_extended(destination, table, [], ((batch, {}) for batch in table.batches()))
    tables = map(open_whole, cast(Iterable[TableLike], frames))
    first = next(tables, None) or open_table({})

    def parts() -> Iterator[list[Column]]:
        for table in chain([first], tables):
            refuse_overwrite(destination, table.source.path)
            cells = table.read(first.columns).chunk.columns
            yield [cells[table.find(name)] for name in first.columns]

    return _write(destination, Output(first.columns, parts()))


def write_extended(
    destination: PathLike | IO[bytes] | None,
    table: Table,
    names: Sequence[str],
    parts: Iterable[tuple[Batch, Mapping[str, Any]]],
    suffix: str = ".csv",
) -> int:
    """Write a `table`'s own columns unchanged, then the columns `names`; count the rows.

    `parts` gives each batch of all of the table's columns, with the values to add to it.
    `destination` is as for `write_table`, or else an open file, whose format `suffix` gives.
    """
    table.refuse_overwriting(names)
    if isinstance(destination, str | os.PathLike) and destination != "-":
        refuse_overwrite(destination, table.source.path)
        suffix = Path(destination).suffix.lower()
    if suffix == ".xlsx":
        from deciban.tables.writing.sheets import check_fits

        check_fits(table)

    def columns(batch: Batch, added: Mapping[str, Any]) -> list[Column]:
        own = [batch.chunk.columns[name] for name in table.columns]
        return own + [as_column(added[name]) for name in names]

    def at_least_one() -> Iterator[list[Column]]:
        filled = (columns(batch, added) for batch, added in parts)
        yield next(filled, []) or columns(table.read(), dict.fromkeys(names, np.empty(0)))
        yield from filled

    output = Output([*table.columns, *names], at_least_one(), table.source)
    if destination is None or isinstance(destination, str | os.PathLike):
        return _write(destination, output)
    return _write_as(suffix, destination, output)


def _is_parts(given: object) -> bool:
    if isinstance(given, list | tuple):
        return not any(isinstance(row, Mapping) for row in given)
    is_table = isinstance(given, str | bytes | Mapping) or hasattr(given, "shape")
    return isinstance(given, Iterable) and not is_table


def _write(destination: PathLike | None, output: Output) -> int:
    if destination is None or destination == "-":
        sys.stdout.flush()
        return write_stream(sys.stdout.buffer, output)
    suffix = Path(destination).suffix.lower()
    if suffix not in SUFFIXES:
        what = "the name does not say which format to write"
        raise DecibanError(what, hint="end it with .csv, .tsv, .xlsx or .parquet", file=destination)
    with atomic_path(destination) as scratch, scratch.open("wb") as file, located(file=destination):
        return _write_as(suffix, file, output)


def _write_as(suffix: str, file: IO[bytes], output: Output) -> int:
    if suffix == ".xlsx":
        from deciban.tables.writing.sheets import write_workbook

        return write_workbook(file, output)
    if suffix == ".parquet":
        from deciban.tables.writing.parquet import write_parquet

        return write_parquet(file, output)
    return write_text(file, output, suffix)
