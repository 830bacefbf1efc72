"""Whether units are split between the arms as planned. If not, some are being lost."""

import math

import numpy as np

from deciban.core.arrays import Flags
from deciban.core.scale import DB_PER_NAT, Floats

SPLIT_BARRIER = 30 / DB_PER_NAT
"""So much evidence against the planned share ends a test with no verdict."""
SPLIT_PRIOR = 25.0
DOUBTFUL, CONTRADICTED = 2.576, 3.291
"""Standard errors at which the split has a p of 1% and of 0.1%. A verdict waits while the split
is doubtful: chance soon evens it out, and a fault soon reaches the barrier."""
UNEVEN = "the split between the arms is further from the plan than chance readily explains"


def is_uneven(surplus: Floats, variance: Floats, limit: float = DOUBTFUL) -> Flags:
    """`surplus` is the units in an arm beyond its share of them."""
    return surplus * surplus > limit**2 * variance


def was_broken_all_along(before: Floats, after: Floats, shares: Floats) -> bool:
    """From each arm's units before and after a stop: whether the split over them all contradicts
    the plan, with no sign that the traffic was moved when the test ended."""
    units = before + after
    pairs, planned = units[0] + units[1:], shares[1:] / (shares[0] + shares[1:])
    surplus, variance = units[1:] - planned * pairs, planned * (1 - planned) * pairs
    if not is_broken(surplus[:, None], variance[:, None])[0]:
        return False
    seen, early = units / units.sum(), before.sum()
    variance = seen * (1 - seen) * early * after.sum() / units.sum()
    return not is_uneven(before - seen * early, variance, CONTRADICTED).any()


def could_be_broken(surplus: Floats, variance: Floats) -> bool:
    """Quicker than `is_broken`, and never false where that is true."""
    return bool(np.count_nonzero(surplus**2 >= 2 * SPLIT_BARRIER * (variance + SPLIT_PRIOR)))


def is_broken(surplus: Floats, variance: Floats) -> Flags:
    """By a normal mixture, for each column. A row is one arm against the first."""
    against = surplus**2 / (variance + SPLIT_PRIOR) - np.log1p(variance / SPLIT_PRIOR)
    return np.asarray(against.max(axis=0) / 2 - math.log(len(surplus)) >= SPLIT_BARRIER)
