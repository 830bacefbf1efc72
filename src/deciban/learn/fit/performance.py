"""How well a fit predicts the rows that were held out from it."""

from dataclasses import dataclass

import numpy as np

from deciban.learn.arrays import Floats, sum_by
from deciban.learn.findings import HeldOut
from deciban.learn.fit.sums import Cases, Prediction

FEWEST_HELD = 10
WIDEST_NATS = 25
CELLS = 10_000
CALIBRATION_GROUPS = 10
_MIDDLES = (np.arange(CELLS) + 0.5) * 2 * WIDEST_NATS / CELLS - WIDEST_NATS


@dataclass(frozen=True)
class Trial:
    """Sums over held-out rows."""

    loss: float
    totals: Floats  # by class
    histogram: Floats  # of the log-odds: (negative and positive, cells)

    def __add__(self, other: "Trial") -> "Trial":
        return Trial(
            self.loss + other.loss, self.totals + other.totals, self.histogram + other.histogram
        )


def try_held_out(cases: Cases, weights: Floats, positive: int) -> Trial:
    held = cases[np.flatnonzero(cases.held)]
    prediction = Prediction(held, weights)
    rest = np.delete(prediction.probability, positive, axis=0).sum(axis=0)
    log_odds = prediction.log_probability[positive] - np.log(np.maximum(rest, 1e-300))
    cell = np.clip((log_odds / WIDEST_NATS + 1) * CELLS / 2, 0, CELLS - 1).astype(np.intp)
    histogram = sum_by(cell + CELLS * (held.label == positive), held.held, 2 * CELLS)
    totals = sum_by(held.label, held.held, weights.shape[1] + 1)
    return Trial(float(prediction.surprise() @ held.held), totals, histogram.reshape(2, CELLS))


def summarise(trial: Trial, totals: Floats, split_by: str | None) -> HeldOut | None:
    """None if too few cases were held out to say anything."""
    cases = float(trial.totals.sum())
    if cases < FEWEST_HELD:
        return None
    filled = trial.histogram.any(axis=0)
    (negative, positive), log_odds = trial.histogram[:, filled], _MIDDLES[filled]
    both = negative + positive
    group = ((np.cumsum(both) - both / 2) / cases * CALIBRATION_GROUPS).astype(int)
    group = np.unique(group, return_inverse=True)[1]
    sizes = np.bincount(group, both)
    auc = None
    if positive.any() and negative.any():
        beaten = np.cumsum(negative) - negative / 2
        auc = float(positive @ beaten / positive.sum() / negative.sum())
    return HeldOut(
        cases,
        trial.loss / cases,
        float(-trial.totals @ np.log(totals / totals.sum()) / cases),
        auc,
        _calibration_slope(log_odds, negative, positive),
        (np.bincount(group, both / (1 + np.exp(-log_odds))) / sizes).tolist(),
        (np.bincount(group, positive) / sizes).tolist(),
        split_by,
    )


def _calibration_slope(log_odds: Floats, negative: Floats, positive: Floats) -> float | None:
    """Cox's (1958) regression of the class on the log-odds; None where the classes are parted."""
    of_negative, of_positive = log_odds[negative > 0], log_odds[positive > 0]
    if not len(of_negative) or not len(of_positive):
        return None
    if of_positive.min() >= of_negative.max() or of_negative.min() >= of_positive.max():
        return None
    both, design = negative + positive, np.array([np.ones(len(log_odds)), log_odds])
    line = np.array([np.log(positive.sum() / negative.sum()), 0.0])
    for _ in range(50):
        chance = (1 + np.tanh(line @ design / 2)) / 2
        hessian = design * (both * chance * (1 - chance)) @ design.T
        step = np.linalg.lstsq(hessian, design @ (positive - both * chance))[0]
        line += step / max(1, abs(step[1]))
        if abs(step[1]) < 1e-8:
            break
    return float(line[1])
