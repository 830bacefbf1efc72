"""One column from any library, as numbers, text or coded levels, with as few copies as possible.

A `Column` is a NumPy array, a Polars series, an Arrow array or `Coded`. Arrow data
reaches NumPy through Polars, because PyArrow's own conversion imports pandas.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from deciban.core.arrays import Floats, Integers
from deciban.core.hashing import text_keys
from deciban.tables.cells import cell_text, is_missing, level_text, number_cell
from deciban.tables.factorizing import GOLDEN_MULTIPLIER, PROBED_ROWS, factorize

Kind: TypeAlias = Literal["number", "date", "category"]
Column: TypeAlias = Any

_FEW_ROWS = 64  # below this, plain Python beats a call into a dataframe library
_NUMPY_KINDS: dict[str, Kind] = {"b": "category", "M": "date", **dict.fromkeys("fium", "number")}


class Categories(NamedTuple):
    """The distinct levels of a column, None being missing, and each row's index into them."""

    levels: list[str | None]
    codes: Integers


@dataclass(frozen=True)
class Coded:
    """Text as a dictionary, and codes that are null where missing. Some values may not occur."""

    values: pl.Series
    codes: pl.Series
    kind: Kind | None  # "category" for a pandas categorical; None for Parquet's plain text
    ordered: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice) -> "Coded":
        return replace(self, codes=self.codes[rows])


def stated_kind(column: Column) -> Kind | None:
    """The kind that a column's own type states; None for text, which has to be read."""
    if isinstance(column, Coded):
        return column.kind
    if isinstance(column, np.ndarray):
        return _NUMPY_KINDS.get(column.dtype.kind)
    if not isinstance(column, pl.Series):
        if hasattr(column.type, "index_type"):
            return "category"  # an Arrow dictionary
        return None if _is_arrow_text(column) else stated_kind(as_series(column[:0]))
    if isinstance(dtype := column.dtype, pl.String | pl.Null):
        return None
    if dtype in (pl.Date, pl.Datetime):
        return "date"
    return "number" if dtype.is_numeric() or dtype == pl.Duration else "category"


def is_duration(column: Column) -> bool:
    if isinstance(column, np.ndarray):
        return bool(column.dtype.kind == "m")
    if isinstance(column, pl.Series):
        return column.dtype == pl.Duration
    return "duration" in (name := str(getattr(column, "type", ""))) or "interval" in name


def stated_order(column: Column) -> list[str] | None:
    """The levels from low to high, if the column's type gives them an order."""
    if isinstance(column, Coded) and column.ordered:
        levels = column.values.to_list()
    elif isinstance(column, pl.Series) and isinstance(column.dtype, pl.Enum):
        levels = column.dtype.categories.to_list()
    elif getattr(getattr(column, "type", None), "ordered", False):
        levels = _one_chunk(column).dictionary.to_pylist()
    else:
        return None
    return list(dict.fromkeys(filter(None, map(level_text, levels))))


def stated_numbers(column: Column) -> Floats | None:
    """A column of numbers, booleans or dates (in days) as floats; None for any other type."""
    if isinstance(column, np.ndarray):
        if column.dtype.kind in "Mm":
            span = column - np.datetime64(0, "s") if column.dtype.kind == "M" else column
            return np.asarray(span / np.timedelta64(1, "D"))
        return column.astype(np.float64, copy=False) if column.dtype.kind in "fiub" else None
    if isinstance(column, Coded):
        return None
    series = as_series(column)
    if series.dtype in (pl.Date, pl.Datetime, pl.Duration):
        time = series.dt.total_microseconds() if series.dtype == pl.Duration else series.dt.epoch()
        return np.asarray(time.cast(pl.Float64).to_numpy() / 86_400e6)
    if series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null):
        return series.cast(pl.Float64).to_numpy()
    return None


def as_series(column: Column) -> pl.Series:
    """The column in Polars, with its own type where Polars has one and as text otherwise."""
    if isinstance(column, pl.Series):
        return column.alias("")  # Polars takes a name such as ^a$ for a pattern
    if isinstance(column, Coded):
        return column.values.gather(column.codes)
    if holds_objects(column):
        return _text_of(*distinct(column))
    if isinstance(column, np.ndarray) and column.dtype.kind in "Mm":
        return pl.Series(column.astype(f"{column.dtype.kind}8[us]"))
    if isinstance(column, np.ndarray):
        return pl.Series(column, nan_to_null=True)
    from deciban.tables.arrow_types import for_polars

    return pl.Series(for_polars(column))


def holds_objects(column: Column) -> bool:
    """Whether each cell has a type of its own, as in a sheet."""
    return isinstance(column, np.ndarray) and column.dtype.kind == "O"


def as_text(column: Column) -> pl.Series:
    """Each value as `cell_text` gives it."""
    series = as_series(column)
    if isinstance(dtype := series.dtype, pl.String) or dtype.is_integer():
        return series.cast(pl.String)
    if dtype == pl.Float64 and (series.abs().is_between(1e-4, 1e15) | (series == 0)).all():
        return series.cast(pl.String).str.strip_suffix(".0").replace("-0", "0")
    if isinstance(dtype, pl.Datetime) and dtype.time_zone is None:
        moments = series.dt.to_string("%Y-%m-%d %H:%M:%S%.6f")
        return moments.str.strip_suffix(".000000").str.strip_suffix(" 00:00:00")
    return _text_of(*distinct(series))


def number_text(column: Column) -> tuple[pl.Series, float]:
    """Text to read numbers from, and the size of the largest cell that was a number already."""
    if not holds_objects(column):
        return as_text(column), np.inf
    values, codes = distinct(column)
    text = pl.Series([number_cell(value) for value in values], dtype=pl.String).gather(codes)
    return text, max((abs(x) for x in values if isinstance(x, float)), default=np.inf)


def first_texts(column: Column, rows: int) -> list[str | None]:
    head = column[:rows]
    if isinstance(head, np.ndarray):
        head = head.tolist() if head.dtype.kind == "U" else head
    elif isinstance(head, pl.Series | Coded) or not _is_arrow_text(head):
        head = as_series(head).to_list()
    else:
        head = head.to_pylist()
    return [value if type(value) is str else number_cell(value) for value in head]


def _is_arrow_text(array: Any) -> bool:
    return str(array.type) in ("string", "large_string")


def _text_of(values: list[Any], codes: Integers) -> pl.Series:
    return pl.Series([cell_text(value) for value in values], dtype=pl.String).gather(codes)


def categories(column: Column) -> Categories:
    values, codes = _encode(column)
    return Categories(*merged([level_text(value) for value in values], codes))


def digests(column: Column) -> NDArray[np.uint64]:
    """A hash of each cell's level, or 0 where it is missing."""
    text = as_text(column)
    if text.str.contains(r"[^ -~]|^ | $").any():
        text = _text_of(*categories(text))
    text = text.str.replace(r"^(-?[0-9]+)\.0+$", "$1").fill_null("")  # as `level_text` does
    return text_keys(text.str.join("").cast(pl.Binary).item(), text.str.len_bytes().to_numpy())


def distinct(column: Column) -> tuple[list[object], Integers]:
    """The values that occur, with None for every sort of missing, and each row's code."""
    values, codes = _encode(column)
    return merged([None if is_missing(value) else value for value in values], codes)


def merged(values: list[Any], codes: Integers) -> tuple[list[Any], Integers]:
    """Give equal values one code. Types count, or True and 1 would be one value."""
    index: dict[tuple[type, object], int] = {}
    recode = [index.setdefault((type(value), value), len(index)) for value in values]
    if len(index) == len(values):
        return values, codes
    return [value for _, value in index], np.array(recode, np.int32).take(codes)


def _encode(column: Column) -> tuple[list[Any], Integers]:
    """Values that all occur but may repeat, and codes."""
    if isinstance(column, Coded) and len(column.values) <= len(column):
        return _with_null(column.values.to_list(), column.codes)
    if isinstance(column, np.ndarray):
        return _encode_numpy(column)
    if isinstance(column, pl.Series | Coded):
        return _encode_polars(as_series(column))
    return _encode_arrow(column)


def _occurring(values: list[Any], codes: Integers) -> tuple[list[Any], Integers]:
    occurs = np.bincount(codes, minlength=len(values)) > 0
    if occurs.all():
        return values, codes
    recode = np.cumsum(occurs, dtype=np.int32) - 1
    return [values[i] for i in np.flatnonzero(occurs)], recode.take(codes)


def _encode_numpy(column: NDArray[Any]) -> tuple[list[Any], Integers]:
    if column.dtype.kind == "O":
        return _encode_objects(column)
    if column.dtype.kind == "b":
        return _occurring([False, True], column.astype(np.intp))
    if column.dtype.kind in "iu" and len(column) and 0 <= column.min() <= column.max() < _FEW_ROWS:
        return _occurring(list(range(_FEW_ROWS)), column.astype(np.intp, copy=False))
    if column.dtype.kind == "U" and len(column) > _FEW_ROWS:
        return _encode_polars(pl.Series(column))
    if column.dtype.kind in "iu" and column.itemsize < 8:
        column = column.astype(np.int64)
    if column.dtype.kind in "fiuMm" and column.itemsize == 8 and len(column) > _FEW_ROWS:
        examples, codes = factorize(column.view(np.uint64) * GOLDEN_MULTIPLIER)
        found = column[examples]
    else:
        found, codes = np.unique(column, return_inverse=True)
    keep_type = column.dtype.kind in "Mm" or column.dtype == np.float32
    return list(found) if keep_type else found.tolist(), codes


def _encode_objects(column: NDArray[np.object_]) -> tuple[list[Any], Integers]:
    """Rows mostly share a few objects, and their addresses hash far faster than their text."""
    if len(column) <= _FEW_ROWS:
        return [_hashable(value) for value in column], np.arange(len(column))
    addresses = np.frombuffer(column.tobytes(), np.uintp)
    probe = addresses[:PROBED_ROWS]
    if len(np.unique(probe)) > len(probe) / 2:
        import pyarrow as pa

        with suppress(pa.ArrowException, UnicodeError):  # raised unless every value is text
            return _encode_arrow(pa.array(column, pa.large_string(), from_pandas=True))
    examples, codes = factorize(addresses * GOLDEN_MULTIPLIER)
    return [_hashable(value) for value in column[examples]], codes


def _hashable(value: object) -> object:
    return str(value) if isinstance(value, list | dict | set | np.ndarray) else value


def _encode_polars(series: pl.Series) -> tuple[list[Any], Integers]:
    if series.dtype == pl.Float32 or (series.dtype == pl.Int64 and not series.has_nulls()):
        return _encode_numpy(series.to_numpy())
    if len(series) <= _FEW_ROWS or series.dtype.is_nested() or series.dtype in (pl.Object, pl.Null):
        return [_hashable(value) for value in series.to_list()], np.arange(len(series))
    # Among a million levels, two share a 64-bit hash once in 40 million tables.
    examples, codes = factorize(series.hash().to_numpy())
    return series[examples].to_list(), codes


def _with_null(values: list[Any], codes: pl.Series) -> tuple[list[Any], Integers]:
    if codes.has_nulls():
        values, codes = [*values, None], codes.cast(pl.Int32).fill_null(len(values))
    return _occurring(values, codes.to_numpy().astype(np.int32, copy=False))


def _encode_arrow(array: Any) -> tuple[list[Any], Integers]:
    import pyarrow as pa

    if _is_arrow_text(array) and len(array) <= _FEW_ROWS:
        return array.to_pylist(), np.arange(len(array))
    if _is_arrow_text(array):
        coded = _one_chunk(array.dictionary_encode(null_encoding="encode"))
        codes = np.frombuffer(coded.indices.buffers()[1], np.int32, len(coded), 4 * coded.offset)
        return coded.dictionary.to_pylist(), codes
    if not pa.types.is_dictionary(array.type):
        return _encode_polars(as_series(array))
    coded = _one_chunk(array)
    return _with_null(coded.dictionary.to_pylist(), pl.Series(coded.indices))


def _one_chunk(array: Any) -> Any:
    if not hasattr(array, "chunks"):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
