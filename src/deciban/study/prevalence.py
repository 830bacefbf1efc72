"""`estimate_prevalence`: how common a condition is, from the results of an imperfect test."""

from dataclasses import dataclass
from typing import Any

from deciban.core.notation import Written
from deciban.report import Document, Records
from deciban.study import inputs
from deciban.study.case_source import DEFAULT_HYPOTHESES, CaseSource, in_order, written_share
from deciban.study.describe.surveys import describe_prevalence
from deciban.study.surveys import PrevalenceSurvey, survey_of


@dataclass(frozen=True)
class Prevalence(PrevalenceSurvey, CaseSource):
    """The true `prevalence`, beside the `apparent` one: the share who tested positive."""

    @property
    def prior(self) -> str:
        """As a case's prior, with its uncertainty."""
        return written_share(self.belief)

    def data(self) -> dict[str, Any]:
        found = {name: estimate.to_dict() for name, estimate in self.estimates().items()}
        return found | {"prior": self.prior}

    def records(self) -> dict[str, Records]:
        rows = [{"measure": name, **x.to_dict()} for name, x in self.estimates().items()]
        return {"measures": rows}

    def describe(self) -> Document:
        return describe_prevalence(self)

    def to_case(self, condition_second: bool = False) -> dict[str, Any]:
        prior = written_share(self.belief, complement=condition_second)
        return {"hypotheses": in_order(DEFAULT_HYPOTHESES, condition_second), "prior": prior}

    def case_comment(self) -> str:
        return "The prior is a survey's prevalence. Add findings to weigh one case."


def estimate_prevalence(positive: str, *, sensitivity: Written, specificity: Written) -> Prevalence:
    """Correct the share who tested positive for the errors of the test.

    Args:
        positive: how many tested positive, such as `"150 of 1000"`.
        sensitivity, specificity: the test's; give counts or an interval to carry their uncertainty.
    """
    rates = inputs.SENSITIVITY.read(sensitivity), inputs.SPECIFICITY.read(specificity)
    return Prevalence(**vars(survey_of(inputs.POSITIVES.read(positive), *rates)))
