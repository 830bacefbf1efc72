"""The joint fit: Newton steps, with prior variances set by marginal likelihood between them.

The variance update is MacKay's (*Bayesian interpolation*, 1992), pooled across columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.stats.logistic.basis import INTERCEPT, Basis, Design
from deciban.stats.logistic.curvature import MOST_DENSE, Curvature
from deciban.stats.logistic.hessian import exact_block
from deciban.stats.logistic.kernel import (
    Cases,
    Prediction,
    Summable,
    Sums,
    contrasts,
    grouped_sums,
    predictions,
    summed,
)
from deciban.stats.logistic.monotone import nearest_monotone
from deciban.stats.logistic.posterior import Posterior

FIRST_VARIANCE = 0.1
FLAT = 1e8  # the intercept's prior variance
POOLED_FREEDOM = 4  # how hard a column's variance leans on those of the other columns
MOST_GROWTH = 4  # of a variance in one step, since the quadratic holds only nearby
POOLING_ROUNDS = 8
LOOKS = 2  # at the variances in one step, where the cases say enough
MOST_STEPS = 25
SETTLED_GAIN = 0.3  # nats of log-likelihood, over all rows
SETTLED_WEIGHT = 0.5  # nats, in any one bin
SETTLED_ERROR = 0.3  # of the weights' sampling error
SLIGHT_ERROR = 0.15  # the same, where a step costs no pass
ROUGH_SHARE = 0.015  # of the log-loss; such a step leaves about a thirtieth of it to gain
ROUGH_WEIGHT = 1.0
WITHIN_A_STEP = 0.04
WITHIN_A_PASS = 1e-3  # a solve is cheap beside a pass, so it is taken further
TRUSTED_ROWS = 30  # of a bin in the sample, for its links to other bins to be believed
STEPS_ON_SAMPLE = 4  # after these, the Hessian too is summed over all rows


@dataclass(frozen=True)
class Iterate:
    """Where a fit stands."""

    design: Design
    coefficients: Floats  # (components, contrasts)
    variance: Floats  # the prior's, by component

    @cached_property
    def weights(self) -> Floats:
        """In nats: (bins, contrasts)."""
        return np.asarray(self.design.matrix @ self.coefficients)

    def of(self, term: int) -> Floats:
        """A term's weights."""
        return self.weights[self.design.bins(term)]

    def penalty(self, coefficients: Floats) -> float:
        return float((coefficients**2).sum(axis=1) @ (1 / self.variance)) / 2

    def at(self, coefficients: Floats) -> "Iterate":
        return Iterate(self.design, coefficients, self.variance)

    def shifted(self, log_ratios: Floats) -> "Iterate":
        """With each class's prior probability multiplied by its ratio."""
        coefficients = self.coefficients.copy()
        coefficients[0] += 2 * log_ratios @ contrasts(len(log_ratios))
        return self.at(coefficients)

    def extended(self, design: Design) -> "Iterate":
        """The same fit in a design that has further terms, at zero."""
        extra = design.component_starts[-1] - len(self.variance)
        return Iterate(
            design,
            np.pad(self.coefficients, ((0, extra), (0, 0))),
            np.pad(self.variance, (0, extra), constant_values=FIRST_VARIANCE),
        )


class Fit(NamedTuple):
    estimate: Iterate
    posterior: Posterior


def base_rate(design: Design, totals: Floats) -> Iterate:
    """No weights yet, and the classes in proportion to these totals."""
    even = Iterate(Design(design.bases[:1]), np.zeros((1, len(totals) - 1)), np.array([FLAT]))
    return even.shifted(np.log(np.maximum(totals / totals.sum(), 1e-12))).extended(design)


def next_variance(start: Iterate, goal: Floats, determined: Floats, looks: int) -> Floats:
    """MacKay's update for each part of each term, leaning on the parts of the same shape.

    Each further look foresees how the components, taken singly, would answer the new variances.
    """
    bases, (term, shape, part) = start.design.bases, start.design.parts
    copies, surplus, fixed = np.array([(b.copies, b.surplus, b.variance or 0) for b in bases])[
        term
    ].T
    lean, say, fixed[0] = POOLED_FREEDOM / copies, np.ones(len(term)), FLAT
    own_squares, share, answer = np.vecdot(goal, goal), determined / goal.shape[1], 1.0
    for _ in range(looks):
        freedom, squares = sum_by(part, determined * answer), sum_by(part, own_squares * answer**2)
        # The pooled variance is the scale of an inverse chi-squared prior, by maximum likelihood.
        # A plain mean would let one strong column loosen the prior of hundreds of idle ones.
        for _ in range(POOLING_ROUNDS // looks):
            pooled = (sum_by(shape, say * squares) + FIRST_VARIANCE) / (
                sum_by(shape, say * freedom) + 1
            )
            say = 1 / (1 + squares / (lean * pooled[shape]))
        by_part = np.where(
            fixed > 0, fixed, surplus * (squares + lean * pooled[shape]) / (freedom + lean)
        )
        growth = np.minimum(by_part[part] / start.variance, MOST_GROWTH)
        answer = growth / (1 + np.minimum(share, 1) * (growth - 1))
    return np.asarray(growth * start.variance)


class _NewtonStep(NamedTuple):
    fit: Fit
    gain: float  # of log-likelihood: half the step's square under the Hessian
    noise: float  # what fitting the sampling error gains: half the degrees of freedom


def newton_step(start: Iterate, sums: Sums, curvature: Curvature, within: float) -> _NewtonStep:
    """New variances, and the best coefficients if the log-loss were the quadratic it is nearby."""
    design, gradient = start.design, start.design.turned @ sums.residual
    before = Posterior(curvature, 1 / start.variance)
    right = gradient - start.coefficients / start.variance[:, None]
    step, unmet = before.solve_nearly(right, within)
    goal, determined = start.coefficients + step, before.determined()
    variance = next_variance(start, goal, determined, LOOKS if curvature.is_ample else 1)
    after = Posterior(curvature, 1 / variance)
    unmet += (before.precision - after.precision)[:, None] * goal
    # Against a constraint the free step never shrinks to nothing, so neither would its error.
    goal += after.solve(unmet, 1e-6 if design.is_constrained else 10 * within)
    goal = nearest_monotone(goal, after)
    step = goal - start.coefficients
    # A free step solves H·step = gradient − the prior's pull, which spares a product with H.
    bent = curvature.times(step) if design.is_constrained else gradient - goal / variance[:, None]
    fit = Fit(Iterate(design, goal, variance), after)
    return _NewtonStep(fit, float(np.vdot(step, bent)) / 2, float(determined.sum()) / 2)


def descend(
    start: Iterate, at_start: Sums, goal: Iterate, sums: Callable[[Floats], Sums]
) -> tuple[Iterate, Sums]:
    """Go towards the goal, halving the step until the penalised loss does not rise."""
    before = at_start.loss + goal.penalty(start.coefficients)
    for _ in range(8):
        at_goal = sums(goal.weights)
        if at_goal.loss + goal.penalty(goal.coefficients) <= before + SETTLED_GAIN:
            return goal, at_goal
        goal = goal.at((start.coefficients + goal.coefficients) / 2)
    return start, sums(start.weights)


def fit_cases(
    estimate: Iterate, cases: Cases, settled: float = SETTLED_GAIN, slack: float = 0.0
) -> Fit:
    """Fit to cases that are all at hand. The curvature's sample is then their prediction.

    It ends when a step gains less than `settled`, or than the share `slack` of the log-loss.
    """
    design, pieces, last_gain = estimate.design, cases.pieces(), 0.0
    predicted: list[Prediction] = []

    def predict(weights: Floats) -> Sums:
        nonlocal predicted
        return summed(predicted := predictions(pieces, weights))

    sums = predict(estimate.weights)
    curvature = Curvature(design, predicted, sums, estimate.variance)
    for _ in range(MOST_STEPS):
        fit, gain, noise = newton_step(estimate, sums, curvature, WITHIN_A_STEP)
        estimate, sums = descend(estimate, sums, fit.estimate, predict)
        curvature = Curvature(design, predicted, sums, estimate.variance, curvature)
        # Where the cases say enough, gains fall by a steady factor and the next can be foreseen.
        is_slight = gain**2 < settled * last_gain or gain < SLIGHT_ERROR**2 * noise
        if (is_slight and curvature.is_ample) or gain < max(settled, slack * sums.loss):
            break
        last_gain = gain
    return Fit(estimate, Posterior(curvature, 1 / estimate.variance))


def fit_additive(
    bases: Sequence[Basis], codes: Sequence[Integers], label: Integers, count: Floats
) -> Fit:
    """Fit to rows in memory, given each row's bin in each term. Term 0 is the intercept."""
    design = Design((INTERCEPT, *bases))
    bins = np.column_stack([np.zeros(len(label), int), *codes]) + design.bin_starts[:-1]
    cases = Cases(bins, label, count, np.zeros(len(label)))
    return fit_cases(base_rate(design, sum_by(label, count)), cases)


def fit_rows(
    estimate: Iterate, sums: Sums, rows: Summable, sample: Cases, *, roughly: bool = False
) -> Fit:
    """Refine a fit with exact gradients from all rows and the Hessian from a sample of them.

    It ends with a step well within the weights' sampling error or, `roughly`, with one that
    hardly changes the log-loss.
    """
    design = estimate.design
    in_sample = sum_by(sample.bins.ravel(), None, design.bin_starts[-1])
    trusted = np.minimum(in_sample / TRUSTED_ROWS, 1)
    components, layers = estimate.coefficients.shape
    can_be_exact = layers == 1 and components <= MOST_DENSE
    curvature, pieces = None, sample.pieces()

    def all_sums(weights: Floats) -> Sums:
        return rows.total(partial(grouped_sums, weights=weights))

    for step in range(MOST_STEPS):
        weights, exact = estimate.weights, None
        if can_be_exact and step >= STEPS_ON_SAMPLE:
            exact = rows.total(partial(exact_block, design=design, weights=weights))
        predicted = predictions(pieces, weights)
        curvature = Curvature(design, predicted, sums, estimate.variance, curvature, trusted, exact)
        fit, gain, noise = newton_step(estimate, sums, curvature, WITHIN_A_PASS)
        moved = np.abs(fit.estimate.weights - weights)[sums.information > 0].max(initial=0)
        if roughly and gain < ROUGH_SHARE * sums.loss and moved < ROUGH_WEIGHT:
            return fit
        if gain < SETTLED_ERROR**2 * noise and moved < SETTLED_WEIGHT:
            return fit
        estimate, sums = descend(estimate, sums, fit.estimate, all_sums)
    return Fit(estimate, fit.posterior)
