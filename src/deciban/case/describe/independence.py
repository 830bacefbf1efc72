"""What a ledger assumes about independence."""

from collections.abc import Iterator
from typing import Any

from deciban.case.dependence import overlap
from deciban.case.describe import chains, survival
from deciban.case.model.balance import CaseBalance
from deciban.case.model.sources import EvidenceSource
from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.report import Block, Note

MOST_SHOWN = 6


def assumption(weighing: CaseBalance, *, looking_ahead: bool = False) -> str:
    """With `looking_ahead`, findings that are still open are spoken of too."""
    items = [*weighing.observed, *(weighing.open if looking_ahead else ())]
    lines: dict[EvidenceSource, dict[str, None]] = {}
    for item in items:
        lines.setdefault(weighing.model.source_of[item.name], {})[item.name] = None
    sentences = []
    chain = weighing.model.chain
    if len(lines) > 1:
        each = ("the chain" if s is chain else fmt.named(" + ".join(n)) for s, n in lines.items())
        names = list_names(each, MOST_SHOWN)
        sentences = [
            f"This treats {names} as independent: once the true hypothesis is known, "
            "none of them says anything about another."
        ]
    if chain in lines:
        sentences.append(chains.ASSUMPTION)
    if repeated := dict.fromkeys(fmt.named(item.name) for item in items if item.repeats):
        names = list_names(repeated, MOST_SHOWN)
        sentences.append(f"Each repeat of {names} counts as fresh evidence.")
    return " ".join(sentences) or "No independence is assumed."


def _group_notes(weighing: CaseBalance) -> Iterator[str]:
    for source, items in weighing.sources.items():
        entry = weighing.by_source[source]
        if len(items) > 1 and entry.alone is not None:
            names = list_names((fmt.named(item.name) for item in items), MOST_SHOWN)
            db, added = (
                fmt.decibans(weighing.in_db(x)) for x in (entry.log_likelihood, entry.alone)
            )
            claim = f"together they weigh {db}, where plain adding would claim {added}"
            yield f"{names} {source.relation}: {claim}."
        elif source.origin and len(source.members) == 1:
            name, origin = fmt.named(entry.name), fmt.named(source.origin)
            yield f"Only {name} names the origin {origin}, so it counts in full."


def _case_notes(weighing: CaseBalance) -> Iterator[str]:
    items = weighing.model.items.values()
    discounted = (item for item in weighing.observed if item.temper != 1)
    if softened := [f"{fmt.named(i.name)} to {fmt.percent(i.temper)}" for i in discounted]:
        yield f"Weights are discounted: {list_names(softened, MOST_SHOWN)}."
    if omitted := [fmt.named(item.name) for item in items if item.omitted]:
        yield f"Left out: {list_names(omitted, MOST_SHOWN)}."


def account(weighing: CaseBalance) -> Note:
    """The one account of what is assumed, of findings seen and open alike."""
    groups = list(_group_notes(weighing))[:MOST_SHOWN]
    opening = assumption(weighing, looking_ahead=True)
    return Note(" ".join([opening, *groups, *_case_notes(weighing)]), "What this assumes")


def avoided(weighing: CaseBalance) -> Iterator[Note]:
    """The answer that plain adding would give, where findings were counted together."""
    if all(entry.alone is None for entry in weighing.entries):
        return
    both = overlap.if_independent(weighing), weighing.log_posterior
    added, right = (weighing.shown(weighing.answer_db(logs)) for logs in both)
    tied = " ".join(chains.overlaps(weighing))
    if added not in (right, fmt.UNDEFINED):
        ratio = "a ratio of " if weighing.log_prior is None else ""
        yield Note(
            f"{tied or 'Some findings overlap.'} Counted separately they would give "
            f"{ratio}{added}, not {right}."
        )
    elif tied:
        yield Note(tied)


def blocks(weighing: CaseBalance) -> Iterator[Block]:
    if weighing.entries or len(weighing.open) > 1 or any(_case_notes(weighing)):
        yield account(weighing)
    yield from survival.blocks(weighing)
    for pair in overlap.pairs_in_doubt(weighing)[:MOST_SHOWN]:
        if pair.correlation is None:
            yield Note(pair_words(pair))


def pair_words(pair: overlap.BinaryPair) -> str:
    usual, any_ = (
        fmt.span(*map(fmt.decibans, pair.range_db(non_negative=n))) for n in (True, False)
    )
    return (
        f"{list_names(map(fmt.named, pair.names))} weigh {fmt.decibans(pair.independent_db)} if "
        f"independent. If their results tend to agree they could weigh from {usual}, and under "
        f"any dependence at all from {any_}."
    )


def data(weighing: CaseBalance) -> list[dict[str, Any]]:
    return [
        {
            "findings": pair.names,
            "independent_db": pair.independent_db,
            "non_negative_db": pair.range_db(non_negative=True),
            "any_db": pair.range_db(non_negative=False),
        }
        for pair in overlap.pairs_in_doubt(weighing)
    ]
