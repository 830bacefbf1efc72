"""Units. Inside, weights are natural logs (nats); people see decibans, 10·log10 of a ratio."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

DB_PER_NAT = 10 / math.log(10)
Z95 = 1.959963984540054
"""Half the width of a central 95% normal interval, in standard deviations."""


def ratio_to_db(ratio: float) -> float:
    """Decibans of odds or of a likelihood ratio."""
    return 10 * math.log10(ratio) if ratio else -math.inf


def db_to_ratio(db: float) -> float:
    """The odds or likelihood ratio that weighs `db`; infinite beyond the range of a float."""
    return math.inf if db > 3082 else float(10 ** (db / 10))


def probability_to_db(probability: float) -> float:
    """Decibans of the odds of a probability."""
    if probability in (0, 1):
        return math.inf if probability else -math.inf
    return 10 * math.log10(probability / (1 - probability))


def db_to_probability(db: float) -> float:
    """The probability whose odds are `db` decibans."""
    lesser_odds = db_to_ratio(-abs(db))
    return (1 if db > 0 else lesser_odds) / (1 + lesser_odds)


def log(values: ArrayLike) -> Floats:
    """Natural logs, where 0 quietly gives minus infinity."""
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(np.asarray(values, dtype=float))
    return logs


def expit(nats: ArrayLike) -> Floats:
    """The probabilities of log-odds, to within a rounding of 1, and without loading SciPy."""
    chances: Floats = 0.5 + 0.5 * np.tanh(np.multiply(nats, 0.5))
    return chances


def softmax(logs: Floats) -> Floats:
    """Shares in proportion to `exp(logs)`, along the first axis."""
    shares: Floats = np.exp(logs - np.maximum.reduce(logs))
    shares /= np.add.reduce(shares)
    return shares


def log_sum(logs: Floats) -> Any:
    """The log of the sum of `exp(logs)`, along the first axis."""
    return np.logaddexp.reduce(logs)


def log_odds(logs: Floats) -> Floats:
    """Each entry against all the others together, along the first axis, exact at both extremes."""
    nothing = np.full_like(logs[:1], -np.inf)
    before = np.logaddexp.accumulate(np.concatenate([nothing, logs[:-1]]))
    after = np.logaddexp.accumulate(np.concatenate([nothing, logs[:0:-1]]))[::-1]
    with np.errstate(invalid="ignore"):
        odds: Floats = logs - np.logaddexp(before, after)
    return odds
