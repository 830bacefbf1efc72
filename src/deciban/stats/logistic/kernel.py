"""The kernel: everything the fit learns from rows is a sum grouped by bin.

Each function takes one batch of encoded cases and returns something that adds up across
batches, so memory, files and Spark all feed the same code.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, reduce
from operator import add
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from scipy import sparse

from deciban.core.arrays import Floats, Integers

T = TypeVar("T")

ENTRIES_AT_ONCE = 400_000  # keeps a piece's indicator matrix in the processor's cache
SUREST = 300.0  # nats; the odds of two classes then still have a finite ratio
_ONES = np.ones(ENTRIES_AT_ONCE)


@dataclass(frozen=True)
class Cases:
    """Encoded rows. Bins are numbered across all terms, the intercept's single bin first."""

    bins: Integers  # (rows, terms)
    label: Integers
    count: Floats
    held: Floats  # how much of the count is held out
    _matrices: dict[int, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: Any) -> "Cases":
        return Cases(self.bins[rows], self.label[rows], self.count[rows], self.held[rows])

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.bins, self.label, self.count, self.held))

    def counted(self, count: Floats) -> "Cases":
        return Cases(self.bins, self.label, count, self.held)

    def training(self) -> "Cases":
        return self.counted(self.count - self.held)

    def total(self, function: Callable[["Cases"], T]) -> T:
        """As a `Summable` of one batch."""
        return function(self)

    def pieces(self) -> list["Cases"]:
        rows = min(ENTRIES_AT_ONCE // self.bins.shape[1], 32_768)
        return [self[start : start + rows] for start in range(0, max(len(self), 1), rows)]

    def indicators(self, size: int) -> tuple[Any, Any]:
        """Those of the bins, and their transpose."""
        if size not in self._matrices:
            matrix = indicators(self.bins, size)
            self._matrices[size] = matrix, matrix.T
        found: tuple[Any, Any] = self._matrices[size]
        return found


def indicators(bins: Integers, size: int) -> Any:
    """A sparse (rows, size) matrix with a one for each of a row's bins."""
    columns = bins.astype(np.int32, order="C").ravel()
    starts = np.arange(0, len(columns) + 1, bins.shape[1], dtype=np.int32)
    entries = _ONES[: len(columns)] if len(columns) <= len(_ONES) else np.ones(len(columns))
    return sparse.csr_array((entries, columns, starts), shape=(len(bins), size))


class Summable(Protocol):
    """Batches of cases that can be passed over again and again, wherever they are kept."""

    def total(self, function: Callable[[Cases], T]) -> T: ...


@dataclass(frozen=True)
class Totals:
    """Sums over a batch, which add to those of another field by field."""

    def __add__(self, other: Self) -> Self:
        names = (own.name for own in fields(self))
        return type(self)(*(getattr(self, name) + getattr(other, name) for name in names))


@dataclass(frozen=True)
class Sums(Totals):
    """The log-loss at some weights, and its first two derivatives by bin."""

    loss: float
    residual: Floats  # (bins, contrasts): observed minus expected
    information: Floats  # (bins,): the Hessian's diagonal, averaged over contrasts


@cache
def contrasts(classes: int) -> Floats:
    """Helmert contrasts, (classes, classes − 1), scaled so any two classes are 1 apart.

    One prior on every contrast then treats all classes alike, and for two classes the single
    contrast is the log-odds.
    """
    rank = np.arange(1, classes)
    helmert = np.eye(classes, classes - 1, -1) * rank - np.triu(np.ones((classes, classes - 1)))
    return np.asarray(helmert / np.sqrt(2 * rank * (rank + 1)))


class Prediction:
    """Class probabilities of some cases under weights of shape (bins, contrasts), in nats.

    Nothing here is a `cached_property`, whose lock in Python 3.11 would make threads take turns.
    """

    def __init__(self, cases: Cases, weights: Floats) -> None:
        self.cases, self.contrasts = cases, contrasts(weights.shape[1] + 1)
        self.matrix, self.by_bin = cases.indicators(len(weights))
        self._against_first = self.contrasts[1:] - self.contrasts[0]
        chance = np.ones((len(self.contrasts), len(cases)))
        np.exp(self._scores(weights).clip(-SUREST, SUREST), out=chance[1:])
        self.probability: Floats = np.divide(chance, chance.sum(axis=0), out=chance)
        """(classes, rows)"""
        if len(chance) == 2:
            spread = chance[0] * chance[1]
        else:
            spread = np.maximum(1 - np.einsum("kr,kr->r", chance, chance), 0) / (
                2 * len(chance) - 2
            )
        self.information: Floats = spread * cases.count
        """Each row's curvature, averaged over contrasts."""

    def _scores(self, weights: Floats) -> Floats:
        """Of each other class against the first: (classes − 1, rows)."""
        return np.ascontiguousarray((self.matrix @ (weights @ self._against_first.T)).T)

    def _summed(self, by_class: Floats) -> Floats:
        """From every class but the first, which balances them in each row, to (bins, contrasts)."""
        return np.asarray(self.by_bin @ by_class.T @ self._against_first)

    def _residual(self) -> Floats:
        """Observed less expected cases of every class but the first."""
        is_true = self.cases.label == np.arange(1, len(self.contrasts), dtype=np.uint8)[:, None]
        residual: Floats = is_true - self.probability[1:]
        return np.multiply(residual, self.cases.count, out=residual)

    def residual(self) -> Floats:
        """(contrasts, rows)"""
        return np.asarray(np.dot(self._against_first.T, self._residual()))

    def surprise(self) -> Floats:
        """Each row's log-loss."""
        true = self.cases.label.astype(np.intp) * len(self.cases) + np.arange(len(self.cases))
        return -np.log(self.probability.take(true))

    def response(self, change: Floats) -> Floats:
        """The Hessian over bins, times a change of the weights."""
        scores = self._scores(change)
        if len(scores) == 1:
            return self._summed(scores * self.information)
        scores -= np.einsum("kr,kr->r", self.probability[1:], scores)
        scores *= self.probability[1:]
        return self._summed(np.multiply(scores, self.cases.count, out=scores))

    def sums(self) -> Sums:
        loss = float(self.surprise() @ self.cases.count)
        return Sums(loss, self._summed(self._residual()), self.by_bin @ self.information)


def predictions(pieces: Sequence[Cases], weights: Floats) -> list[Prediction]:
    return [Prediction(piece, weights) for piece in pieces]


def summed(predicted: Iterable[Prediction]) -> Sums:
    return reduce(add, (piece.sums() for piece in predicted))


def grouped_sums(cases: Cases, weights: Floats) -> Sums:
    return summed(Prediction(piece, weights) for piece in cases.pieces())


def class_counts(cases: Cases, weights: Floats) -> Floats:
    """How many cases of each class fall in each bin of these weights: (bins, classes)."""
    size, one_hot = len(weights), np.eye(weights.shape[1] + 1)
    counts = np.zeros((size, len(one_hot)))
    for piece in cases.pieces():
        counts += piece.indicators(size)[1] @ (one_hot.take(piece.label, 0) * piece.count[:, None])
    return counts
