"""Which columns are ids, and the bins of the others."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, sum_by
from deciban.core.errors import DecibanError, located, quoted
from deciban.core.names import match_name
from deciban.core.notation.censored import limit_of
from deciban.learn.fit.inputs import BINS
from deciban.learn.fit.prepare.binning import Binning
from deciban.learn.fit.prepare.census import Census, Levels
from deciban.learn.fit.prepare.decoding import MOST_LEVELS
from deciban.learn.fit.prepare.drawn import Distinct, Drawn
from deciban.learn.model.bins import Bins, LevelBins, NumberBins
from deciban.stats.logistic.ranges import quantile_edges, range_medians
from deciban.tables import Convention, Kind
from deciban.tables.ids import ID_SHARE, names_id
from deciban.tables.labels import answer_of, natural_order

FEWEST_FOR_ID = 10
FEWEST_FOR_RUN = 30


class BinnedColumn(NamedTuple):
    name: str
    bins: Bins
    typical: Floats  # the median of each range
    counts: Floats  # by code: exact for levels, estimated from the sample for numbers
    direction: int


def find_ids(
    kinds: Mapping[str, Kind], census: Census, drawn: Drawn, binning: Binning, cases: Floats
) -> list[str]:
    """The columns that only tell cases apart. Each row of the sample is `cases` cases."""
    most_values = census.rows if len(kinds) > 1 else 0  # a lone column is what the user means
    return [
        name
        for name, kind in kinds.items()
        if name not in drawn.values
        or (
            name not in binning.declared
            and kind != "date"
            and _is_id(name, drawn.columns[name], cases, most_values)
        )
    ]


def _is_id(name: str, column: Distinct, cases: Floats, rows: int) -> bool:
    """Text that hardly repeats, whole numbers that run on, or either when named as an id."""
    if (distinct := np.count_nonzero(column.filled)) < FEWEST_FOR_ID:
        return False
    if column.is_number:
        numbers = np.asarray(column.values)[column.filled]
        if (numbers != np.floor(numbers)).any():
            return False
    filled = cases[column.filled.take(column.codes)]
    if names_id(name) and distinct > np.minimum(filled, 1).sum() / 2:
        return True
    if not column.is_number:
        return bool(distinct >= ID_SHARE * filled.sum())
    runs_on = distinct >= FEWEST_FOR_RUN and numbers[-1] / 2 - numbers[0] / 2 < rows
    return bool(runs_on and distinct >= filled.sum() - 0.5)


def bin_columns(
    kinds: Mapping[str, Kind],
    census: Census,
    drawn: Drawn,
    written: Mapping[str, Convention],
    binning: Binning,
) -> list[BinnedColumn]:
    if not kinds:
        raise DecibanError("every column is an id", hint="declare the kind of one that is not")
    return [
        _level_column(name, census.levels[name], binning)
        if kind == "category"
        else _number_column(name, kind, drawn, census, written[name], binning)
        for name, kind in kinds.items()
    ]


def _level_column(name: str, tally: Levels, binning: Binning) -> BinnedColumn:
    known = sorted((level for level in tally if level is not None), key=natural_order)
    if len(known) > MOST_LEVELS:
        known = sorted(sorted(known, key=lambda k: -tally[k])[:MOST_LEVELS], key=natural_order)
    with located(field=BINS.mention() + f" of {name}"):
        given = binning.groups.get(name, ())
        groups = [tuple(match_name(level, known, "level") for level in group) for group in given]
        grouped = Counter(level for group in groups for level in group)
        if twice := [level for level, times in grouped.items() if times > 1]:
            raise DecibanError(f"{quoted(twice[0])} is given twice", hint="put it in one bin")
    if not given and all(answer_of(level) is not None for level in known):
        groups = _by_answer(known, tally)
    else:
        groups += [(level,) for level in known if level not in grouped]
    counts = [*(sum(tally[level] for level in group) for group in groups), tally[None], 0]
    return BinnedColumn(name, LevelBins(tuple(groups)), np.empty(0), np.array(counts, float), 0)


def _by_answer(levels: list[str], tally: Levels) -> list[tuple[str, ...]]:
    """`Yes`, `y` and `positive.` are one answer. The commonest spelling comes first."""
    spellings: dict[bool | None, list[str]] = {}
    for level in levels:
        spellings.setdefault(answer_of(level), []).append(level)
    return [tuple(sorted(own, key=lambda level: -tally[level])) for own in spellings.values()]


def _number_column(
    name: str, kind: Kind, drawn: Drawn, census: Census, written: Convention, binning: Binning
) -> BinnedColumn:
    special = binning.special.get(name, ())
    column, least = drawn.columns[name], drawn.standing.min()
    values, count = np.asarray(column.values), sum_by(column.codes, drawn.standing)
    # The sample may have missed a rare value, such as a flag's ones; the extremes are exact.
    exact = census.numbers[name]
    for end in {exact.low, exact.high}:
        if not np.isnan(end) and end not in values:
            at = values.searchsorted(end)
            values, count = np.insert(values, at, end), np.insert(count, at, least)
    ordinary = np.isfinite(values) & ~np.isin(values, special) if special else np.isfinite(values)
    ordered, cumulative = values[ordinary], np.cumsum(count[ordinary])
    edges = binning.edges.get(name)
    if edges is None:
        most, whole = (
            binning.most_bins,
            kind == "date" or bool((ordered == np.floor(ordered)).all()),
        )
        edges = tuple(quantile_edges(ordered, cumulative, most, whole, exact=written.limits))
        if written.limits and len(ordered) > most > 2:
            edges = _with_limits_apart(edges, ordered)
    bins = NumberBins(edges, special, kind)
    counts = sum_by(bins.codes(values), count, bins.size + 1)
    counts[bins.ranges : -1] = exact.apart
    direction = binning.direction.get(name, 0)
    return BinnedColumn(name, bins, range_medians(ordered, cumulative, edges), counts, direction)


def _with_limits_apart(edges: tuple[float, ...], ordered: Floats) -> tuple[float, ...]:
    """What lay beyond the range of an assay is not the same as a value at its end."""
    low, high = limit_of(ordered[0]), limit_of(ordered[-1])
    first = [low.value] if low and low.side < 0 else edges[:1]
    last = [high.rank] if high and high.side > 0 else edges[-1:]
    return tuple(sorted({*first, *edges[1:-1], *last}))
