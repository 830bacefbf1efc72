"""Barriers whose exact error rates come as close as they can to those asked for."""

import math
from functools import cache, partial

import numpy as np
import scipy

from deciban.core.scale import DB_PER_NAT, Floats
from deciban.sequential.exact.barriers import Barriers
from deciban.sequential.exact.quadrature import OVERSHOOT
from deciban.sequential.exact.walk import RandomWalk
from deciban.sequential.inputs import MAX_N
from deciban.stats.search import root

TICK = 0.001 / DB_PER_NAT
"""Barriers are whole thousandths of a deciban."""
NEAREST, RESOLUTION, HEADROOM = 10, 10, 60_000
"""In ticks: the least barrier, how closely a jump in an error rate is located, and how far past
Wald's bound a barrier may go before the test is a fixed-size one in all but name."""
CLOSE_ENOUGH = 5e-4


def calibrate(
    walk: RandomWalk,
    alpha: float,
    beta: float,
    closed: bool = False,
    max_n: int | None = None,
    cautious: bool = True,
) -> Barriers:
    """Wald's test or, if `closed`, Lorden's 2-SPRT (1976), ended at `max_n` if that is given.

    If `cautious`, the targets leave room for any error in computing the error rates.
    """
    tilt = hardest_tilt(walk, alpha, beta) if closed else None
    free = _BarrierSearch(walk, alpha, beta, tilt, cautious)
    if max_n is None:
        return free.run()
    if closed and ((barriers := free.run()).max_n or 0) <= max_n:
        return barriers
    if max_n < (fixed_n := walk.fixed_n(alpha, beta)):
        raise MAX_N.error(
            f"no test of at most {max_n:,} observations has error rates this low",
            f"allow at least {fixed_n:,}, or raise alpha or beta",
        )
    search = partial(_BarrierSearch, walk, alpha, beta, tilt, cautious)
    if not walk.fixed_works(max_n, alpha, beta):
        # With counts, a longer fixed-size test can fail where a shorter one works. The barriers
        # may make up for that; if they do not, the test ends sooner.
        attempts = [search(max_n, cut) for cut in walk.fixed_cuts(max_n, alpha, beta)]
        found = [(attempt.run(), attempt.is_safe()) for attempt in attempts]
        if safe := [barriers for barriers, is_safe in found if is_safe]:
            return min(safe, key=lambda barriers: barriers.width)
        while not walk.fixed_works(max_n, alpha, beta) and max_n > fixed_n:
            max_n -= 1 + (max_n - fixed_n) // 200
    return search(max_n, sum(walk.fixed_cuts(max_n, alpha, beta)) / 2).run()


def hardest_tilt(walk: RandomWalk, alpha: float, beta: float) -> float:
    """The truth that a closed plan is built around.

    It lies, in logits, halfway from the middle to the truth from which ruling out either
    hypothesis takes as long. With unequal error rates that gives the least worst-case mean.
    """
    quantiles = [max(-float(scipy.special.ndtri(error)), 0.3) for error in (alpha, beta)]

    def imbalance(logit: float) -> float:
        tilt = 1 / (1 + math.exp(-logit))
        mean, cumulant = walk.moments(walk.tilted(tilt))[0], walk.cumulant(tilt)
        from_h0, from_h1 = (max(side * mean - cumulant, 0) for side in (tilt, tilt - 1))
        return quantiles[1] * math.sqrt(from_h0) - quantiles[0] * math.sqrt(from_h1)

    return 1 / (1 + math.exp(-min(max(root(imbalance, 0, 0.5, 8), -3), 3) / 2))


class _BarrierSearch:
    """Raising a barrier lowers its own error and raises the other a little, so take turns."""

    def __init__(
        self,
        walk: RandomWalk,
        alpha: float,
        beta: float,
        tilt: float | None,
        cautious: bool,
        max_n: int | None = None,
        cut: float = 0.0,
    ) -> None:
        self.walk, self.tilt, self.max_n, self.cut = walk, tilt, max_n, cut
        self.targets, self.cautious = (alpha, beta), cautious
        self.excess = cache(self._excess)
        overshoot = OVERSHOOT * min(math.sqrt(walk.moments(walk.tilted(0.5))[1]), 1)
        if tilt is None:
            self.slopes = TICK, TICK
            ratios = (1 - beta) / alpha, (1 - alpha) / beta
        else:
            self.slopes = TICK * tilt, TICK * (1 - tilt)
            ratios = (1 - tilt) / alpha, tilt / beta
        self.ticks = [
            max(round(math.log(ratio) / slope - overshoot / TICK), NEAREST)
            for ratio, slope in zip(ratios, self.slopes, strict=True)
        ]
        self.farthest = [
            round(-math.log(target) / slope) + HEADROOM
            for target, slope in zip(self.targets, self.slopes, strict=True)
        ]

    def barriers(self, upper: int, lower: int) -> Barriers:
        barriers = Barriers(upper * TICK, -lower * TICK)
        if self.tilt is not None:
            loss = -self.walk.cumulant(self.tilt)
            barriers = barriers._replace(fall=loss / self.tilt, rise=loss / (1 - self.tilt))
        elif self.max_n is None:
            return barriers
        return barriers.ending(self.max_n or 2**62, self.cut)

    def _excess(self, side: int, upper: int, lower: int) -> float:
        """The log of an error rate over its target, allowing for the method's own error."""
        barriers = self.barriers(upper, lower)
        error = max(self.walk.error(barriers, bool(side)), 1e-300)
        room = self.walk.method(barriers).error if self.cautious else 0
        return math.log(error / self.targets[side]) + room + 1e-9

    def at(self, side: int, ticks: int) -> float:
        return self.excess(side, *((self.ticks[0], ticks) if side else (ticks, self.ticks[1])))

    def is_safe(self) -> bool:
        return all(self.excess(side, *self.ticks) <= 0 for side in (0, 1))

    def run(self) -> Barriers:
        self.approach()
        for turn in range(200):
            before = list(self.ticks)
            for side in (0, 1):
                # After a few turns barriers only rise, and by more each time, so the search ends.
                if turn < 4 or self.at(side, self.ticks[side]) > 0:
                    rise = 2 ** max(turn - 6, 0) - 1
                    self.ticks[side] = min(self.lowest(side) + rise, self.farthest[side])
            settled = before[1] - self.ticks[1] < 5 * RESOLUTION or turn >= 3
            if (self.is_safe() and settled) or self.ticks == before:
                break
        return self.barriers(*self.ticks)

    def approach(self) -> None:
        """Move both barriers at once by Broyden's method, for as long as that clearly helps."""
        alpha, beta = self.targets
        coupling = [[-1, beta], [alpha, -1]] if self.tilt is None else [[-1.1, 0.4], [0.2, -1.1]]
        jacobian, misses = np.array(coupling) * self.slopes, self.misses()
        for _ in range(8):
            if np.abs(misses).max() <= CLOSE_ENOUGH / 2 or np.linalg.det(jacobian) <= 0:
                return
            ticks = self.ticks
            move = np.clip(np.linalg.solve(jacobian, -misses), -8000, 8000).round()
            self.ticks = np.clip(ticks + move, NEAREST, self.farthest).astype(int).tolist()
            move, now = np.subtract(self.ticks, ticks), self.misses()
            if now @ now >= misses @ misses:
                self.ticks = ticks
                return
            jacobian += np.outer(now - misses - jacobian @ move, move) / (move @ move)
            misses = now

    def misses(self) -> Floats:
        return np.array([self.excess(side, *self.ticks) + CLOSE_ENOUGH / 2 for side in (0, 1)])

    def stepped(self, side: int, ticks: int, slope: float) -> int:
        """A Newton step, aimed just inside the target."""
        move = (self.at(side, ticks) + CLOSE_ENOUGH / 2) / slope
        return min(max(ticks + round(min(max(move, -8000), 8000)), NEAREST), self.farthest[side])

    def lowest(self, side: int) -> int:
        """The nearest barrier that meets its target, with the other barrier as it is."""
        ticks, slope = self.ticks[side], self.slopes[side]
        unsafe: int | None = None
        safe: int | None = None
        for attempt in range(100):
            excess = self.at(side, ticks)
            if -CLOSE_ENOUGH <= excess <= 0:
                return ticks
            unsafe, safe = (ticks, safe) if excess > 0 else (unsafe, ticks)
            if unsafe is None or safe is None:
                if ticks == (self.farthest[side] if excess > 0 else NEAREST):
                    return ticks
                ticks, slope = self.stepped(side, ticks, slope), slope / 2
            elif safe - unsafe <= (1 if self.at(side, safe) > -0.004 else RESOLUTION):
                break
            else:
                over, under = self.at(side, unsafe), self.at(side, safe)
                share = 0.5 if attempt % 2 else (over + CLOSE_ENOUGH / 2) / (over - under)
                ticks = min(max(unsafe + round(share * (safe - unsafe)), unsafe + 1), safe - 1)
        return safe or ticks
