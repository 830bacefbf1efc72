"""Which columns repeat each other."""

from collections.abc import Sequence
from itertools import pairwise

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
    products = np.zeros((len(weights), len(weights)))
    symmetric = [(own - own.mean(axis=1, keepdims=True)).T for own in weights]
    classes = len(symmetric[0])
    order = np.argsort(label, kind="stable")
    order = order[count[order] > 0]
    codes, count = [code.take(order) for code in codes], count[order]
    ends = np.cumsum([0, *np.bincount(label[order])]).tolist()
    for rows in (slice(start, stop) for start, stop in pairwise(ends) if stop > start):
        # The second of two classes only mirrors the first.
        weighed = slice(1 if classes == 2 else classes)
        values = np.array(
            [w[weighed].take(c[rows], 1) for w, c in zip(symmetric, codes, strict=True)]
        )
        values -= (values @ count[rows] / count[rows].sum())[..., None]
        values *= np.sqrt(count[rows])
        flat = values.reshape(len(values), -1)
        products += flat @ flat.T
    spread = np.sqrt(products.diagonal())
    spread[spread < 1e-9 * np.sqrt(count.sum())] = np.inf
    return np.asarray(np.clip(products / spread / spread[:, None], -1, 1))


def strongest_overlaps(names: Sequence[str], correlation: Floats) -> list[Overlap]:
    first, second = np.triu_indices(len(names), 1)
    values = correlation[first, second].round(9)
    order = np.argsort(-np.abs(values), kind="stable")[:MOST_OVERLAPS]
    return [
        Overlap((names[first[at]], names[second[at]]), float(values[at]))
        for at in order
        if abs(values[at]) >= REPEATS
    ]
