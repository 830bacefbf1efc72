"""Uncertainty in words: the intervals, where they come from, and zero counts."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from deciban.case.model.balance import CaseBalance
from deciban.case.model.uncertainty import Range
from deciban.core import formatting as fmt
from deciban.core.scale import db_to_probability
from deciban.ledger.tabulation import hypothesis_table, ledger_table
from deciban.report import Block, Note, TextTable

MOST_SHARES_SHOWN = 8
MOST_ZEROS_SHOWN = 5


def in_words(span: Range | None, show: Callable[[float], str]) -> str:
    """An end that a zero count leaves open owes more to convention than to data: it is left out."""
    if span is None or not all(map(math.isfinite, span.interval_db)):
        return ""
    low, high = map(show, span.interval_db)
    if span.open_above and span.open_below:
        return f"{fmt.span(low, high)} or wider"
    if span.open_above:
        return f"at least {low}"
    return f"at most {high}" if span.open_below else fmt.span(low, high)


def remark(weighing: CaseBalance) -> str:
    """For the first sentence: the interval on the figure that it gives."""
    uncertainty = weighing.uncertainty
    if not uncertainty or not uncertainty.chances:
        return ""
    if weighing.log_prior is None and len(weighing.hypotheses) > 2:
        return ""
    at = weighing.ranking()[0] if weighing.log_prior is None else weighing.subject()
    words = in_words(uncertainty.chances[at], weighing.shown)
    return words and f"95% interval: {words}"


def ledger_tables(weighing: CaseBalance) -> list[TextTable]:
    uncertainty = weighing.uncertainty
    if not weighing.entries and weighing.log_prior is None:
        return []
    bare = partial(fmt.decibans, unit=False)
    spans = uncertainty and [in_words(span, bare) for span in uncertainty.lines]
    tables = [ledger_table(weighing, "Alone" if weighing.chain else "If added", spans)]
    if len(weighing.hypotheses) > 2:
        chances = uncertainty.chances if uncertainty and weighing.log_prior is not None else []
        spans = [in_words(chance, fmt.percent_of_db) for chance in chances]
        tables.insert(0, hypothesis_table(weighing, spans))
    return tables


def blocks(weighing: CaseBalance) -> list[Block]:
    uncertainty = weighing.uncertainty
    zeros = [Note(text) for text in _zero_counts(weighing)[:MOST_ZEROS_SHOWN]]
    if not uncertainty or not (total := in_words(uncertainty.total, fmt.decibans)):
        return [*zeros]
    rows = [[_input(name, label), fmt.percent(share)] for name, label, share in uncertainty.shares]
    text = f"The total is {fmt.decibans(weighing.db)}; its 95% interval is {total}. "
    if len(rows) == 1:
        return [Note(text + f"All the uncertainty comes from {rows[0][0]}.", "Uncertainty"), *zeros]
    text += f"The largest part, {rows[0][1]} of the variance, comes from {rows[0][0]}."
    table = TextTable("", ["Input", "Share of the variance"], rows[:MOST_SHARES_SHOWN])
    return [Note(text, "Uncertainty"), table, *zeros]


def _input(name: str, label: str) -> str:
    return f"the {label} of {fmt.named(name)}" if label not in ("", "prior") else "the prior"


def _zero_counts(weighing: CaseBalance) -> list[str]:
    if not weighing.uncertainty:
        return []
    prior = weighing.model.prior
    sizes = [("The prior", min(prior.zero_counts.values(), default=0) if prior else 0)]
    for source, entry in weighing.by_source.items():
        sizes.append((fmt.named(entry.name), source.zero_count(weighing.seen)))
    for node, factor in weighing.chain.uncertain_tables if weighing.chain else ():
        rows, states = factor.uncertain.values(), range(len(node.states))
        groups = (row.shares.never_seen_in(state) for row in rows for state in states)
        sizes.append((fmt.named(node.name), min(filter(None, groups), default=0)))
    return [
        f"{name} rests on a count of 0 in {size:,}. That is not certainty, so 1/{2 * size:,} was "
        f"added to that outcome's proportion{' under every hypothesis' if at else ''}."
        for at, (name, size) in enumerate(sizes)
        if size
    ]


def _open_end(span: Range | None) -> str | None:
    ends = (span.open_below, span.open_above) if span else (False, False)
    return {(True, False): "lower", (False, True): "upper", (True, True): "both"}.get(ends)


def add_data(weighing: CaseBalance, data: dict[str, Any]) -> None:
    uncertainty = weighing.uncertainty
    weight = uncertainty.weight if uncertainty else None
    data["weight_interval_db"] = weight and weight.interval_db
    data["variance_shares"] = [
        {"name": name, "input": label or name, "share": share}
        for name, label, share in (uncertainty.shares if uncertainty else ())
    ]
    data["zero_counts"] = _zero_counts(weighing)
    if not uncertainty:
        return
    for line, span in zip(data["ledger"], uncertainty.lines[1:], strict=True):
        line["open_end"] = _open_end(span)
    if data["posterior"]:
        data["posterior"]["open_end"] = _open_end(uncertainty.total)
        data["posterior"]["probability_interval"] = {
            name: [db_to_probability(end) for end in span.interval_db]
            for name, span in zip(weighing.hypotheses, uncertainty.chances, strict=False)
        }
