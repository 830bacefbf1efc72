"""What every family declares."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError
from deciban.core.inputs import Input
from deciban.core.notation import parse_amount
from deciban.sequential.exact.walk import RandomWalk
from deciban.sequential.inputs import H0, H1
from deciban.sequential.processes.process import Process
from deciban.sequential.terms import Terms, check_within

LARGEST = 1e90
"""Of any value, so that sums of cubes cannot overflow."""
RAREST = 1e-12


class Domain(NamedTuple):
    """The values that a column can take."""

    low: float
    high: float
    whole: bool
    expected: str
    """What a value must be, as the end of "... is not"."""


BINARY = Domain(0, 1, True, "0 or 1 (or yes or no)")
COUNTS = Domain(0, 1e15, True, "a count")
NUMBERS = Domain(-LARGEST, LARGEST, False, "a number")
TOSSES = Domain(0, 5e8, True, "a number of trials up to 500 million")


def hypotheses(parse: Callable[[Any], Any]) -> tuple[Input[Any], ...]:
    return tuple(dataclasses.replace(each, parse=parse) for each in (H0, H1))


class Family(ABC):
    """One kind of observation, under the hypotheses of one plan."""

    name: ClassVar[str]
    summary: ClassVar[str]
    assumes: ClassVar[str]
    parameter = "mean"
    """What the hypotheses are about."""
    inputs: ClassVar[tuple[Input[Any], ...]] = hypotheses(parse_amount)
    example: ClassVar[tuple[str, ...]]
    """A value for each input, with which a form opens."""
    limits = (-1e50, 1e50)
    """Of a hypothesis."""
    values = NUMBERS
    trials: Domain | None = None
    """If a row may be a count over several trials."""
    is_share = has_arms = has_walk = False
    has_deviations = False
    """Whether a row with trials gives a mean and a deviation, and not a count."""
    has_posterior = True
    categories: tuple[str, ...] = ()
    arms: tuple[str, ...] = ()

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.h0: Any = terms.h0
        self.h1: Any = terms.h1

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Terms:
        found = {each.name: each.read_optional(given.get(each.name)) for each in cls.inputs}
        stated: dict[str, Any] = {name: value for name, value in found.items() if value is not None}
        return Terms(cls.name, **stated)

    def check(self) -> None:
        """Refuse hypotheses that no test can be made of."""
        self.require(H0, "give the value that holds if nothing has changed: " + H0.mention("X"))
        self.check_hypotheses()

    def require(self, field: Input[Any], hint: str) -> None:
        if getattr(self.terms, field.name) is None:
            raise field.error(f"this plan needs {field.name}", hint)

    def check_hypotheses(self) -> None:
        for field, value in ((H0, self.h0), (H1, self.h1)):
            if value is not None:
                self.check_hypothesis(field, value)
        is_same = self.h1 is not None and np.allclose(self.h0, self.h1, rtol=1e-13, atol=0)
        if is_same and not self.terms.margin:
            raise too_close()

    def check_hypothesis(self, field: Input[Any], value: Any) -> None:
        check_within(field, value if isinstance(value, float) else None, *self.limits)

    @property
    def can_accept(self) -> bool:
        """Whether the plan states a change that a test could rule out."""
        return self.has_walk and self.h1 is not None

    def walk(self) -> RandomWalk:
        """The weight of h1 against h0, in a family that `has_walk`."""
        raise NotImplementedError

    @abstractmethod
    def process(self) -> Process:
        """The weight of any change against h0."""

    def code(self, text: str) -> float:
        """The number that a word stands for, or NaN."""
        from deciban.tables.labels import answer_of  # loads Polars, which numbers do not need

        answer = answer_of(text) if self.is_share else None
        return math.nan if answer is None else float(answer)

    def plain_codes(self) -> dict[Any, float]:
        """The plain spellings of tosses or categories, and their numbers."""
        return {0: 0.0, 1: 1.0} if self.is_share else {}

    def read_truth(self, truth: Any) -> Any:
        """A truth as the walk and the process take it."""
        value = self.inputs[0].parse(truth)
        if not self.values.low <= value <= self.values.high:
            raise DecibanError(f"a {self.name} {self.parameter} cannot be {value}")
        return value

    def read_spread(self, truth: Any, usual: float | None) -> tuple[float, float | None]:
        """A truth that is a mean, and perhaps a deviation."""
        mean, sd = truth if isinstance(truth, tuple | list) else (truth, usual)
        if sd is not None and parse_amount(sd) <= 0:
            raise DecibanError(f"a deviation cannot be {sd}")
        return Family.read_truth(self, mean), sd and parse_amount(sd)

    def scaled(self, truth: Any, share: float) -> Any:
        """The truth whose effect is this share of that of `truth`."""
        if isinstance(truth, tuple):
            return self.h0 + share * (truth[0] - self.h0), truth[1]
        return self.h0 + share * (truth - self.h0)

    def axis(self, truths: Sequence[Any]) -> tuple[str, list[float]]:
        """A title, and the place of each truth."""
        return f"True {self.parameter}", [np.ravel(truth)[0] for truth in truths]

    def digits(self, value: float) -> int:
        """Enough significant figures to tell the values that matter to the plan apart."""
        if not isinstance(self.h0, float):
            return 3
        change = abs((value if self.h1 is None else self.h1) - self.h0)
        size = abs(self.h0) / change if change else 1e4
        return min(2 + math.ceil(math.log10(max(size, 2))), 15)

    def amount(self, value: float) -> str:
        """A value of the parameter."""
        return (fmt.percent if self.is_share else fmt.number)(value, self.digits(value))

    def truth(self, value: Any) -> str:
        return self.amount(value[0] if isinstance(value, tuple) else value)

    def effect(self, value: Any) -> str:
        """One of the truths that a plan is tried at."""
        return self.truth(value)

    def hypothesis(self, name: str) -> str:
        """`a rate of 60%`."""
        value = self.h0 if name == "h0" else self.h1
        if value is None:
            return f"another {self.parameter}"
        return f"a {self.parameter} of {self.truth(value)}"

    def change(self, direction: str | None) -> str:
        """What has been found, where its size was not stated."""
        return f"the {self.parameter} is {direction} {self.truth(self.h0)}"

    def lengths_note(self) -> str:
        """What a reader of the simulated lengths should know."""
        return ""


def too_close() -> DecibanError:
    return H1.error(
        "h1 is the same as h0, or too close to it for any test to end",
        "give the smallest change that matters, or leave h1 out if it is unknown",
    )
