"""A ledger's tables."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from deciban.core import formatting as fmt
from deciban.core.scale import Floats
from deciban.ledger.balance import Balance, Entry, lead_db, odds_db
from deciban.report import Block, TextTable

MOST_HYPOTHESES_SHOWN = 3

Columns = dict[str, Callable[[int], str]]
"""What words each heading's cell, from the number of a line. The prior is line 0."""


class _Rows(Sequence[Sequence[str]]):
    """Each is worded when it is first read: an edit on the page shows only a long ledger's ends."""

    def __init__(self, columns: Columns, lines: range) -> None:
        self._lines = lines
        self._row = cache(lambda at: tuple(cell(at) for cell in columns.values()))

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, at: Any) -> Any:
        lines = self._lines[at]
        return [*map(self._row, lines)] if isinstance(lines, range) else self._row(lines)

    def __eq__(self, other: object) -> bool:
        return list(self) == other

    def __repr__(self) -> str:
        return repr(self[:])


def ledger_table(
    ledger: Balance, alone_heading: str = "Alone", intervals: Sequence[str] | None = None
) -> TextTable:
    """`intervals` words the interval of the prior and of each line."""
    entries, running = [Entry("Prior", ledger.start), *ledger.entries], ledger.running
    lines = range(1 if ledger.log_prior is None else 0, len(entries))
    spans = intervals or [*map(fmt.db_interval, ledger.intervals)]

    def weight(logs: Floats | None) -> str:
        return "" if logs is None else fmt.decibans(ledger.in_db(logs))

    columns: Columns = {"Step": lambda at: entries[at].label}
    if ledger.entries:
        columns |= _ratios(ledger)
        columns["Weight"] = lambda at: weight(entries[at].log_likelihood if at else None)
    if any(spans[at] for at in lines):
        columns["95% interval"] = spans.__getitem__
    if any(entry.alone is not None for entry in entries):
        columns[alone_heading] = lambda at: weight(entries[at].alone)
    if any(entry.last is not None for entry in entries):
        columns["If last"] = lambda at: weight(entries[at].last)
    columns["Total"] = lambda at: weight(running[at])
    if ledger.log_prior is not None:
        columns["Odds"] = lambda at: fmt.odds(ledger.in_db(running[at]))
        chances = odds_db(running.T)
        for each in shown_hypotheses(ledger):
            columns[f"Chance of {ledger.hypotheses[each]}"] = partial(_chance, chances[each])
    figures = "Weights" if ledger.log_prior is None else "Weights and odds"
    note = (
        f"{figures} are for {ledger.sides()}. "
        "Weights add: each 10 decibans (db) multiplies the odds by 10."
    )
    if "If last" in columns:
        note += " Each allows for the lines above it; Alone for none, and If last for all others."
    return TextTable("Ledger", list(columns), _Rows(columns, lines), note)


def _chance(odds: Floats, at: int) -> str:
    return fmt.percent_of_db(odds.item(at))


def _ratios(ledger: Balance) -> Columns:
    """With no prior the answer compares the two best hypotheses, so their ratios are shown too."""

    def ratio(a: int, b: int, at: int) -> str:
        return fmt.ratio(lead_db(ledger.entries[at - 1].log_likelihood, a, b)) if at else ""

    pairs = [(0, ledger.reference)]
    best, second = ledger.ranking()[:2]
    if ledger.log_prior is None and {best, second} != {*pairs[0]}:
        pairs.insert(0, (best, second))
    columns: Columns = {}
    for a, b in pairs:
        favoured = f" for {ledger.hypotheses[a]}" if a else ""
        sides = f"{favoured} against {ledger.hypotheses[b]}" if len(pairs) > 1 else ""
        columns[f"Ratio{sides}"] = partial(ratio, a, b)
    return columns


def hypothesis_table(ledger: Balance, intervals: Sequence[str] = ()) -> TextTable:
    order = ledger.ranking()
    before, after = odds_db(ledger.running[[0, -1]].T)[order].T
    has_prior = ledger.log_prior is not None
    columns = {
        "Hypothesis": [ledger.hypotheses[at] for at in order],
        "Before": [fmt.percent_of_db(db) for db in before if has_prior],
        "After": [fmt.percent_of_db(db) for db in after if has_prior],
        "95% interval": [intervals[at] for at in order if intervals],
        f"Weight against {ledger.hypotheses[ledger.reference]}": [
            fmt.decibans(ledger.in_db(ledger.log_likelihood, at)) for at in order
        ],
    }
    return TextTable.of("Hypotheses", columns)


def shown_hypotheses(ledger: Balance) -> list[int]:
    return [0] if len(ledger.hypotheses) == 2 else sorted(ledger.ranking()[:MOST_HYPOTHESES_SHOWN])


def tables(ledger: Balance) -> list[Block]:
    if len(ledger.hypotheses) == 2:
        return [ledger_table(ledger)]
    return [hypothesis_table(ledger), ledger_table(ledger)]
