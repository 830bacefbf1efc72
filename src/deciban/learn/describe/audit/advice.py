"""What an audit says to do."""

import math

from deciban.core import formatting as fmt
from deciban.core.scale import DB_PER_NAT, Z95, db_to_ratio, probability_to_db
from deciban.learn.audit.appraisal import Appraisal
from deciban.learn.audit.measures.comparison import ClassComparison, differs
from deciban.learn.describe.wording import outcome
from deciban.learn.inputs import POSITIVE, PRIOR
from deciban.learn.model.points import DOUBLING_DB
from deciban.learn.model.points_scale import POINTS
from deciban.learn.score.inputs import TEMPER
from deciban.report import Note
from deciban.stats.estimate import Estimate

FEW_CASES = 30
TEMPER_MATTERS = 0.1
OFFSET_MATTERS_DB = 1.0
PRIOR_MATTERS_DB = 0.5


def called(audit: Appraisal, name: str) -> str:
    """A class, set off inside a sentence."""
    return fmt.named(heading(audit, name))


def heading(audit: Appraisal, name: str) -> str:
    """Weights are for a hypothesis, which a word names well enough."""
    return name if audit.form == "weights" and name.isalpha() else outcome(audit.truth, name)


def leaning(audit: Appraisal) -> list[ClassComparison]:
    every = audit.weighed
    return [own for own in every if differs(own.offset_db, 0, OFFSET_MATTERS_DB, len(every))]


def advice(audit: Appraisal) -> list[Note]:
    if not audit.comparisons:
        return [Note(_base_rate(audit))]
    texts = [_scale_shown(audit)]
    if audit.weighed:
        texts = [_tempering(audit), "" if audit.card else _offset(audit), _base_rate(audit)]
    if (fewest := min(own.sizes.min() for own in audit.comparisons)) < FEW_CASES:
        texts.append(f"One class has only {fmt.count(fewest, 'case')}, so these figures are rough.")
    notes = [Note(text) for text in texts if text]
    if audit.card and (lean := _offset(audit)):
        notes.append(Note(lean, rank="detail"))
    return notes


def rate_gap_db(audit: Appraisal) -> float:
    """How far the observed odds exceed those expected; 0 unless that is clear, and matters."""
    own = audit.comparisons[0]
    _, expected, observed = audit.base_rates[own.name]
    gap = probability_to_db(observed) - probability_to_db(min(expected, 1))
    return gap if _matters(own, gap) else 0.0


def _matters(own: ClassComparison, gap_db: float) -> bool:
    return abs(gap_db) >= max(PRIOR_MATTERS_DB, Z95 * DB_PER_NAT * math.sqrt((1 / own.sizes).sum()))


def advised_factor(audit: Appraisal) -> Estimate:
    """A lean bends the best factor, so then the slope of the line with an offset is the guide."""
    if not leaning(audit):
        return audit.best_factor
    if len(audit.comparisons) > 1:
        return Estimate(1, None, None)
    return audit.comparisons[0].recalibration[1]


def _tempering(audit: Appraisal) -> str:
    if math.isinf(audit.cllr):
        return f"A certainty proved wrong, and no factor can mend that. Cap the {audit.form}."
    if (factor := advised_factor(audit)).value is None:
        return "No weight pointed the wrong way, so these cases cannot show a tempering factor."
    if factor.value <= 0:
        text = "On balance the weights mislead, so tempering cannot help."
        flipped = " If they are for the other class, name it with " + POSITIVE.mention() + "."
        return text if audit.card else text + flipped
    if not differs(factor, 1, TEMPER_MATTERS):
        return ""
    opening = "Their lean aside, multiplying" if leaning(audit) else "Multiplying"
    text = f"{opening} every weight by {fmt.number(factor.value, 2)} gives the least Cllr"
    if audit.form in ("probabilities", "points"):
        text += " (a weight is the log odds, less those of the base rate)"
    if audit.card:
        text += ": score with " + TEMPER.mention(fmt.number(factor.value * audit.applied_temper, 2))
    return text + "."


def _offset(audit: Appraisal) -> str:
    if not (leaners := leaning(audit)) or (advised_factor(audit).value or 0) <= 0:
        return ""
    own = max(leaners, key=lambda own: abs(own.offset_db.value or 0))
    if audit.form in ("probabilities", "points"):
        odds_db = own.offset_db.value or 0
        return (
            f"Near the base rate, the true odds of {called(audit, own.name)} are "
            f"{fmt.number(db_to_ratio(odds_db), 2)} times what the {audit.form} state."
        )
    cause = (
        "A change of population does this. It matters only where the weights serve as likelihood "
        "ratios, since the prior makes up for it in the chances"
        if audit.card
        else "Check that the weights leave out the prior"
    )
    return (
        f"A weight of 0 db for {called(audit, own.name)} against {called(audit, own.rival)} is "
        f"really worth {fmt.decibans(own.offset_db.value)}, which tempering cannot mend. {cause}."
    )


def _base_rate(audit: Appraisal) -> str:
    """A new base rate needs no new prior if the columns have moved with it."""
    if audit.card is None:
        return ""
    rate = audit.base_rates[audit.card.positive]
    text = (
        f"The model expects {fmt.percent(rate.expected)} of these cases to be "
        f"{called(audit, audit.card.positive)}, from a prior of {fmt.percent(rate.prior)}"
    )
    if not audit.comparisons:
        return f"{text}."
    text += f", and {fmt.percent(rate.observed)} are."
    own, factor = audit.comparisons[0], advised_factor(audit)
    if len(audit.card.classes) > 2 or factor.value is None or factor.value <= 0:
        return text
    is_tempered = differs(factor, 1, TEMPER_MATTERS)
    best_db = own.best_prior_db(factor.value if is_tempered else 1)
    gap_db = best_db - probability_to_db(rate.prior) if is_tempered else rate_gap_db(audit)
    if not _matters(own, gap_db):
        return f"{text} The prior can stay."
    also = "Along with that tempering" if is_tempered else "For a population like this one"
    return f"{text} {also}, score with " + PRIOR.mention(fmt.percent_of_db(best_db)) + "."


def _scale_shown(audit: Appraisal) -> str:
    if audit.points is None:
        return ""
    own, direction, line = audit.points
    way = "higher" if direction > 0 else "lower"
    text = f"In these cases, more points mean a {way} chance of {called(audit, own.name)}."
    if line:
        points, step = line.total(own.observed_db), abs(line.per_db) * DOUBLING_DB
        text += (
            f" {fmt.number(points)} points have odds of {fmt.odds(own.observed_db)}, which "
            f"{'double' if direction > 0 else 'halve'} every {fmt.number(step)} points."
        )
    return (
        f"{text} To check the odds that they claim, give their scale with " + POINTS.mention() + "."
    )
