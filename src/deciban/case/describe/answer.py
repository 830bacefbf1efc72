"""The sentence that comes first, and the answer over a range of priors."""

from typing import Any

from deciban.case.describe import doubt, matches, support
from deciban.case.model.balance import CaseBalance
from deciban.case.model.prospects import prospects
from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.core.scale import db_to_probability, probability_to_db
from deciban.ledger import describe as ledger
from deciban.report import TextTable

PRIORS = (1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 0.5, 0.9)


def sentence(weighing: CaseBalance) -> str:
    remark = doubt.remark(weighing)
    body = (
        support.sentence(weighing)
        or matches.sentence(weighing, remark)
        or _both_results(weighing)
        or ledger.sentence(weighing, remark)
    )
    return misfit_warning(weighing) + body


def misfit_warning(weighing: CaseBalance) -> str:
    if not weighing.misfits:
        return ""
    seen = list_names(f"{item.name} of {item.result(weighing.seen)}" for item in weighing.misfits)
    return (
        f"None of the hypotheses fits: the {seen} would be extreme under every one, so check it, "
        "or look for another explanation, before trusting what follows. "
    )


def _both_results(weighing: CaseBalance) -> str:
    """For a single test that is not yet done: what each result would mean."""
    if weighing.entries or len(weighing.open) != 1:
        return ""
    item, name = weighing.open[0], weighing.named(weighing.subject())
    results = prospects(weighing, item)
    if not 0 < len(results) <= 3:
        return ""
    if weighing.log_prior is None:
        weights = [f"{fmt.decibans(weighing.in_db(r.weight))} if {r.outcome}" for r in results]
        return f"For {weighing.sides()}, {fmt.named(item.name)} weighs {list_names(weights)}."
    odds = {result.outcome: weighing.answer_db(result.log_posterior) for result in results}
    chances = [f"{fmt.percent_of_db(db)} ({fmt.frequency(db)}) if {o}" for o, db in odds.items()]
    before = fmt.percent_of_db(weighing.against_rest_db()[0])
    after = list_names(chances, word="or")
    return f"After {fmt.named(item.name)}, the chance of {name} goes from {before} to {after}."


def _posteriors_db(weighing: CaseBalance) -> dict[float, float]:
    if weighing.log_prior is not None or not weighing.entries or weighing.model.aim.court:
        return {}
    _, weight_db = weighing.against_rest_db()
    return {prior: probability_to_db(prior) + weight_db for prior in PRIORS}


def over_priors(weighing: CaseBalance) -> list[TextTable]:
    posteriors = _posteriors_db(weighing)
    if not posteriors or matches.observed(weighing):
        return []
    rows = [
        [fmt.percent(prior), fmt.percent_of_db(db), fmt.frequency(db)]
        for prior, db in posteriors.items()
    ]
    name = weighing.named(weighing.subject())
    note = "The other hypotheses share the rest equally." if len(weighing.hypotheses) > 2 else ""
    title = f"The chance of {name}, for a range of priors"
    return [TextTable(title, ["Before", "After", ""], rows, note)]


def data(weighing: CaseBalance) -> dict[str, Any]:
    name = weighing.hypotheses[weighing.subject()]
    return {
        "fits_no_hypothesis": [item.name for item in weighing.misfits],
        "over_priors": [
            {"hypothesis": name, "prior": prior, "posterior": db_to_probability(db)}
            for prior, db in _posteriors_db(weighing).items()
        ],
    }
