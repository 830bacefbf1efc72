"""Merging a column's bins where its fitted weights are alike."""

from dataclasses import replace

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.learn.fit.compact.stepping import Curve, best_steps, steady_steps, trending_steps
from deciban.learn.fit.prepare.counted import BinnedColumn
from deciban.learn.model.bins import LevelBins, NumberBins
from deciban.learn.model.findings import Limits
from deciban.learn.model.limits import MOST_BINS

FINEST_LEVELS = 60  # more levels than this are first pooled with those of like weight


def merge_column(
    column: BinnedColumn, curve: Curve, limits: Limits, sign: int
) -> tuple[BinnedColumn, Integers]:
    """The column with fewer bins, and the new code of each old one.

    `sign` takes a direction for the positive class to one for the curve's contrast. It is 0 with
    more than two classes.
    """
    bins, direction = column.bins, column.direction
    if isinstance(bins, LevelBins):
        group = _level_steps(curve.at(slice(len(bins.levels))), limits)
        merged = column._replace(bins=_merged_levels(bins, group))
    else:
        group, way = _range_steps(curve.at(slice(bins.ranges)), limits, direction * sign, sign)
        merged, direction = _merged_ranges(column, bins, group), way * sign
    apart = len(column.counts) - len(group)  # blanks, special codes and the unseen
    group = np.append(group, group.max(initial=-1) + 1 + np.arange(apart))
    return merged._replace(counts=sum_by(group, column.counts), direction=direction), group


def _range_steps(curve: Curve, limits: Limits, way: int, sign: int) -> tuple[Integers, int]:
    if not limits.merges_numbers:
        return np.arange(len(curve.share)), way
    most = limits.max_bins or MOST_BINS
    if way:
        return steady_steps(curve, most, limits.min_bin_share, way), way
    if limits.trends and sign:
        return trending_steps(curve, most, limits.min_bin_share)
    return best_steps(curve, most, limits.min_bin_share), 0


def _merged_ranges(column: BinnedColumn, bins: NumberBins, group: Integers) -> BinnedColumn:
    edges = tuple(bins.edges[at] for at in np.flatnonzero(np.diff(group)).tolist())
    starts = np.flatnonzero(np.diff(group, prepend=-1))
    middles = (starts + np.append(starts[1:], len(group))) // 2
    return column._replace(bins=replace(bins, edges=edges), typical=column.typical[middles])


def _level_steps(curve: Curve, limits: Limits) -> Integers:
    levels, most = len(curve.share), limits.max_levels or MOST_BINS
    if (levels <= most and (curve.share >= limits.min_bin_share).all()) or not limits.merges_levels:
        return np.arange(levels)
    rank = np.argsort(np.argsort(_main_direction(curve).round(9), kind="stable"))
    if levels > (finest := max(FINEST_LEVELS, most)):
        below = np.cumsum(sum_by(rank, curve.share))[rank] / curve.share.sum()
        rank = np.unique(np.ceil(below * finest), return_inverse=True)[1]
    return best_steps(curve.grouped(rank), most, limits.min_bin_share)[rank]


def _main_direction(curve: Curve) -> Floats:
    """Each level's place along the line on which the levels differ most."""
    _, rotation = np.linalg.eigh(curve.weights.T * curve.information @ curve.weights)
    return np.asarray(curve.weights @ rotation[:, -1])


def _merged_levels(bins: LevelBins, group: Integers) -> LevelBins:
    levels: list[list[str]] = [[] for _ in range(group.max(initial=-1) + 1)]
    for own, at in zip(bins.levels, group.tolist(), strict=True):
        levels[at] += own
    return LevelBins(tuple(map(tuple, levels)))
