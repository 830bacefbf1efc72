"""Where a test stands: its verdict, its estimate, and what is still to come."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from deciban.core.scale import DB_PER_NAT, Floats, db_to_probability
from deciban.sequential.families.arms import Arms
from deciban.sequential.monitor.tracker import Tracker, Verdict
from deciban.sequential.plan.effects import EffectSize
from deciban.sequential.plan.rule import Ending, Forecast, Look, Rule
from deciban.sequential.processes.band import MISFIT
from deciban.sequential.processes.split import is_uneven

MOVED = (
    "The split between the arms changed after the stop, so the totals of all rows do not compare "
    "like with like."
)


MOVED_BY = 5
"""Standard errors."""


class Arm(NamedTuple):
    name: str
    successes: float
    """The sum of its values."""
    n: float

    @property
    def mean(self) -> float:
        return self.successes / self.n if self.n else math.nan


class Lift(NamedTuple):
    """B over A, less 1."""

    value: float
    interval: tuple[float, float]


class Contrast(NamedTuple):
    """One arm against the control."""

    name: str
    difference: float
    interval: tuple[float, float]
    lift: Lift | None


@dataclass(frozen=True, eq=False, repr=False)
class Standing:
    rule: Rule
    verdict: Verdict | None
    ending: Ending | None
    """Why the test is over: a verdict, its `maximum` length, or an unplanned `split`."""
    n: float
    db: float
    direction: str | None
    """After a verdict for h1: `above` or `below` h0; for arms, the leading other one against A."""
    estimate: EffectSize | None
    p_value: float | None
    prior_db: float | None
    outlook: dict[str, Forecast]
    arms: tuple[Arm, ...]
    contrasts: tuple[Contrast, ...]
    leader: int
    """Which of the contrasts `estimate` and `lift` are of."""
    all_rows: tuple[Arm, ...]
    """The totals of each arm, or of the one sample, with the rows after the stop."""
    looks: tuple[Look, ...]
    began: float | None
    """After an alarm, the observations before the likeliest start of the change."""
    hold: str
    """Why the weight has passed a barrier without a verdict, if it has."""
    is_ramped: bool
    is_withdrawn: bool
    """Whether it took the rows after the stop to show that the split is broken."""
    trace: Floats
    ignored: int
    warnings: tuple[str, ...]
    """Reasons to doubt the result."""
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        monitor: Tracker,
        prior_db: float | None,
        labels: Sequence[str] = (),
        notes: Sequence[str] = (),
        warnings: Sequence[str] = (),
    ) -> Self:
        rule, process, totals = monitor.rule, monitor.process, monitor.totals
        family, weight, is_sound = rule.family, monitor.db / DB_PER_NAT, monitor.ending != "split"
        estimate = monitor.estimate() if is_sound else None
        named = zip(labels or family.arms, process.arms(totals), strict=True)
        arms = tuple(Arm(name, *map(_plain, sums)) for name, sums in named)
        is_past = rule.is_past(monitor.n, weight)
        hold = rule.hold(totals) if is_past and not monitor.verdict and is_sound else ""
        has_direction = monitor.verdict == "h1" and not family.categories
        return cls(
            rule=rule,
            verdict=monitor.verdict,
            ending=monitor.ending,
            n=monitor.n,
            db=monitor.db,
            direction=rule.direction(totals) if has_direction else None,
            estimate=estimate,
            p_value=monitor.p_value if is_sound and not hold else None,
            prior_db=prior_db,
            outlook={} if monitor.ending or hold else rule.outlook(totals, weight),
            arms=arms,
            contrasts=_contrasts(monitor, arms, estimate) if arms and estimate else (),
            leader=process.leader(totals),
            all_rows=_all_rows(monitor, arms),
            looks=tuple(monitor.looks),
            began=rule.began(totals) if monitor.ending else None,
            hold=hold,
            is_ramped=monitor.is_ramped,
            is_withdrawn=monitor.ending != monitor.stop,
            trace=monitor.trace,
            ignored=monitor.ignored,
            warnings=(*warnings, *_doubts(monitor, estimate)),
            notes=tuple(notes),
        )

    @property
    def posterior_db(self) -> float | None:
        return None if self.prior_db is None else self.prior_db + self.db

    @property
    def winner(self) -> str | None:
        """The best arm, once that is the verdict: the highest, unless the plan hopes for a fall.
        A test against a margin has none."""
        family = self.rule.family
        if not isinstance(family, Arms) or not self.direction or family.margin:
            return None
        has_gained = (self.direction == "above") == (family.way > 0)
        return self.arms[self.leader + 1 if has_gained else 0].name

    @property
    def lift(self) -> Lift | None:
        """None unless the arms' rates or means are above 0."""
        return self.contrasts[self.leader].lift if self.contrasts else None

    def estimates(self) -> list[dict[str, Any]]:
        """A row for the parameter, for each category, or for each arm against the control."""
        if (found := self.estimate) is None:
            return []
        if self.arms:
            rows = [
                (f"{name} minus {self.arms[0].name}", *rest) for name, *rest, _ in self.contrasts
            ]
        elif self.rule.family.categories:
            rows = [(name, value, found.interval[name]) for name, value in found.naive.items()]
        else:
            rows = [(self.rule.family.parameter.capitalize(), found.naive, found.interval)]
        return [
            {"name": name, "observed": value, "adjusted": found.adjusted, "interval": ends}
            for name, value, ends in rows
        ]

    def _arm_data(self, arms: Sequence[Arm]) -> list[dict[str, Any]]:
        total = "successes" if self.rule.family.is_share else "total"
        return [
            {"name": arm.name, total: arm.successes, "n": arm.n, "mean": arm.mean} for arm in arms
        ]

    def _all_rows_data(self) -> dict[str, Any] | None:
        if not self.all_rows:
            return None
        n = sum(arm.n for arm in self.all_rows)
        if self.arms:
            return {"n": n, "arms": self._arm_data(self.all_rows)}
        return {"n": n, "mean": None if self.rule.family.categories else self.all_rows[0].mean}

    def data(self) -> dict[str, Any]:
        estimate = self.estimate._asdict() if self.estimate else dict.fromkeys(EffectSize._fields)
        return {
            "verdict": self.verdict,
            "ending": self.ending,
            "n": self.n,
            "db": self.db,
            "direction": self.direction,
            "estimate": estimate,
            "lift": self.lift and self.lift._asdict(),
            "p_value": self.p_value,
            "prior": _belief(self.prior_db),
            "posterior": _belief(self.posterior_db),
            "outlook": {
                name: {"value": truth, **performance._asdict()}
                for name, (truth, performance) in self.outlook.items()
            },
            "arms": self._arm_data(self.arms),
            "contrasts": [
                one._asdict() | {"lift": one.lift and one.lift._asdict()} for one in self.contrasts
            ],
            "winner": self.winner,
            "looks": [dict(zip(Look._fields[:4], look, strict=False)) for look in self.looks],
            "change_after": self.began,
            "held_back": self.hold or None,
            "rows_after_stop": self.ignored,
            "all_rows": self._all_rows_data(),
            "warnings": self.warnings,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"Outcome(verdict={self.verdict!r}, n={self.n}, db={self.db:.2f})"


def _belief(db: float | None) -> dict[str, Any] | None:
    if db is None:
        return None
    return {"db": db, "probability": {"h1": db_to_probability(db), "h0": db_to_probability(-db)}}


def _plain(number: float) -> float:
    return int(number) if number % 1 == 0 and abs(number) < 2**53 else number


def _all_rows(monitor: Tracker, arms: Sequence[Arm]) -> tuple[Arm, ...]:
    if np.isnan(monitor.later).any():
        return ()
    if not arms:
        is_summed = monitor.n and not monitor.rule.family.categories
        total = monitor.n * monitor.process.estimate(monitor.totals) if is_summed else 0
        arms = [Arm("", total, monitor.n)]
    return tuple(
        Arm(arm.name, _plain(arm.successes + total), _plain(round(arm.n + n, 9)))
        for arm, (total, n) in zip(arms, monitor.later.tolist(), strict=True)
    )


def _doubts(monitor: Tracker, estimate: EffectSize | None) -> list[str]:
    doubts, family = [MISFIT] if estimate and estimate.misfit else [], monitor.rule.family
    if isinstance(family, Arms) and monitor.verdict and monitor.ignored and not monitor.is_ramped:
        units, shares = monitor.later[:, 1], np.array(family.shares)
        expected = shares * units.sum()
        if is_uneven(units - expected, expected * (1 - shares), MOVED_BY).any():
            doubts.append(MOVED)
    return doubts


def _contrasts(monitor: Tracker, arms: Sequence[Arm], estimate: EffectSize) -> tuple[Contrast, ...]:
    ends = [estimate.interval] if len(arms) == 2 else monitor.ends()[0]
    rows = zip(arms[1:], monitor.process.estimates(monitor.totals).tolist(), ends, strict=True)
    return tuple(
        Contrast(arm.name, gap, span, _lift(arms[0], arm, gap, span)) for arm, gap, span in rows
    )


def _lift(first: Arm, second: Arm, difference: float, ends: tuple[float, float]) -> Lift | None:
    """Each difference is shared out about the pooled mean. That mean's own error adds nothing
    where, as with rates and revenue, a higher mean comes with a higher variance."""
    if not (first.mean > 0 and second.mean >= 0):
        return None
    n = first.n + second.n
    pooled, share = (first.successes + second.successes) / n, second.n / n

    def lift(gap: float) -> float:
        base = pooled - share * gap
        return math.inf if base <= 0 else -1.0 if gap <= -base else gap / base

    return Lift(lift(difference), (lift(ends[0]), lift(ends[1])))
