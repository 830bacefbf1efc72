"""From a fit to a scorecard's terms: likelihood ratios in decibans, and the overlap line."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deciban.core.arrays import Flags, Floats
from deciban.core.scale import DB_PER_NAT
from deciban.learn.fit.problem.encoding import Encoder
from deciban.learn.model.bins import Bins, PairGrid
from deciban.learn.model.terms import Term, seen_codes
from deciban.stats.logistic.newton import Fit
from deciban.stats.logistic.posterior import Posterior, Spread
from deciban.stats.logistic.ratios import as_likelihood_ratios, ratio_errors
from deciban.stats.logistic.sums import contrasts

DECIMALS = 9  # of a stored weight: far below any error, and short enough to read


def make_terms(
    fit: Fit, encoder: Encoder, all_counts: Floats, alone: Sequence[Floats], reference: int
) -> tuple[list[Term[Any]], Floats]:
    """The columns' terms and then the pairs', and the overlap line in decibans by class."""
    estimate, posterior = fit
    design, totals = estimate.design, all_counts[0]
    against = contrasts(len(totals)) - contrasts(len(totals))[reference]
    nats = estimate.weights @ against.T
    overlap = nats[0] - np.log(totals / totals[reference])
    errors = _errors(posterior, nats, all_counts[:, reference], reference)
    all_bins: list[Bins | PairGrid] = [*encoder.bins.values(), *encoder.grids]
    fields, strengths, sign = [], [], -1 if reference else 1
    for term, bins in enumerate(all_bins, 1):
        counts, basis = all_counts[design.bins(term)], design.bases[term]
        seen = seen_codes(bins, counts.sum(axis=1))
        own = _monotone(nats[design.bins(term)], basis.ordered, basis.direction * sign)
        weights, shift = as_likelihood_ratios(own, counts[:, reference])
        own_alone = None
        if term <= len(alone):
            own_alone = _in_db(as_likelihood_ratios(alone[term - 1], counts[:, reference])[0], seen)
        overlap += shift
        own_errors = _in_db(errors[design.bins(term)], seen)
        fields.append((bins, counts[:-1], _in_db(weights, seen), own_errors, own_alone))
        strengths.append(1e-12 + np.abs(counts[:, reference] @ weights).sum() / totals[reference])
    shares = (np.array(strengths) / sum(strengths)).tolist()
    names = _names(list(encoder.bins), encoder.grids)
    terms = [
        Term(name, *own, share, basis.direction * sign)
        for name, own, share, basis in zip(names, fields, shares, design.bases[1:], strict=True)
    ]
    return terms, (overlap * DB_PER_NAT).round(DECIMALS) + 0.0


def _errors(posterior: Posterior, nats: Floats, counts: Floats, reference: int) -> Floats:
    """By bin and class. `counts` are those of the reference class."""
    design, errors = posterior.curvature.design, np.zeros(nats.shape)
    for label in set(range(nats.shape[1])) - {reference}:
        spread = Spread(posterior, label, reference)
        for term in range(1, len(design.bases)):
            bins = design.bins(term)
            errors[bins, label] = ratio_errors(spread, term, nats[bins, label], counts[bins])
    return errors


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
