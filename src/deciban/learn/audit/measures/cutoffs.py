"""What refusing the riskiest cases would do: acceptance against the bad rate."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deciban.core.scale import DB_PER_NAT, db_to_probability
from deciban.learn.model.findings import ScoreSpread
from deciban.learn.model.points import PointsLine
from deciban.stats.ranking import Ranking

ACCEPTANCES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1)


class Cutoff(NamedTuple):
    """A rule that accepts the safest cases. It lies midway between two scores that occurred."""

    weight_db: float
    """Accept a case that weighs less. NaN for a cut in points."""
    chance: float
    """The chance of the positive class at the cut."""
    points: float | None
    """The total of the riskiest case accepted, for a cut in points."""
    acceptance: float
    bad_rate: float
    """The share of the accepted cases that are positive."""
    bad_refused: float
    """The share of the positive cases that are refused."""
    good_refused: float


def weight_cutoffs(ranking: Ranking, prior_db: float) -> list[Cutoff]:
    """`ranking` holds counts of cases, by their weight of evidence."""
    return [
        Cutoff(db, db_to_probability(db + prior_db), None, *shares)
        for _, db, *shares in _cuts(ranking)
    ]


def points_cutoffs(ranking: Ranking, direction: int, line: PointsLine | None) -> list[Cutoff]:
    """`ranking` is of points in place of decibans, times the `direction` in which risk rises."""
    cutoffs = []
    for last, middle, *shares in _cuts(ranking):
        chance = db_to_probability(line.db(direction * middle)) if line else math.nan
        cutoffs.append(Cutoff(math.nan, chance, float(f"{direction * last:.12g}") + 0.0, *shares))
    return cutoffs


def band_cutoffs(spread: ScoreSpread, prior_db: float, line: PointsLine | None) -> list[Cutoff]:
    """From the bands that a model keeps. A cut lies on the edge of one."""
    edges, places = [*spread.edges_db, math.inf], np.arange(len(spread.negative)) / DB_PER_NAT
    cutoffs = []
    for last, _, *shares in _cuts(Ranking(places, *np.array([spread.negative, spread.positive]))):
        db, points = edges[round(last)], None
        if line and math.isfinite(db):
            points = line.direction * math.floor(line.direction * line.total(db + prior_db))
        cutoffs.append(Cutoff(db, db_to_probability(db + prior_db), points, *shares))
    return cutoffs


def _cuts(ranking: Ranking) -> Iterator[list[float]]:
    """The last score accepted, the cut, and its shares. Cases that tie stay together."""
    filled = ranking.negative + ranking.positive > 0
    scores = ranking.scores[filled] * DB_PER_NAT
    good, bad = (own[filled].cumsum() for own in (ranking.negative, ranking.positive))
    accepted = (good + bad) / (good[-1] + bad[-1])
    nearest = sorted({int(np.abs(accepted - own).argmin()) for own in ACCEPTANCES})
    for at in nearest if len(accepted) > 2 * len(ACCEPTANCES) else range(len(accepted)):
        cut = _between(*scores[at : at + 2].tolist()) if at + 1 < len(accepted) else math.inf
        refused = 1 - bad[at] / bad[-1], 1 - good[at] / good[-1]
        yield [
            *map(float, (scores[at], cut, accepted[at], bad[at] / (good[at] + bad[at]), *refused))
        ]


def _between(low: float, high: float) -> float:
    if math.isinf(low):
        return 0.0 if math.isinf(high) else high - 1
    return low + 1 if math.isinf(high) else (low + high) / 2
