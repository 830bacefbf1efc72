"""`study_size`: how many subjects a study of a test's accuracy needs."""

from dataclasses import asdict, dataclass
from typing import Any

from deciban.core.errors import DecibanError
from deciban.core.notation import Written
from deciban.report import Document, Records, Result
from deciban.study import inputs
from deciban.study.describe.surveys import describe_size
from deciban.study.surveys import Recruitment, recruitment_for


@dataclass(frozen=True)
class StudySize(Recruitment, Result):
    """The `subjects` to recruit, and the groups that they are expected to hold."""

    def data(self) -> dict[str, Any]:
        return asdict(self)

    def records(self) -> dict[str, Records]:
        return {"size": [self.data()]}

    def describe(self) -> Document:
        return describe_size(self)


def study_size(
    *,
    sensitivity: Written | None = None,
    specificity: Written | None = None,
    prevalence: Written | None = None,
    within: Written = "5%",
) -> StudySize:
    """How many subjects it takes to measure a test to a given margin.

    Args:
        sensitivity, specificity: what each is expected to be; leave out one that does not matter.
        prevalence: among those recruited; leave it out if each group is recruited on its own.
        within: half the width of each 95% interval.
    """
    given = (inputs.SENSITIVITY, sensitivity), (inputs.SPECIFICITY, specificity)
    chances = [rate.read_optional(value) for rate, value in given]
    if not any(chances):
        rates = inputs.SENSITIVITY.mention("90%") + ", " + inputs.SPECIFICITY.mention("85%")
        hint = "give " + rates + " or both"
        raise DecibanError("the size depends on the rates that you expect", hint=hint)
    first, second = (chance.value if chance else None for chance in chances)
    share = inputs.STUDY_PREVALENCE.read_optional(prevalence)
    return StudySize(**vars(recruitment_for(first, second, share, inputs.WITHIN.read(within))))
