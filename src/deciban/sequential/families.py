"""The kinds of observation, and the values that each can take."""

import math
from typing import NamedTuple

LARGEST = 1e90
"""Of any value, so that sums of cubes cannot overflow."""
MOST_TRIALS = 10**9


class Family(NamedTuple):
    name: str
    summary: str
    parameter: str
    """What the hypotheses are about."""
    low: float
    high: float
    whole: bool
    expected: str
    """What a value must be, as the end of "... is not"."""
    batched: bool = False
    """Whether a row may be a count over several trials."""

    @property
    def is_share(self) -> bool:
        return self.name in ("bernoulli", "categorical", "two-arm")


_BINARY = "0 or 1 (or yes or no)"
FAMILIES = {
    family.name: family
    for family in (
        Family("bernoulli", "Yes-or-no outcomes", "rate", 0, 1, True, _BINARY, batched=True),
        Family("poisson", "Counts of events", "rate", 0, 1e15, True, "a count", batched=True),
        Family("exponential", "Waiting times", "mean", 0, LARGEST, False, "a time of 0 or more"),
        Family("normal", "Normal measurements", "mean", -LARGEST, LARGEST, False, "a number"),
        Family("categorical", "One of several outcomes", "shares", 0, math.inf, True, ""),
        Family("mean", "Values of any shape, within a range", "mean", 0, 0, False, ""),
        Family("two-arm", "An A/B test of two rates", "difference", 0, 1, True, _BINARY, True),
    )
}
