"""A weighed case, told topic by topic."""

from typing import Any

from deciban.case.describe import (
    answer,
    chains,
    doubt,
    independence,
    matches,
    open_tests,
    pictures,
    support,
    survival,
)
from deciban.case.describe.deciding.measure import Measure
from deciban.case.describe.record import with_record
from deciban.case.model.balance import CaseBalance
from deciban.ledger import Ledger
from deciban.ledger import describe as ledger
from deciban.report import Block, Document, TextTable


def document(weighing: CaseBalance) -> Document:
    weighing = weighing.spoken
    rest = [
        *open_tests.blocks(weighing),
        *matches.blocks(weighing),
        *support.blocks(weighing),
        *answer.over_priors(weighing),
        *doubt.blocks(weighing),
        *_decision(weighing),
        *independence.blocks(weighing),
        *_sources(weighing),
    ]
    blocks = [
        *independence.avoided(weighing),
        *chains.pointer(weighing),
        *doubt.ledger_tables(weighing),
        *chains.table(weighing),
        *(b._replace(rank="background") if b.rank == "main" else b for b in rest),
    ]
    title = weighing.model.question or Ledger.title
    figures = [*pictures.figures(weighing), Measure(weighing).tornado()]
    if weighing.model.aim.court:
        figures = [figure for figure in figures if figure.kind != "prior"]
    return with_record(Document(title, answer.sentence(weighing), blocks, figures), weighing)


def data(weighing: CaseBalance) -> dict[str, Any]:
    found = ledger.data(weighing)
    for line, items in zip(found["ledger"], weighing.sources.values(), strict=True):
        line["findings"] = [item.name for item in items]
    doubt.add_data(weighing, found)
    return {
        "question": weighing.model.question or None,
        "answer": answer.sentence(weighing.spoken),
        **found,
        **chains.data(weighing),
        "support": support.data(weighing),
        **survival.data(weighing),
        "dependence": independence.data(weighing),
        **answer.data(weighing),
        "open": open_tests.data(weighing),
        "matches": matches.data(weighing),
    }


def _decision(weighing: CaseBalance) -> list[Block]:
    if weighing.losses is None:
        return []
    from deciban.case.describe.deciding import decision

    return list(decision.blocks(weighing))


def _sources(weighing: CaseBalance) -> list[TextTable]:
    items = [item for item in weighing.model.items.values() if item.cite or item.studied_in]
    columns = {
        "Finding": [item.name for item in items],
        "Source": [item.cite for item in items],
        "Studied in": [item.studied_in for item in items],
    }
    note = ""
    if any(columns["Studied in"]):
        note = "Figures measured in one population may not hold in another."
    return [TextTable.of("Where the figures come from", columns, note)] if items else []
