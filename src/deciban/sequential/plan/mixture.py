"""Stop when a weight that cannot drift up by itself reaches a barrier. Lengths are simulated.

For an effect of unknown size the barrier is 1/alpha, and the test never accepts h0. Arms with a
stated difference may have a lower barrier too.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

from deciban.core.scale import Floats, db_to_ratio
from deciban.report.frames import Records
from deciban.sequential.families.arms import Arms
from deciban.sequential.families.family import Family
from deciban.sequential.inputs import LOWER
from deciban.sequential.plan.rule import NOWHERE, Ending, Forecast, Look, Performance, Rule
from deciban.sequential.plan.simulation import Simulated, simulate
from deciban.sequential.processes.guards import StepGuard
from deciban.sequential.processes.process import Course, Places

HORIZON = 1e9
"""For how many events an endless test is simulated."""


class MixtureRule(Rule):
    def __init__(self, family: Family) -> None:
        super().__init__(family)
        terms, self.can_accept = self.terms, self.terms.lower_db is not None
        self.check_barriers(self.can_accept)
        if terms.fall_db or terms.rise_db or (self.can_accept and not family.can_accept):
            raise LOWER.error("only a plan that states the change has a lower barrier")
        self.alpha = terms.alpha or db_to_ratio(-(terms.upper_db or 0))
        self.interval_barrier = -math.log(terms.alpha) if terms.alpha else self.barriers.upper
        self.stated = family.stated_truths() if isinstance(family, Arms) else {"h0": family.h0}
        if terms.margin:  # as is usual, an interval with alpha in each tail
            self.interval_barrier = max(self.interval_barrier - math.log(2), math.log(2))

    def first_end(
        self, totals: Floats, course: Course, looks: list[Look]
    ) -> tuple[int, Ending | None]:
        limits, weights = self.limits, course.weights
        ends: list[tuple[Any, Ending]] = [
            (course.broken() if course.broken else (), "split"),
            (course.free(weights >= limits.upper), "h1"),
        ]
        if self.can_accept:
            ends.append((course.free(weights <= limits.lower), "h0"))
        if limits.max_n:
            ends.append((np.flatnonzero(course.n >= limits.max_n), "maximum"))
        reached = [(int(at[0]) + 1, ending) for at, ending in ends if len(at)]
        return min(reached, key=lambda end: end[0], default=(len(weights), None))

    def guard(self, totals: Floats, weight: float, room: int) -> tuple[StepGuard, int]:
        return self.process.guard(totals, self.limits.upper), room

    def narrowing(self, before: float, n: Floats) -> Places:
        return self.process.looks(before, n) if self.process.narrows else NOWHERE

    def _chance_of_rising(self, start: float, end: float) -> float:
        """If nothing has changed: Ville's bound, or with a lower barrier the gambler's ruin."""
        if not self.can_accept or self.process.parameters > 1:
            return math.exp(min(start - end, 0))
        lower = min(self.barriers.lower, start)
        return min(
            math.exp(min(start - end, 0)) * math.expm1(lower - start) / math.expm1(lower - end), 1
        )

    def p_value(self, peak: float, looks: list[Look], ending: Ending | None) -> float:
        return self._chance_of_rising(0, peak)

    def outlook(self, totals: Floats, weight: float) -> dict[str, Forecast]:
        process, truths, outlook = self.process, dict(self.stated), {}
        if not self.can_accept:
            bound = self._chance_of_rising(weight, self.barriers.upper)
            left = self.terms.max_n - totals[0] if self.terms.max_n else math.inf
            outlook["h0"] = Forecast(self.terms.h0, Performance(bound, 0.0, left, {}))
            del truths["h0"]
        if totals[0] > 1 and np.isfinite(fitted := process.fitted(totals)).all():
            truths["estimate"] = fitted
        for name, truth in truths.items():
            horizon = max(HORIZON * process.lump(truth), 100 * totals[0])
            runs = simulate(process, self.barriers, truth, totals, min(horizon, 1e17))
            outlook[name] = Forecast(truth, self.summary(runs))
        return outlook

    def performance(self, truth: Any) -> Performance:
        return self.summary(self.simulate(truth))

    def simulate(self, truth: Any, until: float = 1e17) -> Simulated:
        horizon = min(max(HORIZON * self.process.lump(truth), 100 * (self.fixed_n or 0)), until)
        return simulate(self.process, self.barriers, truth, np.zeros(self.process.size), horizon)

    def summary(self, runs: Simulated) -> Performance:
        lengths = runs.lengths(capped := self.terms.max_n is not None)
        mean = float(lengths.mean())
        error = float(lengths.std()) / math.sqrt(len(lengths)) if math.isfinite(mean) else None
        chances = runs.found.mean(), (np.isfinite(runs.stops) & ~runs.found).mean()
        return Performance(
            float(chances[0]), float(chances[1]), mean, runs.quantiles(capped), mean_n_error=error
        )

    @cached_property
    def fixed_n(self) -> int | None:
        family, beta = self.family, self.terms.beta
        return family.fixed_n(self.alpha, beta) if beta and isinstance(family, Arms) else None

    @cached_property
    def effects(self) -> list[tuple[Any, Simulated]]:
        """Truths of several sizes, each with its simulated tests. A stated one comes first."""
        truths = self.process.effects
        if stated := self.stated.get("h1"):
            others = [
                truth for truth in truths if not np.allclose(truth, stated, rtol=1e-12, atol=0)
            ]
            truths = [stated, *others]
        return [(truth, self.simulate(truth)) for truth in truths]

    def records(self) -> dict[str, Records]:
        return {"performance": self.data()["effects"]}

    def data(self) -> dict[str, Any]:
        effects = [Forecast(truth, self.summary(runs)).data() for truth, runs in self.effects]
        never = Performance(self.alpha, 0.0, math.inf, {}).to_dict()
        never |= {"value": self.terms.h0, "mean_n": None, "quantiles": None, "is_bound": True}
        return super().data() | {
            "alpha": self.alpha,
            "fixed_n": self.fixed_n,
            "h0": effects[1] if self.can_accept else never,
            "h1": effects[0] if "h1" in self.stated else None,
            "method": "simulation",
            "runs": self.process.runs,
            "effects": effects,
        }
