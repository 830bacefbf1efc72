"""Which columns repeat each other."""

from collections.abc import Sequence

import numpy as np

from deciban.core.arrays import Floats, Integers
from deciban.learn.model.findings import Overlap

REPEATS = 0.3  # the least correlation worth reporting
MOST_OVERLAPS = 200
COPY = 0.98  # columns whose weights correlate above this say the same thing


def within_class_correlation(
    weights: Sequence[Floats], codes: Sequence[Integers], label: Integers, count: Floats
) -> Floats:
    """Between the columns' weights over rows, once each class's mean is taken out."""
    # The second of two classes only mirrors the first.
    weighed = slice(1 if weights[0].shape[1] == 2 else None)
    lines = [(own - own.mean(axis=1, keepdims=True)).T[weighed] for own in weights]
    products = np.zeros((len(lines), len(lines)))
    for rows in (np.flatnonzero(label == own) for own in range(weights[0].shape[1])):
        values = [own.take(code.take(rows), 1) for own, code in zip(lines, codes, strict=True)]
        products += centred_products(np.array(values), count[rows])
    spread = np.sqrt(products.diagonal())
    spread[spread == 0] = np.inf
    return np.asarray(np.clip(products / spread / spread[:, None], -1, 1))


def centred_products(lines: Floats, weight: Floats) -> Floats:
    """Weighted sums over rows of the products of (lines, layers, rows), which are overwritten."""
    lines -= (lines @ weight / (weight.sum() or 1))[..., None]
    lines *= np.sqrt(weight)
    flat = lines.reshape(len(lines), -1)
    products: Floats = flat @ flat.T
    is_level = products.diagonal() < 1e-16 * weight.sum()  # but for rounding
    products[is_level] = products[:, is_level] = 0
    return products


def strongest_overlaps(names: Sequence[str], correlation: Floats) -> list[Overlap]:
    first, second = np.triu_indices(len(names), 1)
    values = correlation[first, second].round(9)
    order = np.argsort(-np.abs(values), kind="stable")[:MOST_OVERLAPS]
    return [
        Overlap((names[first[at]], names[second[at]]), float(values[at]))
        for at in order
        if abs(values[at]) >= REPEATS
    ]
