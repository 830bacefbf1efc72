"""Laplace's approximation: a normal whose precision is the Hessian plus the prior's.

Solves are by conjugate gradients, with the Hessian's blocks as the preconditioner (Nocedal and
Wright, *Numerical Optimization*, 2006, section 7.1).
"""

from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import lapack

from deciban.core.arrays import Floats, Integers
from deciban.stats.logistic.curvature import MOST_DENSE, Curvature, leading
from deciban.stats.logistic.hessian import DenseBlock
from deciban.stats.logistic.kernel import Prediction, contrasts

MOST_PRODUCTS = 60
FELT = 0.1  # the least that the data say of a component for its links to widen an interval
MOST_FELT = 500  # further components must be strong
STRONG = 3.0
INVERTED_AT_ONCE = 64


class Posterior:
    def __init__(self, curvature: Curvature, precision: Floats, stiffness: Any = None) -> None:
        """`stiffness` is a further sparse precision within terms, for a single contrast."""
        self.curvature, self.precision, self.stiffness = curvature, precision, stiffness
        self._factors: list[list[Floats]] = []
        self._diagonal = curvature.diagonal + precision
        count = curvature.contrasts
        self._to_layers = np.ones((1, 1)) if count == 1 else np.sqrt(2) * contrasts(count + 1)

    @property
    def factors(self) -> list[list[Floats]]:
        """Of each layer of each block, made on first use."""
        self._factors = self._factors or [self._factored(own) for own in self.curvature.blocks]
        return self._factors

    def _factored(self, block: DenseBlock) -> list[Floats]:
        members, layers = block.members, block.layers
        if self.stiffness is not None:
            layers = layers + self.stiffness[members][:, members].toarray()
        return [_factor(layer, self.precision[members]) for layer in layers]

    def determined(self) -> Floats:
        """How far the data rather than the prior set each component: its degrees of freedom."""
        variances = 1 / self._diagonal
        for factors, block in zip(self.factors, self.curvature.blocks, strict=True):
            roots = map(_inverse, factors)
            variances[:, block.members] = [np.einsum("ij,ij->j", root, root) for root in roots]
        by_layer = np.clip(1 - variances * self.precision, 0, 1)
        # Adding a constant to every class changes nothing, which takes one degree away.
        return by_layer[0] if len(by_layer) == 1 else (1 - self.curvature.class_shares) @ by_layer

    def solve(self, right: Floats, within: float = 0.01) -> Floats:
        return self.solve_nearly(right, within)[0]

    def solve_nearly(self, right: Floats, within: float) -> tuple[Floats, Floats]:
        """A solution that lacks the share `within` of its gain, and what it leaves of `right`."""
        if self.curvature.dense:
            return self._precondition(right), np.zeros(right.shape)
        solution, residual = np.zeros(right.shape), right
        direction = self._precondition(residual)
        left = np.vdot(residual, direction)
        enough = within * left
        for _ in range(MOST_PRODUCTS):
            if left <= enough:
                break
            response = self.times(direction)
            length = left / np.vdot(direction, response)
            solution, residual = solution + length * direction, residual - length * response
            steepest = self._precondition(residual)
            left, before = np.vdot(residual, steepest), left
            direction = steepest + left / before * direction
        return solution, residual

    def times(self, coefficients: Floats) -> Floats:
        product = self.curvature.times(coefficients) + self.precision[:, None] * coefficients
        return product if self.stiffness is None else product + self.stiffness @ coefficients

    def _precondition(self, right: Floats) -> Floats:
        layered = self._to_layers @ right.T
        solution = layered / self._diagonal
        for factors, block in zip(self.factors, self.curvature.blocks, strict=True):
            both = zip(factors, layered[:, block.members], strict=True)
            solution[:, block.members] = [lapack.dpotrs(factor.T, own)[0] for factor, own in both]
        return np.asarray(solution.T @ self._to_layers)


class Spread:
    """The posterior covariance of the components of one class's weights against another's.

    Columns that repeat each other are in one block wherever they stand in the table.
    """

    def __init__(self, posterior: Posterior, label: int, reference: int) -> None:
        curvature, precision = posterior.curvature, posterior.precision
        weigh = partial(_between, label=label, reference=reference)
        diagonal = curvature.diagonal_of(weigh)[0]
        self.design, self.members = curvature.design, curvature.blocks[0].members
        factor = posterior.factors[0][0]
        if not curvature.dense:
            strength = diagonal / precision
            # It would not help to hold a few of the levels of a category that has thousands.
            fits = np.diff(self.design.component_starts)[self.design.term_of] <= MOST_DENSE
            self.members = np.union1d(
                leading(strength, FELT, MOST_FELT), leading(strength * fits, STRONG, MOST_DENSE)
            )
            layer = curvature.block(self.members, weigh).layers[0]
            factor = _factor(layer, precision[self.members])
        self.root = _inverse(factor)
        self.apart = 1 / (diagonal + precision)
        self.apart[self.members] = 0

    def of(self, term: int) -> tuple[Integers, Floats, Floats]:
        """A term's components in the block, their covariance, and the variances of its others."""
        span = self.design.components(term)
        own = slice(*self.members.searchsorted([span.start, span.stop]))
        root = self.root[:, own]
        return self.members[own] - span.start, root.T @ root, self.apart[span]


def _between(piece: Prediction, label: int, reference: int) -> Floats:
    """Each row's curvature, given that it is of one of two classes."""
    first, second = piece.probability[[label, reference]]
    return np.asarray(first * second / (first + second + 1e-300) * piece.cases.count)[None]


def _factor(hessian: Floats, precision: Floats) -> Floats:
    """Cholesky's, of `hessian + diag(precision)`."""
    matrix = hessian.copy()
    # Repeated columns make the Hessian singular, and at huge counts rounding outweighs the prior.
    np.fill_diagonal(matrix, hessian.diagonal() * (1 + 1e-11) + precision)
    return np.asarray(np.linalg.cholesky(matrix))


def _inverse(factor: Floats) -> Floats:
    """By halves. SciPy's LAPACK, unlike NumPy's products, would make the other threads wait."""
    if len(factor) <= INVERTED_AT_ONCE:
        return np.asarray(lapack.dtrtri(factor.T)[0].T)
    half, inverse = len(factor) // 2, np.zeros(factor.shape)
    inverse[:half, :half] = first = _inverse(factor[:half, :half])
    inverse[half:, half:] = second = _inverse(factor[half:, half:])
    inverse[half:, :half] = -second @ (factor[half:, :half] @ first)
    return inverse
