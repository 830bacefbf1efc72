"""A chain in words: which findings overlap and through what, and what is believed of each event."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from deciban.case.dependence.overlap import Tie, ties
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item
from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.core.scale import Floats, softmax
from deciban.evidence.kinds.match import Match
from deciban.report import Note, TextTable

MOST_SHOWN = 6
MOST_ROWS = 12
MOST_COLUMNS = 3
ASSUMPTION = "The chain takes its links to be the only ways in which its findings overlap."


def overlaps(weighing: CaseBalance) -> list[str]:
    """A sentence for each set of lines that is tied together."""
    return [_tie_words(weighing, tie) for tie in ties(weighing) if len(tie.lines) > 1][:MOST_SHOWN]


def _tie_words(weighing: CaseBalance, tie: Tie) -> str:
    names = [weighing.entries[at].name for at in tie.lines]
    listed = list_names(map(fmt.named, names), MOST_SHOWN)
    through = list_names(map(fmt.named, tie.through), MOST_SHOWN)
    if not through:
        return f"{listed} overlap, since they act together on the question."
    if {*tie.through} <= {*names}:
        return f"{listed} overlap, since {through} is itself known."
    return f"{listed} overlap through {through}."


def pointer(weighing: CaseBalance) -> Iterator[Note]:
    """Matches that are added up may well rest on one coincidence."""
    matches = {
        weighing.model.source_of[item.name]: fmt.named(item.name)
        for item in weighing.observed
        if isinstance(item.evidence, Match) and not item.given
    }
    if len(matches) > 1:
        yield Note(
            f"{list_names(matches.values(), MOST_SHOWN)} are added as separate coincidences. If "
            "they show one profile, a single coincidence explains them all, and this overstates "
            "the evidence. Write the shared profile under events, and make each finding given it, "
            "as the example two-stains does."
        )


def states(weighing: CaseBalance, item: Item) -> Floats | None:
    """The chance of each of its outcomes: in one column or, with no prior, one per hypothesis."""
    if (logs := weighing.chances(item)) is None:
        return None
    table: Floats = np.exp(logs)
    return table if weighing.log_prior is None else table @ softmax(weighing.log_posterior)[:, None]


def table(weighing: CaseBalance) -> Iterator[TextTable]:
    events = [i for i in weighing.model.items.values() if i.is_event and not weighing.seen[i.name]]
    rows = []
    for item in events[:MOST_ROWS]:
        if (figures := states(weighing, item)) is not None:
            names = item.evidence.outcomes
            for at, name in enumerate(names[: 1 if len(names) == 2 else MOST_ROWS]):
                rows.append([f"{item.name}: {name}", *map(fmt.percent, figures[at, :MOST_COLUMNS])])
    headings = ["Chance"]
    if weighing.log_prior is None:
        headings = [f"If {name}" for name in weighing.hypotheses[:MOST_COLUMNS]]
    if rows:
        more = f"{len(events) - MOST_ROWS:,} more are not shown." if events[MOST_ROWS:] else ""
        title = "Events, given the findings" if weighing.entries else "Events"
        yield TextTable(title, ["Event", *headings], rows, more)


def data(weighing: CaseBalance) -> dict[str, Any]:
    model = weighing.model
    if not (model.chain or model.asked):
        return {}
    found: dict[str, Any] = {
        "ask": model.asked or None,
        "overlaps": [
            {"findings": [weighing.entries[at].name for at in tie.lines], "through": tie.through}
            for tie in ties(weighing)
            if len(tie.lines) > 1
        ],
        "events": None,
    }

    tables = {i.name: states(weighing, i) for i in model.items.values() if i.given == (i.name,)}

    def by_state(name: str, column: int) -> dict[str, float] | None:
        table, names = tables[name], model.items[name].evidence.outcomes
        return None if table is None else dict(zip(names, table[:, column].tolist(), strict=True))

    if weighing.log_prior is not None:
        asked = {model.asked: weighing.probability} if model.asked else {}
        return found | {"events": asked | {name: by_state(name, 0) for name in tables}}
    found["events_by_hypothesis"] = {
        hypothesis: {name: by_state(name, at) for name in tables}
        for at, hypothesis in enumerate(weighing.hypotheses)
    }
    return found
