"""Every set of results that some trials can have, and the best move at each.

A state has a digit for each trial: 0 if it is not done, else 1 plus its result. A state's value is
its chance times the least loss to be expected there, with the costs paid on the way. So the value
of doing a trial is the plain sum of the values of its results.
"""

import math
from collections.abc import Iterable
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deciban.case.decide.planning.bundles import Bundle
from deciban.case.decide.planning.induction import induct
from deciban.case.model.aim import Losses
from deciban.core.scale import Floats

Indices = NDArray[np.intp]

NUDGE = 1e-10
"""Each trial is dearer by this share of the least regret, so that a tie goes to fewer tests."""


class Moves(NamedTuple):
    """What is done at each state that a strategy can reach, nearest the start first."""

    states: Indices
    choices: Indices
    """The number of a trial, or the complement (~) of the number of an action."""


class FirstStep(NamedTuple):
    """A test to do, or else an action."""

    test: str | None
    action: str | None


class Lattice:
    def __init__(self, bundles: Iterable[Bundle], losses: Losses) -> None:
        bundles = list(bundles)
        self.losses = losses
        self.trials = [trial for bundle in bundles for trial in bundle.trials]
        self.origins = [bundle.origin for bundle in bundles for _ in bundle.trials]
        self.shape = [trial.results + 1 for trial in self.trials]
        self.strides = [math.prod(self.shape[at + 1 :]) for at in range(len(self.shape))]
        self.costs = np.array([trial.item.cost for trial in self.trials])
        # A row for each hypothesis, and a column for each state.
        start = np.ones((losses.table.shape[1], 1))
        self.chances: Floats = reduce(_outer, map(_with_undone, reversed(bundles)), start)
        self._regrets = losses.table - losses.table.min(axis=0)
        least = min(self._regrets[self._regrets > 0].tolist(), default=0)
        self._paid = self.chances * self._sums(self.costs + NUDGE * least)
        steps = [s * np.arange(1, size) for s, size in zip(self.strides, self.shape, strict=True)]
        self._steps = np.concatenate([np.zeros(0, np.intp), *steps])
        self._trial_of_step = np.repeat(np.arange(len(steps)), [*map(len, steps)])
        self._first_steps = np.cumsum([0, *map(len, steps)])[:-1]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def named(self, choice: int) -> FirstStep:
        if choice < 0:
            return FirstStep(None, self.losses.actions[~choice])
        return FirstStep(self.trials[choice].item.name, None)

    def done(self, states: Indices) -> NDArray[np.bool_]:
        """For each state, which trials have been done."""
        return states[:, None] // np.array(self.strides, np.intp) % self.shape > 0

    def best_moves(self, belief: Floats) -> Moves:
        beliefs = belief[:, None]
        values = self._values(beliefs)
        levels, states = [], np.zeros(1, np.intp)
        while states.size:
            choices = self._choices(states, values, beliefs)[:, 0]
            levels.append((states, choices))
            states = (states[:, None] + self._steps)[choices[:, None] == self._trial_of_step]
        return Moves(*map(np.concatenate, zip(*levels, strict=True)))

    def first_moves(self, beliefs: Floats) -> tuple[Indices, Floats]:
        """For a column of probabilities each: the first choice, and the least expected regret."""
        values = self._values(beliefs)
        return self._choices(np.zeros(1, np.intp), values, beliefs)[0], values[0]

    def plain_actions(self, beliefs: Floats) -> tuple[Indices, NDArray[np.bool_]]:
        """For each column: the choice with no tests, and whether certainty could repay a test."""
        regrets = self._regrets @ beliefs
        return ~regrets.argmin(axis=0), regrets.min(axis=0) > self.costs.min(initial=np.inf)

    def best_actions(self, states: Indices, belief: Floats) -> Indices:
        actions: Indices = ((self._regrets * belief) @ self.chances[:, states]).argmin(axis=0)
        return actions

    def outlay(self, moves: Moves) -> tuple[Floats, Floats]:
        """Under each hypothesis, what a strategy's actions lose and what its tests cost."""
        is_end = moves.choices < 0
        ends, actions = moves.states[is_end], ~moves.choices[is_end]
        reach = self.chances[:, ends]
        lost = (reach * self.losses.table[actions].T).sum(axis=1)
        return lost, reach @ (self.done(ends) @ self.costs)

    def _sums(self, amounts: Floats) -> Floats:
        """For each state, the sum of these over the trials done."""
        total = np.zeros(1)
        for amount, size in zip(amounts[::-1], self.shape[::-1], strict=True):
            total = np.concatenate([total, np.tile(total + amount, size - 1)])
        return total

    def _values(self, beliefs: Floats) -> Floats:
        """A row for each state, and a column for each belief."""
        stops = (self.chances.T @ (regret[:, None] * beliefs) for regret in self._regrets)
        values: Floats = reduce(np.minimum, stops)
        values += self._paid.T @ beliefs
        self._bar_shared_origins(values)
        return induct(values, self.shape)

    def _bar_shared_origins(self, values: Floats) -> None:
        by_trial = values.reshape(*self.shape, -1)
        for pair in combinations(range(len(self.trials)), 2):
            first, second = (self.origins[at] for at in pair)
            if first is not None and first is second:
                np.moveaxis(by_trial, pair, (0, 1))[1:, 1:] = np.inf

    def _choices(self, states: Indices, values: Floats, beliefs: Floats) -> Indices:
        """A row for each of these states, and a column for each belief."""
        stops = (self.chances[:, states].T * self._regrets[:, None]) @ beliefs
        actions: Indices = ~stops.argmin(axis=0)
        if not self.trials:
            return actions
        results = values.take(states[:, None] + self._steps, axis=0, mode="clip")
        tests = np.add.reduceat(results, self._first_steps, axis=1)
        tests[self.done(states)] = np.inf
        stop = stops.min(axis=0) + self._paid[:, states].T @ beliefs
        least = tests.min(axis=1)
        # Two tests that will both be done tie in either order, and rounding must not pick one.
        first = (tests <= least[:, None] * (1 + 1e-13)).argmax(axis=1)
        return np.where(least < stop * (1 - 1e-12), first, actions)


def _with_undone(bundle: Bundle) -> Floats:
    """Hypotheses by states. Not doing a trial sums over its results."""
    chances = bundle.chances
    for axis in range(len(bundle.trials)):
        chances = np.concatenate([chances.sum(axis, keepdims=True), chances], axis)
    return chances.reshape(-1, chances.shape[-1]).T


def _outer(later: Floats, earlier: Floats) -> Floats:
    joint = np.multiply(earlier[:, :, None], later[:, None, :], order="C")
    return joint.reshape(len(later), -1)
