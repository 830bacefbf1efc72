"""Tests in words: what each open one could show, and the two conditionals that people confuse."""

import math
from collections.abc import Iterator
from typing import Any

from deciban.case.describe import matches
from deciban.case.model.balance import CaseBalance
from deciban.case.model.prospects import Prospect, prospects
from deciban.core import formatting as fmt
from deciban.core.scale import Floats, softmax
from deciban.report import Block, TextTable

MOST_OPEN_SHOWN = 10


def blocks(weighing: CaseBalance) -> Iterator[Block]:
    yield from _open_table(weighing)
    yield from _conditionals(weighing)


def _open_table(weighing: CaseBalance) -> Iterator[TextTable]:
    subject, has_prior = weighing.subject(), weighing.log_prior is not None
    shown = weighing.open[:MOST_OPEN_SHOWN]
    if has_prior and len(weighing.open) > MOST_OPEN_SHOWN:
        from deciban.case.decide.candidates import rank_tests

        shown = [test.item for test in rank_tests(weighing)[:MOST_OPEN_SHOWN]]
    results = [(item.name, result) for item in shown for result in prospects(weighing, item)]
    columns = {
        "Finding": [name for name, _ in results],
        "If it shows": [r.outcome for _, r in results],
        "Chance of that": ["" if r.chance is None else fmt.percent(r.chance) for _, r in results],
        "Weight": [fmt.decibans(weighing.in_db(r.weight)) for _, r in results],
        f"Then the chance of {weighing.hypotheses[subject]}": [
            _chance(weighing, r.log_posterior) for _, r in results if has_prior
        ],
    }
    more = len(weighing.open) - len(shown)
    if results:
        yield TextTable.of("Still open", columns, f"{more:,} more are open." if more else "")


def _conditionals(weighing: CaseBalance) -> Iterator[TextTable]:
    """For a case of one test, the chance of the result given the condition beside the reverse."""
    items = [item for item in weighing.model.items.values() if not item.omitted]
    if len(items) != 1 or weighing.log_prior is None or matches.observed(weighing):
        return
    item, subject = items[0], weighing.subject()
    if not item.evidence.is_absolute or item.temper != 1:
        return
    if weighing.entries:
        weight, after = weighing.log_likelihood, weighing.log_posterior
        results = [(item.result(weighing.seen) or item.name, weight, after)]
    else:
        results = [(r.outcome, r.weight, r.log_posterior) for r in prospects(weighing, item)]
    name = weighing.hypotheses[subject]
    rows = [
        [result, fmt.percent(math.exp(weight[subject])), _chance(weighing, after)]
        for result, weight, after in results
    ]
    columns = [
        "Result",
        f"Chance of this result, if {name}",
        f"Chance of {name}, given this result",
    ]
    yield TextTable("Two chances that are easily confused", columns, rows)


def _chance(weighing: CaseBalance, logs: Floats) -> str:
    return fmt.percent_of_db(weighing.answer_db(logs))


def data(weighing: CaseBalance) -> list[dict[str, Any]]:
    def figures(result: Prospect) -> dict[str, Any]:
        after, has_prior = result.log_posterior, weighing.log_prior is not None
        return {
            "chance": result.chance,
            "db": weighing.in_db(result.weight),
            "total_db": weighing.in_db(after),
            "probability": weighing.by_name(softmax(after)) if has_prior else None,
        }

    return [
        {"name": item.name, "outcomes": {r.outcome: figures(r) for r in prospects(weighing, item)}}
        for item in weighing.open
    ]
