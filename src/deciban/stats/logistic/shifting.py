"""A fitted term as log likelihood ratios, with their standard errors."""

import numpy as np
from scipy import sparse

from deciban.core.arrays import Floats
from deciban.stats.logistic.posterior import Spread


def as_likelihood_ratios(
    weights: Floats, reference_counts: Floats, doubt: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Weights shifted so that `Σ P(bin | reference)·LR = 1`, and the shift taken off.

    A thin level's weight is high just where it had few reference cases by chance. With `doubt`, the
    weights' variances, the sum is of the ratios' posterior means, and so holds for new cases.
    """
    filled = reference_counts > 0
    if not filled.any():
        return weights, np.zeros(weights.shape[1])
    logs = (weights + doubt / 2)[filled]
    top = logs.max(axis=0)
    shift = top + np.log(reference_counts[filled] @ np.exp(logs - top) / reference_counts.sum())
    return weights - shift, shift


def ratio_variances(spread: Spread, term: int, weights: Floats, reference_counts: Floats) -> Floats:
    """Of one class's shifted weights, by the delta method."""
    basis = spread.design.bases[term]
    if not reference_counts.any():
        return np.zeros(len(weights))
    inside, covariance, apart = spread.of(term)
    shares = reference_counts * np.exp(np.minimum(weights - weights[reference_counts > 0].max(), 0))
    matrix, own = basis.matrix, basis.matrix[:, inside]
    centre = shares @ matrix / shares.sum()
    pull = centre * apart  # the covariance of each component with the shift
    pull[inside] = covariance @ centre[inside]
    variance = (matrix * matrix) @ apart - 2 * (matrix @ pull) + centre @ pull
    if sparse.issparse(own):  # each component is one level
        variance += own @ covariance.diagonal()
    else:
        variance += np.vecdot(own @ covariance, own)
    return np.asarray(np.maximum(variance, 0) / basis.surplus)
