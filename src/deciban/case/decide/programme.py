"""Screening a population: one test, or several in stages, each on the last one's positives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from deciban.case.decide.decisions import mix_of_rest
from deciban.case.decide.rounding import whole_people
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item, Seen, binary, is_binary
from deciban.case.model.uncertainty import Range
from deciban.core.errors import DecibanError
from deciban.core.scale import Floats, log_odds, log_sum, softmax
from deciban.evidence.likelihoods import Observation

MAX_STAGES = 50
PREVALENCES = (1e-5, 1e-4, 1e-3, 0.01, 0.1, 0.5)


class ScreeningCounts(NamedTuple):
    """Expected numbers of people, unrounded."""

    tp: float
    fn: float
    fp: float
    tn: float

    @property
    def ppv(self) -> float | None:
        return _share(self.tp, self.fp)

    @property
    def npv(self) -> float | None:
        return _share(self.tn, self.fn)

    @property
    def sensitivity(self) -> float | None:
        return _share(self.tp, self.fn)

    @property
    def specificity(self) -> float | None:
        return _share(self.tn, self.fp)

    def data(self) -> dict[str, float | None]:
        rates = ("sensitivity", "specificity", "ppv", "npv")
        return self._asdict() | {rate: getattr(self, rate) for rate in rates}


class Stage(NamedTuple):
    name: str
    tested: float
    counts: ScreeningCounts
    """Of the whole population; positive means positive at this stage and at all before it."""


class WhatIf(NamedTuple):
    name: str
    counts: ScreeningCounts
    cost: float | None

    @property
    def cost_per_case(self) -> float | None:
        return self.cost / self.counts.tp if self.cost is not None and self.counts.tp else None


@dataclass(frozen=True, repr=False)
class Programme:
    """The first hypothesis is the condition; all the others together are its absence."""

    population: float
    stages: Sequence[Stage]
    target_ppv: float | None
    cost: float | None
    """Of the whole programme."""
    cost_per_nine: float | None
    start: CaseBalance
    all_positive: CaseBalance | None
    """The case of someone who is positive at every stage, if that can happen."""

    @property
    def counts(self) -> ScreeningCounts:
        return self.stages[-1].counts

    @property
    def ppv(self) -> float | None:
        return self.counts.ppv

    @property
    def npv(self) -> float | None:
        return self.counts.npv

    @property
    def prevalence(self) -> float:
        return (self.counts.tp + self.counts.fn) / self.population

    @property
    def ppv_range(self) -> Range | None:
        uncertainty = self.all_positive and self.all_positive.uncertainty
        return uncertainty.chances[0] if uncertainty and uncertainty.chances else None

    @cached_property
    def people(self) -> ScreeningCounts:
        """`counts` in whole people, who sum to the population."""
        tp, fn, fp, tn = self.counts
        ill, well = whole_people([[tp, fn], [fp, tn]], round(self.population))
        return ScreeningCounts(*ill, *well)

    def as_people(self, counts: ScreeningCounts) -> ScreeningCounts:
        """Other counts of the same population, in whole people who agree with `people`."""
        tp, fn, fp, tn = self.people
        found = min(max(tp + round(counts.tp - self.counts.tp), 0), tp + fn)
        alarms = min(max(fp + round(counts.fp - self.counts.fp), 0), fp + tn)
        return ScreeningCounts(found, tp + fn - found, alarms, fp + tn - alarms)

    @property
    def specificity_needed(self) -> float | None:
        """For the target predictive value, at this sensitivity and prevalence."""
        tp, _, fp, tn = self.counts
        if self.target_ppv is None or not tp or not fp + tn:
            return None
        return max(0.0, 1 - tp * (1 - self.target_ppv) / self.target_ppv / (fp + tn))

    @property
    def what_ifs(self) -> list[WhatIf]:
        """One more nine cuts an error rate to a tenth: 90% becomes 99%."""
        tp, fn, fp, tn = self.counts
        factor = self.cost_per_nine
        dearer = None if self.cost is None or factor is None else self.cost * factor
        more_sensitive = ScreeningCounts(tp + 0.9 * fn, fn / 10, fp, tn)
        more_specific = ScreeningCounts(tp, fn, fp / 10, tn + 0.9 * fp)
        return [
            WhatIf("as it is", self.counts, self.cost),
            WhatIf("one more nine of sensitivity", more_sensitive, dearer),
            WhatIf("one more nine of specificity", more_specific, dearer),
        ]

    def by_prevalence(
        self, prevalences: Sequence[float] = PREVALENCES
    ) -> dict[float, ScreeningCounts]:
        tp, fn, fp, tn = self.counts
        ill, well = tp + fn, fp + tn
        if not (ill and well):
            return {}
        return {
            p: ScreeningCounts(p * tp / ill, p * fn / ill, (1 - p) * fp / well, (1 - p) * tn / well)
            for p in prevalences
        }


def _share(part: float, rest: float) -> float | None:
    return part / (part + rest) if part + rest else None


def stage_tests(start: CaseBalance) -> list[Item]:
    tests = [item for item in start.open if is_binary(item) and not start.seen[item.name]]
    if not 0 < len(tests) <= MAX_STAGES:
        raise DecibanError(
            f"screening needs from 1 to {MAX_STAGES} binary tests with no result",
            hint="remove the result from the tests that everyone is to take",
            file=start.model.file,
            field="findings",
        )
    return tests


def stage_shares(start: CaseBalance, tests: Sequence[Item]) -> tuple[list[Floats], Seen]:
    """The population's shares of tp, fn, fp and tn after each stage, and each stage's positive."""
    seen: dict[str, Observation] = {}
    first = log_odds(start.log_posterior)[0]
    belief = softmax(np.array([min(first, 0), min(-first, 0)]))
    rest, passing, shares = mix_of_rest(start.log_posterior), np.zeros(len(start.hypotheses)), []
    for test in tests:
        logs = start.chances(test, seen)
        if logs is None or test.temper != 1:
            raise start.refusal(
                "counting people needs real rates, which shares and temper do not give",
                "say how the tests overlap with together: joint counts or a correlation",
                test,
            )
        positive = binary(test).positive or 0
        passing = passing + logs[positive]
        seen[test.name] = ((positive, 1),)
        two = np.minimum([passing[0], log_sum(passing[1:] + rest)], 0)
        shares.append(
            np.abs(np.column_stack([np.exp(two), np.expm1(two)]) * belief[:, None]).ravel()
        )
    return shares, seen
