"""Spark as a source of rows. The executors run the same functions that a local fit runs.

Everything is DataFrame operations, and a pass is a pure function of its partition, so a task that
is retried changes nothing. One object reaches the driver for each pass.
"""

import logging
import pickle
import re
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any, TypeVar

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql.types import DoubleType, StructField, StructType

from deciban.errors import DecibanError
from deciban.learn.rows import CELLS_AT_ONCE, Part, Rows
from deciban.learn.scoring import Scorer
from deciban.tables import Kind, open_table
from deciban.tables.cells import is_gap

T = TypeVar("T")
U = TypeVar("U")
Batches = Iterable[pa.RecordBatch]
Reader = Callable[[Batches], Iterator[T]]

PARTITION_BITS = 40  # a row's number is its partition's, then its place in that partition
PEEKED_ROWS = 1_000
_PACKED = "packed binary"
_log = logging.getLogger("deciban.spark")


class SparkSource:
    name = None

    def __init__(self, frame: Any, kinds: Mapping[str, str]) -> None:
        if frame.isStreaming:
            raise DecibanError("a stream has no end to learn up to", hint="read it as a table")
        self.frame, self.columns = _by_position(frame), list(frame.columns)
        self.notes: list[str] = []
        head = open_table(dict.fromkeys(self.columns, ()), kinds)  # refuses bad names and kinds
        if len(head.columns) < len(self.columns):
            twice = next(name for name in self.columns if self.columns.count(name) > 1)
            raise DecibanError(f"two columns are named {twice!r}", hint="rename or drop one")
        self.declared = {head.find(name): kind for name, kind in kinds.items()}

    def kinds(self, columns: list[str]) -> dict[str, Kind]:
        """Text that its first rows do not show to be a category takes a pass of its own."""
        found = self._kinds(self.frame.limit(PEEKED_ROWS), columns)
        types = dict(zip(self.columns, self.frame.dtypes, strict=True))
        undecided = [
            name
            for name in columns
            if types[name][1].startswith(("string", "char", "varchar"))
            and name not in self.declared
            and found[name] != "category"
        ]
        found |= self._kinds(self.frame, undecided) if undecided else {}
        return {name: kind or "category" for name, kind in found.items()}

    def _kinds(self, frame: Any, columns: list[str]) -> dict[str, Kind | None]:
        judge = partial(_judge, columns=columns, declared=self.declared)
        return self._tables(frame, columns).total(judge).kinds

    def _tables(self, frame: Any, columns: list[str]) -> "SparkRows[tuple[int, pa.Table]]":
        chosen = frame.select([f"c{self.columns.index(name)}" for name in columns])
        return SparkRows(chosen, partial(_gathered, names=columns))

    def parts(self, columns: list[str]) -> Rows[Part]:
        declared = {name: kind for name, kind in self.declared.items() if name in columns}
        return self._tables(self.frame, columns).map(partial(_part, declared=declared))


@dataclass(frozen=True)
class _Kinds:
    kinds: dict[str, Kind | None]  # None while every value is blank

    def __add__(self, other: "_Kinds") -> "_Kinds":
        both = {name: {kind, other.kinds[name]} - {None} for name, kind in self.kinds.items()}
        return _Kinds(
            {n: "category" if len(k) > 1 else next(iter(k), None) for n, k in both.items()}
        )


def _judge(item: tuple[int, pa.Table], columns: list[str], declared: Mapping[str, str]) -> _Kinds:
    table = open_table(item[1], {name: declared[name] for name in columns if name in declared})
    batch = table.read()

    def is_blank(name: str) -> bool:
        return name not in declared and all(is_gap(x or "") for x in batch.categories(name).levels)

    return _Kinds({
        name: None if kind == "category" and is_blank(name) else kind
        for name, kind in table.kinds().items()
    })  # fmt: skip


def _part(item: tuple[int, pa.Table], declared: Mapping[str, str]) -> Part:
    return Part(item[0], open_table(item[1], declared).read())


def _by_position(frame: Any) -> Any:
    """Spark would read dots and backticks in the user's names as syntax."""
    return frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))


def _gathered(batches: Batches, names: list[str]) -> Iterator[tuple[int, pa.Table]]:
    """Spark's small batches, joined into those of a local fit, each with its first row's number."""
    task = TaskContext.get()
    start, held, rows = (task.partitionId() if task else 0) << PARTITION_BITS, [], 0
    for batch in batches:
        held.append(batch)
        rows += batch.num_rows
        if rows * len(names) >= CELLS_AT_ONCE:
            yield start, pa.Table.from_batches(held).rename_columns(names)
            start, held, rows = start + rows, [], 0
    if rows:
        yield start, pa.Table.from_batches(held).rename_columns(names)


class SparkRows(Rows[T]):
    """`read` turns the Arrow batches of one partition of `frame` into items."""

    def __init__(self, frame: Any, read: Reader[T], kept_by: object = None) -> None:
        self.frame, self.read, self.kept_by = frame, read, kept_by

    def map(self, function: Callable[[T], U], *, keep: bool = False) -> "SparkRows[U]":
        """With `keep`, Spark caches the results for as long as they can be asked for."""
        read = partial(_mapped, self.read, function)
        if not keep:
            return SparkRows(self.frame, read, self)
        cached = self.frame.mapInArrow(partial(_packed, read), _PACKED).persist()
        rows: SparkRows[U] = SparkRows(cached, _unpacked)
        weakref.finalize(rows, _release, cached).atexit = False
        return rows

    def total(self, function: Callable[[T], U]) -> U:
        """Sums by partition, then by 64 MB or so of those sums, then in one task."""
        started, merge = time.perf_counter(), partial(_packed, partial(_summed, _unpacked))
        each = partial(_summed, partial(_mapped, self.read, function))
        partials = self.frame.mapInArrow(partial(_packed, each), _PACKED)
        merged = partials.hint("rebalance").mapInArrow(merge, _PACKED)
        found = merged.repartition(1).mapInArrow(merge, _PACKED).collect()
        if not found:
            raise DecibanError("the table has no rows")
        size, seconds = len(found[0][0]), time.perf_counter() - started
        _log.info("a job took %.1f s and sent %d bytes to the driver", seconds, size)
        total: U = _opened(found[0][0])
        return total


def _release(cached: Any) -> None:
    with suppress(Exception):  # the session may have been stopped, which frees it too
        cached.unpersist()


def _mapped(read: Reader[T], function: Callable[[T], U], batches: Batches) -> Iterator[U]:
    return map(function, read(batches))


def _summed(read: Reader[T], batches: Batches) -> Iterator[T]:
    """One sum, or nothing from an empty partition."""
    items = read(batches)
    for first in items:
        yield reduce(add, items, first)


def _packed(read: Reader[Any], batches: Batches) -> Iterator[pa.RecordBatch]:
    """Bad input travels as a value: raised here, it would be retried and buried in a Java trace."""

    def row(item: object) -> pa.RecordBatch:
        return pa.record_batch({"packed": pa.array([pickle.dumps(item, 5)], pa.binary())})

    try:
        yield from map(row, read(batches))
    except DecibanError as error:
        yield row(_without_row(error))
        for _ in batches:  # Spark expects its input to be read
            pass


def _unpacked(batches: Batches) -> Iterator[Any]:
    return (_opened(cell.as_buffer()) for batch in batches for cell in batch.column(0))


def _opened(packed: Any) -> Any:
    item = pickle.loads(packed)
    if isinstance(item, DecibanError):
        raise item
    return item


def _without_row(error: DecibanError) -> DecibanError:
    """A row's place in a batch means nothing to the owner of a distributed table."""
    return DecibanError.of(
        p._replace(field=re.sub(r"^row \d+(, |$)", "", p.field or "") or None)
        for p in error.problems
    )


def score_spark(scorer: Scorer, frame: Any) -> Any:
    """The frame with the scorer's columns added, lazily."""
    names = list(frame.columns)
    needed = {name: names.index(name) for name in scorer.check(names)}
    added = {name.lower() for name in scorer.names}  # Spark ignores the case of names
    taken = {name.lower() for name in names} & added
    scorer.refuse_overwriting([name for name in scorer.names if name.lower() in taken])
    plain = _by_position(frame)
    fields = [StructField(f"added{at}", DoubleType()) for at in range(len(scorer.names))]
    schema = StructType([*plain.schema.fields, *fields])
    return plain.mapInArrow(partial(_scored, scorer, needed), schema).toDF(*names, *scorer.names)


def _scored(
    scorer: Scorer, needed: Mapping[str, int], batches: Batches
) -> Iterator[pa.RecordBatch]:
    for batch in filter(len, batches):
        own = pa.record_batch({name: batch.column(at) for name, at in needed.items()})
        try:
            added = scorer(open_table(own).read()).added
        except DecibanError as error:
            raise _without_row(error) from None
        for at, values in enumerate(added.values()):
            batch = batch.append_column(f"added{at}", pa.array(values))
        yield batch
