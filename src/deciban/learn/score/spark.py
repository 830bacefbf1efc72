"""Scoring a Spark DataFrame where it lies."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark.sql.types import DoubleType, LongType, StringType, StructField, StructType

from deciban.learn.rows.source import PEEKED_ROWS, NumberedBatch
from deciban.learn.rows.spark import ArrowBatches, SparkSource, by_position, without_row
from deciban.learn.score.scorer import Scorer
from deciban.learn.score.unseen import Unseen, lost_columns, refuse_lost
from deciban.tables import TableLike, open_table
from deciban.tables.scored import refuse_taken

_TYPES = {float: DoubleType(), int: LongType(), str: StringType()}


def score_spark(scorer: Scorer, frame: Any) -> TableLike:
    """The frame with the scorer's columns added, lazily, after a look at its first rows."""
    names = list(frame.columns)
    needed = {name: names.index(name) for name in scorer.check(names)}
    taken = {name.lower() for name in names}  # Spark ignores the case of names
    refuse_taken(scorer.names, [name for name in scorer.names if name.lower() in taken])
    plain = by_position(frame)
    if not scorer.allow_unseen and not frame.isStreaming:
        _refuse_lost(scorer, frame, list(needed))
    fields = [
        StructField(f"added{at}", _TYPES[own]) for at, own in enumerate(scorer.types.values())
    ]
    schema = StructType([*plain.schema.fields, *fields])
    scored = plain.mapInArrow(partial(_scored, scorer, needed), schema)
    named: TableLike = scored.toDF(*names, *scorer.names)
    return named


def _refuse_lost(scorer: Scorer, frame: Any, needed: list[str]) -> None:
    """The first rows clear nearly every table. Only one that they do not clear takes a pass."""

    def unseen(rows: Any) -> Unseen:
        source = SparkSource(rows, {})
        source.expect(scorer.conventions)
        return source.parts(needed).total(partial(_unseen, scorer))

    head = frame.limit(PEEKED_ROWS)
    if not head.isEmpty() and lost_columns(scorer.card, unseen(head)):
        refuse_lost(scorer.card, unseen(frame))


def _unseen(scorer: Scorer, part: NumberedBatch) -> Unseen:
    return scorer.count_unseen(scorer.codes(part.batch))


def _scored(
    scorer: Scorer, needed: Mapping[str, int], batches: ArrowBatches
) -> Iterator[pa.RecordBatch]:
    for batch in filter(len, batches):
        own = pa.record_batch({name: batch.column(at) for name, at in needed.items()})
        with without_row():
            table = open_table(own, keep_empty_rows=True, totals="keep")
            scorer.expect(table)
            added = scorer.added(scorer.codes(table.read()))
        for at, values in enumerate(added.values()):
            is_text = isinstance(values, pl.Series)
            column = pl.Series(values).to_arrow().cast(pa.string()) if is_text else pa.array(values)
            batch = batch.append_column(f"added{at}", column)
        yield batch
