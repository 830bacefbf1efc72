"""Which columns are spread differently now from when the model was fitted."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.learn.model.bins import Bins, LevelBins
from deciban.learn.model.card import Card
from deciban.learn.model.terms import Term
from deciban.stats.intervals import mean_square_quantile

DRIFTED_PSI = 0.1
FALSE_ALARMS = 0.01  # the chance that any column of an unchanged population is flagged
RANGE_GROUPS = 10
COMMON_SHARE = 0.01
RARE_GROUPS = 20
FEW_CASES = 5


class Drift(NamedTuple):
    column: str
    drifted: bool
    psi: float
    """The population stability index over all rows."""
    psi_within_class: float
    """Its mean within each class, which a change in the base rate does not move."""
    shift_db: float
    """The change in the column's mean weight."""
    unseen: float
    """The share of cases whose value weighs nothing, as the fit never saw it."""
    most_changed: str
    share_then: float
    share_now: float
    information_value: float
    """Of the audited cases, on the groups of bins that the index uses. NaN without both classes."""
    information_value_then: float


def column_drifts(card: Card, counts: Sequence[Floats], scales: Floats) -> list[Drift]:
    """The worst first. `counts` are by code and class, with the unlabelled rows last.

    `scales` turn the counts of each class, and then of all rows, into sample sizes.
    """
    level = FALSE_ALARMS / (2 * len(counts))
    drifts = [
        _drift(card, term, now, scales, level)
        for term, now in zip(card.columns, counts, strict=True)
    ]
    return sorted(drifts, key=lambda d: (not d.drifted, -np.fmax(d.psi, d.psi_within_class)))


def _drift(card: Card, term: Term[Bins], now: Floats, scales: Floats, level: float) -> Drift:
    then = np.zeros_like(now)
    then[:-1, :-1] = term.counts
    then[:, -1] = then.sum(axis=1)
    now = np.column_stack([now[:, :-1], now.sum(axis=1)]) * scales
    group = _groups(term.bins, then[:, -1])
    grouped = np.zeros((group.max() + 1, 2, len(scales)))
    np.add.at(grouped, group, np.stack([then, now], axis=1))
    was, is_now = grouped.transpose(1, 2, 0)  # (each class and then all rows, groups)
    # An information value is the stability index of one class against the other.
    reference, positive = (
        grouped[:, :, at].T for at in (card.reference_index, card.positive_index)
    )
    *by_class, overall, value_then, value_now = Change.each(
        np.concatenate([was, reference]), np.concatenate([is_now, positive])
    )
    within = Change(math.nan, 0, 0)
    if by_class := [own for own in by_class if not math.isnan(own.psi)]:
        psi, g, freedom = map(sum, zip(*by_class, strict=True))
        within = Change(psi / len(by_class), g, freedom)
    before, after = (own[:, -1] / own[:, -1].sum() for own in (then, now))
    shares = grouped[:, :, -1] / grouped[:, :, -1].sum(axis=0)
    most = int(np.abs(shares[:, 1] - shares[:, 0]).argmax())
    return Drift(
        term.name,
        overall.is_drift(level) or within.is_drift(level),
        overall.psi,
        within.psi,
        float((after - before) @ term.db_by_code[:, card.positive_index]),
        float(after[~term.seen].sum()),
        _label(term.bins, np.flatnonzero(group == most).tolist()),
        float(shares[most, 0]),
        float(shares[most, 1]),
        value_now.psi,
        value_then.psi,
    )


def column_change(bins: Bins, then: Floats, now: Floats) -> "Change":
    """From the cases in each bin."""
    group = _groups(bins, np.append(then, 0))[:-1]
    return Change.of(sum_by(group, then), sum_by(group, now))


def _groups(bins: Bins, counts: Floats) -> Integers:
    """Tenths of a number's range. Rare levels are pooled, and the rarest go with new ones."""
    own = np.arange(len(counts))
    if not isinstance(bins, LevelBins):
        pooled, parts = own < bins.ranges, RANGE_GROUPS
        whole = counts[pooled].sum()
    else:
        is_level, whole, parts = own < bins.size - 1, counts.sum(), RARE_GROUPS
        pooled = is_level & (counts < COMMON_SHARE * whole) & (counts >= FEW_CASES)
        own[is_level & (counts < min(FEW_CASES, COMMON_SHARE * whole))] = bins.size
    middles = np.cumsum(counts[pooled]) - counts[pooled] / 2
    own[pooled] = -1 - np.minimum(middles / (whole or 1) * parts, parts - 1).astype(int)
    return np.searchsorted(sorted(set(own.tolist())), own)


def _label(bins: Bins, codes: list[int]) -> str:
    if codes[-1] == bins.size:
        return "new or rare levels" if len(codes) > 1 else "new levels"
    return bins.group_label(codes) if len(codes) <= 3 or bins.ranges else f"{len(codes)} levels"


class Change(NamedTuple):
    """How two sets of counts differ in size (PSI) and beyond chance (the G-test)."""

    psi: float
    g: float
    freedom: float

    @classmethod
    def of(cls, then: Floats, now: Floats) -> "Change":
        return cls.each(then[None], now[None])[0]

    @classmethod
    def each(cls, then: Floats, now: Floats) -> list["Change"]:
        """For each row of the two. The index is NaN if either has no cases."""
        counts, both = np.array([then, now]), then + now
        totals, filled, used = counts.sum(axis=2, keepdims=True), counts > 0, both > 0
        with np.errstate(divide="ignore", invalid="ignore"):
            shares, pooled = counts / totals, both / (totals[0] + totals[1])
            g = 2 * (counts * np.log(shares / pooled)).sum(axis=(0, 2), where=filled)
            # An empty group counts as half a case, but never as more than the other side has.
            before, after = np.where(filled, shares, np.minimum(0.5 / totals, shares[::-1]))
            psi = ((after - before) * np.log(after / before)).sum(axis=1, where=used)
        psi[~totals.all(axis=(0, 2))] = math.nan
        return list(map(cls, psi.tolist(), g.tolist(), (used.sum(axis=1) - 1).tolist()))

    def is_drift(self, level: float) -> bool:
        if not self.freedom or self.psi < DRIFTED_PSI:
            return False
        deviate = -NormalDist().inv_cdf(level)
        return bool(self.g > self.freedom * mean_square_quantile(deviate, self.freedom))
