"""The strength of evidence in words: always the chance of the evidence, given a hypothesis."""

import math
from typing import Any

import numpy as np

from deciban.case.describe import doubt
from deciban.case.model.balance import CaseBalance
from deciban.case.model.verbal import support
from deciban.core import formatting as fmt
from deciban.core.scale import DB_PER_NAT
from deciban.ledger.balance import lead_db
from deciban.ledger.describe import comparison
from deciban.report import TextTable

MOST_SHOWN = 20


def hardest_rival(weighing: CaseBalance) -> int:
    """The alternative that explains the evidence best, so that a relative is never overlooked."""
    return 1 + int(np.argmax(weighing.log_likelihood[1:]))


def words(weighing: CaseBalance, db: float) -> str:
    return support(db / DB_PER_NAT, weighing.model.verbal_scale)


def strength(weighing: CaseBalance, first: int, second: int, remark: str = "") -> str:
    """The evidence is 50 times as likely if A is true as if B is: moderate support for A."""
    if (db := lead_db(weighing.log_likelihood, first, second)) < 0:
        first, second = second, first
    claim, word = comparison(weighing, first, second) + remark, words(weighing, db)
    if word == "no":
        return f"{claim}."
    return f"{claim}: {word} support for {weighing.named(first)} over {weighing.named(second)}."


def against_the_rest(weighing: CaseBalance, first: int, second: int) -> str:
    """The ledger's own ratio, where the sentence before has compared another pair."""
    pair, db = [0, weighing.reference], weighing.weight_db
    if {first, second} == {*pair} or not math.isfinite(db):
        return ""
    ahead, behind = map(weighing.named, pair if db >= 0 else reversed(pair))
    return f" For {ahead} over {behind}, the ratio is {fmt.large(abs(db))}."


def sentence(weighing: CaseBalance) -> str:
    """The first sentence of a case with evidence and no prior, or nothing."""
    if weighing.log_prior is not None or not weighing.entries:
        return ""
    first, second = weighing.ranking()[:2]
    remark, name = doubt.remark(weighing), weighing.named(first)
    low, high = weighing.interval_db or (0, 0)
    caution = ""
    if remark and low < 0 < high:
        caution = " The interval includes 1, so the evidence may point either way."
    return (
        strength(weighing, first, second, remark and f" ({remark})")
        + f"{caution}{against_the_rest(weighing, first, second)} "
        + f"That is not the chance of {name}, which also needs a prior."
    )


def blocks(weighing: CaseBalance) -> list[TextTable]:
    if weighing.log_prior is not None or not weighing.entries:
        return []
    scale = weighing.model.verbal_scale
    limits = [fmt.large(limit * DB_PER_NAT, 6) for _, limit in scale[:-1]]
    spans = [f"up to {limit}" for limit in limits] + [f"over {(limits or ['1'])[-1]}"]
    rows = [[span, word] for span, (word, _) in zip(spans, scale, strict=True)]
    return [TextTable("The scale of words", ["Ratio", "Support"], rows[:MOST_SHOWN])]


def data(weighing: CaseBalance) -> dict[str, Any] | None:
    if weighing.log_prior is not None or not weighing.entries:
        return None
    first, second = weighing.ranking()[:2]
    db, names = weighing.answer_db(weighing.log_likelihood), weighing.hypotheses
    return {"for": names[first], "against": names[second], "db": db, "words": words(weighing, db)}
