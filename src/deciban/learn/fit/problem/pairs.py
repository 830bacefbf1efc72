"""Pairs of columns whose joint weight is not the sum of their own.

Candidates are screened from residual sums on a coarse grid, as in Lou, Caruana, Gehrke and
Hooker, *Accurate intelligible models with pairwise interactions* (2013), but are ranked by the
gain in marginal likelihood that a smooth surface over the grid would bring.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.learn.fit.problem.correlation import COPY
from deciban.learn.model.bins import PairGrid
from deciban.stats.logistic.basis import (
    Basis,
    Shape,
    bounded,
    centred,
    principal,
    random_walk,
    stacked,
    unit,
    variance_gains,
)
from deciban.stats.logistic.hessian import by_tables
from deciban.stats.logistic.newton import Fit, Iterate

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


class PairSearch:
    """Among some columns, whose `counts` are by bin. Several fits may share one."""

    def __init__(self, bases: Sequence[Basis], counts: list[Floats], correlation: Floats) -> None:
        self.bases, self.counts, self.correlation = bases, counts, correlation
        self._sides: dict[int, Side] = {}

    def best(self, fit: Fit, most: int, least: float) -> list[Candidate]:
        """The pairs that would add more than `least` to a fit of the columns, best first."""
        sides = [self._side(column) for column in self._candidates(fit.estimate)] if most else []
        sides = [side for side in sides if len(side.variances)]
        if len(sides) < 2:
            return []
        seconds, firsts = np.tril_indices(len(sides), -1)
        surplus = np.array([side.surplus for side in sides])
        tables = _tables(sides, firsts, seconds, fit)
        tables *= np.minimum(surplus[firsts], surplus[seconds])[:, None, None, None]
        rough, found = _rough_gains(sides, firsts, seconds, tables), []
        for at in np.argsort(-rough.round(6), kind="stable")[: 2 * most].tolist():
            if rough[at] > least / 3:
                first, second = sides[firsts[at]], sides[seconds[at]]
                surface = _surface(first, second)
                sums = tables[at, :, : len(first.components), : len(second.components)]
                sums = sums.reshape(len(sums), -1)
                if (gained := gain(surface, sums[1:].T, sums[0])) > least:
                    found.append(Candidate(*_term(first, second, surface), gained))
        return sorted(found, key=lambda pair: -round(pair.gain, 6))[:most]

    def _candidates(self, estimate: Iterate) -> list[int]:
        """The strongest columns, one of each set of copies. A pair would undo a monotone one."""
        strength = [
            (count @ estimate.of(term) ** 2).sum() / count.sum() * basis.copies**2
            for term, (count, basis) in enumerate(zip(self.counts, self.bases, strict=True), 1)
        ]
        chosen: list[int] = []
        for at in np.argsort(-np.round(strength, 10), kind="stable").tolist():
            is_free = np.count_nonzero(self.counts[at][:-1]) > 1 and not self.bases[at].direction
            if is_free and not (self.correlation[at, chosen] > COPY).any():
                chosen.append(at)
            if len(chosen) == CANDIDATES:
                break
        return sorted(chosen)

    def _side(self, column: int) -> Side:
        if column not in self._sides:
            basis, count = self.bases[column], self.counts[column]
            ranges = basis.ordered
            group, prior = _range_groups(count, ranges) if ranges else _level_groups(count)
            grouped = sum_by(group, count)
            components = principal(centred(prior, grouped), grouped)
            components[-1] = 0
            variances = grouped @ components**2 / grouped.sum()
            self._sides[column] = Side(column, group, components, variances, basis.surplus)
        return self._sides[column]


def _tables(sides: list[Side], firsts: Integers, seconds: Integers, fit: Fit) -> Floats:
    """The information and then each contrast's residual by cell: (pairs, sums, groups, groups)."""
    predicted, starts = fit.posterior.curvature.sample, fit.estimate.design.bin_starts
    by_row = np.hstack([np.vstack([own.information, own.residual()]) for own in predicted])
    groups, sizes = [], np.array([len(side.components) for side in sides])
    for side in sides:
        bins = np.concatenate([own.cases.bins[:, side.column + 1] for own in predicted])
        groups.append(side.group.astype(np.uint8).take(bins - starts[side.column + 1]))
    sums = by_tables(groups, [np.eye(size) for size in sizes], by_row)
    # A side's last group has no weight, so it can fill the side out to the size of the largest.
    places = (np.cumsum(sizes) - sizes)[:, None] + np.minimum(
        range(sizes.max()), sizes[:, None] - 1
    )
    return sums[:, places[firsts, :, None], places[seconds, None]].swapaxes(0, 1)


def _rough_gains(sides: list[Side], firsts: Integers, seconds: Integers, tables: Floats) -> Floats:
    """For all pairs at once, as if a surface's components were uncorrelated."""
    components = stacked([side.components for side in sides])[:, None]
    variances = stacked([side.variances[None] for side in sides])
    left, right = components[firsts].mT, components[seconds]
    products = (variances[firsts].mT * variances[seconds]).reshape(len(tables), -1)
    largest = np.argsort(-products.round(12), axis=1, kind="stable")[:, :COMPONENTS]
    squares = ((left @ tables[:, 1:] @ right) ** 2).sum(axis=1)
    products, curvature, squares = (
        np.take_along_axis(own.reshape(len(tables), -1), largest, axis=1)
        for own in (products, left**2 @ tables[:, :1] @ right**2, squares)
    )
    total = products.sum(axis=1, keepdims=True)
    gains = variance_gains(curvature / total, squares / total, tables.shape[1] - 1)
    return np.asarray(gains.max(axis=1))


def _range_groups(counts: Floats, ranges: int) -> tuple[Integers, Floats]:
    """Each bin's group, and the prior over the groups."""
    groups = min(ranges, GROUPS) if counts[:ranges].any() else 0
    apart = ranges + np.flatnonzero(counts[ranges:-1])
    group = np.full(len(counts), groups + len(apart))
    if groups:
        group[:ranges] = np.arange(ranges) * groups // ranges
    group[apart] = groups + np.arange(len(apart))
    grouped = sum_by(group, counts)
    prior = np.diag(np.arange(len(grouped)) >= groups)[:, :-1].astype(float)
    if np.count_nonzero(grouped[:groups]) > 1:
        prior[:groups, : groups - 1] = unit(random_walk(grouped[:groups]), grouped[:groups])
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
    matrix = np.vstack([*surface[:-1, :-1], np.zeros(surface.shape[2])])
    surplus = min(first.surplus, second.surplus)
    return grid, Basis(matrix, np.full(matrix.shape[1], Shape.PAIR), surplus=surplus)
