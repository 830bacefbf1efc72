"""The prior on a term's weights, written as a basis of components with independent priors.

A number's weights are a trend in value, a trend in rank and a random-walk smooth (Wood,
*Generalized Additive Models*, 2017, section 5.8); a category's are shrunk towards their mean.
Each such part is scaled to unit variance over rows and has one prior variance.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from deciban.core.arrays import Floats, Integers

DENSE_LEVELS = 400
WIDEST_SPREAD = 6.0  # of a bin's prior, in typical ones
TRIAL_VARIANCES = np.geomspace(1e-4, 100, 28)


class Shape(IntEnum):
    """What a part describes. Parts of one shape pool their prior variances."""

    INTERCEPT = 0
    VALUE = 1
    RANK = 2
    SMOOTH = 3
    LEVEL = 4
    APART = 5  # blanks and special codes of a number
    PAIR = 6


@dataclass(frozen=True)
class Basis:
    """One term: its weights by bin are `matrix @ coefficients`."""

    matrix: Any  # (bins, components), sparse for a category of very many levels
    shapes: Integers  # of each component
    ordered: int = 0  # how many of the first bins are ranges
    direction: int = 0  # +1 or −1 holds those monotone
    copies: int = 1  # how many columns say the same as this one
    surplus: float = 1.0  # how many times more the rows say of this term than their counts do
    variance: float | None = None  # of the prior, where it is not to be estimated

    def among(self, copies: int) -> "Basis":
        """As one of several copies, which together then have the prior of a single column."""
        return (
            replace(self, matrix=self.matrix / copies**0.5, copies=copies) if copies > 1 else self
        )


INTERCEPT = Basis(np.ones((1, 1)), np.array([Shape.INTERCEPT]))


@dataclass(frozen=True)
class Design:
    """All terms end to end, the intercept first."""

    bases: tuple[Basis, ...]

    @cached_property
    def bin_starts(self) -> Integers:
        return np.cumsum([0, *(basis.matrix.shape[0] for basis in self.bases)])

    @cached_property
    def component_starts(self) -> Integers:
        return np.cumsum([0, *(basis.matrix.shape[1] for basis in self.bases)])

    @cached_property
    def matrix(self) -> Any:
        return self._by_term([basis.matrix for basis in self.bases])

    @cached_property
    def turned(self) -> Any:
        return self.matrix.T

    @cached_property
    def squares(self) -> Any:
        """Takes the information in each bin to that of each component."""
        return self.turned.power(2)

    @cached_property
    def term_of(self) -> Integers:
        """For each component."""
        return np.repeat(np.arange(len(self.bases)), np.diff(self.component_starts))

    @cached_property
    def parts(self) -> tuple[Integers, Integers, Integers]:
        """The term and the shape of each part, and the part of each component."""
        shapes = np.concatenate([basis.shapes for basis in self.bases])
        parts, part = np.unique(self.term_of * len(Shape) + shapes, return_inverse=True)
        return parts // len(Shape), parts % len(Shape), part

    def _by_term(self, blocks: list[Any]) -> Any:
        """DenseBlock-diagonal. SciPy's `block_diag` takes longer than a step of a small fit."""
        parts = []
        for block, start in zip(blocks, self.component_starts.tolist(), strict=False):
            if sparse.issparse(block):
                rows = block.tocsr()
                own = rows.data, rows.indices + start, np.diff(rows.indptr)
            else:
                height, width = block.shape
                own = block.ravel(), np.arange(block.size) % (width or 1) + start, [width] * height
            parts.append(own)
        entries, columns, widths = map(np.concatenate, zip(*parts, strict=True))
        starts = np.append(0, np.cumsum(widths)).astype(int)
        shape = len(starts) - 1, self.component_starts[-1]
        return sparse.csr_array((entries, columns, starts), shape)

    @cached_property
    def rises(self) -> Any:
        """Sparse: a row for each step between bins that must not fall, over all components."""
        return self._by_term([
            basis.direction * np.diff(basis.matrix[: basis.ordered], axis=0)
            if basis.direction
            else np.empty((0, 0))
            for basis in self.bases
        ])  # fmt: skip

    @cached_property
    def is_constrained(self) -> bool:
        return any(own.direction and own.ordered > 1 and len(own.shapes) for own in self.bases)

    def bins(self, term: int) -> slice:
        return slice(self.bin_starts[term], self.bin_starts[term + 1])

    def components(self, term: int) -> slice:
        return slice(self.component_starts[term], self.component_starts[term + 1])


def smooth_components(curves: int, cases: float) -> int:
    """As many as the cases can determine, and fewer where there are very many curves to fit."""
    return max(8, min(1000 // max(curves, 1), max(16, round(cases / 400))))


def number_basis(counts: Floats, typical: Floats, smooth: int, direction: int = 0) -> Basis:
    """For bins whose first `len(typical)` are ranges with those typical values."""
    ranges = len(typical)
    parts = ordered_parts(counts[:ranges], typical, smooth)
    apart = ranges + np.flatnonzero(counts[ranges:])
    if len(apart) and np.count_nonzero(counts) > 1:
        parts[Shape.APART] = centred(np.eye(len(counts))[:, apart], counts)
    shapes = np.array([shape for shape, part in parts.items() for _ in range(part.shape[1])], int)
    matrix = np.zeros((len(counts), len(shapes)))
    for shape, part in parts.items():
        matrix[: len(part), shapes == int(shape)] = part
    return Basis(matrix, shapes, ranges, direction)


def ordered_parts(counts: Floats, typical: Floats, smooth: int) -> dict[Shape, Floats]:
    filled = np.count_nonzero(counts)
    if filled < 2:
        return {}
    rank = np.cumsum(counts) - counts / 2
    value = typical / (np.abs(typical).max() or 1)  # squares of huge values would overflow
    if np.ptp(value[counts > 0]) < 1e-12:
        value = rank
    parts = {Shape.VALUE: unit(centred(value[:, None], counts), counts)}
    if filled > 2:
        parts[Shape.RANK] = unit(centred(rank[:, None], counts), counts)
        parts[Shape.SMOOTH] = _smooth(tuple(counts.tolist()), smooth)
    return parts


@lru_cache(maxsize=1)
def _smooth(sizes: tuple[float, ...], most: int) -> Floats:
    """Columns without ties or blanks have the same counts, and a wide table has runs of them."""
    counts = np.array(sizes)
    columns = unit(principal(random_walk(counts), counts)[:, :most], counts)
    columns.flags.writeable = False
    return columns


def random_walk(counts: Floats) -> Floats:
    """A step between each bin and the next."""
    return centred(np.tri(len(counts), len(counts) - 1, -1), counts)


def level_basis(counts: Floats) -> Basis:
    filled = np.flatnonzero(counts)
    if len(filled) < 2:
        return Basis(np.empty((len(counts), 0)), np.empty(0, int))
    if len(filled) <= DENSE_LEVELS:
        matrix = centred(np.arange(len(counts))[:, None] == filled, counts)
    else:
        matrix = sparse.eye_array(len(counts), format="csc")[:, filled]
    return Basis(matrix, np.full(len(filled), Shape.LEVEL))


def stacked(matrices: list[Floats]) -> Floats:
    """As one array, each filled out with zeros to the size of the largest."""
    stack = np.zeros((len(matrices), *np.max([own.shape for own in matrices], axis=0, initial=0)))
    for layer, own in zip(stack, matrices, strict=True):
        layer[: own.shape[0], : own.shape[1]] = own
    return stack


def centred(columns: Floats, counts: Floats) -> Floats:
    return np.asarray(columns - counts @ columns / counts.sum())


def unit(columns: Floats, counts: Floats) -> Floats:
    """Scaled so that the columns' variances over rows add up to 1, within `bounded`."""
    return bounded(columns / np.sqrt((counts @ columns**2).sum() / counts.sum()))


def bounded(columns: Floats) -> Floats:
    """Unit variance alone would let a rare flag or an outlier take any weight at all."""
    return np.asarray(columns / max(1, np.vecdot(columns, columns).max() ** 0.5 / WIDEST_SPREAD))


def principal(columns: Floats, counts: Floats) -> Floats:
    """The same prior on components that are uncorrelated over rows, the largest first."""
    variance, rotation = np.linalg.eigh(columns.T * counts @ columns)
    return np.asarray((columns @ rotation[:, variance > 1e-10 * variance.max(initial=0)])[:, ::-1])


def variance_gains(curvature: Floats, squares: Floats, contrasts: int = 1) -> Floats:
    """The log marginal likelihood that uncorrelated components gain at each trial variance.

    `squares` are their squared gradients at zero, summed over contrasts. Arrays are
    (..., components), and the result is (..., variances).
    """
    spread = 1 + TRIAL_VARIANCES[:, None] * np.maximum(curvature, 0)[..., None, :]
    fitted = np.vecdot(squares[..., None, :], 1 / spread) * TRIAL_VARIANCES
    return np.asarray((fitted - contrasts * np.log(spread).sum(axis=-1)) / 2)
