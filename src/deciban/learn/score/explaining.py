"""One scored row as a ledger."""

from typing import Unpack

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError, located
from deciban.core.notation import Written
from deciban.core.notation.censored import Limit
from deciban.core.scale import DB_PER_NAT, log_sum
from deciban.learn.model.bins import BLANK, Bins
from deciban.learn.model.terms import Term
from deciban.learn.rows.local import table_batches
from deciban.learn.score.inputs import ROW
from deciban.learn.score.scorer import Scorer
from deciban.ledger import Entry, Ledger, ListedLedger
from deciban.tables import Batch, Categories, Reading, TableLike, date_text, open_table


def explain_only_row(scorer: Scorer, row: TableLike) -> Ledger:
    table = open_table(row)
    with located(file=table.name):
        batch = table.read(scorer.expect(table))
    if batch.rows != 1:
        raise DecibanError(f"a ledger is of one row, and this is {fmt.count(batch.rows, 'row')}")
    return _ledger_of(scorer, batch, 0)


def explain_numbered_row(
    scorer: Scorer, source: TableLike, row: Written, **reading: Unpack[Reading]
) -> Ledger:
    """The ledger of one row of a table, counting from 1. Empty rows count, as they are scored."""
    number, rows = ROW.read(row), 0
    table = open_table(source, keep_empty_rows=True, **reading)
    with located(file=table.name):
        for batch in table_batches(table, scorer.expect(table)):
            rows += batch.rows
            if batch.start < number <= rows:
                return _ledger_of(scorer, batch, number - 1 - batch.start)
    raise ROW.error(f"there is no row {number}", f"give one from 1 to {rows:,}")


def _ledger_of(scorer: Scorer, batch: Batch, row: int) -> Ledger:
    """The heaviest line comes first, and the overlap last."""
    card = scorer.card
    order = [card.positive_index, *np.delete(range(len(card.classes)), card.positive_index)]
    codes = [int(code[row]) for code in scorer.codes(batch)]
    results = [_value_text(batch, term, row) for term in card.columns]
    results += [" & ".join(results[at] for at in pair.bins.columns) for pair in card.pairs]
    title = f"The evidence on {card.target}"
    if points := scorer.points:
        earned = [int(table[code]) for table, code in zip(points.by_code, codes, strict=True)]
        title += f": {fmt.count(points.start + sum(earned), 'point')}"
        results = [
            f"{text} ({fmt.count(own, 'point')})" for text, own in zip(results, earned, strict=True)
        ]
    entries = []
    for term, weights, code, result in zip(card.terms, scorer.weights, codes, results, strict=True):
        alone = None
        if not term.seen[code]:
            result += " (unseen)"
        elif term.alone_db is not None:
            alone = term.alone_db[code, order] / DB_PER_NAT
        entries.append(Entry(term.name, weights[code, order] / DB_PER_NAT, result, alone))
    entries.sort(key=lambda entry: -np.ptp(entry.log_likelihood))
    overlap = sum(table[code, order] for table, code in zip(scorer.overlaps, codes, strict=True))
    log_prior = scorer.prior_db[order] / DB_PER_NAT
    return ListedLedger(
        [card.classes[at] for at in order],
        log_prior - log_sum(log_prior),
        [*entries, Entry("overlap", np.asarray(overlap) / DB_PER_NAT)],
        title=title,
        reference=order.index(card.reference_index),
    )


def _value_text(batch: Batch, term: Term[Bins], row: int) -> str:
    values = term.read(batch)
    if isinstance(values, Categories):
        return values.levels[values.codes[row]] or BLANK
    value = float(values[row])
    if np.isnan(value):
        return BLANK
    if term.bins.kind == "date":
        return date_text(value)
    side = int(batch.limits(term.name)[row])
    if term.written.unit == "%" and not side:
        return f"{100 * value:.10g}%"
    return f"{Limit(float(np.nextafter(value, -side * np.inf)), side)}" if side else f"{value:.10g}"
