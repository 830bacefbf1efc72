"""Observations that come one at a time are put by for as long as none can end the test."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from deciban.sequential.monitor.tracker import Tracker, Verdict
from deciban.sequential.plan.observations import arm_codes
from deciban.sequential.plan.rule import Rule
from deciban.sequential.plan.wald import WaldRule
from deciban.sequential.processes.guards import StepGuard, WaldGuard
from deciban.sequential.processes.process import Rows

Observation = float | str
MOST_PUT_BY = 2**14
UNREADABLE = (LookupError, TypeError, ValueError, OverflowError)
"""What a value raises that needs the full check, and perhaps its message."""


class SinglesTracker(Tracker):
    def __init__(self, rule: Rule) -> None:
        super().__init__(rule)
        family = rule.family
        self._put_by: list[float] = []
        self._arms_put_by: list[float] = []
        self._room = self._wald_room = 0
        self._guard: StepGuard | None = None
        self._codes, self._arm_codes = family.plain_codes(), arm_codes(family)
        self._least, self._most, self._whole, _ = family.values
        if isinstance(rule, WaldRule):
            self._steps, (per_step, self._per_unit, *_) = rule.steps or None, rule.per_total
            self._neutral = 0 if rule.steps else rule.process.origin - per_step / self._per_unit

    @property
    def n(self) -> float:
        """The observations that count: up to the stop, if there was one."""
        return super().n + len(self._put_by)

    def update(
        self,
        value: Observation,
        outcome: Observation | None = None,
        trials: float | None = None,
        deviation: float | None = None,
        covariate: float | None = None,
        share: float | None = None,
    ) -> Verdict | None:
        """Take one observation, and give the verdict if there is one.

        Args:
            value: the observation; in a test of arms, the arm.
            outcome: in a test of arms, the observation.
            trials: if the observation is a count, the trials or exposure behind it.
            deviation: if it is a mean, the standard deviation of its units.
            covariate: a number from before the test that predicts the outcome.
            share: if traffic ramps up, B's share when the unit was assigned.
        """
        if not (trials is None and deviation is None and covariate is None and share is None):
            extras = {"trials": trials, "deviations": deviation, "covariate": covariate}
            return self._extend_by_one(value, outcome, extras | {"shares": share})
        if outcome is None:
            # The commonest call of all, so `_admits` and Wald's guard are written out.
            put_by = self._put_by
            if len(put_by) < self._wald_room:
                try:
                    if self._steps is not None:
                        x, step = self._steps[value]
                    else:
                        x = float(value)
                        step = self._per_unit * (x - self._neutral)
                        if not self._least <= x <= self._most or (self._whole and x % 1.0):
                            step = math.nan
                except UNREADABLE:
                    x = step = math.nan
                guard = self._wald_guard
                if guard.low < (weight := guard.weight + step) < guard.high:
                    guard.weight = weight
                    put_by.append(x)
                    return None
            if not self._arm_codes and self._admits(value, 0.0):
                return None
        elif not (self.batched or self.adjusted):
            try:
                arm = self._arm_codes[value]
            except UNREADABLE:
                return self._extend_by_one(value, outcome, {})
            if self._admits(outcome, arm):
                self._arms_put_by.append(arm)
                return None
        return self._extend_by_one(value, outcome, {})

    def _extend_by_one(self, value: Any, outcome: Any, extras: Mapping[str, Any]) -> Verdict | None:
        columns = [[value]] if outcome is None else [[value], [outcome]]
        return self.extend(*columns, **{name: [x] for name, x in extras.items() if x is not None})

    def _admits(self, value: Any, arm: float) -> bool:
        """Put an observation by, if it is plainly valid and cannot end the test."""
        try:
            x = self._codes[value] if self._codes else float(value)
        except UNREADABLE:
            return False
        if not self._least <= x <= self._most or (self._whole and not x.is_integer()):
            return False
        if self.stop:
            return False
        if self._guard is None:
            room = math.ceil(min(MOST_PUT_BY, (self.rule.limits.max_n or math.inf) - self._n - 1))
            self._guard, self._room = self.rule.guard(self._totals, self._weight, room)
            if isinstance(self._guard, WaldGuard):
                self._wald_guard, self._wald_room = self._guard, self._room
        if len(self._put_by) < self._room and self._guard.admits(x, arm):
            self._put_by.append(x)
            return True
        return False

    def _catch_up(self) -> None:
        if self._put_by:
            arms = np.array(self._arms_put_by) if self._arms_put_by else None
            rows = Rows(np.array(self._put_by), arms)
            self._put_by, self._arms_put_by = [], []
            self._advance(rows)
        self._guard, self._room, self._wald_room = None, 0, 0
