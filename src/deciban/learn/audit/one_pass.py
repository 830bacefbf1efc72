"""The one pass of an audit: what each batch of rows adds to it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations, permutations
from operator import add
from typing import Any, TypeAlias, TypeVar

import numpy as np

from deciban.core.arrays import Flags, Floats, Integers
from deciban.core.errors import DecibanError, quoted
from deciban.core.names import list_names
from deciban.learn.audit.measures.comparison import ClassComparison, Sampling
from deciban.learn.audit.measures.spread import MOST_CELLS, WeightSpread
from deciban.learn.audit.repeats import BatchScores, RepeatFinder
from deciban.learn.audit.segmenting import Segmenter, check_segment_count, rows_by_segment
from deciban.learn.fit.prepare.census import Census
from deciban.learn.model.classes import check_class_count
from deciban.learn.rows.outcomes import OutcomeReader
from deciban.learn.rows.source import NumberedBatch, RowSource
from deciban.tables import Categories, Kind
from deciban.tables.labels import find_class

K = TypeVar("K")
V = TypeVar("V")

CELLS_IN_ALL = 2_000_000
SEGMENT_SHARE = 10  # a segment keeps apart this many times fewer weights than the whole

Sides = tuple[str, str]
"""A class that was true, and another. Weights are for the one that ranks first."""
Rows: TypeAlias = slice | Integers


@dataclass(frozen=True)
class AuditSums:
    rows: int
    left_out: Counter[str]  # rows, by what they lack
    spreads: Mapping[Any, WeightSpread]
    points: Mapping[Sides, WeightSpread] = field(default_factory=dict)
    arrays: Mapping[Any, Floats] = field(default_factory=dict)  # whatever else a model counts
    segments: Mapping[str, "AuditSums"] = field(default_factory=dict)
    sample: Census | None = None
    sampling: Sampling = field(default_factory=Sampling)
    """Known only at the end of the pass."""

    def __add__(self, other: "AuditSums") -> "AuditSums":
        total = AuditSums(
            self.rows + other.rows,
            self.left_out + other.left_out,
            _merged(self.spreads, other.spreads),
            _merged(self.points, other.points),
            _merged(self.arrays, other.arrays),
            _merged(self.segments, other.segments),
            self.sample and other.sample and self.sample + other.sample,
        )
        check_class_count(sum(isinstance(key, str) for key in total.spreads))
        check_segment_count(len(total.segments))
        return total


Summer: TypeAlias = Callable[[Rows], AuditSums]
"""The sums of some rows of a batch that has been read: all of them as a slice, or a segment's."""
Reader: TypeAlias = Callable[[NumberedBatch, OutcomeReader], tuple[Summer, BatchScores]]


def _merged(one: Mapping[K, V], other: Mapping[K, V]) -> dict[K, V]:
    return {**one, **other} | {k: add(v, other[k]) for k, v in one.items() if k in other}


def comparisons(
    spreads: Mapping[Sides, WeightSpread], names: Sequence[str], sampling: Sampling
) -> list[ClassComparison]:
    """For every two of these classes that both have cases."""
    return [
        ClassComparison(name, rival, spreads[name, rival], spreads[rival, name], sampling)
        for name, rival in combinations(names, 2)
        if (name, rival) in spreads and (rival, name) in spreads
    ]


def class_places(
    part: NumberedBatch, truth: OutcomeReader, labels: Categories, names: Sequence[str]
) -> Integers:
    """Each row's place in `names`, or their number where the class is blank."""
    levels, codes = labels
    place = {name: at for at, name in enumerate(names)}
    index = [
        len(names) if own is None else place.get(find_class(own, names) or "", -1) for own in levels
    ]
    found: Integers = np.array(index).take(codes)
    if found.min(initial=0) < 0:
        row = int(found.argmin())
        raise part.batch.error(
            row,
            truth.label if isinstance(truth.label, str) else None,
            f"{quoted(levels[codes[row]])} is not one of the classes",
            f"write {list_names(names, word='or')}, or leave it blank",
        )
    return found


def most_cells(rows: Rows, classes: int = 2) -> int:
    most = min(MOST_CELLS, CELLS_IN_ALL // (classes * (classes - 1)))
    return most if isinstance(rows, slice) else most // SEGMENT_SHARE


def class_spreads(
    weights: Floats, label: Integers, count: Floats | None, ranks: Mapping[str, int], most: int
) -> dict[Sides, WeightSpread]:
    """From weights of (classes, rows), all against one reference. `ranks` are in that order."""
    names = list(ranks)
    used = label if count is None else np.where(count > 0, label, -1)
    rows = [np.flatnonzero(used == at) for at in range(len(names))]
    spreads = {}
    for true, other in permutations(range(len(names)), 2):
        if len(own := rows[true]):
            first, second = sorted((true, other), key=lambda at: ranks[names[at]])
            db = weights[first].take(own) - weights[second].take(own)
            counts = None if count is None else count[own]
            spreads[names[true], names[other]] = WeightSpread.of(db, counts, most)
    return spreads


def left_out(**lacking: Flags) -> Counter[str]:
    return Counter({what: int(rows.sum()) for what, rows in lacking.items() if rows.any()})


@dataclass(frozen=True)
class AuditPass:
    """The table, and the roles of its columns."""

    source: RowSource
    truth: OutcomeReader
    by: Segmenter | None
    subject: str | None
    is_independent: bool

    def run(self, kinds: Mapping[str, Kind], read: Reader) -> AuditSums:
        """`kinds` are those of the columns that `read` needs. Segments come as they are shown."""
        truth, by, finder = self.truth, self.by, None
        columns = [*kinds, *truth.columns, *([by.column] if by else [])]
        if not self.is_independent:
            finder = RepeatFinder(self.source, truth, kinds, self.subject)
            columns += finder.decoder.aside
        parts = self.source.parts(list(dict.fromkeys(columns)))
        whole = parts.total(partial(_sum_batch, read, truth, by, finder))
        truth.check_length(whole.rows)
        shown = by.shown(whole.segments) if by else {}
        groups: dict[str, AuditSums] = {}
        for label, under in shown.items():
            groups = _merged(groups, {under: whole.segments[label]})
        sampling = in_groups = Sampling(truth.is_survey)
        if finder and whole.sample and whole.sample.used:
            sampling, in_groups = finder.sampling(whole.sample, shown)
        groups = {label: replace(own, sampling=in_groups) for label, own in groups.items()}
        return replace(whole, segments=groups, sampling=sampling)


def _sum_batch(
    read: Reader,
    truth: OutcomeReader,
    by: Segmenter | None,
    finder: RepeatFinder | None,
    part: NumberedBatch,
) -> AuditSums:
    summer, scores = read(part, truth)
    segments = by(part.batch) if by else None
    sums = {label: summer(rows) for label, rows in rows_by_segment(segments)} if segments else {}
    sample = finder.sample(part, scores, segments) if finder else None
    return replace(summer(slice(None)), segments=sums, sample=sample)


def need_two(classes: Iterable[str], otherwise: str = "") -> None:
    if len(found := list(classes)) < 2:
        what = f"every case is {quoted(found[0])}" if found else "no row has a class and a weight"
        raise DecibanError(what, hint="an audit needs cases of two or more classes" + otherwise)
