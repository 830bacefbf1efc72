"""Group sequential trials: a few planned looks, judged by the error spent so far."""

import math
from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy
from msgspec.structs import replace

from deciban.core.scale import Z95, Floats
from deciban.report.frames import Records
from deciban.sequential.exact.barriers import QUANTILES, Stops
from deciban.sequential.exact.spending import drift_for, lowers, more_extreme, spent, uppers
from deciban.sequential.exact.walk import deviate_of
from deciban.sequential.families.arms import Arms
from deciban.sequential.families.family import Family
from deciban.sequential.inputs import ALPHA, BETA, H1, LOOK_NOW, LOOKS, MAX_N, SPENDING, SPENDINGS
from deciban.sequential.plan.effects import EffectSize
from deciban.sequential.plan.rule import Ending, Forecast, Look, Performance, Rule
from deciban.sequential.plan.stated import stated_walk
from deciban.sequential.processes.guards import OpenGuard, StepGuard
from deciban.sequential.processes.process import Course
from deciban.sequential.terms import Terms, check_within
from deciban.stats.search import root

MOST_LOOKS = 30
NEARLY_ALL = 0.9
"""A look with this share of the planned observations may be the last."""
TRIALS_SIMULATED = 40_000


def designed(family: Family, terms: Terms) -> Terms:
    """With the size of the trial, and the drift that the stated change then has."""
    count, spending = terms.looks or 0, terms.spending or SPENDINGS[0]
    terms = replace(terms, alpha=terms.alpha or 0.05, spending=spending)
    if isinstance(family, Arms):
        pace, tail = family.pace(), family.tail(terms.alpha or 0)
    else:
        walk, terms = stated_walk(family), replace(terms, beta=terms.beta or 0.2)
        pace, tail = walk.moments(walk.h1)[0] - walk.moments(walk.h0)[0], terms.alpha or 0
    _check(terms)
    if terms.max_n:
        return replace(terms, drift=pace and math.sqrt(pace * terms.max_n))
    if not pace:
        hint = "state the change to detect, or give the size with " + MAX_N.mention("N")
        raise LOOKS.error("planned looks need to know how long the trial is", hint)
    fractions = [(at + 1) / count for at in range(count)]
    upper = uppers(fractions, tail, spending)
    drift = drift_for(fractions, upper, terms.beta or 0.2, spending, terms.beta is not None)
    if isinstance(family, Arms):
        size = math.ceil(drift**2 / pace)
    else:  # the last look is an exact test at its own error rates
        size = walk.fixed_n(
            float(scipy.special.ndtr(-upper[-1])), float(scipy.special.ndtr(upper[-1] - drift))
        )
    return replace(terms, drift=drift, max_n=count * math.ceil(size / count))


def _check(terms: Terms) -> None:
    check_within(LOOKS, terms.looks, 1, MOST_LOOKS)
    check_within(ALPHA, terms.alpha, 1e-9, 0.45)
    check_within(BETA, terms.beta or 0.2, 1e-9, 0.5)
    SPENDING.read(terms.spending)
    if terms.max_n is not None and terms.max_n < (terms.looks or 0):
        raise MAX_N.error("there are more looks than observations", "allow more, or look less")


class LooksRule(Rule):
    """A look that comes at another size than planned has its boundaries worked out afresh."""

    tail: float
    """The part of alpha that one side of one comparison may spend."""
    past_futility = False
    is_computed = False
    """Whether its performance is, and so needs no simulation."""

    def __init__(self, family: Family) -> None:
        super().__init__(family)
        _check(terms := self.terms)
        check_within(MAX_N, terms.max_n, 1, math.inf)
        check_within(H1, terms.drift or 0, 0, 1e15)
        self.max_n, count = terms.max_n or 0, terms.looks or 0
        self.drift, self.spending = terms.drift or 0.0, terms.spending or ""
        self.sizes = [math.ceil(self.max_n * (at + 1) / count) for at in range(count)]

    @abstractmethod
    def scores(self, totals: Floats) -> tuple[float, float]:
        """Standard errors from no change towards the stated one, and beyond the stated one."""

    @abstractmethod
    def stops(self, truth: Any) -> Floats:
        """For each planned look, the chances of finding the change and of ruling it out."""

    @abstractmethod
    def weights_db(self, n: int, upper_z: float, lower_z: float) -> tuple[float, float]:
        """A look's boundaries as weights."""

    @abstractmethod
    def truths(self) -> dict[str, Any]:
        """Those to try the plan at, `h0` and `h1` among them."""

    def error(self, totals: Floats) -> float | None:
        """The estimate's change for each unit of z, where the estimate is normal."""
        return None

    def boundaries(self, sizes: Sequence[float], ends: bool) -> tuple[list[float], list[float]]:
        fractions = [n / self.max_n for n in sizes]
        upper = uppers(fractions, self.tail, self.spending, ends)
        if self.terms.beta is None:
            return upper, [-math.inf] * len(upper)
        return upper, lowers(fractions, upper, self.terms.beta, self.drift, self.spending, ends)[0]

    @cached_property
    def planned(self) -> list[Look]:
        rows = zip(self.sizes, *self.boundaries(self.sizes, ends=True), strict=True)
        return [Look(n, math.nan, high, low, at + 1) for at, (n, high, low) in enumerate(rows)]

    def due(self, looks: Sequence[Look]) -> int:
        """The size planned for the next look."""
        return self.sizes[looks[-1].served if looks else 0]

    def first_end(
        self, totals: Floats, course: Course, looks: list[Look]
    ) -> tuple[int, Ending | None]:
        reach = self._reach(course.n, np.diff(course.n, prepend=totals[0]))
        while (is_due := reach >= self.due(looks)).any():
            at = np.array([is_due.argmax()])
            if ending := self._look(course.totals(at)[:, 0], float(reach[at[0]]), looks):
                return int(at[0]) + 1, ending
        return len(course.n), None

    def look_now(self, totals: Floats, looks: list[Look]) -> Ending | None:
        n = float(totals[0])
        if n <= (looks[-1].n if looks else 0):
            return None
        if len(looks) >= 3 * MOST_LOOKS:
            raise LOOK_NOW.error(f"this trial has had {len(looks)} looks", "wait for a planned one")
        return self._look(totals, float(self._reach(n, self.sizes[0])), looks)

    def _reach(self, n: Floats | float, step: Floats | float) -> Floats:
        """A look serves a planned size if one more `step` would end further from that size."""
        reach = n + step / 2
        return np.where(n < NEARLY_ALL * self.max_n, np.minimum(reach, self.max_n - 1), reach)

    def _look(self, totals: Floats, reach: float, looks: list[Look]) -> Ending | None:
        n, served = float(totals[0]), bisect_right(self.sizes, reach)
        served = max(served, looks[-1].served if looks else 0)
        is_last = served == len(self.sizes)
        highs, lows = self.boundaries([*(look.n for look in looks), n], is_last)
        upper, lower = highs[-1], lows[-1]
        z, beyond = self.scores(totals)
        looks.append(Look(n, z, upper, lower, served))
        if self.is_broken(totals):
            return "split"
        if z >= upper:
            return "h1"
        if is_last:
            return "h0" if self.has_ruled_out(totals) else "maximum"
        is_futile = beyond <= lower - self.drift * math.sqrt(n / self.max_n)
        return "h0" if is_futile and not self.past_futility else None

    def without_futility(self) -> Self:
        rule = copy(self)
        rule.past_futility = True
        return rule

    def is_broken(self, totals: Floats) -> bool:
        return False

    def has_ruled_out(self, totals: Floats) -> bool:
        """Whether a trial that ends without finding the change had the power to find it."""
        return True

    def guard(self, totals: Floats, weight: float, room: int) -> tuple[StepGuard, int]:
        before_next = min(n for n in self.sizes if n > totals[0]) - totals[0] - 2
        return OpenGuard(), int(min(room, before_next))

    def _more_extreme(self, looks: Sequence[Look], drift: float) -> float:
        upper = [*(look.upper_z for look in looks[:-1]), looks[-1].z]
        return more_extreme([look.n / self.max_n for look in looks], upper, drift)

    def p_value(self, peak: float, looks: list[Look], ending: Ending | None) -> float | None:
        """By the stagewise ordering, once the trial is over."""
        if not ending:
            return None
        return min(self._more_extreme(looks, 0) * (self.terms.alpha or 0) / self.tail, 1)

    def stopped_effect(self, totals: Floats, looks: list[Look]) -> EffectSize | None:
        """Median unbiased, with the interval of the stagewise ordering."""
        if (error := self.error(totals)) is None:
            return None
        naive, last = self.process.estimate(totals), looks[-1]
        scale = math.sqrt(last.n / self.max_n)

        def at(deviate: float) -> float:
            def surplus(z: float) -> float:
                return -deviate_of(self._more_extreme(looks, z / scale)) - deviate

            return self.centre(totals) + error * (root(surplus, last.z + deviate, 0.25) - last.z)

        low, high = sorted([at(-Z95), at(Z95)])
        return EffectSize(naive, at(0), (low, high), 0.95, "stagewise")

    def centre(self, totals: Floats) -> float:
        """The estimate that z measures."""
        return float(self.process.estimate(totals))

    def performance(self, truth: Any) -> Performance:
        found, sizes = self.stops(truth), np.array(self.sizes, float)
        rest = found[:, 1].copy()
        rest[-1] += max(1 - found.sum(), 0)
        stops = Stops(sizes, found[:, 0], rest, sizes)
        ended = np.cumsum(stops.h1 + stops.h0)
        quantiles = {
            name: self.sizes[int(np.searchsorted(ended, level))]
            for name, level in QUANTILES.items()
        }
        return Performance(stops.p_h1, float(found[:, 1].sum()), stops.moment(1), dict(quantiles))

    @cached_property
    def tried(self) -> dict[str, Forecast]:
        return {name: Forecast(at, self.performance(at)) for name, at in self.truths().items()}

    def schedule(self) -> list[dict[str, Any]]:
        rows = []
        for n, _, upper, lower, _ in self.planned:
            upper_db, lower_db = self.weights_db(int(n), upper, lower)
            has_lower = math.isfinite(lower_db)
            used = spent(self.spending, self.tail, n / self.max_n)
            rows.append(
                {
                    "n": n,
                    "upper_z": upper,
                    "upper_db": upper_db,
                    "lower_z": lower if has_lower else None,
                    "lower_db": lower_db if has_lower else None,
                    "alpha_spent": used / self.tail * (self.terms.alpha or 0),
                }
            )
        return rows

    def records(self) -> dict[str, Records]:
        rows = [{"truth": name, **done._asdict()} for name, (_, done) in self.tried.items()]
        return {"looks": self.schedule(), "performance": rows}

    def data(self) -> dict[str, Any]:
        tried = {name: one.data() for name, one in self.tried.items()}
        found = {"looks": self.schedule(), "spending": self.spending, "fixed_n": self.fixed_n}
        return super().data() | found | {"h0": tried["h0"], "h1": tried.get("h1")}
