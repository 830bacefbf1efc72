"""An audit in words, with its tables and figures."""

import math

from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.core.words import Words
from deciban.learn.audit.appraisal import Appraisal
from deciban.learn.audit.measures.comparison import differs
from deciban.learn.describe.audit import tables
from deciban.learn.describe.audit.advice import (
    TEMPER_MATTERS,
    advice,
    advised_factor,
    called,
    heading,
    leaning,
    rate_gap_db,
)
from deciban.learn.describe.audit.figures import figures
from deciban.learn.describe.wording import fixed
from deciban.learn.fit.inputs import INDEPENDENT
from deciban.report import Block, Document, Note

SAME_CASES = "These are the very cases that it was fitted to, so the figures validate nothing."


def describe(audit: Appraisal) -> Document:
    blocks: list[Block] = [tables.measures(audit)] if audit.comparisons else []
    if audit.form == "weights":
        blocks.append(tables.by_class(audit))
    blocks += [*_repeats(audit), *advice(audit)]
    if len(audit.comparisons) > 1:
        blocks.append(tables.pairs(audit))
    if audit.groups:
        blocks.append(tables.groups(audit))
    if audit.cutoffs and (audit.form != "weights" or audit.prior_db is not None):
        positive = heading(audit, audit.comparisons[0].name)
        direction = audit.points.direction if audit.points else 0
        blocks.append(tables.cutoffs(audit.cutoffs, positive, direction))
    if audit.drift:
        blocks.append(tables.drift(audit))
    if audit.weighed and audit.form != "weights":
        blocks += [tables.as_weights(audit), tables.by_class(audit)]
    sentences = [_verdict(audit), _rates(audit), _score_drift(audit), _column_drift(audit)]
    if audit.is_of_fitted_cases:
        sentences.append(SAME_CASES)
    title = f"An audit of {'the model for ' if audit.card else ''}{audit.subject}"
    return Document(
        title, " ".join(filter(None, sentences)), [*blocks, rows_read(audit)], figures(audit)
    )


def _verdict(audit: Appraisal) -> str:
    if not audit.comparisons:
        return ""
    first, classes = audit.comparisons[0], len(audit.cases)
    if audit.form == "weights" or classes > 2:
        sides = f"{called(audit, first.name)} against {called(audit, first.rival)}"
        noun = "weights" if audit.card else audit.form
        subject = f"The {noun} for {sides if classes == 2 else f'{classes} classes'}"
        return (
            f"{subject} {quality(audit)}: Cllr is {fixed(audit.cllr)} and AUC is {audit.auc:.3f}."
        )
    ranks = f"a Gini of {audit.gini:.3f} (AUC {audit.auc:.3f}) and a KS of {audit.ks:.3f}"
    name = called(audit, first.name)
    if audit.form == "ranks":
        return f"For {name}, the points have {ranks}."
    if audit.card:
        return f"For {name}, the model has {ranks}, and its chances {quality(audit)}."
    return f"For {name}, the {audit.form} have {ranks}, and they {quality(audit)}."


def quality(audit: Appraisal) -> str:
    """Chances are judged with their prior, which may make up for a lean in the weights."""
    of_chances = audit.form != "weights" and len(audit.cases) == 2
    factor = advised_factor(audit) if of_chances else audit.best_factor
    aucs = [own.auc.numbers() for own in audit.comparisons]
    if all(high < 0.5 for _, _, high in aucs):
        return "point the wrong way"
    if math.isinf(audit.cllr):
        return "were certain and wrong at least once"
    if not any(auc > 0.5 for auc, _, _ in aucs):
        return "do not tell the classes apart"
    if not any(any(own.misleading) for own in audit.comparisons):
        return "part the classes perfectly" if of_chances else "never misled"
    if leaning(audit) and not of_chances:
        return "lean to one side"
    if differs(factor, 1, TEMPER_MATTERS):
        return "are overconfident" if (factor.value or 0) < 1 else "are underconfident"
    if of_chances and (gap_db := rate_gap_db(audit)):
        return f"{'under' if gap_db > 0 else 'over'}state the risk"
    if audit.cllr >= 1 and not leaning(audit):
        return "did no better than no evidence"
    is_precise = not any(abs(end - 1) > 2.5 * TEMPER_MATTERS for end in factor.interval or ())
    return "are well calibrated" if is_precise else "show no clear miscalibration"


def _rates(audit: Appraisal) -> str:
    if len(audit.comparisons) != 1 or not audit.base_rates:
        return ""
    _, expected, observed = audit.base_rates[audit.comparisons[0].name]
    return f"The rate is {fmt.percent(observed)}, where {fmt.percent(expected)} was expected."


def _score_drift(audit: Appraisal) -> str:
    if not (own := audit.score_drift) or not audit.has_score_moved:
        return ""
    index = f"PSI {'' if own.shares_then else 'about '}{own.psi:.2f}"
    text = f"The score has {'drifted' if own.has_drifted else 'shifted'} since the fit ({index})"
    then, now = fmt.percent(own.rate_then), fmt.percent(own.rate_now)
    if then == now:
        return f"{text}."
    is_as_fitted = audit.applied_temper == 1 and audit.card and audit.card.chosen_prior_db is None
    rate = "the expected rate" if is_as_fitted else "as the model was fitted, its expected rate"
    return f"{text}: {rate} has gone from {then} to {now}."


def _column_drift(audit: Appraisal) -> str:
    if not audit.drift:
        return ""
    if drifted := audit.drifted:
        columns = fmt.count(len(drifted), "column has", "columns have")
        return f"{columns} drifted since the fit: {list_names(drifted, 6)}."
    if audit.has_score_moved:
        moved = sorted(audit.drift, key=lambda own: -abs(own.shift_db))[:3]
        return f"It comes of small changes, the largest in {list_names(o.column for o in moved)}."
    return "Neither the score nor any column has drifted since the fit."


def _repeats(audit: Appraisal) -> list[Note]:
    sampling, sentences = audit.sampling, []
    if sampling.has_false_counts:
        sentences.append("The counts, or the copies of rows, cannot all be separate cases.")
    if sampling.subjects:
        names = list_names(sampling.subjects, 4)
        sentences.append(f"Rows with the same {names} were taken for one subject.")
    is_found = bool(sentences)
    if audit.comparisons and (sampling.is_survey or sampling.inflation > 1):
        cases = fmt.count(round(audit.comparisons[0].sizes.sum()), "independent case")
        sentences.append(f"The intervals are those of {cases}.")
    if is_found:
        sentences.append("If every case is separate, add " + INDEPENDENT.mention() + ".")
    return [Note(Words.joined(" ", sentences))] if sentences else []


def rows_read(audit: Appraisal) -> Note:
    lacking = [
        f"Left out {fmt.count(rows, 'row')} with no {'class' if what == 'truth' else what}."
        for what, rows in audit.left_out.items()
    ]
    absent = [name for name in audit.base_rates if audit.cases and name not in audit.cases]
    if absent:
        lacking.append(f"No case is {list_names(absent, word='or')}.")
    return Note(
        Words.joined(" ", [f"Read {fmt.count(audit.rows, 'row')}.", *lacking, *audit.notes])
    )
