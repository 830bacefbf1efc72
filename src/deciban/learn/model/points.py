"""A card's weights as whole points."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.core.scale import ratio_to_db
from deciban.learn.model.card import Card
from deciban.learn.model.points_scale import PointsScale
from deciban.learn.model.terms import Term

DOUBLING_DB = ratio_to_db(2)
_SHIFTS = np.arange(32) / 32


class PointsLine(NamedTuple):
    """How a total of points depends on the odds."""

    at_even: float
    """The total at even odds."""
    per_db: float

    @classmethod
    def of(cls, scale: PointsScale) -> Self:
        per_db = -scale.double_every / DOUBLING_DB
        return cls((scale.points or 0) - per_db * scale.at_odds_db, per_db)

    @property
    def direction(self) -> int:
        """1 if the points rise with the risk, and −1 if they fall."""
        return 1 if self.per_db > 0 else -1

    def db(self, total: Any) -> Any:
        """The odds that a total stands for."""
        return (total - self.at_even) / self.per_db

    def total(self, db: Any) -> Any:
        return self.at_even + self.per_db * db


@dataclass(frozen=True)
class WholePoints:
    """A case's total is `start` and its points in each term."""

    by_code: list[Integers]
    """For each term. The last entry, like that of any unseen bin, is for no evidence."""
    start: int
    line: PointsLine


def whole_points(card: Card, temper: float = 1) -> WholePoints | None:
    """None for a card with no scale. Rounding moves a total by at most half a point a term.

    A lender's card shares its constant among the columns. Where points rise with the risk, as at
    the bedside, each term's safest bin has none, and the constant is `start`.
    """
    if card.scale is None:
        return None
    line, at = PointsLine.of(card.scale), card.positive_index
    constant, by_code = float(line.total(card.prior_db[at])), []
    for term in card.terms:
        points, shift = _rounded(term, line.per_db * temper * card.added_db(term))
        by_code.append(points)
        constant -= shift
    if card.scale.points is None:
        return WholePoints(by_code, 0, line._replace(at_even=line.at_even - constant))
    if line.direction > 0:
        return WholePoints(by_code, round(constant), line)
    each, left = divmod(round(constant), len(card.columns))
    for place, points in enumerate(by_code[: len(card.columns)]):
        points += each + (place < left)
    return WholePoints(by_code, 0, line)


def _rounded(term: Term[Any], exact: Floats) -> tuple[Integers, float]:
    """Whole points from 0 up, and the shift that they include.

    Shifting all of a term's bins changes nothing but the constant, so the shift is the one at
    which rounding costs the fitted cases least.
    """
    shifted = exact[:-1] + _SHIFTS[:, None]
    shift = _SHIFTS[((shifted - shifted.round()) ** 2 @ term.counts.sum(axis=1)).argmin()]
    points = (exact + shift).round().astype(np.int64)
    lowest = int(points[term.seen].min()) if term.seen.any() else 0
    return points - lowest, float(shift - lowest)
