"""The course of a fit: on the sample, then, if that is not the whole table, on all rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import NamedTuple, TypeVar

import numpy as np

from deciban.core.arrays import Floats
from deciban.learn.fit.compact.holding import fit_chosen, merge_bins
from deciban.learn.fit.performance import HeldSums, try_held_out
from deciban.learn.fit.prepare.decoder import Decoded
from deciban.learn.fit.problem.encoding import Encoder
from deciban.learn.fit.problem.pairs import CLEAR_GAIN, Candidate, gain
from deciban.learn.fit.problem.setup import Settings, Setup
from deciban.learn.fit.start import Fitted, with_pairs
from deciban.learn.rows.source import RowBatches
from deciban.stats.logistic.kernel import Cases, Summable, Sums, Totals, class_counts, grouped_sums
from deciban.stats.logistic.newton import fit_rows
from deciban.stats.logistic.thin import with_thin_levels

T = TypeVar("T")

TRIAL_SLACK = 0.002  # far within the sampling error of a held-out log-loss
WORTH_A_LINE = 4e-4  # of the log-loss; given enough rows, nearly every pair gains something


class Trained(NamedTuple):
    fitted: Fitted
    counts: Floats  # by bin and class, over all rows
    trial: HeldSums | None

    def column_counts(self) -> list[Floats]:
        design, columns = self.fitted.estimate.design, len(self.fitted.setup.columns)
        return [self.counts[design.bins(term + 1)] for term in range(columns)]


def train_whole(setup: Setup, settings: Settings) -> Trained:
    """For a table that is its own sample. The held-out fit shares only the bins with the last."""

    def fit(count: Floats, settings: Settings) -> Fitted:
        return _merged(fit_chosen(setup, count, settings), count, settings)

    def try_out(held: Floats) -> HeldSums:
        tried = fit(np.maximum(setup.count - held, 0), replace(settings, slack=TRIAL_SLACK))
        cases = replace(tried.cases(), held=held)
        return try_held_out(cases, tried.estimate.weights, setup.classes.positive)

    parts = [own for own in setup.folds or [setup.held] if own.any() and (setup.count > own).any()]
    with ThreadPoolExecutor(1) as pool:
        trials, fitted = pool.map(try_out, parts), fit(setup.count, settings)
        counts = class_counts(fitted.cases(), fitted.estimate.weights)
        return Trained(fitted, counts, reduce(add, trials) if parts else None)


def _merged(
    smooth: Fitted, count: Floats, settings: Settings, counts: list[Floats] | None = None
) -> Fitted:
    """`counts` are the columns' own, where they are known beyond the sample."""
    if not settings.limits or not settings.limits.merges:
        return smooth
    sizes = [own.sum(axis=1) for own in counts or smooth.setup.column_counts(count)]
    return merge_bins(smooth, count, sizes, settings)


def train_in_passes(
    setup: Setup, settings: Settings, decoded: RowBatches[Decoded], stage: Callable[[str], None]
) -> Trained:
    """For a larger table: a start from the sample, refined without and then with the held rows."""
    others, positive = np.maximum(setup.count - setup.held, 0), setup.classes.positive
    start = fit_chosen(setup, others, settings, roughly=True)
    setup, encoder, estimate = start.setup, start.encoder, start.estimate
    rows = decoded.map(encoder, keep=True)
    sums, proven = _judge(start, _Training(rows))
    if proven:
        encoder, estimate = with_pairs(encoder, estimate, proven)
        rows = rows.map(encoder.recoded, keep=True)
    sample = encoder.recoded(setup.cases)
    tried = fit_rows(estimate, sums, _Training(rows), sample.training(), roughly=True)
    if loosened := with_thin_levels(tried, _Training(rows)):
        sums = _Training(rows).total(partial(grouped_sums, weights=loosened.weights))
        tried = fit_rows(loosened, sums, _Training(rows), sample.training(), roughly=True)
    stage("Fitting to all rows")
    review = rows.total(partial(_review, weights=tried.estimate.weights, positive=positive))
    fit = fit_rows(tried.estimate, review.sums, rows, sample)
    smooth = Trained(Fitted(setup, encoder, fit), review.counts, review.trial)
    final = _merged(smooth.fitted, setup.count, settings, smooth.column_counts())
    if final is smooth.fitted:
        return smooth
    held = _merged(Fitted(setup, encoder, tried), others, settings)
    cards = [(own.encoder, own.estimate.weights) for own in (held, final)]
    review = decoded.total(partial(_review_merged, cards=cards, positive=positive))
    return Trained(final, review.counts, review.trial)


@dataclass(frozen=True)
class _Training:
    """The rows without their held-out part."""

    rows: RowBatches[Cases]

    def total(self, function: Callable[[Cases], T]) -> T:
        return self.rows.total(partial(_on_training, function))


def _on_training(function: Callable[[Cases], T], cases: Cases) -> T:
    return function(cases.training())


def _judge(start: Fitted, rows: Summable) -> tuple[Sums, list[Candidate]]:
    """One pass: the doubtful pairs that all rows prove, and the sums of a model that has them."""
    encoder, estimate = with_pairs(start.encoder, start.estimate, start.doubtful)
    sums = rows.total(partial(_recoded_sums, encoder=encoder, weights=estimate.weights))
    needed, proven = np.ones(len(sums.information), bool), []
    for term, pair in enumerate(start.doubtful, len(start.estimate.design.bases)):
        bins, surplus = estimate.design.bins(term), pair.basis.surplus
        gained = gain(
            pair.basis.matrix, sums.residual[bins] * surplus, sums.information[bins] * surplus
        )
        if gained > max(CLEAR_GAIN, WORTH_A_LINE * sums.loss):
            proven.append(pair)
        else:
            needed[bins] = False
    return Sums(sums.loss, sums.residual[needed], sums.information[needed]), proven


def _recoded_sums(cases: Cases, encoder: Encoder, weights: Floats) -> Sums:
    return grouped_sums(encoder.recoded(cases), weights)


@dataclass(frozen=True)
class PassSums(Totals):
    """Three things that one pass over all rows can gather."""

    sums: Sums
    counts: Floats
    trial: HeldSums


def _review(cases: Cases, weights: Floats, positive: int) -> PassSums:
    counts = class_counts(cases, weights)
    return PassSums(grouped_sums(cases, weights), counts, try_held_out(cases, weights, positive))


def _review_merged(
    decoded: Decoded, cards: list[tuple[Encoder, Floats]], positive: int
) -> PassSums:
    """The trial of the first card, and the counts of the second."""
    tried, final = (_review(encode(decoded), weights, positive) for encode, weights in cards)
    return replace(final, trial=tried.trial)
