"""What the families that compare arms share."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any, ClassVar

from msgspec.structs import replace

from deciban.core import formatting as fmt
from deciban.core.names import fold
from deciban.sequential.families.family import Family
from deciban.sequential.inputs import ARMS, H0, H1, MARGIN, SHARE
from deciban.sequential.processes.comparison import Comparison
from deciban.sequential.processes.contrasts import Contrasts
from deciban.sequential.processes.process import CHANGES, Process
from deciban.sequential.terms import Terms, check_within

MOST_ARMS = 20


class Arms(Family):
    """A truth is the values of A and of B."""

    parameter, has_arms, has_posterior = "difference", True, False
    measure: ClassVar[str]
    """What each arm has: a rate or a mean."""
    assumes = (
        "Each unit is assigned at random and counted once, in order of arrival. The overall level "
        "may drift."
    )

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self.arms, self.margin = terms.arms or ("A", "B"), terms.margin or 0.0
        count, share = len(self.arms), terms.share or 0.5
        self.shares = (1 - share, share) if count == 2 else (1 / count,) * count
        self.share = share
        """Of the units in one comparison, those that are not in the control."""
        self.information = self.shares[0] * share
        """What each unit adds to the information of one comparison."""
        is_stated = isinstance(self.h0, float) and isinstance(self.h1, float)
        self.way = -1 if is_stated and not self.margin and self.h1 < self.h0 else 1
        """−1 if the plan hopes for a fall."""

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Terms:
        terms = super().read(given)
        return replace(terms, share=0.5) if terms.share is None else terms

    def check(self) -> None:
        check_within(SHARE, self.terms.share, 1e-4, 1 - 1e-4)
        if not 2 <= len({fold(arm) for arm in self.arms if arm}) == len(self.arms) <= MOST_ARMS:
            raise ARMS.error(f"a plan needs 2 to {MOST_ARMS} different arms", "write it like A,B,C")
        if len(self.arms) > 2 and self.terms.share != 0.5:
            raise SHARE.error("three or more arms share the units equally", "leave it out")
        if self.terms.margin is not None:
            if self.margin <= 0:
                hint = "if lower is better, make the new arm the control: A is then shown no higher"
                raise MARGIN.error("a margin is a loss above 0", hint)
            check_within(MARGIN, self.margin, max(self.limits[0], 1e-50), self.limits[1])
        if self.h1 is not None:
            self.require(H0, f"give the {self.measure} of A: " + H0.mention("X"))
        self.check_hypotheses()
        if self.margin and (self.effect_size or 0) <= 1e-13 * self.margin:
            raise H1.error("B is expected to lose the whole margin", "expect more, or widen it")

    @property
    def effect_size(self) -> float | None:
        """How far the difference planned for lies from the one to rule out."""
        difference = 0.0 if self.h1 is None else self.h1 - self.h0
        return difference + self.margin if self.margin else abs(difference) or None

    @abstractmethod
    def variance(self) -> float | None:
        """Of one value as the test will measure it, if the plan says."""

    @abstractmethod
    def truth_at(self, difference: float) -> tuple[float, ...]:
        """The truth in which B is so far above A."""

    @abstractmethod
    def unit(self) -> float:
        """The size of the effects to try a plan at."""

    def stated_truths(self) -> dict[str, tuple[float, ...]]:
        """The truth to rule out and, if there is one, that planned for."""
        truths = {"h0": self.truth_at(-self.margin)}
        if self.h1 is not None or self.margin:
            truths["h1"] = self.truth_at(0 if self.h1 is None else self.h1 - self.h0)
        return truths

    @property
    def can_accept(self) -> bool:
        return self.effect_size is not None and self.variance() is not None

    def process(self, batched: bool = False, adjusted: bool = False) -> Process:
        terms, effect = self.terms, self.effect_size
        is_stated = self.can_accept and (terms.lower_db is not None or terms.looks is not None)
        if effect:
            shares = (0, 0.5, 1.5, 2) if is_stated else (0.5, 1.5, 2)
            differences = [self.way * share * effect - self.margin for share in shares]
        else:
            differences = [change * self.unit() for change in CHANGES]
        plan = Comparison(
            self.shares,
            self.is_share,
            self.margin,
            effect or 0.0,
            self.variance() or 0.0,
            is_stated,
            adjusted,
            is_pooled=terms.looks is not None and not (batched or adjusted),
            way=self.way,
            lower=terms.barriers().lower,
        )
        return Contrasts(plan, list(map(self.truth_at, differences)), batched)

    def fixed_n(self, alpha: float, beta: float) -> int | None:
        """The units that a test of fixed size needs, by the normal approximation."""
        z = sum(map(NormalDist().inv_cdf, (self.tail(alpha), beta)))
        return math.ceil(z * z / pace) if (pace := self.pace()) else None

    def tail(self, alpha: float) -> float:
        """The part of alpha that falls to one side of one comparison."""
        return alpha / (len(self.arms) - 1) / (1 if self.margin else 2)

    def pace(self) -> float | None:
        """What each unit adds to the square of the z that the planned effect makes."""
        effect, variance = self.effect_size, self.variance()
        return effect**2 / variance * self.information if effect and variance else None

    def scaled(self, truth: Any, share: float) -> Any:
        return self.truth_at(share * (truth[1] - truth[0] + self.margin) - self.margin)

    def axis(self, truths: Sequence[Any]) -> tuple[str, list[float]]:
        return f"True {self.measure} of {self.arms[1]}", [truth[1] for truth in truths]

    def gap(self, value: float) -> str:
        """The size of a difference."""
        return self.amount(abs(value)).removeprefix("+")

    def level(self, value: float) -> str:
        """The rate or mean of one arm."""
        return Family.amount(self, value)

    def truth(self, value: Any) -> str:
        digits = max(self.digits(value[1]), 3)
        show = fmt.percent if self.is_share else fmt.number
        return " against ".join(show(level, digits) for level in value[:2])

    def digits(self, value: float) -> int:
        return super().digits(value) if self.h0 and self.h1 != self.h0 and value != self.h0 else 3

    def hypothesis(self, name: str) -> str:
        if self.margin:
            return f"a loss of {self.gap(self.margin)}" if name == "h0" else "a smaller loss"
        return "no difference" if name == "h0" else "a difference"

    def lengths_note(self) -> str:
        if len(self.arms) == 2:
            return "Lengths count both arms together."
        return "Lengths count all arms together, one of which differs from the control."
