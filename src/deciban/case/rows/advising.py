"""Each row's next step under its own best strategy: a test, or else an action."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from deciban.case.decide.planning.crowds import first_moves
from deciban.case.decide.planning.result_lattice import FirstStep, Lattice
from deciban.case.decide.planning.shortlist import search
from deciban.case.decide.planning.strategy import is_exhaustive, split_open
from deciban.case.model.balance import CaseBalance
from deciban.case.model.checked import CaseModel
from deciban.case.model.prior import Prior
from deciban.case.model.sources import patterns
from deciban.case.rows.weighed import Weighed
from deciban.core.arrays import Floats, Integers

MOST_KEPT = 12_000_000
"""Chances, over all the lattices that are kept for later batches."""


class Steps:
    def __init__(self, model: CaseModel) -> None:
        self._model = replace(model, prior=Prior.exact(np.zeros(len(model.hypotheses))))
        self._lattices: dict[Hashable, tuple[Lattice, bool]] = {}
        self._kept = 0
        actions = model.losses.actions if model.losses else ()
        self.choices = [FirstStep(name, None) for name in model.items]
        self.choices += [FirstStep(None, action) for action in reversed(actions)]
        """Every test, then every action from the last, so that ~action finds its own."""
        self._numbers = {name: at for at, name in enumerate(model.items)}
        self.inexact_rows = 0
        self.left_out: dict[str, None] = {}

    def choose(self, weighed: Weighed, beliefs: Floats) -> Integers:
        """For each row, a place in `choices`."""
        keys = self._keys(weighed)
        chosen = np.zeros(weighed.rows, np.intp)
        for rows in _alike([codes for _, codes in keys.values()], weighed.rows):
            row = int(rows[0])
            key = tuple(known[codes[row]] for known, codes in keys.values())
            lattice, is_exact = self._lattices.get(key) or self._lattice(key, weighed, row)
            moves = first_moves(lattice, beliefs[:, rows])
            tests = np.array([*(self._numbers[trial.item.name] for trial in lattice.trials), 0])
            chosen[rows] = np.where(moves < 0, len(self.choices) + moves, tests[moves.clip(0)])
            self.inexact_rows += 0 if is_exact else len(rows)
        return chosen

    def _keys(self, weighed: Weighed) -> dict[str, tuple[list[Hashable], Integers]]:
        """What rows must share: the tests done, and the results that an open one depends on."""
        keys: dict[str, tuple[list[Hashable], Integers]] = {}
        for source in self._model.sources:
            if not any(item.name in weighed.columns for item in source.members):
                continue
            columns = source.columns(weighed.columns, weighed.rows)
            done = [np.array([*map(bool, seen)])[codes] for seen, codes in columns]
            is_open = np.zeros(weighed.rows, bool)
            for item, is_done in zip(source.members, done, strict=True):
                if item.evidence.takes_result and not (item.omitted or item.is_event):
                    is_open |= ~is_done | item.repeats
            matters = is_open & (len(source.members) > 1)
            for item, (seen, codes), is_done in zip(source.members, columns, done, strict=True):
                if item.name in weighed.columns:
                    known: list[Hashable] = [False, True, *(seen if matters.any() else ())]
                    keys[item.name] = known, np.where(matters & is_done, codes + 2, is_done)
        return keys

    def _lattice(self, key: Hashable, weighed: Weighed, row: int) -> tuple[Lattice, bool]:
        weighing = CaseBalance(self._model, weighed.log_posterior[:, row], {}, weighed.seen(row))
        usable, left_out = split_open(weighing)
        lattice = search(weighing, usable)
        found = lattice, is_exhaustive(weighing, usable, lattice)
        self.left_out |= dict.fromkeys(item.name for item in left_out)
        self._kept += lattice.chances.size + 1000
        if self._kept <= MOST_KEPT:
            self._lattices[key] = found
        return found


def _alike(keys: Sequence[Integers], rows: int) -> Iterator[Integers]:
    """The rows of each distinct combination of these codes."""
    first_rows, which = patterns(keys, rows)
    order = np.argsort(which.astype(np.min_scalar_type(len(first_rows))), kind="stable")
    return iter(np.split(order, np.bincount(which).cumsum()[:-1]))
