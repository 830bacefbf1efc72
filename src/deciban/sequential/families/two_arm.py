"""Two arms with yes-or-no outcomes, compared with no assumption but the randomisation."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from deciban.core import formatting as fmt
from deciban.core.arrays import Flags, Integers
from deciban.core.errors import DecibanError
from deciban.core.inputs import Input
from deciban.core.notation import parse_probability
from deciban.core.scale import Floats
from deciban.sequential.families.arms import Arms
from deciban.sequential.families.bernoulli import BetaMixture
from deciban.sequential.families.family import BINARY, RAREST, TOSSES
from deciban.sequential.inputs import ARMS, MARGIN, SHARE
from deciban.sequential.processes.betting import Betting
from deciban.sequential.processes.guards import ArmGuard, StepGuard
from deciban.sequential.processes.process import (
    CHANGES,
    Course,
    Process,
    Rows,
    log_mean,
    rarity,
    running_sums,
)
from deciban.sequential.processes.split import SPLIT_BARRIER, UNEVEN, is_uneven

# Log odds ratios, in effect. A sliver of the wealth goes to lifts that take millions of users.
SIZES = 2 ** -np.append(np.arange(10) / 2, [5.5, 6.5, 7.5, 8.5])
SHARES = np.append(np.ones(10), np.full(4, 0.08))
BASELINE = 0.1
"""The rate of arm A that a plan is tried at, if none is given."""
CELLS = np.array([[1.0, 1, 1, 1], [0, 0, 1, 1], [0, 1, 0, 1], [0, 0, 0, 1]])
"""What a failure and a success in A, then in B, add to the plain totals."""
Rates = tuple[float, float]


class TwoArm(Arms):
    name, summary, measure = "two-arm", "An A/B test of rates", "rate"
    inputs = (
        Input("h0", "Rate expected in A", "To forecast the length.", parse_probability, "P"),
        Input("h1", "Rate hoped for in B", "Above or below that of A.", parse_probability, "P"),
        SHARE,
        ARMS,
        MARGIN,
    )
    example, limits = ("", "", "50%", "", ""), (RAREST, 1 - RAREST)
    values, trials, is_share = BINARY, TOSSES, True

    def check(self) -> None:
        super().check()
        if self.h0 is not None and self.margin >= self.h0:
            raise MARGIN.error(
                "the margin is the whole of A's rate", "give it in points, such as 1%"
            )

    def process(self, batched: bool = False, adjusted: bool = False) -> Process:
        """Bets are exact, and serve the plain search for a winner between two arms."""
        terms = self.terms
        if adjusted or self.margin or len(self.arms) > 2 or terms.lower_db or terms.looks:
            return super().process(batched, adjusted)
        return (ArmBatches if batched else ArmBets)(self.shares[1], self.h0 or BASELINE)

    def variance(self) -> float | None:
        """The pooled one, or more if the smaller arm is the one that would vary more."""
        if self.h0 is None:
            return None
        share, first, second = self.share, self.h0, self.h1 or self.h0
        pooled = first + share * (second - first)
        crossed = share * first * (1 - first) + (1 - share) * second * (1 - second)
        return float(max(pooled * (1 - pooled), crossed) + self.margin * max(share, 1 - share))

    def unit(self) -> float:
        rate = self.truth_at(0)[0]
        return min(rate, 1 - rate)

    def truth_at(self, difference: float) -> tuple[float, ...]:
        first = self.h0 or min(max(BASELINE, 2 * self.margin), 1)
        return first, min(max(first + difference, 0), 1)

    def read_truth(self, truth: Any) -> Any:
        rates = truth if isinstance(truth, tuple | list) else [self.truth_at(0)[0], truth]
        if len(rates) != 2:
            raise DecibanError("give the rates of A and B, or that of B")
        return tuple(map(parse_probability, rates))

    def amount(self, value: float) -> str:
        points = fmt.number(100 * value)
        return (
            f"{'+' if value > 0 else ''}{points} {'point' if points in ('1', '-1') else 'points'}"
        )

    def lengths_note(self) -> str:
        note = super().lengths_note()
        return note if self.h0 else f"{note} Give the rate of A to see your own case."


class ArmBets(Betting):
    """The payoff is (arm − share)(outcome − pooled rate so far), whose mean is 0 if the arm changes
    nothing, however the rate drifts. The parameter is rate B minus rate A; a truth is both rates.

    Plain totals: all units, those in B, all successes, those in B.
    """

    plain, null, span = 4, 0.0, (-1.0, 1.0)
    name = "bets on the difference"

    def __init__(self, share: float, baseline: float) -> None:
        super().__init__(np.append(SIZES, -SIZES), np.tile(SHARES, 2))
        self.share, self.split, unit = share, BetaMixture(share), min(baseline, 1 - baseline)
        self.effects = [(baseline, baseline + change * unit) for change in CHANGES]

    def play(self, totals: Floats, rows: Rows) -> tuple[Floats, Floats]:
        arms, outcomes = rows.arms, rows.values
        assert arms is not None
        running = running_sums(totals, None, arms, outcomes, arms * outcomes)
        pooled = (running[2] - outcomes + 0.5) / running[0]
        return running, (arms - self.share) * (outcomes - pooled)

    def sensitivity(
        self, n: Floats, inverses: Floats, squares: Floats
    ) -> tuple[Floats, Floats, Floats]:
        stakes = np.abs(self.stakes[:, None])
        scale = stakes * self.share * (1 - self.share)
        largest = scale / (1 - stakes * max(self.share, 1 - self.share))
        return scale * inverses, scale**2 * squares, largest

    def shift(self, value: Floats) -> Floats:
        return -np.sign(self.stakes[:, None]) * value

    def guard(self, totals: Floats, barrier: float) -> StepGuard:
        split = self.split.guard(totals[:2], SPLIT_BARRIER)
        return ArmGuard(*self.safe_payoffs(totals, barrier), self.share, totals[:4].tolist(), split)

    def follow(self, totals: Floats, rows: Rows) -> Course:
        course, arms = super().follow(totals, rows), np.asarray(rows.arms)
        return course._replace(
            held=lambda at: self._is_uneven(course.n[at], totals[1] + arms.cumsum()[at]),
            broken=lambda: _broken_at(self.split.follow(totals[:2], Rows(arms)).weights),
        )

    def _is_uneven(self, n: Floats, in_b: Floats) -> Flags:
        return is_uneven(in_b - self.share * n, self.share * (1 - self.share) * n)

    def hold(self, totals: Floats) -> str:
        return UNEVEN if self._is_uneven(totals[0], totals[1]) else ""

    def arms(self, totals: Floats) -> Sequence[tuple[int, int]]:
        """The successes and units of A, then of B."""
        n, in_b, successes, successes_b = map(int, totals[:4])
        return (successes - successes_b, n - in_b), (successes_b, in_b)

    def fitted(self, totals: Floats) -> Rates:
        a, b = (wins / units if units else math.nan for wins, units in self.arms(totals))
        return a, b

    def estimate(self, totals: Floats) -> float:
        a, b = self.fitted(totals)
        return b - a

    def cell_totals(self, pooled: float) -> Floats:
        """What each of the `CELLS` adds to the totals of `Betting`."""
        factors = 1 + self.stakes[:, None] * ((CELLS[1] - self.share) * (CELLS[2] - pooled))
        return np.concatenate([CELLS, np.log(factors), 1 / factors, 1 / factors**2])

    def leap(self, rng: np.random.Generator, truth: Rates, trials: int, runs: int) -> Floats:
        cells = np.array([[1 - p, p] for p in truth]) * [[1 - self.share], [self.share]]
        adds = self.cell_totals(cells[:, 1].sum())[: self.plain + len(self.stakes)]
        return np.asarray(adds @ rng.multinomial(trials, cells.ravel(), runs).T.astype(float))

    def lump(self, truth: Rates) -> float:
        return rarity(sum(truth) / 2)


class ArmBatches(ArmBets):
    """Counts that come as a row for A and a row for B.

    Given a batch's margins, B's successes are noncentral hypergeometric (Fisher 1935), whatever
    the rate. The totals end with the log likelihood ratio of each odds ratio.
    """

    name, chunk = "a noncentral hypergeometric mixture", 128

    def __init__(self, share: float, baseline: float) -> None:
        super().__init__(share, baseline)
        self.size += len(self.stakes)

    def wealth(self, totals: Floats) -> Floats:
        return totals[-len(self.stakes) :]

    def follow(self, totals: Floats, rows: Rows) -> Course:
        assert rows.trials is not None
        cells = np.array([rows.trials - rows.values, rows.values], dtype=np.int64).T.reshape(-1, 4)
        running = np.empty((self.size, len(cells)))
        for at, batch in enumerate(cells):
            adds = np.append(self._bets(totals, batch), _conditional_weights(batch, self.stakes))
            running[:, at] = totals = totals + adds
        return Course(
            running[0],
            self.weight(running),
            lambda at: running[:, at],
            held=lambda at: self._is_uneven(running[0, at], running[1, at]),
            broken=lambda: _broken_at(self.split.weight(running[:2])),
        )

    def leap(self, rng: np.random.Generator, truth: Rates, trials: int, runs: int) -> Floats:
        """Bets gain at the pace of the likelihood ratios, and stand in for them."""
        adds = np.zeros((self.size, runs))
        adds[-len(self.stakes) :] = super().leap(rng, truth, trials, runs)[self.plain :]
        return adds

    def _bets(self, totals: Floats, cells: NDArray[np.int64]) -> Floats:
        """The interval's bets need a pooled rate from earlier units. So a batch that outnumbers
        them is dealt out at random, in hands of growing size."""
        adds = np.zeros(self.size - len(self.stakes))
        rng = np.random.default_rng(cells.tolist())
        while left := int(cells.sum()):
            n, successes = totals[0] + adds[0], totals[2] + adds[2]
            hand = cells
            if n < min(left / 2, 1e6):
                size = min(int(n) + 8, left)
                if left < 10**9:
                    hand = rng.multivariate_hypergeometric(cells, size)
                else:  # too many for NumPy, and so many that replacement changes nothing
                    hand = np.minimum(rng.multinomial(size, cells / left), cells)
            adds += self.cell_totals((successes + 0.5) / (n + 1)) @ hand
            cells = cells - hand
        return adds


def _broken_at(weights: Floats) -> Integers:
    return np.flatnonzero(weights >= SPLIT_BARRIER)


def _conditional_weights(cells: NDArray[np.int64], log_odds_ratios: Floats) -> Floats:
    """The log likelihood ratio of each odds ratio against 1, given the margins of a 2×2 table."""
    in_a, in_b, wins = float(cells[:2].sum()), float(cells[2:].sum()), float(cells[1::2].sum())
    least, most = max(wins - in_a, 0), min(wins, in_b)
    if least == most:
        return np.zeros(len(log_odds_ratios))
    tilts = np.append(0, log_odds_ratios)[:, None]
    # Only terms near the mode matter, and Cornfield's quadratic finds it.
    odds = np.exp(tilts)
    linear, constant = odds * (in_b + wins) + in_a - wins, odds * in_b * wins
    modes = 2 * constant / (linear + np.sqrt(linear**2 - 4 * (odds - 1) * constant))
    width = min(math.ceil(10 * math.sqrt(most - least)) + 20, most - least)
    k = np.clip(np.round(modes - width / 2), least, most - width) + np.arange(width + 1)
    # Unless the batch is vast the odds ratios share their terms, which are then worked out once.
    every = np.arange(k.min(), k.max() + 1) if np.ptp(k) < k.size else k
    ways: Any = sum(
        scipy.special.gammaln(x + 1)
        for x in (every, in_b - every, wins - every, in_a - wins + every)
    )
    ways = ways if every is k else ways[(k - every[0]).astype(np.intp)]
    sums = log_mean((tilts * (k - cells[3]) - ways).T, np.ones(k.shape[1]))
    weights: Floats = sums[0] - sums[1:]
    return weights
