"""From a trained fit to a model, with all that was noticed on the way."""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from deciban.core.arrays import Floats
from deciban.core.scale import DB_PER_NAT
from deciban.learn.fit.finish.mending import needed_temper, tempered
from deciban.learn.fit.finish.suspects import gives_target_away, is_reversed
from deciban.learn.fit.finish.weights import DECIMALS, make_terms
from deciban.learn.fit.performance import held_out_figures, score_spread
from deciban.learn.fit.posing import Posed
from deciban.learn.fit.problem.correlation import strongest_overlaps
from deciban.learn.fit.problem.lone import bounded, is_lone_number
from deciban.learn.fit.problem.setup import FitProblem
from deciban.learn.fit.start import Fitted
from deciban.learn.fit.training import Trained
from deciban.learn.model.bins import NumberBins
from deciban.learn.model.card import Card
from deciban.learn.model.findings import Exclusion, Findings, HeldOut, Reason, ScoreSpread
from deciban.learn.model.terms import Term


def write_up(problem: FitProblem, posed: Posed, trained: Trained, notes: list[str]) -> Card:
    fitted, census, classes = trained.fitted, problem.census, problem.classes
    setup, counts = fitted.setup, trained.column_counts()
    names, weighting = [column.name for column in setup.columns], setup.encoder.weighting
    held = _held_out(problem, posed, trained)
    temper = needed_temper(trained.trial, held) if trained.trial and held else 1.0
    fit = fitted.fit if temper == 1 else fitted.fit._replace(estimate=tempered(fitted, temper))
    alone = setup.alone if census.is_whole else setup.alone_from(counts)
    terms, overlap_db = make_terms(fit, fitted.encoder, trained.counts, alone, classes.reference)
    if is_lone_number(setup.columns, len(classes.names)):
        terms = [_bounded(terms[0], overlap_db, classes.positive, classes.reference)]
        overlap_db = np.zeros(2)
    columns = [replace(term, written=problem.written[term.name]) for term in terms[: len(names)]]
    findings = Findings(
        census.rows,
        census.unlabelled,
        strongest_overlaps(names, setup.correlation),
        posed.ids,
        [name for name, *own in zip(names, counts, alone, strict=True) if gives_target_away(*own)],
        held,
        notes,
        excluded=_excluded(problem, posed, fitted),
        reversed=[term.name for term in columns if is_reversed(term, classes.positive)],
        scores=_fitted_scores(fitted, terms, overlap_db),
        subjects=posed.subjects,
        limits=problem.settings.limits,
        weighted_rows=census.used if weighting.is_survey or weighting.correlation else None,
        counts_as_weights=weighting.is_survey and not problem.decoder.outcomes.is_survey,
        temper=temper,
    )
    return Card(
        problem.settings.target,
        classes.names,
        classes.positive,
        classes.reference,
        trained.counts[0],
        tuple(columns),
        tuple(terms[len(names) :]),
        overlap_db,
        findings,
    )


def _bounded(term: Term[Any], overlap_db: Floats, positive: int, reference: int) -> Term[Any]:
    """A lone column has nothing to overlap with, so that line goes into its weights."""
    nats = (term.db[:, positive] + overlap_db[positive]) / DB_PER_NAT
    nats = bounded(nats, term.counts[:, [reference, positive]]) * term.seen[:-1]
    db = np.zeros(term.db.shape)
    db[:, positive] = (nats * DB_PER_NAT).round(DECIMALS) + 0.0
    return replace(term, db=db)


def _held_out(problem: FitProblem, posed: Posed, trained: Trained) -> HeldOut | None:
    if trained.trial is None:
        return None
    setup, totals = trained.fitted.setup, trained.counts[0]
    split, positive = setup.encoder.split, problem.classes.positive
    others = totals if setup.folds else np.maximum(totals - trained.trial.totals, totals / 100)
    by = " and ".join(posed.subjects.columns) if posed.subjects and split.key else None
    held = held_out_figures(trained.trial, others, positive, by)
    if held is None or split.date is None:
        return held and structs.replace(held, in_turn=bool(setup.folds))
    counts = zip(setup.columns, setup.column_counts(setup.held), strict=True)
    return structs.replace(
        held,
        date_column=split.date,
        since=NumberBins((), kind=problem.decoder.dated[split.date]).text(-split.cuts[0]),
        column_counts={column.name: own.sum(axis=1)[:-1].tolist() for column, own in counts},
    )


def _excluded(problem: FitProblem, posed: Posed, fitted: Fitted) -> list[Exclusion]:
    decoder = problem.decoder
    subjects = posed.subjects.columns if posed.subjects else []
    reasons: dict[str, Reason] = dict.fromkeys(decoder.ignored, "ignored")
    reasons |= {name: "subject" if name in subjects else "id" for name in posed.ids}
    reasons |= dict.fromkeys(filter(None, [decoder.split_by]), "subject")
    reasons |= dict.fromkeys(decoder.dated, "date")
    return [Exclusion(*own) for own in {**reasons, **fitted.setup.dropped}.items()]


def _fitted_scores(fitted: Fitted, terms: list[Term[Any]], overlap_db: Floats) -> ScoreSpread:
    setup, at = fitted.setup, fitted.setup.classes.positive
    codes = [*setup.codes, *(grid.codes(setup.codes) for grid in fitted.encoder.grids)]
    lines = (term.db_by_code[:, at].take(code) for term, code in zip(terms, codes, strict=True))
    positive = setup.count * (setup.label == at)
    later = None if setup.encoder.split.date is None else setup.held
    return score_spread(overlap_db[at] + sum(lines), setup.count - positive, positive, later)
