"""From decoded values to the bins that the kernel sums over."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from deciban.core.arrays import Integers
from deciban.learn.fit.prepare.decoder import Decoded
from deciban.learn.fit.problem.holdout import Split
from deciban.learn.fit.repeats.weighting import Weighting
from deciban.learn.model.bins import Bins, PairGrid
from deciban.stats.logistic.kernel import Cases


@dataclass(frozen=True)
class Encoder:
    bins: Mapping[str, Bins]
    classes: Mapping[str, int]
    split: Split
    weighting: Weighting
    grids: Sequence[PairGrid] = ()

    @cached_property
    def _starts(self) -> list[int]:
        terms: list[Bins | PairGrid] = [*self.bins.values(), *self.grids]
        return list(accumulate((term.size + 1 for term in terms), initial=1))

    def table(self, codes: Sequence[Integers]) -> Integers:
        """A row's bin in each term, numbered across all terms, from its columns' codes."""
        codes = [*codes, *(grid.codes(codes) for grid in self.grids)]
        table = np.zeros((len(codes) + 1, len(codes[0])), np.min_scalar_type(self._starts[-1]))
        for row, code, start in zip(table[1:], codes, self._starts, strict=False):
            np.add(code, start, out=row, dtype=table.dtype, casting="unsafe")
        return np.ascontiguousarray(table.T)

    def recoded(self, cases: Cases) -> Cases:
        """Cases from an encoder of the same columns and only the first of these pairs."""
        if cases.bins.shape[1] == len(self._starts):
            return cases
        columns = np.ascontiguousarray(cases.bins.T[1 : len(self.bins) + 1])
        codes = [column - start for column, start in zip(columns, self._starts, strict=False)]
        return replace(cases, bins=self.table(codes))

    def __call__(self, decoded: Decoded) -> Cases:
        by_level = [self.classes.get(level or "", 0) for level in decoded.label.levels]
        label = np.array(by_level, np.uint8).take(decoded.label.codes)
        count = self.weighting.counts(decoded)
        lot = self.split.lots(decoded.values, decoded.aside, decoded.draws())
        bins = self.table([own.codes(decoded.values[name]) for name, own in self.bins.items()])
        return Cases(bins, label, count, self.split.held(lot, label, count))
