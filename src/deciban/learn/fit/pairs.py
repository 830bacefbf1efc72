"""Pairs of columns whose joint weight is not the sum of their own.

Candidates are screened from residual sums on a coarse grid, as in Lou, Caruana, Gehrke and
Hooker, *Accurate intelligible models with pairwise interactions* (2013), but are ranked by the
gain in marginal likelihood that a smooth surface over the grid would bring.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.learn.fit.problem.overlap import COPY
from deciban.learn.model.bins import PairGrid
from deciban.stats.logistic.basis import (
    Basis,
    Shape,
    bounded,
    centred,
    principal,
    random_walk,
    unit,
    variance_gains,
)
from deciban.stats.logistic.newton import Iterate
from deciban.stats.logistic.sums import Cases, Prediction, cell_sums

CANDIDATES = 16
GROUPS = 16  # along each side of a grid
COMPONENTS = 30
CLEAR_GAIN = 5.0  # nats of marginal likelihood
SOME_GAIN = 0.2


@dataclass(frozen=True)
class Side:
    """One column as a pair sees it: its bins merged into a few groups."""

    column: int
    group: Integers  # of each of the column's bins; the unseen are in the last group
    components: Floats  # (groups, components), uncorrelated over rows
    variances: Floats
    surplus: float


class Candidate(NamedTuple):
    grid: PairGrid
    basis: Basis
    gain: float


def screen_pairs(
    estimate: Iterate,
    cases: Cases,
    counts: Sequence[Floats],
    correlation: Floats,
    most: int,
    least: float,
) -> list[Candidate]:
    """The pairs that gain more than `least`, best first. `counts` are by bin, for each column."""
    if not most:
        return []
    sides = _sides(estimate, counts, correlation)
    pairs = list(combinations(sides, 2))
    if not pairs:
        return []
    tables = _tables(pairs, estimate, cases)
    rough = _rough_gains(pairs, tables)
    found = []
    for at in np.argsort(-rough.round(6), kind="stable")[: 2 * most].tolist():
        if rough[at] > least / 3:
            first, second = pairs[at]
            surface = _surface(first, second)
            sums = tables[at, :, : len(first.components), : len(second.components)]
            sums = sums.reshape(len(sums), -1)
            if (gained := gain(surface, sums[1:].T, sums[0])) > least:
                found.append(Candidate(*_term(first, second, surface), gained))
    return sorted(found, key=lambda pair: -round(pair.gain, 6))[:most]


def _sides(estimate: Iterate, counts: Sequence[Floats], correlation: Floats) -> list[Side]:
    design, sides = estimate.design, []
    own = [estimate.weights[design.bins(column + 1)] for column in range(len(counts))]
    for column in _candidates(estimate, own, counts, correlation):
        basis, count = design.bases[column + 1], counts[column]
        group, prior = (
            _range_groups(count, basis.ordered) if basis.ordered else _level_groups(count)
        )
        grouped = sum_by(group, count)
        components = principal(centred(prior, grouped), grouped)
        components[-1] = 0
        variances = grouped @ components**2 / grouped.sum()
        sides.append(Side(column, group, components, variances, basis.surplus))
    return [side for side in sides if len(side.variances)]


def _tables(pairs: list[tuple[Side, Side]], estimate: Iterate, cases: Cases) -> Floats:
    """The information and then each contrast's residual by cell: (pairs, sums, groups, groups)."""
    prediction, starts = Prediction(cases, estimate.weights), estimate.design.bin_starts
    by_row = np.vstack([prediction.information, prediction.contrasts.T @ prediction.residual()]).T
    by_row = np.ascontiguousarray(by_row) if by_row.shape[1] > 2 else by_row
    sides = {side.column: side for pair in pairs for side in pair}
    size = max(len(side.components) for side in sides.values())
    groups = {at: side.group[cases.bins[:, at + 1] - starts[at + 1]] for at, side in sides.items()}
    strides = {at: group * size for at, group in groups.items()}
    tables = [cell_sums(strides[a.column] + groups[b.column], by_row, size**2) for a, b in pairs]
    surplus = np.array([min(first.surplus, second.surplus) for first, second in pairs])
    return np.asarray(
        np.reshape(tables, (len(pairs), -1, size, size)) * surplus[:, None, None, None]
    )


def _rough_gains(pairs: list[tuple[Side, Side]], tables: Floats) -> Floats:
    """For all pairs at once, as if a surface's components were uncorrelated."""
    size = tables.shape[-1]
    sides = np.zeros((2, len(pairs), 1, size, size))
    variances = np.zeros((2, len(pairs), size))
    for at, pair in enumerate(pairs):
        for end, side in enumerate(pair):
            groups, count = side.components.shape
            sides[end, at, 0, :groups, :count] = side.components
            variances[end, at, :count] = side.variances
    products = (variances[0, :, :, None] * variances[1, :, None, :]).reshape(len(pairs), -1)
    largest = np.argsort(-products.round(12), axis=1, kind="stable")[:, :COMPONENTS]
    squares = ((sides[0].mT @ tables[:, 1:] @ sides[1]) ** 2).sum(axis=1)
    curvature = sides[0].mT ** 2 @ tables[:, :1] @ sides[1] ** 2
    products, curvature, squares = (
        np.take_along_axis(own.reshape(len(pairs), -1), largest, axis=1)
        for own in (products, curvature, squares)
    )
    total = products.sum(axis=1, keepdims=True)
    gains = variance_gains(curvature / total, squares / total, tables.shape[1] - 1)
    return np.asarray(gains.max(axis=1))


def _candidates(
    estimate: Iterate, weights: list[Floats], counts: Sequence[Floats], correlation: Floats
) -> list[int]:
    """The strongest columns, one of each set of copies. A pair would undo a monotone one."""
    bases = estimate.design.bases[1:]
    strength = [
        (count @ own**2).sum() / count.sum() * basis.copies**2
        for own, count, basis in zip(weights, counts, bases, strict=True)
    ]
    chosen: list[int] = []
    for column in np.argsort(-np.round(strength, 10), kind="stable").tolist():
        is_free = np.count_nonzero(counts[column][:-1]) > 1 and not bases[column].direction
        if is_free and len(chosen) < CANDIDATES and not (correlation[column, chosen] > COPY).any():
            chosen.append(column)
    return sorted(chosen)


def _range_groups(counts: Floats, ranges: int) -> tuple[Integers, Floats]:
    """Each bin's group, and the prior over the groups."""
    groups = min(ranges, GROUPS) if counts[:ranges].any() else 0
    apart = ranges + np.flatnonzero(counts[ranges:-1])
    group = np.full(len(counts), groups + len(apart))
    if groups:
        group[:ranges] = np.arange(ranges) * groups // ranges
    group[apart] = groups + np.arange(len(apart))
    grouped = sum_by(group, counts)
    prior = np.eye(len(grouped))[:, groups:-1]
    if np.count_nonzero(grouped[:groups]) > 1:
        walk = unit(random_walk(grouped[:groups]), grouped[:groups])
        prior = np.hstack([np.pad(walk, ((0, len(apart) + 1), (0, 0))), prior])
    return group, prior


def _level_groups(counts: Floats) -> tuple[Integers, Floats]:
    """The rarer levels share one group. Merging by weight would fit the labels twice."""
    filled = np.flatnonzero(counts[:-1])
    commonest = np.sort(filled[np.argsort(-counts[filled].round(6), kind="stable")[: GROUPS - 1]])
    group = np.full(len(counts), min(len(filled), GROUPS))
    group[filled] = len(commonest)
    group[commonest] = np.arange(len(commonest))
    return group, np.eye(group.max() + 1)[:, :-1]


def _surface(first: Side, second: Side) -> Floats:
    """The largest products of the two sides' components, over the cells of their grid."""
    variances = np.outer(first.variances, second.variances)
    largest = np.argsort(-variances.round(12), axis=None, kind="stable")[:COMPONENTS]
    i, j = np.unravel_index(largest, variances.shape)
    products = first.components[:, None, i] * second.components[None, :, j]
    return bounded(np.concatenate(products) / np.sqrt(variances[i, j].sum()))


def gain(surface: Floats, residual: Floats, information: Floats) -> float:
    """In marginal likelihood, from sums by cell of a fit that lacks this surface."""
    curvature, rotation = np.linalg.eigh(surface.T * information @ surface)
    squares = ((residual.T @ surface @ rotation) ** 2).sum(axis=0)
    return float(variance_gains(curvature, squares, residual.shape[1]).max())


def _term(first: Side, second: Side, surface: Floats) -> tuple[PairGrid, Basis]:
    grid = PairGrid((first.column, second.column), (first.group, second.group))
    surface = surface.reshape(len(first.components), len(second.components), -1)
    matrix = np.pad(np.concatenate(surface[:-1, :-1]), ((0, 1), (0, 0)))
    surplus = min(first.surplus, second.surplus)
    return grid, Basis(matrix, np.full(matrix.shape[1], Shape.PAIR), surplus=surplus)
