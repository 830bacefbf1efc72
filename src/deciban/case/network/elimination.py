"""Variable elimination, planned once and then run on any batch of evidence."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deciban.case.network.contraction import Contraction
from deciban.case.network.graph import Factor, Scope
from deciban.case.network.ordering import COPYING, LONG, MAX_WORK, Schedule, Tangled, best_schedule
from deciban.case.network.variants import Variants, distinct, paired
from deciban.core.arrays import Floats, Integers
from deciban.core.scale import log

LEAST_LOG = -600.0
"""No table exceeds 1, so a result above this cannot have lost anything to underflow."""
BATCH_CELLS = 2**20
WITH_RUNS = 16
"""Times as many cells, where cases come in runs: few steps then hold a table for every case."""


class Product(NamedTuple):
    made: int
    first: int
    second: int
    contraction: Contraction


Kernel = Callable[[Contraction, Floats, Floats], Floats]


class Elimination:
    """The product of `factors` and `inputs`, summed over all but `keep`.

    With `margins` it gives the same sum once for each of those scopes, keeping that too.
    """

    def __init__(
        self,
        factors: Sequence[Factor],
        inputs: Sequence[Scope],
        sizes: Mapping[str, int],
        keep: Scope,
        margins: Sequence[Scope] = (),
        most_work: int = MAX_WORK,
    ) -> None:
        ones = [(), keep[-1:], *margins]
        scopes = [*ones, *(factor.scope for factor in factors), *inputs]
        self.inputs = range(len(scopes) - len(inputs), len(scopes))
        schedule, result = best_schedule(scopes, sizes, keep, self.inputs, most_work)
        probes = range(2, len(ones))
        around = schedule.differentiate(result, 1, probes)
        self.outputs = [result, *map(around.__getitem__, probes)]
        wanted = [keep, *((*(n for n in scope if n not in keep), *keep) for scope in margins)]
        self._axes = [
            [*map(schedule.scopes[at].index, scope), len(scope)]
            for at, scope in zip(self.outputs, wanted, strict=True)
        ]
        self._shapes = [[*map(sizes.__getitem__, scope), -1] for scope in inputs]
        self.work = schedule.work
        tables = [np.zeros([*map(sizes.__getitem__, scope)]) for scope in ones]
        self._fold(schedule, [*tables, *(factor.logs for factor in factors)])

    def _fold(self, schedule: Schedule, tables: Sequence[Floats]) -> None:
        """Take the steps that no input touches, and keep the others."""
        known = {at: _Constant.of_logs(logs[..., None]) for at, logs in enumerate(tables)}
        scopes, needed = schedule.scopes, set(self.outputs)
        self.steps: list[Product] = []
        last_use = {at: step for step, merge in enumerate(schedule.merges) for at in merge[:2]}
        for step, (first, second, scope) in enumerate(schedule.merges):
            made = self.inputs.stop + step
            contraction = Contraction(scopes[first], scopes[second], scope, schedule.sizes)
            if first in known and second in known:
                known[made] = known[first].times(known[second], contraction)
            else:
                self.steps.append(Product(made, first, second, contraction))
                needed |= {first, second}
            for at in {first, second} - needed:
                if last_use[at] == step:
                    del known[at]
        self._known = {at: each for at, each in known.items() if at in needed}
        self.constants = {at: each.chances for at, each in self._known.items()}
        self.floor = sum(each.floor for each in self._known.values())
        """The log of the least that their product can be, short of 0."""
        self._last_use = {at: step.made for step in self.steps for at in step[1:3]}
        self._last_use |= dict.fromkeys(self.outputs, -1)
        self.largest = max((math.prod(step.contraction.shape) for step in self.steps), default=1)

    def check_work(self, inputs: Sequence[Variants]) -> None:
        """Refuse cases that each vary about one input, such as a ledger's, if they are too dear."""
        variants = {at: each.table.shape[-1] for at, each in zip(self.inputs, inputs, strict=True)}
        work = 0
        for made, first, second, contraction in self.steps:
            variants[made] = variants.get(first, 0) + variants.get(second, 0)
            work += (contraction.work + COPYING * math.prod(contraction.shape)) * variants[made]
            if work > MAX_WORK:
                limit = f"{MAX_WORK:,} multiplications for all the lines of a ledger"
                raise Tangled.among(contraction.variables, limit)

    def run(self, inputs: Sequence[Variants]) -> list[Floats]:
        """From logs to logs. Each output has an axis for each kept variable, then the batch."""
        room = BATCH_CELLS * (WITH_RUNS if inputs and inputs[0].ends is not None else 1)
        step, offset, scaled = max(1, room // self.largest), np.zeros(1), []
        back: slice | Integers = slice(None)
        if _cases(inputs) > step:
            inputs, back = distinct(inputs)
        for each, shape in zip(inputs, self._shapes, strict=True):
            top = np.maximum(each.table.max(axis=0), -np.finfo(float).max / 2**20)
            offset = offset + each.holding(top).spread()
            scaled.append(each.holding((each.table - top).reshape(shape)))
        parts = [
            self._exactly([each.part(start, start + step) for each in scaled])
            for start in range(0, _cases(inputs), step)
        ]
        return [
            (np.concatenate(pieces, axis=-1).transpose(axes) + offset)[..., back]
            for *pieces, axes in zip(*parts, self._axes, strict=True)
        ]

    def _exactly(self, inputs: Sequence[Variants]) -> list[Floats]:
        """In plain chances where that is safe, and otherwise in logs."""
        chances = [each.holding(np.exp(each.table)) for each in inputs]
        found = [*map(log, self._evaluate(self.constants, chances, Contraction.of_chances))]
        small = found[0] < LEAST_LOG
        if not small.any() or self.floor + sum(floor_of(each.table) for each in inputs) > LEAST_LOG:
            return found
        logs = {at: each.as_logs() for at, each in self._known.items()}
        if len(inputs) > LONG:  # So many results have surely underflowed.
            return self._evaluate(logs, inputs, Contraction.of_logs)
        support = {at: np.isfinite(table).astype(float) for at, table in logs.items()}
        flags = [each.holding(np.isfinite(each.table).astype(float)) for each in inputs]
        if not self._evaluate(support, flags, _possible)[0][small].any():
            return found
        return self._evaluate(logs, inputs, Contraction.of_logs)

    def _evaluate(
        self, constants: Mapping[int, Floats], inputs: Sequence[Variants], kernel: Kernel
    ) -> list[Floats]:
        values = {at: Variants(table) for at, table in constants.items()}
        values.update(zip(self.inputs, inputs, strict=True))
        for made, first, second, contraction in self.steps:
            values[made] = _product(values[first], values[second], contraction, kernel)
            for at in {first, second}:
                if self._last_use[at] == made:
                    del values[at]
        cases = _cases(inputs)
        tables = (values[at].spread() for at in self.outputs)
        return [np.broadcast_to(table, (*table.shape[:-1], cases)) for table in tables]


class _Constant(NamedTuple):
    chances: Floats
    floor: float
    logs: Floats | None
    """Kept only where the chances cannot hold it."""

    @classmethod
    def of_logs(cls, logs: Floats) -> "_Constant":
        floor = floor_of(logs)
        return cls(np.exp(logs), floor, logs if floor < LEAST_LOG else None)

    def as_logs(self) -> Floats:
        return log(self.chances) if self.logs is None else self.logs

    def times(self, other: "_Constant", contraction: Contraction) -> "_Constant":
        if self.floor + other.floor < LEAST_LOG:
            return self.of_logs(contraction.of_logs(self.as_logs(), other.as_logs()))
        chances = contraction.of_chances(self.chances, other.chances)
        return _Constant(chances, math.log(chances.min(where=chances > 0, initial=1)), None)


def floor_of(logs: Floats) -> float:
    return float(logs.min(where=logs > -np.inf, initial=0))


def _cases(inputs: Sequence[Variants]) -> int:
    return max((each.cases for each in inputs), default=1)


def _product(a: Variants, b: Variants, contraction: Contraction, kernel: Kernel) -> Variants:
    first, second, cases = paired(a, b, contraction.work)
    return cases.holding(kernel(contraction, first, second))


def _possible(contraction: Contraction, first: Floats, second: Floats) -> Floats:
    flags: Floats = np.sign(contraction.of_chances(first, second))
    return flags
