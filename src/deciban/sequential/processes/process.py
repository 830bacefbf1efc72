"""What every e-process offers: running totals, a weight, an interval and simulated data."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from deciban.core.arrays import Flags, Integers
from deciban.core.scale import Floats
from deciban.sequential.exact.barriers import Barriers
from deciban.sequential.processes.guards import StepGuard

Places = Integers | slice
_TRIANGLE = np.triu(np.ones((8, 8)))
INFINITE = (-math.inf, math.inf)
CHANGES = (0.05, 0.1, 0.2, 0.5, -0.2)
"""The effects that a plan is tried at, as shares of a natural unit."""


class Rows(NamedTuple):
    """Observations that have been checked. With `trials`, each value is the sum of so many."""

    values: Floats
    arms: Floats | None = None
    trials: Floats | None = None
    covariates: Floats | None = None
    shares: Floats | None = None
    """B's share when each row was assigned."""
    squares: Floats | None = None
    """With `trials`, the sum of the squares of the values behind each sum."""

    @property
    def size(self) -> int:
        return len(self.values)

    @property
    def arm_places(self) -> Integers:
        """Each row's arm as an index. One sample is arm 0."""
        return np.zeros(self.size, np.intp) if self.arms is None else self.arms.astype(np.intp)

    def pick(self, at: Places | Flags) -> "Rows":
        return Rows(self.values[at], *[None if extra is None else extra[at] for extra in self[1:]])

    def part(self, start: int, stop: int | None = None) -> "Rows":
        return self.pick(slice(start, stop))

    def matrix(self) -> Floats:
        """A column for each part that is given."""
        return np.column_stack([part for part in self if part is not None])

    def like(self, matrix: Floats) -> "Rows":
        """Rows with the same parts as these, from a `matrix`."""
        columns = iter(matrix.T)
        return Rows(next(columns), *(None if part is None else next(columns) for part in self[1:]))


class Course(NamedTuple):
    """How a test went over some rows."""

    n: Floats
    weights: Floats
    totals: Callable[[Places], Floats]
    """The running totals after the rows at these rising places, a column for each."""
    carried: Floats | None = None
    """If it is cheaper than `totals`: as much of the last totals as later weights depend on."""
    held: Callable[[Integers], Flags] | None = None
    """Whether a verdict must wait, after the rows at these places."""
    broken: Callable[[], Integers] | None = None
    """The rows after which the split between the arms contradicts the plan."""

    def free(self, flags: Flags) -> Integers:
        """The places that are flagged, and at which a verdict need not wait."""
        at = flags.nonzero()[0]
        return at[~self.held(at)] if self.held and len(at) else at

    def peak(self, count: int, least: float) -> float:
        """The most weight in the first `count` rows that could give a verdict, or else `least`."""
        weights = self.weights[:count]
        top = weights.argmax(0, keepdims=True)
        if weights[top[0]] > least and self.held and self.held(top)[0]:
            top = self.free(weights > least)
        return float(weights[top].max(initial=least))


class Process(ABC):
    """Totals are a column of numbers, the first being the number of observations.

    Under h0, exp(weight) is a martingale of mean 1, so by Ville's inequality (1939) it ever
    reaches 1/alpha with a chance of at most alpha.
    """

    size: int
    """How many totals there are."""
    span: tuple[float, float]
    """The values that the parameter can take."""
    null: Any
    name: str
    effects: list[Any]
    """Truths to try a plan at."""
    first_chunk, chunk = 1024, 32768
    """Small pieces first, as most tests stop early; then pieces that fit the cache."""
    parameters = 1
    runs = 1000
    """How many tests to simulate."""
    narrows = True
    """Whether the parameter is taken to be constant, so that what one look rules out stays out."""
    trusts_variance = False
    """Whether the weight takes the plan's word for how much the values vary."""
    origin = 0.0
    """What is taken off each value before it is summed, to keep the sum precise."""

    @abstractmethod
    def follow(self, totals: Floats, rows: Rows) -> Course: ...

    @abstractmethod
    def weight(self, totals: Floats) -> Floats:
        """In nats, for each column."""

    @abstractmethod
    def estimate(self, totals: Floats) -> Any: ...

    def chunks(self, rows: Rows) -> Iterator[Rows]:
        start = 0
        while start < rows.size:
            stop = start + min(self.first_chunk + 2 * start, self.chunk)
            yield rows.part(start, stop) if start or stop < rows.size else rows
            start = stop

    def whole_path(self, rows: Rows) -> Floats | None:
        """The weight after each row, if there is a faster way to it than to `follow` them."""
        return None

    def estimates(self, totals: Floats) -> Floats:
        """Of each parameter."""
        return np.atleast_1d(self.estimate(totals))

    @abstractmethod
    def bounds(
        self, totals: Floats, weights: Floats, barrier: float, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        """For each parameter and column, the ends of the values not ruled out by `barrier` nats.

        An end that is no tighter than `low` or `high` may be given as that.
        """

    @abstractmethod
    def leap(self, rng: np.random.Generator, truth: Any, trials: int, runs: int) -> Floats:
        """What `trials` simulated observations add to the totals that the weight depends on."""

    @abstractmethod
    def guard(self, totals: Floats, barrier: float) -> StepGuard:
        """A guard against reaching `barrier` nats from these totals."""

    def looks(self, before: float, n: Floats) -> Places:
        """The rows after which the interval is narrowed: those that add another 2%."""
        marks = np.floor(50 * np.log(np.maximum([before, n[-1]], 0.5)))
        at = np.searchsorted(n, np.exp(np.arange(marks[0] + 1, marks[1] + 1) / 50))
        return at[(np.diff(at, prepend=-1) > 0) & (at < len(n))]

    def fitted(self, totals: Floats) -> Any:
        """The truth that the data so far suggest, as `leap` takes it."""
        return self.estimate(totals)

    def leaning(self, totals: Floats) -> float:
        """Above 0 if the evidence points above h0, and below 0 if below."""
        return float(self.estimate(totals) - self.null)

    def hold(self, totals: Floats) -> str:
        """Why no verdict may be given at these totals, if none may."""
        return ""

    def dispersion(self, totals: Floats) -> Floats:
        """If it `trusts_variance`: how many times the planned variance the values plainly have."""
        return np.ones(totals.shape[1:])

    def crossings(
        self, totals: Floats, barriers: Barriers, slack: float
    ) -> tuple[Floats, Flags, Flags]:
        """The weights of simulated tests, and which are within `slack` standard errors of the
        upper barrier and of the lower."""
        weights = self.weight(totals)
        z = math.sqrt(2 * barriers.upper + 5)  # about how many standard errors out a test stops
        return weights, weights >= barriers.upper - slack * z, np.zeros(len(weights), bool)

    def leader(self, totals: Floats) -> int:
        """Which of several arms beside the control is doing best."""
        return 0

    def arms(self, totals: Floats) -> Sequence[tuple[float, float]]:
        """The sum of the values, and the units, of each arm."""
        return ()

    def lump(self, truth: Any) -> float:
        """About how many observations pass between jumps of the weight."""
        return 1.0


class SummedProcess(Process):
    """A process whose totals are plain sums, cheap to keep for every row."""

    @abstractmethod
    def add(self, totals: Floats, rows: Rows) -> Floats:
        """The totals after each row."""

    def follow(self, totals: Floats, rows: Rows) -> Course:
        running = self.add(totals, rows)
        return Course(running[0], self.weight(running), lambda at: running[:, at])


def running_sums(totals: Floats, trials: Floats | None, *terms: Floats) -> Floats:
    """Summed in order from `totals`, so that batches change nothing, not even the rounding."""
    running = np.empty((len(totals), len(terms[0])))
    running[1:] = terms
    running[0] = np.arange(1.0, running.shape[1] + 1) + totals[0] if trials is None else trials
    first = 1 if trials is None else 0
    summed = running[first:]
    summed[:, 0] += totals[first:]
    np.cumsum(summed, axis=1, out=summed)
    return running


def running_sum(terms: Floats | Flags, start: float, out: Floats | None = None) -> Floats:
    """Each addition of `cumsum` waits for the last; a triangular matrix does 8 at once."""
    out = np.empty(len(terms)) if out is None else out
    if len(terms) % 8 or len(terms) < 2048:
        np.add.accumulate(terms, dtype=float, out=out)
        return np.add(out, start, out=out) if start else out
    blocks = terms.reshape(-1, 8).astype(float)
    blocks[0, 0] += start
    blocks[1:, 0] += np.add.accumulate(blocks[:-1] @ _TRIANGLE[0])
    np.matmul(blocks, _TRIANGLE, out=out.reshape(-1, 8))
    return out


def log_mean(logs: Floats, shares: Floats) -> Floats:
    """The log of a weighted mean of `exp(logs)` down each column."""
    top = logs.max(axis=0)
    mean: Floats = top + np.log(shares @ np.exp(logs - top))
    return mean


def rarity(rate: float) -> float:
    return 1 / max(min(rate, 1 - rate), 1e-18)
