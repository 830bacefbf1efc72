"""A scorecard in words and tables."""

from typing import Any

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.arrays import Floats
from deciban.core.names import list_names
from deciban.learn.describe import points
from deciban.learn.describe.model_data import repeats
from deciban.learn.describe.model_figures import figures, shown_bins
from deciban.learn.describe.model_notes import data_read, warnings
from deciban.learn.describe.wording import fixed, outcome
from deciban.learn.fit.inputs import WEIGHTS
from deciban.learn.model.bins import Bins, PairGrid
from deciban.learn.model.card import Card
from deciban.learn.model.terms import Term
from deciban.report import Block, Document, Note, TextTable
from deciban.report.inputs import REPORT

MOST_OVERLAPS_SHOWN = 15
MOST_BINS_IN_BRIEF = 60


def describe(card: Card, is_brief: bool = False) -> Document:
    """In brief, bins are listed only if they are few, and then as points if there are any."""
    has_bins = not is_brief or sum(term.bins.size for term in card.terms) <= MOST_BINS_IN_BRIEF
    blocks: list[Block] = [*warnings(card), data_read(card), column_table(card)]
    if card.findings.overlaps:
        blocks.append(overlap_table(card))
    blocks += [performance(card), _start(card), *points.blocks(card, has_bins)]
    if has_bins and not (is_brief and card.scale):
        blocks += weight_tables(card)
    else:
        ways = WEIGHTS.mention() + " or " + REPORT.mention("FILE")
        blocks.append(Note("For the weight of every bin, add " + ways + "."))
    return Document(f"A scorecard for {card.target}", summary(card), blocks, figures(card))


def summary(card: Card) -> str:
    terms = fmt.count(len(card.columns), "column")
    terms += f" and {fmt.count(len(card.pairs), 'pair')}" if card.pairs else ""
    found, cases = card.findings, fmt.count(card.class_counts.sum(), "case")
    if found.weighted_rows or found.subjects:
        cases = fmt.count(found.weighted_rows or found.rows - found.unlabelled_rows, "row")
        cases += f" of {fmt.count(found.subjects.count, 'subject')}" if found.subjects else ""
    sentence = f"Weights for {_sides(card)} were learnt from {cases}, on {terms}."
    held = found.held_out
    if held and held.log_loss >= held.base_rate_log_loss:
        sentence += " On cases held out, they did no better than the base rate."
    elif held and held.auc is not None:
        sentence += f" On cases held out, the AUC was {held.auc:.3f}{_interval(held.auc_interval)}."
    if found.temper < 1:
        sentence += f" They proved too strong, and were cut to {fmt.percent(found.temper)}."
    if card.findings.leaks:
        sentence += f" Check {list_names(card.findings.leaks)} for a leak before trusting them."
    return sentence


def _sides(card: Card) -> str:
    positive = outcome(card.target, card.positive)
    if len(card.classes) == 2 and positive != card.positive:
        return fmt.named(positive)
    return f"{fmt.named(card.positive)} against {fmt.named(card.reference)}"


def column_table(card: Card) -> TextTable:
    def worth(term: Term[Any], db: Floats | None) -> str:
        return "" if db is None else f"{round(card.worth_db(term, db), 2) + 0.0:.2f} db"

    repeated = repeats(card)
    rows = [
        [
            term.name,
            term.bins.kind + {0: "", 1: ", increasing", -1: ", decreasing"}[term.direction],
            f"{card.information_value(term):.3f}",
            worth(term, term.alone_db),
            worth(term, term.db),
            list_names(repeated[term.name], most=4),
        ]
        for term in card.ranked_columns()
    ]
    rows += [[term.name, "pair", "", "", worth(term, term.db), ""] for term in card.pairs]
    note = (
        f"How much more a column weighs, on average, in {fmt.named(card.positive)} cases than in "
        f"{fmt.named(card.reference)} ones: alone, and as kept beside the other columns. "
        "It keeps less if they repeat it, and more if they mask it. IV, the information "
        "value, is the figure alone in natural units."
    )
    return TextTable("Columns", ["Column", "Kind", "IV", "Alone", "Kept", "Repeats"], rows, note)


def overlap_table(card: Card) -> TextTable:
    overlaps = card.findings.overlaps
    rows = [[*own.columns, f"{own.correlation:.2f}"] for own in overlaps[:MOST_OVERLAPS_SHOWN]]
    note = (
        "The correlation of two columns' stand-alone weights among cases of one class. At 1 they "
        "say the same thing, and plain adding would count it twice."
    )
    if len(overlaps) > len(rows):
        note += f" These are the strongest {len(rows)}."
    return TextTable("Columns that repeat each other", ["Column", "And", "Correlation"], rows, note)


def performance(card: Card) -> Block:
    if (held := card.findings.held_out) is None:
        return Note("Performance was not measured: too few cases were held out, or none.")
    rows = [
        ["Log-loss (lower is better)", f"{held.log_loss:.4f}", f"{held.base_rate_log_loss:.4f}"],
        ["AUC", fixed(held.auc) + _interval(held.auc_interval), "0.5"],
        ["Gini", fixed(held.gini), "0"],
        *([["KS", fixed(held.ks), "0"]] if held.ks is not None else []),
        ["Calibration slope", fmt.number(held.calibration_slope), ""],
    ]
    how = f"chosen as whole groups of {held.split_by}" if held.split_by else "chosen at random"
    if held.in_turn:
        how += ", a fifth at a time"
    if held.date_column:
        how = f"those with {held.date_column} from {held.since} on"
    note = (
        f"{fmt.count(held.cases, 'case')}, {how}, were scored by a fit to the others; the "
        "weights shown were then fitted to all. A slope under 1 means overconfidence."
    )
    if len(card.classes) > 2:
        note += (
            f" All but the log-loss are for {fmt.named(card.positive)} against all other classes."
        )
    return TextTable(
        "Performance on held-out cases", ["Measure", "Scorecard", "Base rate"], rows, note
    )


def _interval(ends: tuple[float, float] | None) -> str:
    return f" ({fmt.span(*map(fixed, ends))})" if ends else ""


def _start(card: Card) -> Note:
    at = card.positive_index
    chance = fmt.percent(card.prior_chances[at])
    origin = "base rate" if card.chosen_prior_db is None else "chosen prior"
    return Note(
        f"A case starts at the {origin} of {chance}, which is {fmt.decibans(card.prior_db[at])} "
        f"for {_sides(card)}. Add its weight in each column and pair, and "
        f"{fmt.decibans(card.overlap_db[at])} for their overlap."
    )


def weight_tables(card: Card) -> list[TextTable]:
    columns = [_weight_table(card, term) for term in card.ranked_columns()]
    return columns + [_pair_table(card, term) for term in card.pairs]


def _weight_table(card: Card, term: Term[Bins]) -> TextTable:
    at, shown = card.positive_index, shown_bins(term)
    cases, (low, high) = term.counts.sum(axis=1), term.interval_db(at)
    alone = term.db if term.alone_db is None else term.alone_db
    others = [k for k in range(len(card.classes)) if k not in (at, card.reference_index)]
    rows = [
        [
            term.bins.labels[code],
            fmt.count(cases[code]),
            fmt.percent(term.counts[code, at] / cases[code]) if cases[code] else "",
            fmt.decibans(alone[code, at]),
            fmt.decibans(term.db[code, at]),
            fmt.db_interval((low[code], high[code])),
            *(fmt.decibans(term.db[code, k]) for k in others),
        ]
        for code in shown
    ]
    share = f"Share {outcome(card.target, card.positive)}"
    headings = [term.name, "Cases", share, "Alone", "Kept", "95% interval"]
    note = "A range includes its lower end." if term.bins.ranges > 2 else ""
    if len(shown) < term.seen.sum():
        note = f"The commonest {len(shown)} of {term.seen.sum():,} levels; the model file has all."
    headings += [f"Kept for {card.classes[k]}" for k in others]
    return TextTable(f"Weights of {term.name}", headings, rows, note, rank="detail")


def _pair_table(card: Card, term: Term[PairGrid]) -> TextTable:
    names = card.grid_names(term.bins)
    down, across = card.grid_labels(term.bins)
    weights = np.reshape(term.db[:, card.positive_index], term.bins.shape)
    if len(across) > len(down):
        names, down, across, weights = names[::-1], across, down, weights.T
    rows = [
        [label, *(fmt.decibans(db, unit=False) for db in row)]
        for label, row in zip(down, weights.tolist(), strict=True)
    ]
    note = f"Decibans added to the two columns' own: {names[0]} down, {names[1]} across."
    return TextTable(f"Weights of {term.name}", [names[0], *across], rows, note, rank="detail")
