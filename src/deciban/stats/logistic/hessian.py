"""Dense blocks of the Hessian of the log-loss, summed over rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from deciban.core.arrays import Floats, Integers, sum_by
from deciban.stats.logistic.basis import Design
from deciban.stats.logistic.kernel import Cases, Prediction, indicators

ENTRIES_MULTIPLIED = 200_000
CELLS_AT_ONCE = 25_000
PACKED_BINS = 100
FEW_LAYERS = 2
NARROW = 120  # components
SINGLE_UP_TO = 20_000  # of information; beyond it, single precision could outweigh a prior

RowWeights = Callable[[Prediction], Floats]
"""Each row's curvature in each of a block's layers: (layers, rows)."""


@dataclass(frozen=True)
class DenseBlock:
    members: Integers
    """Its components, in order."""
    layers: Floats
    """(layers, members, members)"""

    def __add__(self, other: "DenseBlock") -> "DenseBlock":
        return DenseBlock(self.members, self.layers + other.layers)


def information(piece: Prediction) -> Floats:
    return piece.information[None]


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
    """`scale` multiplies each bin's row and column. A wide block that has one may be rough."""
    bins = np.concatenate([piece.cases.bins.T for piece in pieces], axis=1)
    ends = members.searchsorted(design.component_starts)
    codes, bases = [], []
    for term in np.flatnonzero(np.diff(ends)).tolist():
        own = members[ends[term] : ends[term + 1]] - design.component_starts[term]
        basis = design.bases[term].matrix[:, own]
        code = bins[term] - int(design.bin_starts[term])
        basis = basis if scale is None else basis * scale[design.bins(term), None]
        if sparse.issparse(basis):  # all the levels that are not in the block are as one
            used = np.unique(basis.nonzero()[0])
            place = np.full(basis.shape[0], len(used))
            place[used] = np.arange(len(used))
            code, basis = place[code], np.pad(basis.tocsr()[used].toarray(), ((0, 1), (0, 0)))
        codes.append(code)
        bases.append(basis)
    weights = np.hstack([weigh(piece) for piece in pieces])
    is_rough = scale is not None and len(members) > NARROW and weights.sum() < SINGLE_UP_TO
    precision = np.dtype(np.float32 if is_rough else np.float64)
    if _cost_by_rows(weights, len(members), precision.itemsize) < _cost_by_tables(weights, bases):
        return DenseBlock(members, _by_rows(codes, bases, weights.astype(precision)))
    return DenseBlock(members, by_tables(codes, bases, weights))


def _cost_by_rows(weights: Floats, width: int, digits: int) -> float:
    """Costs are in nanoseconds, roughly."""
    layers, rows = weights.shape
    return float(rows * width * (1 + layers * (0.5 + width / 38) * digits / 8))


def _cost_by_tables(weights: Floats, bases: list[Floats]) -> float:
    (layers, rows), bins = weights.shape, sum(map(len, bases))
    terms = sum(min(len(basis) / 12, 1) for basis in bases)
    by_term = 30_000 + (terms + 1) * rows * (0.5 + layers / 3)
    return float(terms * by_term + layers * bins**2 * 1.5)


def _packed(codes: list[Integers], bases: list[Floats]) -> tuple[list[Integers], list[Floats]]:
    """Neighbouring terms of few bins as one term over their grid: the same sums in fewer tables."""
    bases = [basis[: code.max(initial=0) + 1] for code, basis in zip(codes, bases, strict=True)]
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
    layers = np.zeros((len(weights), starts[-1], starts[-1]))
    turned = [np.ascontiguousarray(basis.T, weights.dtype) for basis in bases]
    step = max(ENTRIES_MULTIPLIED // starts[-1], 2048)
    for first in range(0, weights.shape[1], step):
        roots = np.sqrt(weights[:, first : first + step])
        components = np.empty((starts[-1], roots.shape[1]), weights.dtype)
        for basis, code, start, stop in zip(turned, codes, starts, starts[1:], strict=False):
            basis.take(code[first : first + step], 1, components[start:stop], "clip")
        for layer, root in zip(layers, roots, strict=True):
            scaled = np.multiply(components, root, out=components if len(roots) == 1 else None)
            layer += scaled @ scaled.T
    # Repeated columns round alike, so their errors add up. They must not leave the block negative.
    np.einsum("kii->ki", layers)[:] *= 1 + (64 + starts[-1]) * float(np.finfo(weights.dtype).eps)
    return layers


def by_tables(codes: list[Integers], bases: list[Floats], weights: Floats) -> Floats:
    """Sums over rows of every two components' product, from cross-tables of the terms' bins."""
    codes, bases = _packed(codes, bases)
    bins, starts = np.cumsum([(0, 0), *(basis.shape for basis in bases)], axis=0).T.tolist()
    halves = np.empty((len(weights), starts[-1], bins[-1]))  # components by bins
    tables = _cross_tables(codes, [len(basis) for basis in bases], weights)
    for i, (basis, table) in enumerate(zip(bases, tables, strict=True)):
        np.matmul(basis.T, table, out=halves[:, starts[i] : starts[i + 1], : bins[i + 1]])
    layers = np.empty((len(weights), starts[-1], starts[-1]))
    for i, basis in enumerate(bases):
        own, later = slice(starts[i], starts[i + 1]), slice(starts[i], None)
        layers[:, later, own] = product = halves[:, later, bins[i] : bins[i + 1]] @ basis
        layers[:, own, later] = product.mT
    return layers


def _cross_tables(codes: list[Integers], sizes: list[int], values: Floats) -> Iterator[Floats]:
    """`values` (layers, rows), summed by each term's bin and by those of the terms up to it.

    A term's table is (layers, its bins, their bins end to end). It is summed in runs of terms
    that are long enough to hide the overhead, and short enough to stay in the cache.
    """
    ends, is_few = np.cumsum([0, *sizes]), len(values) <= FEW_LAYERS
    run = min(CELLS_AT_ONCE // values.shape[1] + 1, len(sizes))
    values = np.tile(values, run) if is_few else np.asfortranarray(values)
    runs = []
    for first in range(0, len(sizes), run):
        starts = ends[first : first + run + 1]
        runs.append(
            (starts, np.array(codes[first : first + run]) + (starts[:-1, None] - starts[0]))
        )
    for term, size in enumerate(sizes):
        table = np.empty((len(values), size, ends[term + 1]))
        for at, (starts, bins) in enumerate(runs[: term // run + 1]):
            bins = bins[: term + 1 - at * run]
            width = starts[len(bins)] - starts[0]
            cells = bins + np.multiply(codes[term], width, dtype=np.intp)
            if is_few:
                sums = [sum_by(cells.ravel(), own[: cells.size], size * width) for own in values]
            else:
                sums = (indicators(cells.T, size * width).T @ values.T).T
            for layer, own in zip(table, sums, strict=True):
                layer[:, starts[0] : starts[0] + width] = own.reshape(size, width)
        yield table


def with_apart(block: DenseBlock, design: Design, information: Floats) -> DenseBlock:
    """With further information in some bins, which is linked to no other bin's."""
    if not information.any():
        return block
    members, layers = block.members, block.layers.copy()
    ends = members.searchsorted(design.component_starts)
    is_felt = np.add.reduceat(information, design.bin_starts[:-1]) > 0
    for term in np.flatnonzero(is_felt & (np.diff(ends) > 0)).tolist():
        own = slice(ends[term], ends[term + 1])
        basis = design.bases[term].matrix[:, members[own] - design.component_starts[term]]
        more = basis.T * information[design.bins(term)] @ basis
        layers[:, own, own] += more.toarray() if sparse.issparse(more) else more
    return DenseBlock(members, layers)
