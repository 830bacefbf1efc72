"""The best whole strategy: what to test first, what to do after each result, and when to stop."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from deciban.case.decide.decisions import MOST_NEWTON_STEPS, mix_of_rest, prior_for
from deciban.case.decide.planning.crowds import first_moves
from deciban.case.decide.planning.result_lattice import FirstStep, Lattice
from deciban.case.decide.planning.shortlist import search, stands_alone
from deciban.case.decide.planning.steps import Step, tree
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item
from deciban.core.scale import Floats, db_to_probability, probability_to_db, softmax

REACHES_DB = (0.1, 1.0, math.inf)


class Strategy:
    """What to do first, as a `test` with a `Step` for each of its `results`, or as an `action`."""

    def __init__(self, weighing: CaseBalance) -> None:
        self.weighing, self.belief = weighing, softmax(weighing.log_posterior)
        self.usable, self.left_out = split_open(weighing)
        self.lattice = search(weighing, self.usable)
        self.moves = self.lattice.best_moves(self.belief)
        self._lost, self._paid = self.lattice.outlay(self.moves)

    def __repr__(self) -> str:
        return f"<Strategy: first {self.test or self.action!r}, loss {self.expected_loss:.4g}>"

    @property
    def first_step(self) -> FirstStep:
        return self.lattice.named(int(self.moves.choices[0]))

    @property
    def test(self) -> str | None:
        return self.first_step.test

    @property
    def action(self) -> str | None:
        return self.first_step.action

    def first_steps(self, beliefs: Floats) -> list[FirstStep]:
        """What would come first at each column of probabilities, with the same tests open."""
        return [*map(self.lattice.named, first_moves(self.lattice, beliefs).tolist())]

    @property
    def results(self) -> Mapping[str, Step]:
        return self.first.results

    @cached_property
    def first(self) -> Step:
        return tree(self.lattice, self.moves, self.belief)

    @property
    def expected_loss(self) -> float:
        """With the costs of its tests."""
        return float((self._lost + self._paid) @ self.belief)

    @property
    def expected_cost(self) -> float:
        """Of its tests alone."""
        return float(self._paid @ self.belief)

    @property
    def unsearched(self) -> list[Item]:
        """Open findings that there was no room for."""
        searched = {trial.item.name for trial in self.lattice.trials}
        return [item for item in self.usable if item.name not in searched]

    @cached_property
    def exact(self) -> bool:
        """Whether no strategy does better, of those whose tests have known chances."""
        table = self.lattice.losses.table
        if_certain = (table @ self.belief).min() - table.min(axis=0) @ self.belief
        # Not even certainty would repay a test that costs more than it saves.
        is_futile = all(item.cost >= if_certain for item in self.usable)
        return is_futile or is_exhaustive(self.weighing, self.usable, self.lattice)

    @cached_property
    def prior_range(self) -> tuple[float, float] | None:
        """The priors of the first hypothesis between which no other strategy does better.

        The other hypotheses keep their proportions.
        """
        if not 0 < self.belief[0] < 1:
            return None
        low, high = (prior_for(self.weighing, self._edge(side)) for side in (-1, 1))
        return low, high

    def _edge(self, side: int) -> float:
        """A large strategy is soon beaten, and from near by the crossing takes few steps."""
        for reach_db in REACHES_DB:
            start = db_to_probability(probability_to_db(float(self.belief[0])) + side * reach_db)
            if (edge := self._crossing(start)) != start:
                break
        return edge

    def _crossing(self, chance: float) -> float:
        """A strategy's loss is a line in the chance: go to where the best rival's crosses it."""
        rest, own = np.exp(mix_of_rest(self.weighing.log_posterior)), self._lost + self._paid
        floor = self.lattice.losses.table.min(axis=0)
        low, high = sorted([chance, float(self.belief[0])])
        for _ in range(MOST_NEWTON_STEPS):
            belief: Floats = np.append(chance, (1 - chance) * rest)
            lost, paid = self.lattice.outlay(self.lattice.best_moves(belief))
            excess = own - lost - paid
            if excess @ belief <= 1e-9 * ((own - floor) @ belief) + 1e-14 * (abs(floor) @ belief):
                break
            if_rest = float(excess[1:] @ rest)
            crossing = min(max(if_rest / float((if_rest - excess[0]) or 1), low), high)
            if crossing == chance:
                break
            chance = crossing
        return chance


def split_open(weighing: CaseBalance) -> tuple[list[Item], list[Item]]:
    """The open findings whose results have known chances, and the others."""
    usable: list[Item] = []
    left_out: list[Item] = []
    for item in weighing.open:
        (left_out if weighing.chances(item) is None else usable).append(item)
    return usable, left_out


def is_exhaustive(weighing: CaseBalance, usable: Sequence[Item], lattice: Lattice) -> bool:
    """Whether the lattice holds each of these findings, with every result at its true weight."""
    is_pair = len(weighing.hypotheses) == 2
    return len(lattice.trials) == len(usable) and all(
        item.evidence.outcomes
        and not item.repeats
        and (item.temper == 1 or (is_pair and stands_alone(weighing, item)))
        for item in usable
    )
