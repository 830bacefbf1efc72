"""The scale on which a card states its weights as points."""

from typing import Annotated

import msgspec

from deciban.core.errors import DecibanError
from deciban.core.inputs import Input
from deciban.core.notation import Written, parse_number, parse_prior
from deciban.core.scale import DB_PER_NAT
from deciban.learn.model.findings import Decibans

MOST_POINTS = 1_000_000
FINEST_DOUBLING = 0.1
USUAL_POINTS, USUAL_ODDS, USUAL_DOUBLING = 600, "1:50", 20

Points = Annotated[float, msgspec.Meta(ge=-MOST_POINTS, le=MOST_POINTS)]


class PointsScale(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`points` at odds of `at_odds_db` for the positive class, and more as those odds fall."""

    points: Points | None
    """With None, the safest bin of each column has 0 points."""
    at_odds_db: Decibans
    double_every: Points
    """The points gained each time the odds halve. If it is negative, points rise with the odds."""

    def __post_init__(self) -> None:
        if abs(self.double_every) < FINEST_DOUBLING:
            raise ValueError("the points do not change with the odds")


def _points(value: object) -> float:
    if abs(points := parse_number(value)) > MOST_POINTS:
        raise DecibanError(f"{value} is over the limit of {MOST_POINTS:,} points")
    return points


def _doubling(value: object) -> float:
    if abs(points := _points(value)) < FINEST_DOUBLING:
        hint = f"give {FINEST_DOUBLING} or more, such as {USUAL_DOUBLING}"
        raise DecibanError(f"with {value} the points would not change with the odds", hint=hint)
    return points


def _odds_db(value: object) -> float:
    if abs(db := parse_prior(value).logit * DB_PER_NAT) > 1000:
        raise DecibanError("no score has odds of certainty", hint=f"give odds such as {USUAL_ODDS}")
    return db


POINTS = Input(
    "points",
    "Points",
    f"Give each bin whole points, which add up to this at the stated odds ({USUAL_POINTS}).",
    _points,
    "N",
)
AT_ODDS = Input(
    "at_odds",
    "At odds of",
    f"The odds of the outcome of interest at those points ({USUAL_ODDS}).",
    _odds_db,
    "ODDS",
)
DOUBLE_EVERY = Input(
    "double_every",
    "Points to halve the odds",
    f"The points gained each time those odds halve ({USUAL_DOUBLING}). With a negative number, "
    "points rise with the risk.",
    _doubling,
    "N",
)
SCALE = (POINTS, AT_ODDS, DOUBLE_EVERY)


def read_scale(
    points: Written | None, at_odds: Written | None, double_every: Written | None
) -> PointsScale | None:
    """None if no part is given. Otherwise the parts that are not given are the usual ones.

    Points that rise with the risk start from 0, unless they are tied to some odds.
    """
    if points is None and at_odds is None and double_every is None:
        return None
    doubling = DOUBLE_EVERY.read(USUAL_DOUBLING if double_every is None else double_every)
    from_zero = doubling < 0 and points is None and at_odds is None
    return PointsScale(
        None if from_zero else POINTS.read(USUAL_POINTS if points is None else points),
        AT_ODDS.read(USUAL_ODDS if at_odds is None else at_odds),
        doubling,
    )
