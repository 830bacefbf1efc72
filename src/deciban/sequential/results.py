"""A plan, a test in progress, and its outcome."""

from collections.abc import Mapping, Sequence
from typing import Any

from deciban.core.errors import DecibanError, located
from deciban.core.files import PathLike
from deciban.core.notation import Written
from deciban.core.scale import Floats
from deciban.report import Document, Result
from deciban.report.frames import Records
from deciban.sequential.describe.planned import describe_rule
from deciban.sequential.describe.watched import describe_standing
from deciban.sequential.exact.barriers import Stops
from deciban.sequential.monitor.singles import SinglesTracker
from deciban.sequential.monitor.standing import Standing
from deciban.sequential.plan.observations import Values
from deciban.sequential.plan.rule import Performance, Rule
from deciban.sequential.plan.wald import DesignSummary, WaldRule
from deciban.sequential.terms import PLAN_FILE

Truth = Written | Sequence[Written] | Mapping[str, Written]


class Outcome(Standing, Result):
    """Where a test stands: its verdict, its estimate, and what is still to come."""

    def records(self) -> dict[str, Records]:
        data = self.data()
        outlook = [{"truth": name, **rest._asdict()} for name, (_, rest) in self.outlook.items()]
        walk = [{"n": n, "db": db} for n, db in self.trace.T.tolist()]
        return {
            "estimate": self.estimates(),
            "arms": data["arms"],
            "outlook": outlook,
            "looks": data["looks"],
            "walk": walk,
        }

    def describe(self) -> Document:
        return describe_standing(self)


class Monitor(SinglesTracker):
    """Takes observations until the evidence is decisive. Later ones only check the split."""

    def result(self) -> Outcome:
        """The verdict, estimate and outlook as they stand, ready to print, save or draw."""
        return Outcome.of(self, self.rule.terms.prior_db)


class Plan(Result):
    """A rule for when to stop. Make one with `plan` or `load_plan`."""

    def __init__(self, rule: Rule) -> None:
        self.rule, self.terms = rule, rule.terms
        self.upper_db, self.lower_db = rule.terms.upper_db, rule.terms.lower_db
        self.max_n = rule.terms.max_n

    @property
    def _wald(self) -> WaldRule:
        if not isinstance(self.rule, WaldRule):
            raise DecibanError("only a test of one stated hypothesis against another has this")
        return self.rule

    @property
    def fixed_n(self) -> int | None:
        """The smallest test of a fixed size with the same error rates."""
        return self.rule.fixed_n

    @property
    def designs(self) -> dict[str, DesignSummary]:
        """This plan, and the open, closed and fixed-size ones that it is not."""
        return self._wald.designs

    def performance(self, truth: Truth) -> Performance:
        """The chance of each verdict, and the length of the test.

        Args:
            truth: a rate, a mean or shares; for arms, both rates or that of B. Where the deviation
                is not known, it may be a mean and a deviation.
        """
        with located(field="truth"):
            return self.rule.performance(self.rule.family.read_truth(truth))

    def stopping_times(self, truth: Truth) -> Stops:
        """The chance of each verdict (`h1`, `h0`) at each `n`, if `truth` holds.

        In very long tests an entry covers the observations since the `n` before it.
        """
        with located(field="truth"):
            return self._wald.stopping_times(self.rule.family.read_truth(truth))

    def path(self, *columns: Values) -> Floats:
        """The running weight in decibans after each observation, ignoring the barriers.

        Args:
            columns: the values; in a test of arms, the arms and then the values.
        """
        return self.rule.path(self.rule.rows(*columns))

    def intervals(self, *columns: Values) -> tuple[Floats, Floats]:
        """The confidence sequence of `columns`: ends that hold at all observations together.

        For categories there is a column for each. If no value fits all the data, as under
        drift, it warns, and from there on gives the interval of each moment alone.
        """
        return self.rule.intervals(self.rule.rows(*columns))

    def watch(self, *, past_futility: bool = False) -> Monitor:
        """A monitor that has seen nothing yet.

        Args:
            past_futility: in a trial with planned looks, do not stop early for want of an effect.
        """
        return Monitor(self.rule.without_futility() if past_futility else self.rule)

    def dumps(self) -> bytes:
        return PLAN_FILE.dumps(self.terms)

    def save(self, path: PathLike) -> None:
        """Write the plan to `path`, as JSON."""
        PLAN_FILE.save(path, self.terms)

    def data(self) -> dict[str, Any]:
        return self.rule.data()

    def records(self) -> dict[str, Records]:
        return self.rule.records()

    def describe(self) -> Document:
        return describe_rule(self.rule)

    def __repr__(self) -> str:
        given = {"h0": self.terms.h0, "h1": self.terms.h1, "upper_db": self.upper_db}
        given |= {"lower_db": self.lower_db, "max_n": self.max_n}
        shown = (f"{name}={value}" for name, value in given.items() if value is not None)
        return f"Plan({self.terms.family!r}, {', '.join(shown)})"
