"""A quick shrunken fit of each term alone, from its counts by bin and class."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from deciban.core.arrays import Floats
from deciban.stats.logistic.basis import TRIAL_VARIANCES, Basis, stacked, variance_gains

ENTRIES_AT_ONCE = 500_000
ALIKE_COMPONENTS = 24


def alone_weights(bases: Sequence[Basis], counts: Sequence[Floats], reference: int) -> list[Floats]:
    """Log-odds against the reference from each term alone, in nats: (bins, classes).

    Less the prior, these are the textbook weights of evidence, smoothed as the counts call for.
    """
    weights, alike = [], defaultdict[Any, list[tuple[int, int]]](list)
    for term, (basis, own) in enumerate(zip(bases, counts, strict=True)):
        totals = own.sum(axis=0)
        logs = np.log(np.maximum(totals, 1e-300))
        weights.append(np.full(own.shape, logs - logs[reference]))
        if len(basis.shapes) and totals[reference]:
            labels = set(np.flatnonzero(totals).tolist()) - {reference}
            size = len(basis.shapes) // ALIKE_COMPONENTS
            alike[size, sparse.issparse(basis.matrix)] += [(term, label) for label in labels]
    # Small fits of about one size are made together, as each alone would be all overhead.
    for (size, is_sparse), every in alike.items():
        step = ENTRIES_AT_ONCE // ((size + 1) * ALIKE_COMPONENTS) ** 2 + 1
        for fits in (every[start : start + step] for start in range(0, len(every), step)):
            matrices = None if is_sparse else stacked([bases[term].matrix for term, _ in fits])
            both = stacked([counts[term].T[[label, reference]] for term, label in fits])
            for (term, label), line in zip(fits, _smoothed(matrices, both), strict=True):
                weights[term][:, label] = line[: len(counts[term])]
    return weights


def _smoothed(matrices: Floats | None, counts: Floats) -> Floats:
    """Penalised logistic fits, from the empirical log-odds. `counts` are (fits, 2, bins)."""
    positive, negative, total = counts[:, 0], counts[:, 1], counts.sum(axis=1)
    rate, rest = (own.sum(axis=1) / total.sum(axis=1) for own in (positive, negative))
    log_odds = np.log((positive + 2 * rate[:, None]) / (negative + 2 * rest[:, None]))
    for _ in range(3):
        chance = 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))
        spread = chance * (1 - chance)
        observed = np.divide(positive, total, out=chance.copy(), where=total > 0)
        working = log_odds + np.clip((observed - chance) / spread, -3, 3)
        information = total * spread
        mean = (np.vecdot(working, information) / information.sum(axis=1))[:, None]
        log_odds = mean + _shrunk(matrices, working - mean, information)
    return np.asarray(log_odds)


def _shrunk(matrices: Floats | None, values: Floats, information: Floats) -> Floats:
    """With no matrices, each bin is a component."""
    if matrices is None:
        precision = _best_precision(information, information * values)
        return np.asarray(values * information / (information + precision))
    shares = information / information.sum(axis=1, keepdims=True)
    centred = matrices - shares[:, None] @ matrices
    curvature, rotation = np.linalg.eigh(centred.mT * information[:, None] @ centred)
    turned = centred @ rotation
    gradient = ((information * values)[:, None] @ turned)[:, 0]
    solution = gradient / (np.abs(curvature) + _best_precision(curvature, gradient))
    return np.asarray(turned @ solution[..., None])[..., 0]


def _best_precision(curvature: Floats, gradient: Floats) -> Any:
    return 1 / TRIAL_VARIANCES[variance_gains(curvature, gradient**2).argmax(axis=1), None]
