"""Merging a column's bins where its fitted weights are alike."""

from dataclasses import replace

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.learn.fit.compact.stepping import Curve, best_steps, steady_steps, trending_steps
from deciban.learn.fit.prepare.counted import BinnedColumn
from deciban.learn.model.bins import LevelBins
from deciban.learn.model.findings import Limits
from deciban.learn.model.limits import MOST_BINS

FINEST_LEVELS = 60  # more levels than this are first pooled with those of like weight


def merged_codes(
    column: BinnedColumn, curve: Curve, limits: Limits, sign: int
) -> tuple[Integers, int]:
    """The new code of each old one, and the direction that the new weights are held to.

    `sign` takes a direction for the positive class to one for the curve's contrast. It is 0 with
    more than two classes.
    """
    bins, way = column.bins, column.direction * sign
    if isinstance(bins, LevelBins):
        group = _level_steps(curve.at(slice(len(bins.levels))), limits)
    else:
        group, way = _range_steps(curve.at(slice(bins.ranges)), limits, way, sign)
    apart = len(column.counts) - len(group)  # blanks, special codes and the unseen
    return np.append(group, group.max(initial=-1) + 1 + np.arange(apart)), way * sign


def merged_column(column: BinnedColumn, group: Integers, direction: int) -> BinnedColumn:
    bins, typical = column.bins, column.typical
    if isinstance(bins, LevelBins):
        levels: list[list[str]] = [[] for _ in range(group[len(bins.levels)])]
        for own, at in zip(bins.levels, group.tolist(), strict=False):
            levels[at] += own
        bins = LevelBins(tuple(map(tuple, levels)))
    else:
        starts = np.flatnonzero(np.diff(group[: bins.ranges + 1], prepend=-1))
        typical = typical[(starts[:-1] + starts[1:]) // 2]
        bins = replace(bins, edges=tuple(bins.edges[at - 1] for at in starts[1:-1].tolist()))
    return BinnedColumn(column.name, bins, typical, sum_by(group, column.counts), direction)


def _range_steps(curve: Curve, limits: Limits, way: int, sign: int) -> tuple[Integers, int]:
    if not limits.merges_numbers:
        return np.arange(len(curve.share)), way
    most = limits.max_bins or MOST_BINS
    if way:
        return steady_steps(curve, most, limits.min_bin_share, way), way
    if limits.trends and sign:
        return trending_steps(curve, most, limits.min_bin_share)
    return best_steps(curve, most, limits.min_bin_share), 0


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
