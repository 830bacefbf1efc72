"""A fit to the sample. For a table that is its own sample, it is the whole fit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Floats, sum_by
from deciban.learn.fit.problem.encoding import Encoder
from deciban.learn.fit.problem.pairs import CLEAR_GAIN, SOME_GAIN, Candidate
from deciban.learn.fit.problem.setup import Settings, Setup
from deciban.stats.logistic.basis import Design
from deciban.stats.logistic.kernel import Cases
from deciban.stats.logistic.newton import SETTLED_GAIN, Fit, Iterate, base_rate, fit_cases
from deciban.stats.logistic.thin import with_thin_levels

ROUGH_GAIN = 30.0  # nats: a fit that is only a start for all rows need not settle further


class Fitted(NamedTuple):
    setup: Setup
    encoder: Encoder
    """The setup's, with the pairs that were found."""
    fit: Fit
    doubtful: Sequence[Candidate] = ()
    """The pairs that a rough fit leaves to all rows to judge."""

    @property
    def estimate(self) -> Iterate:
        return self.fit.estimate

    def cases(self) -> Cases:
        return self.encoder.recoded(self.setup.cases)

    def column_weights(self) -> list[Floats]:
        """By code and contrast."""
        return [self.estimate.of(column + 1) for column in range(len(self.setup.columns))]


def fit_sample(
    setup: Setup,
    count: Floats,
    settings: Settings,
    earlier: Fitted | None = None,
    *,
    roughly: bool = False,
) -> Fitted:
    """The columns, then the pairs that clearly gain. An `earlier` fit of more columns starts it."""
    encoder, settled = setup.encoder, ROUGH_GAIN if roughly else SETTLED_GAIN
    refine = partial(fit_cases, settled=settled, slack=settings.slack)
    # Drawing classes at different rates moves only the intercept (Prentice and Pyke, 1979).
    drawn = count * setup.rates.take(setup.label)
    cases = setup.cases.counted(drawn)[np.flatnonzero(drawn)]
    totals = sum_by(cases.label, cases.count, len(setup.rates))
    if earlier and earlier.fit.posterior.curvature.is_ample:  # or it could grow overconfident
        fit = refine(_carried(earlier, setup), cases)
    else:
        fit = refine(base_rate(setup.design, totals), cases)
    pairs = setup.pairs.best(fit, settings.pairs, SOME_GAIN if roughly else CLEAR_GAIN)
    if clear := [pair for pair in pairs if pair.gain > CLEAR_GAIN]:
        encoder, estimate = with_pairs(encoder, fit.estimate, clear)
        fit = refine(estimate, cases := encoder.recoded(cases))
    if not roughly and (loosened := with_thin_levels(fit, cases)):
        fit = refine(loosened, cases)
    fit = Fit(fit.estimate.shifted(-np.log(setup.rates)), fit.posterior)
    return Fitted(setup, encoder, fit, pairs[len(clear) :])


def _carried(earlier: Fitted, setup: Setup) -> Iterate:
    estimate = earlier.estimate.shifted(np.log(setup.rates))
    is_kept = [True, *(name in setup.encoder.bins for name in earlier.encoder.bins)]
    kept = np.take(is_kept, estimate.design.term_of)
    return Iterate(setup.design, estimate.coefficients[kept], estimate.variance[kept])


def with_pairs(
    encoder: Encoder, estimate: Iterate, pairs: Sequence[Candidate]
) -> tuple[Encoder, Iterate]:
    design = Design((*estimate.design.bases, *(pair.basis for pair in pairs)))
    grids = (*encoder.grids, *(pair.grid for pair in pairs))
    return replace(encoder, grids=grids), estimate.extended(design)
