"""The model file: versioned JSON that is checked in full when it is read."""

from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from deciban.core.arrays import Floats
from deciban.core.errors import DecibanError, located
from deciban.core.files import PathLike
from deciban.core.stored import Format
from deciban.learn.model.bins import Bins, LevelBins, NumberBins, PairGrid
from deciban.learn.model.card import Card
from deciban.learn.model.findings import Amount, Decibans, Findings
from deciban.learn.model.limits import MOST_BINS, MOST_SPECIAL
from deciban.learn.model.points_scale import PointsScale
from deciban.learn.model.terms import Term
from deciban.tables import Convention

Group = Annotated[int, msgspec.Meta(ge=0, le=100)]
_DIRECTIONS: dict[int, Any] = {1: "increasing", -1: "decreasing", 0: None}
_DAYS = (-719_162, 2_932_897)  # the years 1 to 9999
LARGEST = float(np.finfo(float).max)


class _Weights(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Lists run over bins. Weights are given for every class but the reference."""

    db: dict[str, list[Decibans]]
    error_db: dict[str, list[Decibans]]
    alone_db: dict[str, list[Decibans]] | None = None
    counts: dict[str, list[Amount]]
    overlap_share: Annotated[float, msgspec.Meta(ge=0, le=1)]


class _Column(_Weights, kw_only=False):
    name: str
    kind: Literal["number", "date", "category"]
    edges: list[float] = []
    special: list[float] = []
    levels: list[str | list[str]] = []
    monotone: Literal["increasing", "decreasing"] | None = None
    written: Convention | None = None


class _Pair(_Weights, kw_only=False):
    name: str
    columns: tuple[str, str]
    groups: tuple[list[Group | None], list[Group | None]]


class StoredModel(msgspec.Struct, forbid_unknown_fields=True):
    target: str
    positive: str
    reference: str
    class_counts: dict[str, Amount]
    prior_db: dict[str, Decibans] | None
    overlap_db: dict[str, Decibans]
    columns: list[_Column]
    pairs: list[_Pair]
    findings: Findings
    scale: PointsScale | None = None


MODEL = Format("deciban-scorecard", 2, StoredModel)


def load_model(source: PathLike | bytes) -> Card:
    """Read a model from its path, or from the bytes of its file."""
    if isinstance(source, bytes):
        return from_stored(MODEL.loads(source))
    with located(file=source):
        return from_stored(MODEL.load(source))


def to_stored(card: Card) -> StoredModel:
    def by_class(values: Floats | None) -> Any:
        if values is None:
            return None
        both = zip(card.classes, values.T.tolist(), strict=True)
        return {name: own for name, own in both if name != card.reference}

    def weights(term: Term[Any]) -> dict[str, Any]:
        return {
            "db": by_class(term.db),
            "error_db": by_class(term.error_db),
            "alone_db": by_class(term.alone_db),
            "counts": dict(zip(card.classes, term.counts.T.tolist(), strict=True)),
            "overlap_share": term.overlap_share,
        }

    return StoredModel(
        card.target,
        card.positive,
        card.reference,
        dict(zip(card.classes, card.class_counts.tolist(), strict=True)),
        by_class(card.chosen_prior_db),
        by_class(card.overlap_db),
        [
            _Column(term.name, term.bins.kind, written=term.written, **_bins(term), **weights(term))
            for term in card.columns
        ],
        [_Pair(term.name, *_grid(card, term.bins), **weights(term)) for term in card.pairs],
        card.findings.plain(),
        card.scale,
    )


def _bins(term: Term[Bins]) -> dict[str, Any]:
    bins = term.bins
    if isinstance(bins, LevelBins):
        return {"levels": [own[0] if len(own) == 1 else list(own) for own in bins.levels]}
    monotone = _DIRECTIONS[term.direction]
    return {"edges": list(bins.edges), "special": list(bins.special), "monotone": monotone}


def _grid(card: Card, grid: PairGrid) -> tuple[Any, Any]:
    names = tuple(card.grid_names(grid))
    sides = [group.tolist() for group in grid.groups]
    return names, tuple([None if g == side[-1] else g for g in side[:-1]] for side in sides)


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise DecibanError(
            f"the model is damaged: {fault}", hint="restore it from a copy, or learn it again"
        )


def from_stored(stored: StoredModel) -> Card:
    classes = tuple(stored.class_counts)
    sides = {stored.positive, stored.reference}
    _require(len(sides) == 2 and sides <= set(classes), "its classes do not agree")
    _require(min(stored.class_counts.values()) > 0, "a class has no cases")
    names = [own.name for own in stored.columns] + [own.name for own in stored.pairs]
    _require(stored.columns and len(set(names)) == len(names), "it has no column, or one twice")
    reader = _Reader(classes, stored.reference)
    columns = tuple(reader.column(own) for own in stored.columns)
    pairs = tuple(reader.pair(own, columns) for own in stored.pairs)
    shares = sum(term.overlap_share for term in (*columns, *pairs))
    _require(abs(shares - 1) < 1e-6, "the terms' shares of the overlap do not add up to 1")
    _require(not stored.scale or len(classes) == 2, "it has points for more than two classes")
    held, sizes = stored.findings.held_out, {term.name: term.bins.size for term in columns}
    for name, counts in held.column_counts.items() if held else ():
        _require(len(counts) == sizes.get(name), "a list does not have one value for each bin")
    return Card(
        stored.target,
        classes,
        classes.index(stored.positive),
        classes.index(stored.reference),
        np.array(list(stored.class_counts.values())),
        columns,
        pairs,
        reader.weights(stored.overlap_db, ()),
        stored.findings,
        None if stored.prior_db is None else reader.weights(stored.prior_db, ()),
        stored.scale,
    )


class _Reader:
    def __init__(self, classes: tuple[str, ...], reference: str) -> None:
        self.classes, self.reference = classes, reference

    def array(self, by_class: dict[str, Any], shape: tuple[int, ...]) -> Floats:
        _require(set(by_class) == set(self.classes), "its classes do not agree")
        fits = all(np.shape(values) == shape for values in by_class.values())
        _require(fits, "a list does not have one value for each bin")
        return np.array([by_class[name] for name in self.classes], float).T.copy()

    def weights(self, by_class: dict[str, Any], shape: tuple[int, ...]) -> Floats:
        _require(self.reference not in by_class, "the reference class has weights")
        return self.array(by_class | {self.reference: np.zeros(shape)}, shape)

    def term(self, name: str, bins: Any, stored: _Weights, direction: int = 0) -> Term[Any]:
        shape = (bins.size,)
        alone = None if stored.alone_db is None else self.weights(stored.alone_db, shape)
        db, error_db = self.weights(stored.db, shape), self.weights(stored.error_db, shape)
        counts = self.array(stored.counts, shape)
        term = Term(name, bins, counts, db, error_db, alone, stored.overlap_share, direction)
        _require(not db[~term.seen[:-1]].any(), "a bin without cases has a weight")
        return term

    def column(self, stored: _Column) -> Term[Bins]:
        direction = next(sign for sign, word in _DIRECTIONS.items() if word == stored.monotone)
        with located(field=stored.name):
            bins = _level_bins(stored) if stored.kind == "category" else _number_bins(stored)
            term = self.term(stored.name, bins, stored, direction)
            return replace(term, written=_written(stored))

    def pair(self, stored: _Pair, columns: tuple[Term[Bins], ...]) -> Term[PairGrid]:
        index = {term.name: at for at, term in enumerate(columns)}
        with located(field=stored.name):
            _require(set(stored.columns) <= set(index), "a pair names an unknown column")
            first, second = (index[name] for name in stored.columns)
            groups = (
                _groups(stored.groups[0], columns[first]),
                _groups(stored.groups[1], columns[second]),
            )
            return self.term(stored.name, PairGrid((first, second), groups), stored)


def _written(stored: _Column) -> Convention:
    """Version 1 kept no convention, and took NA for a level."""
    ends = (stored.edges[0], stored.edges[-1]) if stored.edges else None
    written = stored.written or Convention(span=ends, keep_na=True)
    low, high = written.span or (0, 0)
    bounds = _DAYS if stored.kind == "date" else (-LARGEST, LARGEST)
    _require(bounds[0] <= low <= high <= bounds[1], "the span of its values is impossible")
    return written


def _level_bins(stored: _Column) -> LevelBins:
    levels = tuple((own,) if isinstance(own, str) else tuple(own) for own in stored.levels)
    every = [level for own in levels for level in own]
    _require(
        all(levels) and len(set(every)) == len(every), "a level is in two bins, or a bin empty"
    )
    return LevelBins(levels)


def _number_bins(stored: _Column) -> NumberBins:
    edges, special = tuple(stored.edges), tuple(stored.special)
    rise = all(a < b for own in (edges, special) for a, b in pairwise(own))
    _require(rise and np.isfinite(edges + special).all(), "edges or codes are out of order")
    _require(len(edges) < MOST_BINS and len(special) <= MOST_SPECIAL, "there are too many bins")
    in_range = stored.kind != "date" or all(_DAYS[0] <= day <= _DAYS[1] for day in edges + special)
    _require(in_range, "an edge is not a date")
    return NumberBins(edges, special, stored.kind)


def _groups(stored: list[int | None], column: Term[Bins]) -> Any:
    used = {group for group in stored if group is not None}
    is_whole = used and used == set(range(len(used))) and len(stored) == column.bins.size
    _require(is_whole, "a pair's groups do not fit its columns")
    return np.array([len(used) if group is None else group for group in [*stored, None]])
