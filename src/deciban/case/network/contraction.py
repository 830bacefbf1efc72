"""Multiplying two tables and summing variables out. Each table ends in one axis for a batch."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from deciban.case.network.graph import Scope
from deciban.core.scale import Floats

SMALL = 600
"""Below this many multiplications, arranging tables as matrices costs more than it saves."""
LARGE, LARGE_MATRICES = 1000, 100
"""From these many, in all and in each product of matrices, a batch goes a case at a time."""
MOST_TERMS = 2**20


class _Layout(NamedTuple):
    """How a table becomes a stack of matrices, once the variables that only it has are summed."""

    private: tuple[int, ...]
    axes: list[int]
    shape: list[int]

    def batch_last(self, table: Floats, add: np.ufunc) -> Floats:
        summed = add.reduce(table, self.private, keepdims=True) if self.private else table
        return summed.transpose(*self.axes, -1).reshape(*self.shape, -1)

    def batch_first(self, table: Floats) -> Floats:
        summed = table.sum(self.private, keepdims=True) if self.private else table
        return summed.transpose(-1, *self.axes).reshape(-1, *self.shape)


class Contraction:
    """`scope` lists the variables that both have, then the first's own, then the second's."""

    def __init__(self, first: Scope, second: Scope, scope: Scope, sizes: Mapping[str, int]) -> None:
        self._scopes, self._sizes = (first, second, scope), sizes
        self.variables = dict.fromkeys(first + second)
        letters = dict(zip(self.variables, ascii_letters, strict=False))
        a, b, made = ("".join(map(letters.__getitem__, names)) for names in self._scopes)
        self._formula = f"{a}Z,{b}Z->{made}Z"
        self.shape = tuple(map(sizes.__getitem__, scope))
        self.work = math.prod(map(sizes.__getitem__, letters))

    def of_chances(self, first: Floats, second: Floats) -> Floats:
        if self.work * max(first.shape[-1], second.shape[-1]) < SMALL:
            made: Floats = np.einsum(self._formula, first, second)
            return made
        batch, other_batch = first.shape[-1], second.shape[-1]
        (_, rows, inner), (_, _, columns) = (layout.shape for layout in self._layouts)
        size = rows * inner * columns
        if size >= LARGE_MATRICES and self.work >= LARGE:
            a, b = map(_Layout.batch_first, self._layouts, (first, second))
            made = (a * b if inner == 1 else a @ b).reshape(-1, *self.shape)
            return made.transpose(*range(1, made.ndim), 0)
        a, b = map(_Layout.batch_last, self._layouts, (first, second), (np.add, np.add))
        if inner == 1:
            made = a * b
        elif batch == 1:
            made = a[..., 0] @ b.reshape(len(b), inner, -1)
        elif other_batch == 1:
            made = b[:, None, :, :, 0].swapaxes(2, 3) @ a
        else:
            made = np.einsum("smkz,sknz->smnz", a, b)
        return made.reshape(*self.shape, -1)

    def of_logs(self, first: Floats, second: Floats) -> Floats:
        """The same in logs, which is slower but cannot underflow."""
        a, b = map(_Layout.batch_last, self._layouts, (first, second), (np.logaddexp,) * 2)
        batch = max(a.shape[-1], b.shape[-1])
        step = max(1, MOST_TERMS // (math.prod(self.shape) * batch))
        made = None
        for start in range(0, a.shape[2], step):
            terms = a[:, :, start : start + step, None] + b[:, None, start : start + step]
            part = np.logaddexp.reduce(terms, axis=2)
            made = part if made is None else np.logaddexp(made, part)
        return np.reshape(np.asarray(made), (*self.shape, batch))

    @cached_property
    def _layouts(self) -> list[_Layout]:
        first, second, scope = self._scopes
        shared = [name for name in scope if name in first and name in second]
        inner = [name for name in first if name in second and name not in scope]
        rows = [name for name in scope if name not in second]
        columns = [name for name in scope if name not in first]
        return [
            self._layout(first, [shared, rows, inner]),
            self._layout(second, [shared, inner, columns]),
        ]

    def _layout(self, scope: Scope, groups: Sequence[Sequence[str]]) -> _Layout:
        axes = [scope.index(name) for group in groups for name in group]
        private = tuple(at for at in range(len(scope)) if at not in axes)
        shape = [math.prod(map(self._sizes.__getitem__, group)) for group in groups]
        return _Layout(private, [*axes, *private], shape)
