"""How a weighed case is told. Each topic gives its blocks of text, and its share of the JSON."""

from typing import Any

from deciban.case.weighing import Weighing
from deciban.case.wording import answer, decision, independence, intervals, matches, pictures, tests
from deciban.report import Document, Table


def document(weighing: Weighing) -> Document:
    blocks = [
        *intervals.ledger_tables(weighing),
        *tests.blocks(weighing),
        *matches.blocks(weighing),
        *answer.over_priors(weighing),
        *intervals.blocks(weighing),
        *decision.blocks(weighing),
        *independence.blocks(weighing),
        *_sources(weighing),
    ]
    title = weighing.case.model.question or weighing.title
    return Document(title, answer.sentence(weighing), blocks, pictures.figures(weighing))


def extended_data(weighing: Weighing, data: dict[str, Any]) -> dict[str, Any]:
    for line, source in zip(data["ledger"], weighing.sources, strict=True):
        line["findings"] = [item.name for item in source.observed(weighing.seen)]
    intervals.add_data(weighing, data)
    return {
        "question": weighing.case.model.question or None,
        "answer": answer.sentence(weighing),
        **data,
        **independence.data(weighing),
        **answer.data(weighing),
        "open": tests.data(weighing),
        "matches": matches.data(weighing),
    }


def _sources(weighing: Weighing) -> list[Table]:
    items = [item for item in weighing.case.items.values() if item.cite or item.studied_in]
    columns = {
        "Finding": [item.name for item in items],
        "Source": [item.cite for item in items],
        "Studied in": [item.studied_in for item in items],
    }
    note = "Figures measured in one population may not hold in another."
    table = Table.of("Where the figures come from", columns, note * any(columns["Studied in"]))
    return [table] if items else []
