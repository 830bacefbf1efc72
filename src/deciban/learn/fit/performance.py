"""How well a fit predicts the rows that were held out from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deciban.core.arrays import Floats, sum_by
from deciban.core.scale import DB_PER_NAT
from deciban.learn.model.findings import HeldOut, ScoreSpread
from deciban.stats.logistic.kernel import Cases, Prediction, Totals
from deciban.stats.ranking import Ranking
from deciban.stats.roc import area

FEWEST_HELD = 10
WIDEST_NATS = 25
CELLS = 10_000
CALIBRATION_GROUPS = 10
BANDS = 100
SAME_SCORE_DB = 1e-5
_MIDDLES = (np.arange(CELLS) + 0.5) * 2 * WIDEST_NATS / CELLS - WIDEST_NATS


@dataclass(frozen=True)
class HeldSums(Totals):
    """Sums over held-out rows."""

    loss: float
    totals: Floats  # by class
    histogram: Floats  # of the log-odds: (negative and positive, cells)

    @cached_property
    def ranking(self) -> Ranking:
        filled = self.histogram.any(axis=0)
        return Ranking(_MIDDLES[filled], *self.histogram[:, filled])


def try_held_out(cases: Cases, weights: Floats, positive: int) -> HeldSums:
    held = cases[np.flatnonzero(cases.held)]
    prediction = Prediction(held, weights)
    rest = np.delete(prediction.probability, positive, axis=0).sum(axis=0)
    log_odds = np.log(prediction.probability[positive] / rest)
    cell = np.clip((log_odds / WIDEST_NATS + 1) * CELLS / 2, 0, CELLS - 1).astype(np.intp)
    histogram = sum_by(cell + CELLS * (held.label == positive), held.held, 2 * CELLS)
    totals = sum_by(held.label, held.held, weights.shape[1] + 1)
    return HeldSums(float(prediction.surprise() @ held.held), totals, histogram.reshape(2, CELLS))


def held_out_figures(
    trial: HeldSums, totals: Floats, positive: int, split_by: str | None
) -> HeldOut | None:
    """`totals` are those of the other cases. None if too few were held out to say anything."""
    cases = float(trial.totals.sum())
    if cases < FEWEST_HELD:
        return None
    ranking = trial.ranking
    both, group = ranking.negative + ranking.positive, ranking.groups(CALIBRATION_GROUPS)
    sizes = sum_by(group, both)
    auc = area(ranking.tally) if ranking.has_both else None
    prior = np.log(totals[positive] / np.delete(totals, positive).sum())
    return HeldOut(
        cases,
        trial.loss / cases,
        float(-trial.totals @ np.log(totals / totals.sum()) / cases),
        auc.value if auc else None,
        ranking.calibration_slope(),
        (sum_by(group, both / (1 + np.exp(-ranking.scores))) / sizes).tolist(),
        (sum_by(group, ranking.positive) / sizes).tolist(),
        split_by,
        auc.interval if auc else None,
        ranking.ks() if auc else None,
        score_spread((ranking.scores - prior) * DB_PER_NAT, ranking.negative, ranking.positive),
    )


def score_spread(
    weight_db: Floats, negative: Floats, positive: Floats, held: Floats | None = None
) -> ScoreSpread:
    """Bands of about equal size. Their edges lie in gaps, so that rounding moves no case."""
    order = np.argsort(weight_db)
    ordered, below = weight_db[order], np.cumsum((negative + positive)[order])
    gaps = np.flatnonzero(np.diff(ordered) > SAME_SCORE_DB)
    if len(gaps) >= BANDS:
        wanted = np.arange(1, BANDS) / BANDS * below[-1]
        gaps = gaps[np.unique(np.searchsorted(below[gaps[:-1]], wanted))]
    edges = ((ordered[gaps] + ordered[gaps + 1]) / 2).round(7)
    band = edges.searchsorted(weight_db, "right")

    def by_band(cases: Floats) -> list[float]:
        return list(sum_by(band, cases, len(edges) + 1).tolist())

    later = None if held is None else by_band(held)
    return ScoreSpread(edges.tolist(), by_band(negative), by_band(positive), later)
