"""A test in progress. It keeps a few totals, however many observations it has seen."""

import math
from typing import Any, Literal

import numpy as np

from deciban.core.arrays import sum_by
from deciban.core.errors import DecibanError
from deciban.core.scale import DB_PER_NAT, Floats
from deciban.sequential.families.arms import Arms
from deciban.sequential.monitor.batches import in_batches
from deciban.sequential.monitor.snapshot import Snapshot
from deciban.sequential.plan.effects import EffectSize
from deciban.sequential.plan.observations import Blame, Values, blame_position
from deciban.sequential.plan.rule import Ending, Look, Rule
from deciban.sequential.processes.band import Band
from deciban.sequential.processes.process import Course, Process, Rows
from deciban.sequential.processes.split import was_broken_all_along

Verdict = Literal["h0", "h1"]
TRACE_POINTS = 512


class Tracker:
    def __init__(self, rule: Rule) -> None:
        self._planned, family = rule, rule.family
        self.stop: Ending | None = None
        """How the test ended, by the rows up to then."""
        self.is_ramped = False
        self.ignored, self.looks = 0, list[Look]()
        self.waiting: list[float] | None = None
        self.later = np.zeros((max(len(family.arms), 1), 2))
        """For each arm, the sum of the values and the units that came after the stop."""
        self._n = self._weight = self._peak = 0.0
        self._trace = np.zeros((2, 0))
        self._begin(batched=False, adjusted=False)

    def _adapt(self, batched: bool, adjusted: bool) -> None:
        self.batched, self.adjusted = batched, adjusted
        self.rule = self._planned.adapted(batched, adjusted)

    def _begin(self, batched: bool, adjusted: bool) -> None:
        self._adapt(batched, adjusted)
        self._totals = np.zeros(self.rule.size)
        self._band = Band(self.process, self.rule.interval_barrier)

    @property
    def process(self) -> Process:
        return self.rule.process

    @property
    def ending(self) -> Ending | None:
        """Why the test is over. A verdict falls if later rows show that units were being lost."""
        family = self.rule.family
        if self.stop and self.ignored and isinstance(family, Arms) and not self.is_ramped:
            before = np.array(self.process.arms(self._totals))[:, 1]
            if was_broken_all_along(before, self.later[:, 1], np.array(family.shares)):
                return "split"
        return self.stop

    @property
    def verdict(self) -> Verdict | None:
        ending = self.ending
        return ending if ending in ("h0", "h1") else None

    @property
    def n(self) -> float:
        """The observations that count: up to the stop, if there was one."""
        n = round(self._n, 9)
        return int(n) if n % 1 == 0 else n

    @property
    def db(self) -> float:
        """The weight for h1 against h0: at the stop, if there was one."""
        self._catch_up()
        return self._weight * DB_PER_NAT

    @property
    def totals(self) -> Floats:
        self._catch_up()
        return self._totals

    @property
    def trace(self) -> Floats:
        """Rows of n and of the weight in decibans, thinned to a few hundred points."""
        self._catch_up()
        points = np.hstack([np.zeros((2, 1)), self._thinned(), [[self._n], [self._weight]]])
        kept: Floats = points[:, np.diff(points[0], append=math.inf) > 0] * [[1], [DB_PER_NAT]]
        return kept

    def _catch_up(self) -> None:
        """Weigh any observations that have been put by."""

    def extend(
        self,
        *columns: Values,
        trials: Values | None = None,
        deviations: Values | None = None,
        covariate: Values | None = None,
        shares: Values | None = None,
    ) -> Verdict | None:
        """Take many observations in order, stopping in their midst if a barrier is reached.

        Args:
            columns: the values; in a test of arms, the arms and then the values. One bad value
                refuses them all.
            trials: if each value is a count or a mean, the units or exposure behind it.
            deviations: if each value is a mean, the standard deviation of its units.
            covariate: for each unit, a number from before the test that predicts its value.
            shares: if traffic ramps up, B's share when each row was assigned.
        """
        extras = {"deviation": deviations, "covariate": covariate, "share": shares}
        self.take(self.rule.rows(*columns, trials=trials, **extras))
        return self.verdict

    def look(self) -> Verdict | None:
        """In a trial with planned looks, take one now, and give the verdict if there is one."""
        if not self.stop:
            self.stop = self.rule.look_now(self.totals, self.looks)
        return self.verdict

    def take(self, rows: Rows, blame: Blame = blame_position) -> None:
        """Take rows that have been checked."""
        self._catch_up()
        if self.rule.family.has_arms:
            rows = self._of_arms(rows, blame)
        elif rows.trials is not None:
            rows = rows.pick(rows.trials > 0)
            if not self.batched and (is_batch := np.asarray(rows.trials) != 1).any():
                first = int(is_batch.argmax())
                self._follow(rows.part(0, first))
                self._adapt(batched=not self.stop, adjusted=False)
                rows = rows.part(first)
        self._follow(rows)

    def _follow(self, rows: Rows) -> None:
        done = 0
        for chunk in self.process.chunks(rows):
            if self.stop:
                break
            done += self._advance(chunk)
        if done < rows.size:
            rest = rows.part(done)
            sums = [sum_by(rest.arm_places, x, len(self.later)) for x in (rest.values, rest.trials)]
            self.later += np.transpose(sums)
            self.ignored += rest.size

    def _of_arms(self, rows: Rows, blame: Blame) -> Rows:
        if not rows.size:
            return rows
        batched = rows.trials is not None
        adjusted = rows.shares is not None or rows.covariates is not None
        if (batched, adjusted) != (self.batched, self.adjusted):
            if self.n or self.waiting:
                raise DecibanError(
                    "these rows are of another kind than those that the test began with",
                    hint="give trials, shares or a covariate every time, or never",
                )
            self._begin(batched, adjusted)
        self.is_ramped |= rows.shares is not None
        if batched:
            rows, self.waiting = in_batches(self.waiting, rows, len(self.later), blame)
        return rows

    def _advance(self, rows: Rows) -> int:
        """Follow the rows as far as the test goes, and say how many that was."""
        course = self.rule.watched(self._totals, rows)
        count, ending = self.rule.first_end(self._totals, course, self.looks)
        n, weights = course.n[:count], course.weights[:count]
        self._totals = self._narrow(course, count).copy()
        self._record(n, weights)
        self._peak = course.peak(count, self._peak)
        self._n, self._weight = float(n[-1]), float(weights[-1])
        self.stop = ending
        return count * rows.size // len(course.n)

    def _narrow(self, course: Course, count: int) -> Floats:
        """Narrow the interval over the first `count` rows, and give the totals after them."""
        looks = self.rule.narrowing(self._n, course.n[:count])
        if isinstance(looks, slice):
            seen = course.totals(looks)
            self._band.add(seen, course.weights[looks])
        elif len(looks):
            seen = course.totals(np.append(looks[looks < count - 1], count - 1))
            self._band.add(seen[:, : len(looks)], course.weights[looks])
        else:
            seen = course.totals(np.array([count - 1]))
        return seen[:, -1]

    def _record(self, n: Floats, weights: Floats) -> None:
        """Keep the first point at or past each multiple of a stride, which doubles as needed."""
        stride = _stride(n[-1])
        at = n.searchsorted(np.arange(self._n // stride + 1, n[-1] // stride + 1) * stride)
        earlier = self._thinned() if self._trace.shape[1] > TRACE_POINTS else self._trace
        self._trace = np.concatenate([earlier, [n[at], weights[at]]], axis=1)

    def _thinned(self) -> Floats:
        return self._trace[:, np.diff(self._trace[0] // _stride(self._n or 1), prepend=0) > 0]

    @property
    def p_value(self) -> float | None:
        """Against no change, and valid however often the test was looked at."""
        self._catch_up()
        return self.rule.p_value(self._peak, self.looks, self.stop)

    def ends(self) -> tuple[list[tuple[float, float]], bool]:
        """An interval for each parameter that holds at any time, and whether the model misfits."""
        low, high, misfit = self._band.now(self.totals[: self.process.size])
        return list(zip(low.tolist(), high.tolist(), strict=True)), misfit

    def estimate(self) -> EffectSize | None:
        """The estimate so far, with an interval that is valid however the test ends."""
        if not (totals := self.totals)[0]:
            return None
        if self.stop and (found := self.rule.stopped_effect(totals, self.looks)):
            return found
        (ends, misfit), naive = self.ends(), self.process.estimate(totals)
        interval: Any = ends[self.process.leader(totals)]
        if names := self.rule.family.categories:
            naive, interval = (
                dict(zip(names, part, strict=True)) for part in (naive.tolist(), ends)
            )
        return EffectSize(
            naive, None, interval, -math.expm1(-self.rule.interval_barrier), "anytime", misfit
        )

    def snapshot(self) -> Snapshot:
        totals, band = self.totals.tolist(), self._band
        band.settle()
        has_later = self.ignored and np.isfinite(self.later).all()
        return Snapshot(
            totals,
            self._weight,
            self.stop,
            self.batched,
            self.ignored,
            band.low.tolist(),
            band.high.tolist(),
            band.misfit,
            [(n, weight) for n, weight in self._thinned().T.tolist()],
            self.waiting,
            self._peak,
            self.adjusted,
            self.is_ramped,
            tuple(self.looks),
            tuple((total, n) for total, n in self.later.tolist()) if has_later else (),
        )

    def resume(self, snapshot: Snapshot) -> None:
        self._catch_up()
        self._begin(snapshot.batched, snapshot.adjusted)
        self._totals, self._weight = self.rule.restored(snapshot.totals), snapshot.weight
        self._n, self.ignored = snapshot.totals[0], snapshot.ignored
        self._band.low, self._band.high = np.array(snapshot.low), np.array(snapshot.high)
        self._band.misfit, self._trace = snapshot.misfit, np.array(snapshot.trace).reshape(-1, 2).T
        self.waiting, self.looks = snapshot.waiting, list(snapshot.looks)
        # Version 1 kept neither the peak nor the rows after the stop.
        is_held = self.rule.hold(self._totals)
        self._peak = snapshot.peak or (0.0 if is_held else max(self._weight, 0.0))
        self.later[:] = snapshot.later or (math.nan if self.ignored else 0)
        self.stop = snapshot.ending
        self.is_ramped = snapshot.ramped

    def __repr__(self) -> str:
        return f"Monitor(verdict={self.verdict!r}, n={self.n}, db={self.db:.2f})"


def _stride(n: float) -> float:
    return 2.0 ** math.ceil(math.log2(n / TRACE_POINTS))
