"""What the rules for one stated hypothesis against another share."""

import numpy as np

from deciban.core.arrays import Flags
from deciban.core.scale import Floats
from deciban.sequential.exact.walk import RandomWalk
from deciban.sequential.families.family import Family, too_close
from deciban.sequential.inputs import H1
from deciban.sequential.plan.rule import Rule
from deciban.sequential.processes.process import Course, Rows, SummedProcess

WHOLE = 1e-9
"""An exposure this near a whole number has reached it."""


class StatedRule(Rule):
    process: SummedProcess

    def __init__(self, family: Family) -> None:
        super().__init__(family)
        self.walk = stated_walk(family)
        self.per_total = self.walk.per_total(self.process.origin)

    def follow(self, totals: Floats, rows: Rows) -> Course:
        running = self.process.add(totals, rows)
        return Course(running[0], self.weight(running), lambda at: running[:, at])

    def weight(self, totals: Floats) -> Floats:
        weights: Floats = self.per_total[0] * totals[0]
        for factor, total in zip(self.per_total[1:], totals[1:], strict=False):
            weights = weights + factor * total
        return weights

    def step(self, value: float) -> float:
        """The weight of one observation."""
        if self.terms.categories:
            return self.per_total[int(value) + 1]
        return self.per_total[0] + self.per_total[1] * (value - self.process.origin)

    def direction(self, totals: Floats) -> str:
        return "above" if self.walk.h1 > self.walk.h0 else "below"


def stated_walk(family: Family) -> RandomWalk:
    walk = family.walk()
    pace = walk.moments(walk.h1)[0] - walk.moments(walk.h0)[0]
    if pace > 1e15:
        raise H1.error("h0 and h1 are too far apart to need a test")
    if pace < 1e-13:
        raise too_close()
    return walk


def completes_a_unit(before: float, n: Floats) -> Flags:
    """Which rows take the exposure to or past a whole number, where the plan expects a look."""
    return np.asarray(np.diff(np.floor(np.append(before, n) + WHOLE)) > 0)
