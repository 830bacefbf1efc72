"""What every rule for stopping can do."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.arrays import Flags
from deciban.core.errors import DecibanError
from deciban.core.files import jsonable
from deciban.core.scale import DB_PER_NAT, Floats
from deciban.report.frames import Records
from deciban.sequential.families.arms import Arms
from deciban.sequential.families.family import Family
from deciban.sequential.inputs import LOOK_NOW, LOWER, PAST_FUTILITY, UPPER
from deciban.sequential.plan.effects import EffectSize
from deciban.sequential.plan.observations import from_python
from deciban.sequential.processes.band import MISFIT, Band
from deciban.sequential.processes.guards import StepGuard
from deciban.sequential.processes.process import Course, Places, Rows
from deciban.sequential.terms import check_within

Ending = Literal["h0", "h1", "maximum", "split"]
LAST, NOWHERE = np.array([-1]), np.zeros(0, np.intp)
LEAST_ERROR = 1e-30
NEAREST_DB, FARTHEST_DB = 0.01, 1e6


class Performance(NamedTuple):
    """How a plan behaves under one truth."""

    p_accept_h1: float
    p_accept_h0: float
    mean_n: float
    quantiles: dict[str, float]
    """The observations by which 5%, 50%, 95% and 99% of tests have ended."""
    expected_db: float | None = None
    """The mean weight of one observation."""
    mean_n_error: float | None = None
    """The standard error of `mean_n`, if it was simulated."""

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable(self._asdict()))


class Forecast(NamedTuple):
    """The rest of the test under one truth. Its lengths count further observations."""

    truth: Any
    performance: Performance

    def data(self) -> dict[str, Any]:
        return {"value": self.truth, **self.performance.to_dict()}


class Look(NamedTuple):
    """One look of a trial, as it was taken."""

    n: float
    z: float
    upper_z: float
    lower_z: float
    served: int
    """How many of the planned looks are then behind."""


class Rule(ABC):
    """Its methods that take `totals` say what the rule makes of a test that stands there."""

    is_batched = False
    interval_barrier = math.log(20)
    """In nats: how much evidence rules a value out of the confidence sequence."""

    def __init__(self, family: Family) -> None:
        self.family, self.terms = family, family.terms
        self.barriers, self.process = self.terms.barriers(), family.process()
        self.limits = self.barriers.tied()

    def check_barriers(self, has_lower: bool) -> None:
        check_within(UPPER, self.terms.upper_db, NEAREST_DB, FARTHEST_DB, " db")
        if has_lower:
            check_within(LOWER, self.terms.lower_db, -FARTHEST_DB, -NEAREST_DB, " db")

    @abstractmethod
    def performance(self, truth: Any) -> Performance: ...

    @abstractmethod
    def first_end(
        self, totals: Floats, course: Course, looks: list[Look]
    ) -> tuple[int, Ending | None]:
        """How many steps of a course count, and how the test then ends, if it does.

        Any planned looks that it takes are added to `looks`.
        """

    def adapted(self, batched: bool, adjusted: bool) -> Self:
        """The rule for rows that sum up several units, or that carry B's share or a covariate."""
        if not (batched or adjusted):
            return self
        rule = copy(self)
        rule.is_batched = batched
        if isinstance(self.family, Arms):
            rule.process = self.family.process(batched, adjusted)
        return rule

    def look_now(self, totals: Floats, looks: list[Look]) -> Ending | None:
        raise LOOK_NOW.error("this plan looks after every observation", "leave it out")

    def without_futility(self) -> Self:
        raise PAST_FUTILITY.error("this plan's error rates need every stop obeyed", "leave it out")

    def p_value(self, peak: float, looks: list[Look], ending: Ending | None) -> float | None:
        """Valid at any time, by Ville's inequality. `peak` is the most weight so far."""
        return math.exp(-peak)

    @property
    def size(self) -> int:
        """How many totals a test keeps. Those of the process come first."""
        return self.process.size

    @abstractmethod
    def guard(self, totals: Floats, weight: float, room: int) -> tuple[StepGuard, int]:
        """A guard, and for how many of `room` observations it serves."""

    def direction(self, totals: Floats) -> str:
        """Whether a verdict for h1 lies `above` or `below` h0."""
        return "above" if self.process.leaning(totals) > 0 else "below"

    def outlook(self, totals: Floats, weight: float) -> dict[str, Forecast]:
        return {}

    @abstractmethod
    def records(self) -> dict[str, Records]: ...

    @cached_property
    def fixed_n(self) -> int | None:
        return None

    def stopped_effect(self, totals: Floats, looks: list[Look]) -> EffectSize | None:
        """An estimate corrected for the stop, if the stop's distribution is known."""
        return None

    def began(self, totals: Floats) -> float | None:
        """In a watch for a change, the observations before its likeliest start."""
        return None

    def narrowing(self, before: float, n: Floats) -> Places:
        """The rows after which a test in progress narrows its interval."""
        return NOWHERE

    def follow(self, totals: Floats, rows: Rows) -> Course:
        return self.process.follow(totals, rows)

    def weight(self, totals: Floats) -> Floats:
        return self.process.weight(totals)

    def is_past(self, n: Any, weights: Any) -> Any:
        """Whether weights have reached either barrier."""
        upper, lower, fall, rise, *_ = self.limits
        return (weights >= upper - fall * n) | (weights <= lower + rise * n)

    def dispersion(self, totals: Floats) -> Floats:
        return self.process.dispersion(totals)

    def is_overstated(self, totals: Floats) -> Flags:
        """Values with r times the planned variance are worth 1/r as many. Whether that leaves the
        weight short of the barriers."""
        ratio = self.dispersion(totals)
        return np.asarray((ratio > 1) & ~self.is_past(totals[0], self.weight(totals / ratio)))

    def watched(self, totals: Floats, rows: Rows) -> Course:
        """As `follow`, with all that holds a verdict back."""
        course = self.follow(totals, rows)
        if not self.process.trusts_variance:
            return course
        return course._replace(held=lambda at: self.is_overstated(course.totals(at)))

    def hold(self, totals: Floats) -> str:
        """Why a weight that has passed a barrier gives no verdict, if there is a reason."""
        if not (self.process.trusts_variance and self.is_overstated(totals[:, None])[0]):
            return self.process.hold(totals)
        times = fmt.number(math.sqrt(self.dispersion(totals[:, None])[0]), 2)
        return f"the values vary {times} times as much as the plan says, and so weigh less"

    def restored(self, totals: Sequence[float]) -> Floats:
        """From a state. One that kept fewer totals begins the others now."""
        return np.pad(np.array(totals, float), (0, self.size - len(totals)))

    def rows(self, *columns: Any, **extras: Any) -> Rows:
        """Checked observations: values or, for arms, arms and values."""
        if len(columns) != (2 if self.family.has_arms else 1):
            wanted = "arms and outcomes" if self.family.has_arms else "values alone"
            raise DecibanError(f"a {self.family.name} plan takes {wanted}")
        return from_python(self.family, *columns[::-1], **extras)

    def path(self, rows: Rows) -> Floats:
        if rows.size and (path := self.process.whole_path(rows)) is not None:
            return np.multiply(path, DB_PER_NAT, out=path)
        path, totals, done = np.empty(rows.size), np.zeros(self.size), 0
        for chunk in self.process.chunks(rows):
            course = self.follow(totals, chunk)
            np.multiply(course.weights, DB_PER_NAT, out=path[done : (done := done + chunk.size)])
            if done < rows.size:
                totals = course.totals(LAST)[:, 0] if course.carried is None else course.carried
        return path

    def intervals(self, rows: Rows) -> tuple[Floats, Floats]:
        band = Band(self.process, self.interval_barrier)
        ends = np.empty((2, self.process.parameters, rows.size))
        done, held = 0, np.array(band.widest)[:, :, None]
        for at, totals, weights in self._looks(rows):
            narrowed = np.array(band.narrow(totals, weights))
            if len(at) == at[-1] + 1 - done:
                ends[:, :, done : at[-1] + 1] = narrowed
            else:
                lasting = np.diff(at, prepend=done, append=at[-1] + 1)
                ends[:, :, done : at[-1] + 1] = np.dstack([held, narrowed]).repeat(lasting, axis=2)
            done, held = at[-1] + 1, narrowed[:, :, -1:]
        if band.misfit or (rows.size and self.process.narrows and band.leaves_out(totals[:, -1])):
            warnings.warn(MISFIT, stacklevel=3)
        return (ends[0].T, ends[1].T) if self.process.parameters > 1 else (ends[0, 0], ends[1, 0])

    def _looks(self, rows: Rows) -> Iterator[tuple[Any, Floats, Floats]]:
        """The rows at which the interval narrows, with their totals and weights, in fair lots."""
        totals, done, lot = np.zeros(self.process.size), 0, []
        for chunk in self.process.chunks(rows):
            course = self.process.follow(totals, chunk)
            looks = self.process.looks(done, course.n)
            if isinstance(looks, slice):
                seen = course.totals(looks)
                yield range(done, done + chunk.size), seen, course.weights
            else:
                at = np.append(looks[looks < chunk.size - 1], chunk.size - 1)
                seen = course.totals(at)
                kept = len(at) if done + chunk.size == rows.size else len(looks)
                lot.append(np.vstack([done + at, course.weights[at], seen])[:, :kept])
            totals, done = seen[:, -1], done + chunk.size
        if lot:
            joined = np.hstack(lot)
            yield joined[0].astype(int), joined[2:], joined[1]

    def data(self) -> dict[str, Any]:
        names = "family", "alpha", "beta", "upper_db", "lower_db", "max_n"
        return {name: getattr(self.terms, name) for name in names}
