"""Boundaries for a few looks, by error spending (Lan and DeMets 1983).

At the fraction t of the planned information, z·√t is a Brownian motion whose mean is drift·t. Its
density among the trials still going is carried from look to look by quadrature.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import scipy

from deciban.core.scale import Floats
from deciban.sequential.exact import quadrature
from deciban.sequential.exact.walk import deviate_of
from deciban.stats.search import root

CLOSEST = 1e-3
"""Looks nearer than this fraction are taken to be this far apart, which errs on the safe side."""
REACH = 8.0


def spent(spending: str, total: float, fraction: float) -> float:
    """How much of an error rate may have been used by this fraction of the information."""
    if fraction >= 1:
        return total
    if spending == "pocock":
        return total * math.log1p((math.e - 1) * fraction)
    return 2 * float(scipy.special.ndtr(scipy.special.ndtri(total / 2) / math.sqrt(fraction)))


class _Trials:
    """The trials that are still going, as they come to each look in turn."""

    def __init__(self, fractions: Sequence[float], drift: float) -> None:
        steps = np.maximum(np.diff(fractions, prepend=0), CLOSEST)
        steps[0] = fractions[0]
        self.times, self.sds = steps.cumsum().tolist(), np.sqrt(steps).tolist()
        self.drift, self.look, self.mass = drift, 0, np.ones(1)
        self._arrive(np.zeros(1))

    def _arrive(self, places: Floats) -> None:
        self.sd, self.root = self.sds[self.look], math.sqrt(self.times[self.look])
        self.centres = places / self.sd + self.drift * self.sd

    def beyond(self, z: float, side: int) -> float:
        """The chance of reaching this look and lying above `z` (side 1) or below it (−1)."""
        return float(
            self.mass @ scipy.special.ndtr(side * (self.centres - z * self.root / self.sd))
        )

    def boundary(self, chance: float, side: int) -> float:
        aim = deviate_of(chance)
        guess = self.drift * self.root + side * aim
        return root(lambda z: side * (deviate_of(self.beyond(z, side)) - aim), guess, 0.1, 500)

    def go_on(self, low: float, high: float) -> None:
        if self.look + 1 == len(self.times):
            return
        mean = self.drift * self.root
        low = max(low, mean - REACH)
        high = max(min(high, mean + REACH), low + 1e-9)
        finest = min(self.sd, self.sds[self.look + 1])
        places, widths = quadrature.nodes_of(low * self.root, high * self.root, finest)
        density = np.exp(-0.5 * (places[:, None] / self.sd - self.centres) ** 2) @ self.mass
        self.mass, self.look = density * widths / (self.sd * math.sqrt(2 * math.pi)), self.look + 1
        self._arrive(places)


def _allowances(fractions: Sequence[float], total: float, spending: str, ends: bool) -> list[float]:
    used = [spent(spending, total, fraction) for fraction in fractions]
    return [
        now - before
        for before, now in itertools.pairwise([0, *used[:-1], total if ends else used[-1]])
    ]


def uppers(
    fractions: Sequence[float], alpha: float, spending: str, ends: bool = True
) -> list[float]:
    """The z that shows an effect at each look. They ignore futility, which so does not bind."""
    trials, found = _Trials(fractions, 0.0), []
    for allowance in _allowances(fractions, alpha, spending, ends):
        found.append(trials.boundary(allowance, 1))
        trials.go_on(-math.inf, found[-1])
    return found


def lowers(
    fractions: Sequence[float],
    upper: Sequence[float],
    beta: float,
    drift: float,
    spending: str,
    ends: bool = True,
) -> tuple[list[float], float]:
    """The z at which a trial is futile at each look, and the chance of missing the effect."""
    trials, found, missed = _Trials(fractions, drift), [], 0.0
    for at, allowance in enumerate(_allowances(fractions, beta, spending, ends)):
        short = trials.beyond(upper[at], -1)
        meets = short <= allowance or (ends and at + 1 == len(fractions))
        found.append(upper[at] if meets else trials.boundary(allowance, -1))
        missed += short if meets else allowance
        trials.go_on(found[-1], upper[at])
    return found, missed


def chances(
    fractions: Sequence[float], upper: Sequence[float], lower: Sequence[float], drift: float
) -> Floats:
    """For each look, the chances of stopping above and below."""
    trials, found = _Trials(fractions, drift), []
    for high, low in zip(upper, lower, strict=True):
        found.append((trials.beyond(high, 1), trials.beyond(low, -1)))
        trials.go_on(low, high)
    return np.array(found)


def more_extreme(fractions: Sequence[float], upper: Sequence[float], drift: float) -> float:
    """The chance of passing any of these boundaries. With the z seen in place of the last, that
    is the tail of the stagewise ordering."""
    return float(chances(fractions, upper, [-math.inf] * len(upper), drift)[:, 0].sum())


def drift_for(
    fractions: Sequence[float], upper: Sequence[float], beta: float, spending: str, futility: bool
) -> float:
    """The drift that is missed with a chance of beta."""

    def surplus(drift: float) -> float:
        if futility:
            missed = lowers(fractions, upper, beta, drift, spending)[1]
        else:
            missed = 1 - more_extreme(fractions, upper, drift)
        return deviate_of(missed) - deviate_of(beta)

    return root(surplus, upper[-1] + deviate_of(beta), 0.15)
