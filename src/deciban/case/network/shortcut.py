"""A plan made ready for one case at a time, where the cost of each call is all that matters."""

import math
from collections.abc import Sequence

import numpy as np

from deciban.case.network.elimination import LEAST_LOG, Elimination, floor_of
from deciban.core.scale import Floats, log

MOST_TABULATED = 2**15
"""The cells of a step that is taken beforehand, for every combination of its inputs' variants."""


class Shortcut:
    """`variants` has the logs that each input of the plan can take, on its last axis.

    To choose one for an input, add its number times the stride to the slot that `places` gives.
    """

    def __init__(self, plan: Elimination, variants: Sequence[Floats]) -> None:
        tables = {**plan.constants, **dict(zip(plan.inputs, map(np.exp, variants), strict=True))}
        strides = {at: {number: 1} for number, at in enumerate(plan.inputs)}
        steps = []
        for made, first, second, contraction in plan.steps:
            a, b = tables.get(first), tables.get(second)
            cells = max(math.prod(contraction.shape), contraction.work // 16)
            if a is None or b is None or a.shape[-1] * b.shape[-1] * cells > MOST_TABULATED:
                steps.append((made, first, second, contraction.of_chances))
                continue
            count, other_count = a.shape[-1], b.shape[-1]
            tables[made] = contraction.of_chances(a.repeat(other_count, -1), np.tile(b, count))
            outer = {number: s * other_count for number, s in strides.pop(first, {}).items()}
            strides[made] = outer | strides.pop(second, {})
        self._steps, self._result = steps, plan.outputs[0]
        self._constants = dict(plan.constants)
        self._slots = [(at, np.moveaxis(tables[at], -1, 0)[..., None].copy()) for at in strides]
        self.size = len(strides)
        self.places = {
            number: (slot, stride)
            for slot, inputs in enumerate(strides.values())
            for number, stride in inputs.items()
        }
        self._is_safe = plan.floor + sum(map(floor_of, variants)) > LEAST_LOG

    def run(self, chosen: Sequence[int]) -> Floats | None:
        """The logs of the result, or None if it may have underflowed."""
        values = self._constants.copy()
        for (at, table), index in zip(self._slots, chosen, strict=True):
            values[at] = table[index]
        for made, first, second, multiply in self._steps:
            values[made] = multiply(values[first], values[second])
        chances = values[self._result].ravel()
        if min(chances.tolist()) > math.exp(LEAST_LOG):
            logs: Floats = np.log(chances)
            return logs
        return log(chances) if self._is_safe else None
