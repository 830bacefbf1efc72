"""Columns that deserve a second look: leaks, and reversed weights."""

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.scale import log_sum
from deciban.learn.model.bins import Bins
from deciban.learn.model.terms import Term

LEAK = 0.9  # of the uncertainty about the target, removed by one column
SLIGHT_DB = 0.2  # the spread of a column's weights over the cases
OPPOSED = 0.5  # a correlation


def gives_target_away(counts: Floats, alone: Floats) -> bool:
    """Whether the log-odds from this column alone leave almost no doubt about the class."""
    totals = counts.sum(axis=0)
    log_prior = np.log(totals / totals.sum())
    log_posterior = alone - log_sum(alone.T)[:, None]
    return bool((counts * log_posterior).sum() > (1 - LEAK) * (totals @ log_prior))


def is_reversed(term: Term[Bins], positive: int) -> bool:
    """Whether a column's kept weights run against those that it has alone, and are not slight."""
    shares = term.counts.sum(axis=1) / term.counts.sum()
    if term.alone_db is None:
        return False
    lines = np.array([term.db[:, positive], term.alone_db[:, positive]])
    lines -= (lines @ shares)[:, None]
    (kept, both), (_, alone) = lines * shares @ lines.T
    noise = shares @ term.error_db[:, positive] ** 2
    is_felt = min(kept, alone) > SLIGHT_DB**2 and kept > noise
    return bool(is_felt and both < -OPPOSED * np.sqrt(kept * alone))
