"""Dense blocks of the Hessian of the log-loss, summed over rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from deciban.core.arrays import Floats, Integers
from deciban.stats.logistic.basis import Design
from deciban.stats.logistic.sums import Cases, Prediction, cell_sums

ENTRIES_MULTIPLIED = 200_000
PACKED_BINS = 100

RowWeights = Callable[[Prediction], Floats]
"""Each row's curvature in each of a block's layers: (rows, layers)."""


@dataclass(frozen=True)
class DenseBlock:
    members: Integers
    """Its components, in order."""
    layers: Floats
    """(layers, members, members)"""

    def __add__(self, other: "DenseBlock") -> "DenseBlock":
        return DenseBlock(self.members, self.layers + other.layers)


def information(piece: Prediction) -> Floats:
    return piece.information[:, None]


def exact_block(cases: Cases, design: Design, weights: Floats) -> DenseBlock:
    """The whole Hessian of a model of two classes."""
    every = np.arange(design.component_starts[-1])
    pieces = (Prediction(piece, weights) for piece in cases.pieces())
    return reduce(add, (block_of([piece], design, every, information) for piece in pieces))


def block_of(
    pieces: Sequence[Prediction],
    design: Design,
    members: Integers,
    weigh: RowWeights,
    scale: Floats | None = None,
) -> DenseBlock:
    """`scale` multiplies each bin's row and column."""
    bins = np.concatenate([piece.cases.bins for piece in pieces])
    ends = members.searchsorted(design.component_starts)
    codes, bases = [], []
    for term in np.flatnonzero(np.diff(ends)).tolist():
        own = members[ends[term] : ends[term + 1]] - design.component_starts[term]
        basis = design.bases[term].matrix[:, own]
        code = np.subtract(bins[:, term], design.bin_starts[term], dtype=np.intp)
        basis = basis if scale is None else basis * scale[design.bins(term), None]
        if sparse.issparse(basis):  # all the levels that are not in the block are as one
            used = np.unique(basis.nonzero()[0])
            place = np.full(basis.shape[0], len(used))
            place[used] = np.arange(len(used))
            code, basis = place[code], np.pad(basis.tocsr()[used].toarray(), ((0, 1), (0, 0)))
        codes.append(code)
        bases.append(basis)
    return DenseBlock(members, _products(codes, bases, np.concatenate([weigh(p) for p in pieces])))


def _products(codes: list[Integers], bases: list[Floats], weights: Floats) -> Floats:
    """By whichever way is cheaper. Costs are in nanoseconds, roughly."""
    (rows, layers), width = weights.shape, sum(basis.shape[1] for basis in bases)
    by_rows = rows * width * (2 + layers * (1 + width / 33))
    bins = sum(map(len, bases))
    tables = sum(min(len(basis) / 12, 1) for basis in bases) ** 2 / 2 + len(bases)
    by_tables = tables * (15_000 + rows * (2 + layers / 2)) + layers * bins**2 * 1.5
    if by_rows < by_tables:
        return _by_rows(codes, bases, weights)
    return _by_tables(*_packed(codes, bases), weights)


def _packed(codes: list[Integers], bases: list[Floats]) -> tuple[list[Integers], list[Floats]]:
    """Neighbouring terms of few bins as one term over their grid: the same sums in fewer tables."""
    packed_codes, packed = codes[:1], bases[:1]
    for code, basis in zip(codes[1:], bases[1:], strict=True):
        if len(packed[-1]) * len(basis) > PACKED_BINS:
            packed_codes.append(code)
            packed.append(basis)
        else:
            packed_codes[-1] = packed_codes[-1] * len(basis) + code
            first, second = np.divmod(np.arange(len(packed[-1]) * len(basis)), len(basis))
            packed[-1] = np.hstack([packed[-1][first], basis[second]])
    return packed_codes, packed


def _by_rows(codes: list[Integers], bases: list[Floats], weights: Floats) -> Floats:
    """For few rows, or few components to a term: from each row's components."""
    starts = np.cumsum([0, *(basis.shape[1] for basis in bases)]).tolist()
    layers = np.zeros((weights.shape[1], starts[-1], starts[-1]))
    turned = [np.ascontiguousarray(basis.T) for basis in bases]
    step = max(ENTRIES_MULTIPLIED // starts[-1], 2048)
    for first in range(0, len(weights), step):
        roots = np.sqrt(weights[first : first + step].T)
        components = np.empty((starts[-1], roots.shape[1]))
        for basis, code, start, stop in zip(turned, codes, starts, starts[1:], strict=False):
            basis.take(code[first : first + step], 1, components[start:stop], "clip")
        for layer, root in zip(layers, roots, strict=True):
            scaled = np.multiply(components, root, out=components if len(roots) == 1 else None)
            layer += scaled @ scaled.T
    return layers


def _by_tables(codes: list[Integers], bases: list[Floats], weights: Floats) -> Floats:
    """From the cross-table of every two terms' bins."""
    starts = np.cumsum([0, *(basis.shape[1] for basis in bases)]).tolist()
    layers = np.empty((weights.shape[1], starts[-1], starts[-1]))
    for i, left in enumerate(bases):
        own = slice(starts[i], starts[i + 1])
        layers[:, own, own] = left.T * cell_sums(codes[i], weights, len(left))[:, None] @ left
        for j, right in enumerate(bases[:i]):
            table = cell_sums(codes[i] * len(right) + codes[j], weights, len(left) * len(right))
            product = left.T @ table.reshape(-1, len(left), len(right)) @ right
            layers[:, own, starts[j] : starts[j + 1]] = product
            layers[:, starts[j] : starts[j + 1], own] = product.mT
    return layers


def with_apart(block: DenseBlock, design: Design, information: Floats) -> DenseBlock:
    """With further information in some bins, which is linked to no other bin's."""
    members, layers = block.members, block.layers.copy()
    ends = members.searchsorted(design.component_starts)
    is_felt = np.add.reduceat(information, design.bin_starts[:-1]) > 0
    for term in np.flatnonzero(is_felt & (np.diff(ends) > 0)).tolist():
        own = slice(ends[term], ends[term + 1])
        basis = design.bases[term].matrix[:, members[own] - design.component_starts[term]]
        more = basis.T * information[design.bins(term)] @ basis
        layers[:, own, own] += more.toarray() if sparse.issparse(more) else more
    return DenseBlock(members, layers)
