"""Screening a population."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from deciban.case.case import Case, Results
from deciban.case.constructors import Finding
from deciban.case.decide.programme import (
    Programme,
    ScreeningCounts,
    Stage,
    stage_shares,
    stage_tests,
)
from deciban.case.decide.rounding import population_for
from deciban.case.describe.deciding import screening as told
from deciban.case.describe.record import with_record
from deciban.case.inputs import (
    COST,
    COST_PER_NINE,
    POPULATION,
    PREVALENCE,
    SENSITIVITY,
    SPECIFICITY,
    TARGET_PPV,
)
from deciban.case.loading import read_option
from deciban.case.model.prior import read_prior
from deciban.case.weighing import Weighing
from deciban.core.errors import DecibanError
from deciban.core.inputs import Input
from deciban.core.notation import Written
from deciban.core.scale import db_to_probability
from deciban.core.words import Words
from deciban.report import Document, Result
from deciban.report.frames import Records


@dataclass(frozen=True, repr=False)
class Screening(Programme, Result):
    """What screening finds, misses and gets wrong: its `counts`, `stages` and `what_ifs`."""

    settings: Sequence[Words]
    """The arguments that its case does not hold."""

    def __repr__(self) -> str:
        return f"<Screening: {self.describe().sentence}>"

    def data(self) -> dict[str, Any]:
        span = self.ppv_range
        return {
            "population": self.population,
            "prevalence": self.prevalence,
            **self.counts.data(),
            "ppv_interval": span and [*map(db_to_probability, span.interval_db)],
            "specificity_needed": self.specificity_needed,
            "zero_counts": told.zero_counts(self),
            "stages": [
                {"name": stage.name, "tested": stage.tested, **stage.counts.data()}
                for stage in self.stages
            ],
            "what_if": [
                {
                    "name": w.name,
                    **w.counts.data(),
                    "cost": w.cost,
                    "cost_per_case": w.cost_per_case,
                }
                for w in self.what_ifs
            ],
            "by_prevalence": [
                {"prevalence": prevalence, "ppv": counts.ppv, "npv": counts.npv}
                for prevalence, counts in self.by_prevalence().items()
            ],
        }

    def describe(self) -> Document:
        return with_record(told.document(self), self.start, *self.settings)

    def records(self) -> dict[str, Records]:
        data = self.data()
        return {name: data[name] for name in ("stages", "what_if", "by_prevalence")}


def screen(
    case: Case | None = None,
    *,
    prevalence: Written | None = None,
    sensitivity: Written | None = None,
    specificity: Written | None = None,
    results: Results | None = None,
    population: Written | None = None,
    target_ppv: Written | None = None,
    cost: Written | None = None,
    cost_per_nine: Written | None = None,
) -> Screening:
    """Screen with one test, or with a case's open binary tests in the order written.

    Args:
        case: its first hypothesis is the condition.
        prevalence: the share who have the condition; by default the case's prior.
        sensitivity: of the one test, when there is no case.
        specificity: of that test.
        results: what everyone screened has already shown, by finding.
        population: how many are screened; by default enough for every group.
        target_ppv: the share of positives that should be true.
        cost: of one test done, for tests with no cost of their own.
        cost_per_nine: how many times dearer one more nine of sensitivity or specificity is.
    """
    start = _case(case, prevalence, sensitivity, specificity).weigh(results)
    tests = stage_tests(start)
    shares, positives = stage_shares(start, tests)
    size = POPULATION.read_optional(population) or population_for(shares[-1].tolist())
    counts = [ScreeningCounts(*(share * size).tolist()) for share in shares]
    tested = [size, *(stage.tp + stage.fp for stage in counts[:-1])]
    each, factor = COST.read_optional(cost), COST_PER_NINE.read_optional(cost_per_nine)
    total = None
    if each is not None or any(test.cost for test in tests):
        total = sum(n * (test.cost or each or 0) for n, test in zip(tested, tests, strict=True))
    elif factor is not None:
        raise COST_PER_NINE.error("there is no cost to multiply", "give " + COST.mention())
    stages = [*map(Stage, (test.name for test in tests), tested, counts)]
    positive = None
    if counts[-1].ppv is not None:
        positive = Weighing.of_seen(start.model, {**start.seen, **positives})
    target = TARGET_PPV.read_optional(target_ppv)
    given: dict[Input[Any], object] = {
        POPULATION: population,
        TARGET_PPV: target_ppv,
        COST: cost,
        COST_PER_NINE: cost_per_nine,
    }
    given |= {PREVALENCE: prevalence} if case and case.model.own_hypotheses else {}
    settings = [key.mention(str(value)) for key, value in given.items() if value not in (None, "")]
    return Screening(size, stages, target, total, factor, start, positive, settings)


def _case(
    case: Case | None,
    prevalence: Written | None,
    sensitivity: Written | None,
    specificity: Written | None,
) -> Case:
    if case is None:
        if prevalence is None or sensitivity is None or specificity is None:
            raise DecibanError(
                "screening needs a case, or a prevalence, a sensitivity and a specificity",
                hint="give all three",
            )
        case = Case.of_options(
            {"test": Finding.test(sensitivity=sensitivity, specificity=specificity)}
        )
    elif sensitivity is not None or specificity is not None:
        hint = "leave out " + SENSITIVITY.mention() + " and " + SPECIFICITY.mention()
        raise DecibanError("the case already has its tests", hint=hint)
    if prevalence is not None:
        prior = read_option(prevalence, PREVALENCE, read_prior, case.hypotheses)
        # A prior that is written for other hypotheses than the event asked of stays an input.
        own = {} if case.model.own_hypotheses else {"prior": prevalence}
        case = Case.of(case.model.changed(own, prior=prior))
    if case.model.prior is None:
        what = "screening needs a prevalence"
        hint = "add prior: to the case, or give " + PREVALENCE.mention()
        raise DecibanError(what, hint=hint, file=case.model.file, field="prior")
    return case
