"""Which cases are held out: a fifth at random, whole subjects, or the latest."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.core.errors import located
from deciban.learn.fit.inputs import HOLDOUT_BY, HOLDOUT_FROM
from deciban.learn.fit.prepare.drawn import Drawn
from deciban.learn.fit.prepare.keys import uniform
from deciban.learn.fit.prepare.manual import read_numbers
from deciban.learn.fit.repeats.grouping import GroupKey
from deciban.tables import Convention, Kind

HELD_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    """Rows whose lot is at most their class's cut are held out."""

    cuts: Floats
    divides: bool = False
    """Whether a row of n cases is n rows, of which a binomial share is held out."""
    key: GroupKey | None = None
    seed: int = 0
    date: str | None = None

    def lots(self, values: Mapping[str, Any], aside: Mapping[str, Any], own: Floats) -> Floats:
        """`own` are the rows' own lots."""
        if self.date is not None:
            return np.where(np.isnan(values[self.date]), np.inf, -values[self.date])
        return own if self.key is None else uniform(self.key(values, aside, own), self.seed)

    def held(self, lot: Floats, label: Integers, count: Any) -> Any:
        whole = count * (lot <= self.cuts.take(label))
        if not self.divides:
            return whole
        deviate = np.log((1 - lot) / lot) * np.sqrt(3) / np.pi
        share = HELD_SHARE * count + deviate * np.sqrt(HELD_SHARE * (1 - HELD_SHARE) * count)
        return np.where(count > 1, np.clip(share.round(), 0, count), whole)


def split_by_group(drawn: Drawn, count: Floats, key: GroupKey, seed: int) -> Split:
    """The whole groups that come nearest to a fifth of the cases."""
    return _nearest(Split(np.empty(0), key=key, seed=seed), drawn, count)


def folds(lot: Floats, count: Floats) -> list[Floats]:
    """Each fifth of the groups in turn, as the cases that it holds out."""
    group = np.unique(lot, return_inverse=True)[1]
    sizes = np.bincount(group, count)
    fold = ((np.cumsum(sizes) - sizes / 2) / sizes.sum() / HELD_SHARE).astype(int).take(group)
    return [count * (fold == own) for own in np.unique(fold)]


def split_by_date(
    drawn: Drawn, count: Floats, column: str, kind: Kind, written: Convention, start: Any
) -> Split:
    """From `start` on, or the latest dates that come nearest to a fifth of the cases."""
    split = _nearest(Split(np.empty(0), date=column), drawn, count)
    dates = np.asarray(drawn.values[column])
    if start is None:
        if not np.isfinite(split.cuts).all():
            raise HOLDOUT_BY.error(f"{column} has fewer than two different values")
        return split
    with located(field=HOLDOUT_FROM.mention()):
        (first,) = read_numbers([start], kind, written)
    if not (dates >= first).any() or not (dates < first).any():
        side = "before" if (dates >= first).any() else "on or after"
        raise HOLDOUT_FROM.error(f"no case has its {column} {side} {start}")
    return replace(split, cuts=np.full(len(split.cuts), -first))


def split_by_class(drawn: Drawn) -> Split:
    """Just a fifth of each class, for when all rows are at hand."""
    classes = (drawn.label == label for label in range(drawn.label.max() + 1))
    return Split(np.array([_cut(drawn.lot[own], drawn.count[own]) for own in classes]))


def _nearest(split: Split, drawn: Drawn, count: Floats) -> Split:
    lot = split.lots(drawn.values, drawn.aside, drawn.lot)
    known = np.isfinite(lot)
    return replace(split, cuts=np.full(drawn.label.max() + 1, _cut(lot[known], count[known])))


def _cut(lot: Floats, count: Floats) -> float:
    lots, group = np.unique(lot, return_inverse=True)
    if len(lots) < 2:
        return -np.inf
    shares = np.cumsum(np.bincount(group, count))[:-1] / count.sum()
    return float(lots[np.abs(shares - HELD_SHARE).argmin()])
