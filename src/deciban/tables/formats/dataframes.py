"""Tables that Python already holds: dataframes, lazy queries, mappings and arrays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from deciban.core.errors import DecibanError
from deciban.tables.cells import cell_text
from deciban.tables.columns import Coded, Column, stated_kind
from deciban.tables.formats.source import Chunk, Source, Streamed, counted_from

_Extend: TypeAlias = Callable[[Mapping[str, Any]], Any]
_Parts: TypeAlias = Callable[[list[int], int], Iterable[Sequence[Column]]]
"""Gives the columns at some positions, so many rows at a time."""


class Frame(Source):
    """Columns in memory, fetched by position only when they are wanted."""

    def __init__(
        self, labels: Iterable[object], rows: int, fetch: Callable[[int], Column], extend: _Extend
    ) -> None:
        super().__init__(None, [str(label) for label in labels])
        self.rows = self.estimated_rows = self._rows = rows
        self._fetch, self.extended = cache(fetch), extend

    def chunks(self, columns: Sequence[str]) -> Iterator[Chunk]:
        cells = self._cells(columns)
        is_text = self._rows > 1 and not any(map(stated_kind, cells.values()))
        may_repeat = is_text and not self.is_all_data and self._is_all_text()
        widen = partial(self._cells, self.columns) if may_repeat else None
        yield Chunk(cells, self._rows, 1.0, counted_from(None, 0), widen)

    def _cells(self, columns: Sequence[str]) -> dict[str, Column]:
        position = {name: i for i, name in enumerate(self.columns)}
        return {name: self._fetch(position[name]) for name in columns}

    def _is_all_text(self) -> bool:
        return not any(stated_kind(self._fetch(j)) for j in range(len(self.columns)))


class _Query(Streamed):
    """A query that is run again, for the wanted columns only, on every pass."""

    def __init__(self, names: Sequence[str], parts: _Parts, extend: _Extend) -> None:
        super().__init__(None, names)
        self._parts, self.extended = parts, extend

    def _chunks(self, columns: Sequence[str], size: int) -> Iterator[Chunk]:
        start, positions = 0, [self.columns.index(name) for name in columns] or [0]
        for part in self._parts(positions, size):
            cells = dict(zip(columns, part, strict=False))
            yield Chunk(cells, len(part[0]), 0.0, counted_from(None, start))
            start += len(part[0])


def _lazy_frame(query: pl.LazyFrame) -> _Query:
    def parts(positions: list[int], rows: int) -> Iterable[Sequence[Column]]:
        frames = query.select(pl.nth(positions)).collect_batches(chunk_size=rows)
        return (frame.get_columns() for frame in frames)

    def extend(added: Mapping[str, Any]) -> pl.LazyFrame:
        return query.collect().hstack(pl.DataFrame(dict(added))).lazy()

    return _Query(query.collect_schema().names(), parts, extend)


def _relation(relation: Any) -> _Query:
    def parts(positions: list[int], rows: int) -> Iterable[Sequence[Column]]:
        wanted = relation.project(", ".join(f"#{at + 1}" for at in positions))
        return (part.columns for part in wanted.to_arrow_reader(rows))

    def extend(added: Mapping[str, Any]) -> Any:
        import duckdb

        return duckdb.from_arrow(_arrow_with(relation.to_arrow_table(), added))

    return _Query(relation.columns, parts, extend)


def frame_source(data: Any) -> Source:
    """The source for anything that is not a file. No library is imported to recognise it."""
    if isinstance(data, Mapping):
        return _mapping(data)
    if isinstance(data, pl.DataFrame):
        return _polars(data)
    if isinstance(data, pl.LazyFrame):
        return _lazy_frame(data)
    if hasattr(data, "iloc"):
        return _pandas(data) if data.ndim == 2 else _mapping(dict(data.items()))
    if hasattr(data, "to_arrow_reader"):
        return _relation(data)
    if hasattr(data, "__arrow_c_stream__") and not isinstance(data, pl.Series):
        return _arrow(data)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return _mapping({f"x{i}": column for i, column in enumerate(data.T)})
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        names = {name: None for row in data for name in row}
        return _mapping({name: [row.get(name) for row in data] for name in names})
    hint = "give a path, a dataframe, or a mapping from column names to values"
    raise DecibanError(f"a {type(data).__name__} is not a table", hint=hint)


def _polars(frame: pl.DataFrame) -> Frame:
    fetch = frame.get_columns().__getitem__
    return Frame(frame.columns, len(frame), fetch, lambda added: frame.hstack(pl.DataFrame(added)))


def _pandas(frame: Any) -> Frame:
    def extend(added: Mapping[str, Any]) -> Any:
        import pandas as pd

        new = {
            name: values.to_pandas().array if isinstance(values, pl.Series) else values
            for name, values in added.items()
        }
        return pd.concat([frame, pd.DataFrame(new, index=frame.index, copy=False)], axis=1)

    labels = frame.columns.tolist()
    return Frame(labels, len(frame), lambda i: _pandas_column(frame[labels[i]]), extend)


def _pandas_column(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype):
        return series.to_numpy()
    array = series.array
    if hasattr(array, "categories"):
        levels = pl.Series([*map(cell_text, array.categories), None], dtype=pl.String)
        return Coded(
            levels, pl.Series(array.codes.astype(np.int32) % len(levels)), "category", array.ordered
        )
    if hasattr(array, "tz_convert"):
        return array.tz_convert(None).to_numpy()
    if hasattr(array, "to_timestamp"):
        return array.to_timestamp().to_numpy()
    if hasattr(array, "__arrow_array__") and series.dtype.name.split("[")[0] != "interval":
        return array.__arrow_array__()
    return _sequence(series.tolist())


def _arrow(data: Any) -> Frame:
    import pyarrow as pa

    table = data if isinstance(data, pa.Table | pa.RecordBatch) else pa.table(data)
    return Frame(table.column_names, len(table), table.column, lambda a: _arrow_with(table, a))


def _arrow_with(table: Any, added: Mapping[str, Any]) -> Any:
    for name, values in added.items():
        table = table.append_column(name, pl.Series(values).to_arrow())
    return table


def _mapping(data: Mapping[Any, Any]) -> Frame:
    columns = [as_column(values) for values in data.values()]
    lengths = [len(column) for column in columns]
    if len(set(lengths)) > 1:
        names = list(data)
        short, long = lengths.index(min(lengths)), lengths.index(max(lengths))
        raise DecibanError(
            f"column {names[short]!r} has {lengths[short]:,} values, "
            f"but {names[long]!r} has {lengths[long]:,}",
            hint="give every column one value for each row",
        )

    indexes = [values.index for values in data.values() if hasattr(values, "iloc")]
    if not all(index.equals(indexes[0]) for index in indexes[1:]):
        what = "the columns have different pandas indexes, so it is unclear how their rows pair up"
        raise DecibanError(what, hint="align them first, or pass arrays to pair them by position")

    def extend(added: Mapping[str, Any]) -> dict[Any, Any]:
        one_row = not any(map(_is_column, data.values()))
        new = {name: np.asarray(values) for name, values in added.items()}
        return {**data, **{k: own.item(0) if one_row else own for k, own in new.items()}}

    return Frame(data, max(lengths, default=0), columns.__getitem__, extend)


def _is_column(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, (str, bytes))


def as_column(values: Any) -> Column:
    if type(values) in (float, str):  # one row's value, which scoring meets most
        return np.array([values], float if type(values) is float else object)
    if not _is_column(values):
        return _sequence([values])
    if hasattr(values, "iloc"):
        return _pandas_column(values)
    is_vector = isinstance(values, np.ndarray) and values.ndim == 1
    if is_vector or isinstance(values, pl.Series) or hasattr(values, "to_pylist"):
        return values
    return _sequence(list(values))


def _sequence(values: list[Any]) -> Column:
    types = set(map(type, values))
    if types == {int} or types == {bool}:
        return np.array(values)
    if types <= {int, float, type(None)}:
        return np.array(values, np.float64)
    return np.fromiter(values, object, len(values))
