"""Weights that held-out cases showed to be too strong are tempered, or else refused."""

import numpy as np

from deciban.core.errors import DecibanError
from deciban.learn.fit.inputs import HOLDOUT, IGNORE
from deciban.learn.fit.performance import HeldSums
from deciban.learn.fit.start import Fitted
from deciban.learn.model.findings import HeldOut
from deciban.stats.logistic.kernel import Prediction
from deciban.stats.logistic.newton import Iterate

CLEAR = 3.0  # standard errors
OVERCONFIDENT = 0.85  # a calibration slope
SLOPE_PRECISION = 4.0  # before any case is seen, the slope is 1 ± 0.5
WORTHLESS = 0.05


def needed_temper(trial: HeldSums, held: HeldOut) -> float:
    """The calibration slope, drawn towards 1 as far as it is in doubt; 1 if nothing is wrong."""
    line = trial.ranking.calibration_line()
    if line is None:
        return 1.0
    (level, both), (_, steepness) = line.hessian
    slope, precision = line.coefficients[1], max(steepness - both**2 / max(level, 1e-300), 0)
    is_overconfident = slope < OVERCONFIDENT and (1 - slope) * np.sqrt(precision) > CLEAR
    if not is_overconfident and held.log_loss <= held.base_rate_log_loss:
        return 1.0
    temper = (precision * slope + SLOPE_PRECISION) / (precision + SLOPE_PRECISION)
    if temper < WORTHLESS:
        raise DecibanError(
            "what the other cases taught was worthless on those held out: the log-loss was "
            f"{held.log_loss:.3f}, and that of the base rate {held.base_rate_log_loss:.3f}",
            hint="either no column tells of the target, or one changed its meaning: leave that "
            "out with " + IGNORE.mention() + "; to fit regardless, turn off " + HOLDOUT.mention(),
        )
    return round(min(float(temper), 1), 3)


def tempered(fitted: Fitted, temper: float) -> Iterate:
    """Every weight times `temper`, from a start that keeps the expected cases of each class."""
    cases = fitted.cases()
    wanted = Prediction(cases, fitted.estimate.weights).probability @ cases.count
    estimate = fitted.estimate.at(fitted.estimate.coefficients * temper)
    for _ in range(100):
        ratios = np.log(wanted / (Prediction(cases, estimate.weights).probability @ cases.count))
        estimate = estimate.shifted(ratios)
        if np.abs(ratios).max() < 1e-4:
            break
    return estimate
