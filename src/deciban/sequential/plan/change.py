"""Watching for a change that may come at any time: Page's CUSUM (1954).

The weight is that of the observations since it last fell to 0. So the watch is a string of Wald's
tests with a lower barrier at 0, and its mean run is one test's mean length over that test's chance
of an alarm.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from deciban.core.scale import DB_PER_NAT, Floats
from deciban.report.frames import Records
from deciban.sequential.exact.barriers import TIE, Barriers
from deciban.sequential.exact.quadrature import OVERSHOOT
from deciban.sequential.exact.walk import RandomWalk
from deciban.sequential.families.family import Family
from deciban.sequential.inputs import UPPER
from deciban.sequential.plan.calibration import TICK
from deciban.sequential.plan.effects import EffectSize
from deciban.sequential.plan.rule import NEAREST_DB, Ending, Forecast, Look, Performance
from deciban.sequential.plan.stated import StatedRule, completes_a_unit
from deciban.sequential.processes.guards import ChangeGuard, StepGuard
from deciban.sequential.processes.process import Course, Places, Rows
from deciban.sequential.terms import check_within
from deciban.stats.search import first_true, root

LONGEST_RUN = 1e9
NEAREST_TICKS = round(NEAREST_DB / DB_PER_NAT / TICK)


def mean_run(walk: RandomWalk, upper: float, truth: Any) -> float:
    barriers = Barriers(upper, -2 * TIE)
    if walk.method(barriers).error:
        return _siegmund(upper, *walk.moments(truth))
    stops = walk.stops(barriers, truth)
    return stops.moment(1) / stops.p_h1 if stops.p_h1 > 1e-300 else math.inf


def _siegmund(upper: float, mean: float, variance: float) -> float:
    """For steps too small to follow one by one, where it is accurate (Siegmund 1985)."""
    if not variance:
        return math.ceil(upper / mean) if mean > 0 else math.inf
    reach = upper + 2 * OVERSHOOT * math.sqrt(variance)
    if abs(tilt := 2 * mean * reach / variance) < 1e-4:
        return reach**2 / variance
    return (math.expm1(min(-tilt, 700)) + tilt) * variance / (2 * mean**2)


def alarm_db(walk: RandomWalk, run: float) -> float:
    """The lowest barrier at which false alarms come no more often than once in `run`."""

    @cache
    def surplus(ticks: float) -> float:
        return math.log(mean_run(walk, max(ticks, NEAREST_TICKS) * TICK, walk.h0) / run) + 1e-9

    pace = -walk.moments(walk.h0)[0]
    guess = root(surplus, math.log1p(run * min(pace, 1) / 2) / TICK, 0.25 / TICK, 100)
    start = round(max(guess, NEAREST_TICKS))
    return first_true(lambda ticks: surplus(ticks) >= 0, start, NEAREST_TICKS) / 1000


class ChangeRule(StatedRule):
    """Totals: those of the process, then the same when the weight last stood at 0."""

    def __init__(self, family: Family) -> None:
        super().__init__(family)
        check_within(UPPER, self.terms.upper_db, NEAREST_DB, 1000, " db")

    @property
    def size(self) -> int:
        return 2 * self.process.size

    def restored(self, totals: Sequence[float]) -> Floats:
        halves = np.reshape(totals, (2, -1))
        return np.pad(halves, [(0, 0), (0, self.process.size - halves.shape[1])]).ravel()

    def _recent(self, totals: Floats) -> Floats:
        """What the observations since the weight last stood at 0 add up to."""
        return totals[: self.process.size] - totals[self.process.size :]

    def weight(self, totals: Floats) -> Floats:
        return super().weight(self._recent(totals))

    def dispersion(self, totals: Floats) -> Floats:
        """A value alone has no spread, so it is compared with h1: it may be an outlier."""
        recent = self._recent(totals)
        expected = self.process.add(np.zeros(len(recent)), Rows(np.array([self.walk.h1])))
        return self.process.dispersion(recent + (recent[0] == 1) * expected)

    def follow(self, totals: Floats, rows: Rows) -> Course:
        now, earlier = totals.reshape(2, -1)
        running = self.process.add(now, rows)
        unbroken = super().weight(running - earlier[:, None])
        # Within a unit of exposure the weight neither restarts nor raises an alarm.
        is_look = completes_a_unit(totals[0], running[0])
        floor = np.minimum(np.minimum.accumulate(np.where(is_look, unbroken, 0)), 0)
        restarts = np.flatnonzero(is_look & (unbroken <= floor + TIE))

        def totals_at(places: Places) -> Floats:
            starts = np.column_stack([earlier, running[:, restarts]])
            passed = np.searchsorted(restarts, np.arange(rows.size)[places], "right")
            return np.vstack([running[:, places], starts[:, passed]])

        return Course(running[0], unbroken - floor, totals_at, held=lambda at: ~is_look[at])

    def first_end(
        self, totals: Floats, course: Course, looks: list[Look]
    ) -> tuple[int, Ending | None]:
        alarms = course.free(course.weights >= self.limits.upper)
        return (int(alarms[0]) + 1, "h1") if len(alarms) else (len(course.n), None)

    def guard(self, totals: Floats, weight: float, room: int) -> tuple[StepGuard, int]:
        return ChangeGuard(weight, self.step, self.limits.upper), room

    def began(self, totals: Floats) -> float:
        return float(totals[self.process.size])

    def stopped_effect(self, totals: Floats, looks: list[Look]) -> EffectSize:
        return EffectSize(self.process.estimate(self._recent(totals)), None, None, 0.95, "recent")

    def p_value(self, peak: float, looks: list[Look], ending: Ending | None) -> None:
        """An alarm is certain in the end, so there is none."""

    def performance(self, truth: Any) -> Performance:
        run = mean_run(self.walk, self.barriers.upper, truth)
        return Performance(1.0, 0.0, run, {}, self.walk.moments(truth)[0] * DB_PER_NAT)

    @cached_property
    def runs(self) -> list[Forecast]:
        """With no change, and with half of the change, all of it and half as much again."""
        walk = self.walk
        truths = walk.h0, walk.between(0.5), walk.h1, walk.between(1.5)
        return [Forecast(truth, self.performance(truth)) for truth in truths]

    def records(self) -> dict[str, Records]:
        return {"performance": [{"value": truth, "mean_n": run.mean_n} for truth, run in self.runs]}

    def data(self) -> dict[str, Any]:
        h0, _, h1, _ = (run.data() for run in self.runs)
        method = self.walk.method(Barriers(self.barriers.upper, -2 * TIE))
        name = "Siegmund's approximation" if method.error else method.name
        return super().data() | {"change": self.terms.change, "h0": h0, "h1": h1, "method": name}
