"""The model report: all that a committee needs to approve a card, in one document."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from deciban import __version__
from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.learn.audit.appraisal import Appraisal
from deciban.learn.audit.measures.cutoffs import band_cutoffs
from deciban.learn.audit.measures.drift import DRIFTED_PSI, FALSE_ALARMS, Change, column_change
from deciban.learn.audit.measures.score_drift import fitted_bands
from deciban.learn.describe import model, model_figures, model_notes, points
from deciban.learn.describe.audit import document as audit_document
from deciban.learn.describe.audit import tables as audit_tables
from deciban.learn.describe.audit.figures import cutoffs_figure, score_bands
from deciban.learn.describe.wording import fixed, outcome
from deciban.learn.model.card import Card
from deciban.learn.model.findings import Limits
from deciban.learn.model.points import whole_points
from deciban.report import Block, Document, Figure, Note, TextTable

_WHY = {
    "ignored": "It was left out by choice.",
    "id": "Its values hardly repeat, like those of an id.",
    "subject": "It says which rows belong to one subject.",
    "date": "It dates the cases, and serves for the hold-out.",
    "weak": "It adds too little to the columns that were chosen.",
    "reversed": "Beside the others, its weights would run against its own.",
}

Part = Block | Figure


def model_report(card: Card, digest: str, later: Appraisal | None = None) -> Document:
    """`digest` is that of the model's file, and `later` an audit on other cases."""
    figures = model_figures.figures(card)
    drawn, by_title = {own.kind: own for own in figures}, {own.title: own for own in figures}
    performance = model.performance(card)
    parts: list[Part | None] = [
        _identity(card, digest),
        model_notes.data_read(card)._replace(title="Data"),
        _exclusions(card),
        *model_notes.warnings(card),
        model.column_table(card),
        drawn.get("columns"),
        model.overlap_table(card) if card.findings.overlaps else _no_overlaps(card),
        drawn.get("overlap"),
        *points.blocks(card),
        performance._replace(title=performance.title or "Performance"),
        drawn.get("calibration"),
        *_cutoffs(card),
        *_stability(card, later),
        *(_validation(later) if later else ()),
        *(
            part
            for table in model.weight_tables(card)
            for part in (table, by_title.get(table.title))
        ),
        _sign_off(digest),
    ]
    title = f"Model report: a scorecard for {card.target}"
    sentence = model.summary(card)
    if later and later.is_of_fitted_cases:
        sentence += " It has not been validated: the audit was of the fitted cases."
    elif later and later.comparisons:
        claims = "chances" if len(later.cases) == 2 else "weights"
        sentence += (
            f" In validation, the AUC is {later.auc:.3f} (Gini {later.gini:.3f}), and the "
            f"{claims} {audit_document.quality(later)}."
        )
    if later and (later.has_score_moved or later.drifted):
        sentence += " The cases have drifted since the fit."
    return _assembled(title, sentence, [part for part in parts if part])


def _assembled(title: str, sentence: str, parts: list[Part]) -> Document:
    """Each figure stays under the block before it."""
    blocks: list[Block] = []
    figures = []
    for part in parts:
        if isinstance(part, Figure):
            figures.append(part._replace(under=len(blocks) - 1))
        else:
            blocks.append(part)
    return Document(title, sentence, blocks, figures)


def _identity(card: Card, digest: str) -> TextTable:
    at, whole = card.positive_index, whole_points(card)
    positive, *others = (fmt.named(outcome(card.target, card.classes[k])) for k in card.class_order)
    origin = "the base rate" if card.chosen_prior_db is None else "chosen"
    prior = fmt.percent(card.prior_chances[at])
    rows = {
        "Predicts": f"The chance of {positive}, against {list_names(others)}",
        "From": list_names((term.name for term in card.ranked_columns()), most=40),
        "Method": "A penalised logistic regression on binned columns, fitted jointly, so that "
        "evidence which columns share counts once",
        "Held to": _limits(card.findings.limits),
        "Prior": f"{prior} ({origin}), which is {fmt.decibans(card.prior_db[at])}",
        "Scoring": f"Add a case's weights to the prior, and {fmt.decibans(card.overlap_db[at])} "
        "for their overlap. A value that the fit never saw weighs nothing",
        "Points": points.scale_sentence(card, whole).removesuffix(".") if whole else "",
        "SHA-256": f"{digest} (of the model's file, as deciban {__version__} saves it)",
    }
    return TextTable("The model", ["Item", "Detail"], [row for row in rows.items() if row[1]])


def _limits(limits: Limits | None) -> str:
    if limits is None:
        return ""
    rules = {
        f"at most {limits.max_columns} columns": limits.max_columns,
        f"at most {limits.max_bins} ranges a number": limits.max_bins,
        f"at most {limits.max_levels} groups a category": limits.max_levels,
        f"{fmt.percent(limits.min_bin_share)} of the cases in each bin": limits.min_bin_share,
        "steady trends unless the data clearly turn": limits.trends,
        "no reversed column": limits.same_sign,
    }
    return "; ".join(rule for rule, applies in rules.items() if applies).capitalize()


def _exclusions(card: Card) -> Block:
    found = card.findings
    reasons = dict.fromkeys(found.ids, "id") | {own.column: own.reason for own in found.excluded}
    rows = "No row was left out for a blank target."
    if found.unlabelled_rows:
        rows = f"Left out {fmt.count(found.unlabelled_rows, 'row')} with a blank target."
    rows += " A blank in any other column has a bin of its own."
    if not reasons:
        return Note(f"The model records no column as left out. {rows}", "Exclusions")
    return TextTable(
        "Exclusions", ["Column", "Why"], [(k, _WHY[v]) for k, v in reasons.items()], rows
    )


def _no_overlaps(card: Card) -> Note | None:
    text = "No two columns repeat each other closely among cases of one class."
    return Note(text, "Columns that repeat each other") if len(card.columns) > 1 else None


def _cutoffs(card: Card) -> Iterator[Part]:
    held = card.findings.held_out
    spread = held.scores if held else card.findings.scores
    if len(card.classes) > 2 or not spread or not (any(spread.negative) and any(spread.positive)):
        return
    whole, positive = whole_points(card), outcome(card.target, card.positive)
    line = whole.line if whole else None
    found = band_cutoffs(spread, float(card.prior_db[card.positive_index]), line)
    table = audit_tables.cutoffs(found, positive, line.direction if line else 0)
    note = table.note
    if line:
        note += " The cuts are in exact odds, shown as the nearest points on the safe side."
    if not held:
        note += " No case was held out, so these figures flatter the model."
    yield table._replace(
        title=f"Cut-offs on {'held-out' if held else 'the fitted'} cases", note=note
    )
    yield cutoffs_figure(found, positive)


def _stability(card: Card, later: Appraisal | None) -> Iterator[Part]:
    """The cases held out by date, against the earlier ones."""
    held, bands = card.findings.held_out, fitted_bands(card.findings.scores)
    if held is None or bands.held is None or not bands.held.any():
        if later is None:
            text = (
                "Stability over time was not measured. It needs cases that were held out by date, "
                "or an audit on later cases."
            )
            yield Note(text, "Stability")
        return
    earlier = np.maximum(bands.counts - bands.held, 0)
    changes = {"(the score)": Change.of(earlier, bands.held)}
    for term in card.ranked_columns():
        if now := held.column_counts.get(term.name):
            then = np.maximum(term.counts.sum(axis=1) - now, 0)
            changes[term.name] = column_change(term.bins, then, np.array(now))
    rows = [(k, fixed(own.psi), _verdict(own, len(changes))) for k, own in changes.items()]
    note = (
        f"The population stability index (PSI) of the cases from {held.since} on, by "
        f"{held.date_column}, against the earlier ones. Under {DRIFTED_PSI} is stable."
    )
    yield TextTable("Stability", ["Column", "PSI", "Verdict"], rows, note)
    draw = partial(
        score_bands, card, bands.edges_db.tolist(), earlier.tolist(), bands.held.tolist()
    )
    words = f"The cases in each band of the score: before {held.since}, and from then on."
    yield Figure("stability", "The score, then and now", words, draw)


def _verdict(change: Change, among: int) -> str:
    if change.is_drift(FALSE_ALARMS / among):
        return "shifted"
    return "stable" if change.psi < DRIFTED_PSI else "too few cases to say"


def _validation(later: Appraisal) -> Iterator[Part]:
    audit = audit_document.describe(later)
    drawn = {figure.kind: figure for figure in audit.figures}
    under = {
        "Performance": ("chances", "roc"),
        f"By {later.by}": ("groups",),
        "Cut-offs": ("benefit",),
        "Drift since the fit": ("scores",),
    }
    read = audit_document.rows_read(later)
    yield Note(audit.sentence + " " + read.text, "Validation on other cases")
    for block in audit.blocks:
        if block.rank != "detail" and block != read:
            yield block._replace(title=block.title and f"Validation: {block.title}")
            for kind in under.get(block.title, ()):
                if kind in drawn:
                    yield drawn[kind]._replace(kind=f"validation {kind}")


def _sign_off(digest: str) -> TextTable:
    roles = [[role, "", "", ""] for role in ("Developed by", "Validated by", "Approved by")]
    note = f"For the model whose SHA-256 begins {digest[:16]}."
    return TextTable("Sign-off", ["Role", "Name", "Date", "Signature"], roles, note)
