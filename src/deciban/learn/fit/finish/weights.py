"""From a fit to a scorecard's terms: likelihood ratios in decibans, and the overlap line."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from deciban.core.arrays import Flags, Floats
from deciban.core.scale import DB_PER_NAT
from deciban.learn.fit.problem.encoding import Encoder
from deciban.learn.model.bins import Bins, PairGrid
from deciban.learn.model.terms import Term, seen_codes
from deciban.stats.logistic.kernel import contrasts
from deciban.stats.logistic.newton import Fit
from deciban.stats.logistic.posterior import Posterior, Spread
from deciban.stats.logistic.shifting import as_likelihood_ratios, ratio_variances
from deciban.stats.logistic.thin import is_thin, widened

DECIMALS = 9  # of a stored weight: far below any error, and short enough to read


def make_terms(
    fit: Fit, encoder: Encoder, all_counts: Floats, alone: Sequence[Floats], reference: int
) -> tuple[list[Term[Any]], Floats]:
    """The columns' terms and then the pairs', and the overlap line in decibans by class."""
    design, totals = fit.estimate.design, all_counts[0]
    nats = fit.estimate.weights @ (contrasts(len(totals)) - contrasts(len(totals))[reference]).T
    overlap = nats[0] - np.log(totals / totals[reference])
    variances = _variances(fit.posterior, nats, all_counts[:, reference], reference)
    all_bins: list[Bins | PairGrid] = [*encoder.bins.values(), *encoder.grids]
    names, terms, sign = _names(list(encoder.bins), encoder.grids), [], -1 if reference else 1
    for term, (name, bins) in enumerate(zip(names, all_bins, strict=True), 1):
        span, basis = design.bins(term), design.bases[term]
        counts, way, doubt = all_counts[span], basis.direction * sign, np.zeros(1)
        if is_thin(fit, term):
            doubt, variances[span] = variances[span].copy(), widened(variances[span])
        in_db = partial(_in_db, seen=seen_codes(bins, counts.sum(axis=1)))
        shifted = partial(as_likelihood_ratios, reference_counts=counts[:, reference], doubt=doubt)
        weights, shift = shifted(_monotone(nats[span], basis.ordered, way))
        overlap += shift
        error_db = in_db(np.sqrt(variances[span]))
        alone_db = in_db(shifted(alone[term - 1])[0]) if term <= len(alone) else None
        strength = 1e-12 + float(np.abs(counts[:, reference] @ weights).sum() / totals[reference])
        terms.append(
            Term(name, bins, counts[:-1], in_db(weights), error_db, alone_db, strength, way)
        )
    whole = sum(own.overlap_share for own in terms)
    terms = [replace(own, overlap_share=own.overlap_share / whole) for own in terms]
    return terms, (overlap * DB_PER_NAT).round(DECIMALS) + 0.0


def _variances(posterior: Posterior, nats: Floats, counts: Floats, reference: int) -> Floats:
    """By bin and class. `counts` are those of the reference class."""
    design, variances = posterior.curvature.design, np.zeros(nats.shape)
    for label in set(range(nats.shape[1])) - {reference}:
        spread = Spread(posterior, label, reference)
        for term in range(1, len(design.bases)):
            bins = design.bins(term)
            variances[bins, label] = ratio_variances(spread, term, nats[bins, label], counts[bins])
    return variances


def _in_db(nats: Floats, seen: Flags) -> Floats:
    return np.asarray((nats * seen[:, None] * DB_PER_NAT)[:-1].round(DECIMALS) + 0.0)


def _monotone(weights: Floats, ranges: int, direction: int) -> Floats:
    """Level what rounding has left of the wrong way."""
    if direction:
        weights[:ranges] = direction * np.maximum.accumulate(direction * weights[:ranges])
    return weights


def _names(columns: list[str], grids: Sequence[PairGrid]) -> list[str]:
    names = list(columns)
    for grid in grids:
        name = " & ".join(columns[column] for column in grid.columns)
        while name in names:
            name += " (pair)"
        names.append(name)
    return names
