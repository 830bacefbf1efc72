"""A scored table in words."""

from collections.abc import Iterable, Iterator

from deciban.case.decide.rounding import whole_people
from deciban.case.describe.deciding.strategy import why_unknown
from deciban.case.model.balance import CaseBalance
from deciban.case.rows.scorer import CaseScorer
from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.report import Block, Document, Note, TextTable

MOST_NAMED = 8


def document(scorer: CaseScorer, start: CaseBalance) -> Document:
    blocks: list[Block] = [*map(Note, notes(scorer))]
    if scorer.chosen:
        rows = [
            [
                f"do {test}" if test else action or "",
                fmt.count(count),
                fmt.percent(count / scorer.rows),
            ]
            for (test, action), count in scorer.chosen.most_common()
        ]
        note = "A row has an action only where no test should come first."
        blocks.append(TextTable("What comes next", ["Step", "Rows", "Share"], rows, note))
    title = scorer.model.question or "Each row, weighed"
    return Document(title, sentence(scorer, start), blocks)


def sentence(scorer: CaseScorer, start: CaseBalance) -> str:
    text = f"Weighed {fmt.count(scorer.rows, 'row')}."
    if not scorer.has_prior:
        return f"{text} With no prior, each has the weight of its evidence and no chance."
    if not scorer.rows:
        return text
    at = 0 if len(scorer.expected) == 2 else int(scorer.expected.argmax())
    share = float(scorer.expected[at])
    ((cases, _),) = whole_people([[share, max(scorer.rows - share, 0)]], scorer.rows)
    name = fmt.named(start.spoken.hypotheses[at])
    return f"{text} Their chances add up to about {fmt.count(cases, 'case')} of {name}."


def notes(scorer: CaseScorer) -> Iterator[str]:
    yield from scorer.table.notes
    *_, others, waiting = scorer.headings
    if waiting:
        text = f"There is no column for {_names(waiting)}, so no row has that result."
        yield text + (f" These columns were not read: {_names(others)}." if others else "")
    if steps := scorer.steps:
        for name in list(steps.left_out)[:MOST_NAMED]:
            why = why_unknown(scorer.model.items[name])
            yield f"Rows without {fmt.named(name)} are advised as if it could not be had: {why}."
        if steps.inexact_rows:
            yield (
                f"For {fmt.count(steps.inexact_rows, 'row')}, not every strategy could be tried: "
                "the open tests are too many, or are measurements or repeats."
            )


def _names(names: Iterable[str]) -> str:
    return list_names(map(fmt.named, names), MOST_NAMED)
