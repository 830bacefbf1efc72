"""Wald's test in progress."""

import math
from typing import Any

from deciban.scale import Floats
from deciban.sequential.estimates import Estimate, Stopped
from deciban.sequential.monitor import Ending, Monitor, Verdict
from deciban.sequential.processes.base import Course, Rows
from deciban.sequential.processes.guards import Guard, WaldGuard
from deciban.sequential.wald import WaldPlan
from deciban.sequential.walks.base import SumWalk


class WaldMonitor(Monitor):
    plan: WaldPlan

    def update(self, value: Any, outcome: Any = None, trials: Any = None) -> Verdict | None:
        # The commonest call of all, with the guard for tosses and categories written out.
        if outcome is None and trials is None and len(self._put_by) < self._room:
            guard = self._wald_guard
            try:
                x, up, down = guard.known[value]
            except (KeyError, TypeError):
                pass
            else:
                above, below = guard.above - up, guard.below - down
                if below < 0.0 < above:
                    guard.above, guard.below = above, below
                    self._put_by.append(x)
                    return None
        return super().update(value, outcome, trials)

    def _new_guard(self) -> Guard:
        rest, plan = self._limits.after(self._n, self._weight), self.plan
        self._wald_guard = WaldGuard(rest, plan.step, plan.known_steps)
        return self._wald_guard

    def _first_end(self, course: Course, rows: Rows) -> tuple[int, Ending | None]:
        limits, n, weights = self._limits, course.n, course.weights
        is_last = n >= (limits.max_n or math.inf)
        high = weights >= limits.upper - limits.fall * n
        over = is_last | high | (weights <= limits.lower + limits.rise * n)
        if not over[at := int(over.argmax())]:
            return len(n), None
        return at + 1, "h1" if (weights[at] > limits.cut if is_last[at] else high[at]) else "h0"

    def _look(self, course: Course, count: int) -> Floats:
        return course.totals(slice(count - 1, count))[:, 0]

    def estimate(self) -> Estimate | None:
        """After a stop, corrected for it. That needs a look after every observation."""
        walk, span = self.plan.walk, self.process.span
        if not self.ending or self.batched or not isinstance(walk, SumWalk):
            return super().estimate()
        mean = self.process.estimate(self.totals)
        if not mean and self.plan.family.name == "exponential":
            return super().estimate()
        return Stopped(walk.hasty(), self.plan.barriers, int(self._n), mean, span).estimate(
            self._weight
        )
