"""Plans for one stated hypothesis against another: Wald's test (1945), open or closed."""

import math
from functools import cached_property
from typing import Any, NamedTuple, Self

from deciban.core.errors import DecibanError
from deciban.core.scale import DB_PER_NAT, Floats
from deciban.report.frames import Records
from deciban.sequential.exact.barriers import SUMMARY, Barriers, Detail, Stops
from deciban.sequential.exact.walk import RandomWalk, SumWalk
from deciban.sequential.families.family import Family
from deciban.sequential.plan.calibration import calibrate, hardest_tilt
from deciban.sequential.plan.effects import EffectSize, Stopped
from deciban.sequential.plan.rule import LEAST_ERROR, Ending, Forecast, Look, Performance
from deciban.sequential.plan.stated import WHOLE, StatedRule, completes_a_unit
from deciban.sequential.processes.guards import StepGuard, WaldGuard
from deciban.sequential.processes.process import Course
from deciban.stats.search import edge, peak


class DesignSummary(NamedTuple):
    """One way to reach the same error rates, for comparing with the others."""

    alpha: float | None
    beta: float | None
    mean_n_h0: float
    mean_n_h1: float
    mean_n_worst: float
    """The largest mean over all truths. It comes between the hypotheses."""
    worst_truth: Any
    max_n: int | None
    method: str


class WaldRule(StatedRule):
    last_errors: tuple[float, float] | None = None

    def __init__(self, family: Family) -> None:
        super().__init__(family)
        self.steps = {key: (x, self.step(x)) for key, x in family.plain_codes().items()}
        """For each plain spelling of a toss or category, its code and its weight."""
        self.check_barriers(has_lower=True)
        barriers, walk = self.barriers, self.walk
        steepest = walk.moments(walk.h1)[0], -walk.moments(walk.h0)[0]
        slopes = zip((barriers.rise, barriers.fall), steepest, strict=True)
        sound = all(0 <= slope <= most for slope, most in slopes)
        if sound and barriers.max_n:
            ended = barriers.ending(barriers.max_n, barriers.cut)
            sound = (ended.max_n or 0) >= barriers.max_n and abs(ended.cut - barriers.cut) < 1e-6
        if not sound or not (barriers.max_n or barriers.parallel):
            raise DecibanError("the barriers do not fit together", hint="make the plan again")

    @property
    def closed(self) -> bool:
        return not self.barriers.parallel

    def adapted(self, batched: bool, adjusted: bool) -> Self:
        """Calibration counts on a look after each whole observation. Wald's bounds, 1/alpha and
        beta, hold for rows of any size. A plan with a last look first sets aside the part of each
        error rate that a fixed-size test there needs."""
        rule, alpha, beta = super().adapted(batched, adjusted), self.terms.alpha, self.terms.beta
        if not (batched and alpha and beta):
            return rule
        part, cut, last = 0.0, 0.0, self.terms.max_n
        if last:
            part = edge(0.0, 0.999, lambda x: self.walk.fixed_works(last, x * alpha, x * beta), 12)
            rule.last_errors = part * alpha, part * beta
            cut = rule.last_cut(last)
        upper, lower = -math.log((1 - part) * alpha), math.log((1 - part) * beta)
        rule.barriers = Barriers(upper, lower, max_n=last, cut=min(max(cut, lower), upper))
        rule.limits = rule.barriers.tied()
        return rule

    def last_cut(self, n: Any) -> float:
        if not self.last_errors:
            return self.limits.cut
        least, most = self.walk.fixed_cuts(n, *self.last_errors)
        return max(least, (least + most) / 2)

    def first_end(
        self, totals: Floats, course: Course, looks: list[Look]
    ) -> tuple[int, Ending | None]:
        limits, n, weights = self.limits, course.n, course.weights
        is_last = n >= (limits.max_n or math.inf) - WHOLE
        over = is_last.copy()
        over[course.free(self.is_past(n, weights))] = True
        if self.is_batched and not self.terms.alpha:  # barriers that were given stay as they are
            over &= completes_a_unit(totals[0], n)
        if not over[at := int(over.argmax())]:
            return len(n), None
        is_found = weights[at] >= limits.upper - limits.fall * n[at]
        if is_last[at]:
            is_found = weights[at] > self.last_cut(float(n[at]))
        return at + 1, "h1" if is_found else "h0"

    def guard(self, totals: Floats, weight: float, room: int) -> tuple[StepGuard, int]:
        guard = WaldGuard(self.limits.after(float(totals[0]), weight), self.step, room)
        return guard, guard.lasts

    def outlook(self, totals: Floats, weight: float) -> dict[str, Forecast]:
        rest = self.barriers.after(float(totals[0]), weight)
        # Between whole units of exposure a weight may stand past a barrier.
        rest = rest._replace(upper=max(rest.upper, 1e-6), lower=min(rest.lower, -1e-6))
        truths = {"h0": self.walk.h0, "h1": self.walk.h1}
        return {
            name: Forecast(at, self.performance_within(rest, at)) for name, at in truths.items()
        }

    def stopped_effect(self, totals: Floats, looks: list[Look]) -> EffectSize | None:
        walk, mean = self.walk.hasty(), self.process.estimate(totals)
        if self.is_batched or not isinstance(walk, SumWalk) or self.dispersion(totals) > 1:
            return None
        if not (mean or self.family.values.whole or walk.variance(0)):
            return None  # waits that all round to 0 say nothing of how short they are
        stopped = Stopped(walk, self.barriers, int(totals[0]), mean, self.process.span)
        return stopped.estimate(float(self.weight(totals)))

    def performance(self, truth: Any) -> Performance:
        return self.performance_within(self.barriers, truth)

    def performance_within(self, barriers: Barriers, truth: Any) -> Performance:
        stops = self.walk.stops(barriers, truth, SUMMARY)
        pace = self.walk.moments(truth)[0] * DB_PER_NAT
        return Performance(stops.p_h1, stops.p_h0, stops.moment(1), stops.quantiles(), pace)

    def stopping_times(self, truth: Any) -> Stops:
        grain = 0 if self.walk.horizon(self.barriers) <= 50_000 else 1 / 256
        return self.walk.stops(self.barriers, truth, Detail(grain))

    @cached_property
    def under_h0(self) -> Performance:
        return self.performance_within(self.barriers, self.walk.h0)

    @cached_property
    def under_h1(self) -> Performance:
        return self.performance_within(self.barriers, self.walk.h1)

    @cached_property
    def errors(self) -> tuple[float, float] | None:
        """The error rates asked for, or else those achieved; None if no test could match them."""
        alpha = self.terms.alpha or self.under_h0.p_accept_h1 * (1 + 1e-9)
        beta = self.terms.beta or self.under_h1.p_accept_h0 * (1 + 1e-9)
        return (alpha, beta) if min(alpha, beta) >= LEAST_ERROR and alpha + beta < 1 else None

    @cached_property
    def fixed_n(self) -> int | None:
        return self.errors and self.walk.fixed_n(*self.errors)

    @cached_property
    def designs(self) -> dict[str, DesignSummary]:
        """This plan, and the open, closed and fixed-size ones that it is not."""
        own = "closed" if self.closed else "cut off" if self.terms.max_n else "open"
        h0, h1, walk = self.under_h0, self.under_h1, self.walk.hasty()
        exact = h0.p_accept_h1, h1.p_accept_h0, h0.mean_n, h1.mean_n
        found = {own: DesignSummary(*exact, *self._design(walk, self.barriers)[4:])}
        if self.errors and (n := self.fixed_n):
            for name in ("open", "closed"):
                if name != own:
                    barriers = calibrate(walk, *self.errors, name == "closed", cautious=False)
                    found[name] = self._design(walk, barriers)
            found["fixed"] = DesignSummary(None, None, n, n, n, None, n, "fixed size")
        return found

    def _design(self, walk: RandomWalk, barriers: Barriers) -> DesignSummary:
        h0, h1 = walk.stops(barriers, walk.h0), walk.stops(barriers, walk.h1)

        def mean_n(tilt: float) -> float:
            return walk.stops(barriers, walk.tilted(min(max(tilt, -0.2), 1.2))).moment(1)

        tilt, worst = peak(mean_n, hardest_tilt(walk, *self.errors) if self.errors else 0.5, 0.1)
        means = h0.moment(1), h1.moment(1)
        truth, method = walk.tilted(min(max(tilt, -0.2), 1.2)), walk.method(barriers).name
        return DesignSummary(
            h0.p_h1, h1.p_h0, *means, max(worst, *means), truth, barriers.max_n, method
        )

    def records(self) -> dict[str, Records]:
        data = self.data()
        return {
            "performance": [{"truth": name, **data[name]} for name in ("h0", "h1")],
            "designs": [{"plan": name, **design} for name, design in data["designs"].items()],
        }

    def data(self) -> dict[str, Any]:
        terms, method = self.terms, self.walk.method(self.barriers)
        return super().data() | {
            "upper_slope_db": -terms.fall_db or 0.0,
            "lower_slope_db": terms.rise_db,
            "cut_db": terms.cut_db if terms.max_n else None,
            "fixed_n": self.fixed_n,
            "h0": {"value": terms.h0, **self.under_h0.to_dict()},
            "h1": {"value": terms.h1, **self.under_h1.to_dict()},
            "method": method.name,
            "relative_error": method.error,
            "designs": {name: design._asdict() for name, design in self.designs.items()},
        }
