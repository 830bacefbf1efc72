"""How long a mixture takes to stop. No recursion serves here, so it is simulated, with a seed."""

import math
from typing import Any, NamedTuple

import numpy as np

from deciban.core.arrays import Flags
from deciban.core.scale import Floats
from deciban.sequential.exact.barriers import QUANTILES, Barriers
from deciban.sequential.exact.quadrature import OVERSHOOT
from deciban.sequential.processes.process import Process

GROWTH = 0.05
"""Simulated data come in leaps of this share of all so far, so a long test costs little more."""
SINKING_GROWTH, SUNK = 0.4, 20.0
"""Leaps are longer while every run is sinking, and so many nats short of the barrier."""
DRAWN = 12


class Simulated(NamedTuple):
    """Each run's further observations until it stopped, infinite if it did not."""

    stops: Floats
    found: Flags
    """Which runs stopped at the upper barrier."""
    limit: float
    """How many further observations each run was given."""
    n: Floats
    walks: Floats
    """The weights of the first few runs at each `n`, NaN once stopped."""

    def lengths(self, capped: bool) -> Floats:
        return np.minimum(self.stops, self.limit) if capped else self.stops

    def quantiles(self, capped: bool) -> dict[str, float]:
        ranked = np.sort(self.lengths(capped)).tolist()
        found = {
            name: ranked[math.ceil(level * len(ranked)) - 1] for name, level in QUANTILES.items()
        }
        return {name: int(n) if n < math.inf else n for name, n in found.items()}


def simulate(
    process: Process, barriers: Barriers, truth: Any, start: Floats, horizon: float
) -> Simulated:
    """Carry on from the totals `start` until `horizon` observations, or the plan's maximum."""
    rng, runs = np.random.default_rng(0), process.runs
    n, end, lump = float(start[0]), barriers.max_n or horizon, process.lump(truth)
    going, stops, found = np.arange(runs), np.full(runs, np.inf), np.zeros(runs, bool)
    totals, looks, walks = start[:, None], [], []
    growth, top = GROWTH, 0.0
    while len(going) and n < end:
        trials = math.ceil(min(max(n * growth, lump / 4, 1) // 1, end - n))
        adds = process.leap(rng, truth, trials, len(going))
        totals, n = totals[: len(adds)] + adds, n + trials
        # A leap can cross and come back unseen. Nearer barriers make up for it (Siegmund 1985).
        slack = OVERSHOOT * (math.sqrt(trials / n) - math.sqrt(min(lump, trials) / n))
        weights, above, below = process.crossings(totals, barriers, slack)
        before, top = top, float(weights.max())
        is_sunk = top < min(before, barriers.upper - SUNK) and not np.isfinite(barriers.lower)
        growth = SINKING_GROWTH if is_sunk else GROWTH
        ended, drawn = above | below, slice(np.searchsorted(going, DRAWN))
        looks.append(n)
        walks.append(np.full(DRAWN, np.nan))
        shown = np.where(below[drawn], barriers.lower, weights[drawn])
        walks[-1][going[drawn]] = np.where(above[drawn], barriers.upper, shown)
        if ended.any():
            stops[going[ended]], found[going[above]] = n - start[0], True
            going, totals = going[~ended], totals[:, ~ended]
    return Simulated(stops, found, end - start[0], np.array(looks), np.array(walks).T)
