"""Values of any shape, within a range."""

import math
from typing import Any

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.scale import Floats
from deciban.sequential.families.family import LARGEST, RAREST, Domain, Family
from deciban.sequential.inputs import H0, RANGE, SIGMA
from deciban.sequential.processes.betting import Betting
from deciban.sequential.processes.guards import PayoffGuard, StepGuard
from deciban.sequential.processes.process import CHANGES, Process, Rows, rarity, running_sums
from deciban.sequential.processes.wealth import log_wealth_path
from deciban.sequential.terms import Terms


class BoundedMean(Family):
    name, summary = "mean", "Values of any shape, within a range"
    assumes = "Observations are independent and stay within the range. Their shape does not matter."
    inputs, example, has_posterior = (Family.inputs[0], RANGE, SIGMA), ("50", "0 to 100", ""), False

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self.require(RANGE, "give the least and the most, such as " + RANGE.mention("0 to 500"))
        self.span = low, high = terms.range or (0, 0)
        if not -LARGEST <= low < high - 1e-50 <= LARGEST:
            raise RANGE.error("the range must rise", "give the least value first")
        shown = fmt.span(fmt.number(low, 12), fmt.number(high, 12))
        self.values = Domain(low, high, False, f"within the plan's range of {shown}")
        self.limits = low + RAREST * (high - low), high - RAREST * (high - low)

    def check(self) -> None:
        super().check()
        if self.h0 in self.span:
            raise H0.error("this must lie inside the range")

    def process(self) -> Process:
        return MeanBets(self.h0, self.span, self.terms.sigma)

    def read_truth(self, truth: Any) -> Any:
        return self.read_spread(truth, self.terms.sigma)

    def lengths_note(self) -> str:
        note = "Values are taken to vary as much as the range allows; give sigma if less."
        return "" if self.terms.sigma else note


class MeanBets(Betting):
    """Plain totals: the number of observations, their sum and the sum of their squares, all on a
    scale from 0 to 1. A truth is a mean and a deviation, which may be None for the largest."""

    plain = 3
    name = "bets on the mean"

    def __init__(self, null: float, span: tuple[float, float], sigma: float | None) -> None:
        self.null, self.span, self.width = null, span, span[1] - span[0]
        unit = min(null - span[0], span[1] - null, sigma or math.inf)
        self.effects = [(null + change * unit, sigma) for change in CHANGES]
        self.centre = self.scaled(null)
        # Stakes halve from nearly all of the wealth down to what suits the faintest effect.
        rooms = self.centre, 1 - self.centre
        up, down = (0.8 / room / 2 ** np.arange(math.log2(200 / room)) for room in rooms)
        shares = np.append(np.full(len(up), 1 / len(up)), np.full(len(down), 1 / len(down)))
        super().__init__(np.append(up, -down), shares)
        self.room = np.where(self.stakes > 0, *rooms)[:, None]

    def scaled(self, value: Any) -> Any:
        return (value - self.span[0]) / self.width

    def play(self, totals: Floats, rows: Rows) -> tuple[Floats, Floats]:
        values = self.scaled(rows.values)
        return running_sums(totals, None, values, values**2), values - self.centre

    def whole_path(self, rows: Rows) -> Floats | None:
        return log_wealth_path(rows.values, self.null, self.stakes / self.width, self.shares)

    def sensitivity(
        self, n: Floats, inverses: Floats, squares: Floats
    ) -> tuple[Floats, Floats, Floats]:
        stakes = np.abs(self.stakes[:, None])
        kept = 1 - stakes * self.room
        largest = stakes / (kept + stakes)
        rounding = 1e-12 * n  # of these differences, taken on the safe side
        linear, quadratic = n - kept * inverses, n - 2 * kept * inverses + kept**2 * squares
        return linear - rounding, quadratic + rounding, largest

    def shift(self, value: Floats) -> Floats:
        place = self.scaled(value)
        rooms = np.where(self.stakes[:, None] > 0, place, 1 - place)
        shifts: Floats = self.room / np.maximum(rooms, 1e-18) - 1
        return shifts

    def guard(self, totals: Floats, barrier: float) -> StepGuard:
        return PayoffGuard(*self.safe_payoffs(totals, barrier), self.null, self.width)

    def estimate(self, totals: Floats) -> float:
        return self.span[0] + self.width * float(totals[1] / totals[0])

    def fitted(self, totals: Floats) -> tuple[float, float]:
        variance = max(totals[2] / totals[0] - (totals[1] / totals[0]) ** 2, 0)
        return self.estimate(totals), self.width * math.sqrt(variance)

    def leap(
        self, rng: np.random.Generator, truth: tuple[float, float | None], trials: int, runs: int
    ) -> Floats:
        """Values are drawn from the two ends of the range, moved in to give the deviation."""
        mean, sd = self.scaled(truth[0]), truth[1]
        largest = self.width * math.sqrt(max(mean * (1 - mean), 1e-300))
        values = mean + (1 if sd is None else min(sd / largest, 1)) * np.array([-mean, 1 - mean])
        logs = np.log1p(np.outer(self.stakes, values - self.centre))
        highs = rng.binomial(trials, mean, runs)
        adds = np.vstack([np.ones(2), values, values**2, logs])
        return np.asarray(adds @ [trials - highs, highs])

    def lump(self, truth: tuple[float, float | None]) -> float:
        return rarity(self.scaled(truth[0]))
