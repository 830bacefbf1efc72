"""The course of a fit: on the sample, then, if that is not the whole table, on all rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from deciban.learn.arrays import Floats
from deciban.learn.fit.basis import INTERCEPT, Basis, Design
from deciban.learn.fit.decoding import Decoded
from deciban.learn.fit.encoding import Encoder
from deciban.learn.fit.newton import SETTLED_GAIN, Estimate, Fit, base_rate, fit_cases, fit_rows
from deciban.learn.fit.overlap import COPY, within_class_correlation
from deciban.learn.fit.pairs import choose_pairs
from deciban.learn.fit.performance import Trial, try_held_out
from deciban.learn.fit.problem import Problem
from deciban.learn.fit.sums import Cases, Sums, class_counts, grouped_sums
from deciban.learn.rows import Rows, Summable

T = TypeVar("T")

ROUGH_GAIN = 30.0  # nats: a fit that is only a start for all rows need not settle further


class Outcome(NamedTuple):
    encoder: Encoder
    fit: Fit
    counts: Floats  # by bin and class, over all rows
    trial: Trial | None


def fit_sample(
    problem: Problem, count: Floats, most_pairs: int, settled: float = SETTLED_GAIN
) -> tuple[Encoder, Fit]:
    """The columns, then the pairs that they leave room for."""
    encoder, counts = problem.encoder, problem.column_counts(count)
    correlation = within_class_correlation(
        problem.alone(counts), problem.codes, problem.label, count
    )
    copies = np.maximum((correlation > COPY).sum(axis=1), 1).tolist()
    design = Design((INTERCEPT, *map(Basis.among, problem.bases, copies)))
    cases = _counted(problem.cases(encoder), count)
    fit = fit_cases(base_rate(design, counts[0].sum(axis=0)), cases, settled)
    pairs = choose_pairs(
        fit.estimate, cases, [own.counts for own in problem.columns], correlation, most_pairs
    )
    if not pairs:
        return encoder, fit
    grids, bases = zip(*pairs, strict=True)
    encoder, design = encoder.with_grids(grids), Design((*design.bases, *bases))
    cases = _counted(problem.cases(encoder), count)
    return encoder, fit_cases(fit.estimate.extended(design), cases, settled)


def _counted(cases: Cases, count: Floats) -> Cases:
    return cases.counted(count)[np.flatnonzero(count)]


def train_whole(problem: Problem, pairs: int) -> Outcome:
    """For a table that is its own sample. The held-out fit shares only the bins with the last."""

    def try_out() -> Trial | None:
        if not problem.held.any() or not (problem.count > problem.held).any():
            return None
        encoder, fit = fit_sample(problem, problem.count - problem.held, pairs)
        return try_held_out(problem.cases(encoder), fit.estimate.weights, problem.classes.positive)

    with ThreadPoolExecutor(1) as pool:
        trial = pool.submit(try_out)
        encoder, fit = fit_sample(problem, problem.count, pairs)
        size = int(fit.estimate.design.bin_starts[-1])
        counts = class_counts(problem.cases(encoder), size, len(problem.rates))
        return Outcome(encoder, fit, counts, trial.result())


def train_in_passes(
    problem: Problem, pairs: int, decoded: Rows[Decoded], stage: Callable[[str], None]
) -> Outcome:
    """For a larger table: a start from the sample, refined without and then with the held rows."""
    # Drawing classes at different rates moves only the intercept (Prentice and Pyke, 1979).
    drawn = (problem.count - problem.held) * problem.rates.take(problem.label)
    encoder, fit = fit_sample(problem, drawn, pairs, settled=ROUGH_GAIN)
    estimate = fit.estimate.shifted(-np.log(problem.rates))
    rows, sample = decoded.map(encoder, keep=True), problem.cases(encoder)
    if problem.held.any():
        stage("Fitting to four fifths")
        estimate = _refined(estimate, _Training(rows), sample.training())
    stage("Fitting to all rows")
    review = rows.total(
        partial(_review, weights=estimate.weights, positive=problem.classes.positive)
    )
    fit = fit_rows(estimate, review.sums, rows, sample, noise=0.3)
    return Outcome(encoder, fit, review.counts, review.trial)


@dataclass(frozen=True)
class _Training:
    """The rows without their held-out part."""

    rows: Rows[Cases]

    def total(self, function: Callable[[Cases], T]) -> T:
        return self.rows.total(partial(_on_training, function))


def _on_training(function: Callable[[Cases], T], cases: Cases) -> T:
    return function(cases.training())


def _refined(estimate: Estimate, rows: Summable[Cases], sample: Cases) -> Estimate:
    sums = rows.total(partial(grouped_sums, weights=estimate.weights))
    return fit_rows(estimate, sums, rows, sample, noise=1.0).estimate


@dataclass(frozen=True)
class Review:
    """Three things that one pass over all rows can gather."""

    sums: Sums
    counts: Floats
    trial: Trial

    def __add__(self, other: "Review") -> "Review":
        return Review(self.sums + other.sums, self.counts + other.counts, self.trial + other.trial)


def _review(cases: Cases, weights: Floats, positive: int) -> Review:
    counts = class_counts(cases, len(weights), weights.shape[1] + 1)
    return Review(grouped_sums(cases, weights), counts, try_held_out(cases, weights, positive))
