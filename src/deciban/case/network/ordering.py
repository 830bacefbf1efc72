"""The order in which to multiply tables and sum variables out, so that no table grows large."""

import heapq
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from deciban.case.network.graph import Scope
from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError
from deciban.core.names import list_names

MAX_CELLS = 2**25
"""In any one table that is made."""
MAX_WORK = 2**34
"""Multiplications: for one set of results, and for all those that a ledger weighs."""
MAX_AXES = 25
MOST_PARTNERS = 8
COPYING = 8
"""What it costs to make a cell and arrange it for the next step, in multiplications."""
WORTH_ANOTHER_TRY = 2**16
LONG, SMALL_LINK = 100, 16
"""Inputs past which runs of variables are halved, and the most cells at which one may be cut."""
BALANCES = (0.0, 1.0, math.inf)
"""How much the size of a table counts beside the links that it adds, in each order tried."""


class Tangled(DecibanError):
    @classmethod
    def among(cls, scope: Collection[str], limit: str) -> "Tangled":
        names = dict.fromkeys(fmt.named(name.partition("\n")[0]) for name in sorted(scope))
        return cls(
            f"the network is too tangled: {list_names(names, 8)} must all be held together, "
            f"which is over the limit of {limit}",
            hint="remove some of the links between them, or give them fewer states",
        )


class Merge(NamedTuple):
    """Multiply two tables, and sum out whatever is not in `scope`."""

    first: int
    second: int
    scope: Scope


class Schedule:
    """Tables are numbered as they are given and then as they are made. Table 0 is the number 1."""

    def __init__(self, scopes: Sequence[Scope], sizes: Mapping[str, int], most_work: int) -> None:
        self.scopes, self.sizes, self._most_work = list(scopes), sizes, most_work
        self.merges: list[Merge] = []
        self.work = 0
        self.repeated = 0
        """The cost of the steps that depend on the evidence."""

    def cells(self, scope: Collection[str]) -> int:
        return math.prod(map(self.sizes.__getitem__, scope))

    def merge(self, first: int, second: int, kept: Collection[str]) -> int:
        """Its axes are those that both have, then the first's own, then the second's."""
        a, b = self.scopes[first], self.scopes[second]
        both = dict.fromkeys((*(name for name in a if name in b), *a, *b))
        scope = tuple(name for name in both if name in kept)
        self.work += self.cells(both)
        if self.cells(scope) > MAX_CELLS or len(scope) > MAX_AXES:
            raise Tangled.among(both, f"{MAX_CELLS:,} combinations")
        if self.work > self._most_work:
            raise Tangled.among(both, f"{self._most_work:,} multiplications")
        self.merges.append(Merge(first, second, scope))
        self.scopes.append(scope)
        return len(self.scopes) - 1

    def eliminate(self, order: Iterable[str], keep: Scope, varying: Collection[int]) -> int:
        """Sum out all but `keep`, and give the number of the table that is left."""
        self._holders: dict[str, set[int]] = {name: set() for s in self.scopes for name in s}
        for at, scope in enumerate(self.scopes):
            for name in scope:
                self._holders[name].add(at)
        self._keep, self._varying = keep, set(varying)
        self._left = set(range(1, len(self.scopes)))
        for name in order:
            if self._holders[name]:
                self._multiply(self._holders[name])
        return self._multiply(self._left)

    def _multiply(self, tables: Collection[int]) -> int:
        """The smallest first, each with the partner that keeps it smallest."""
        waiting = sorted(map(self._rank, tables))
        if len(waiting) == 1:
            return self._join(waiting[0][-1], 0)
        while len(waiting) > 1:
            first = heapq.heappop(waiting)[-1]
            near = [heapq.heappop(waiting) for _ in range(min(MOST_PARTNERS, len(waiting)))]
            own = set(self.scopes[first])
            partner = min(near, key=lambda rank: self.cells(own.union(self.scopes[rank[-1]])))
            near.remove(partner)
            for rank in (*near, self._rank(self._join(first, partner[-1]))):
                heapq.heappush(waiting, rank)
        return waiting[0][-1]

    def _rank(self, at: int) -> tuple[int, bool, int]:
        return self.cells(self.scopes[at]), at in self._varying, at

    def _join(self, first: int, second: int) -> int:
        names = {*self.scopes[first], *self.scopes[second]}
        for name in names:
            self._holders[name] -= {first, second}
        kept = {name for name in names if self._holders[name] or name in self._keep}
        made = self.merge(first, second, kept)
        for name in kept:
            self._holders[name].add(made)
        self._left -= {first, second}
        self._left.add(made)
        if first in self._varying or second in self._varying:
            self._varying.add(made)
            self.repeated += self.cells(names) + COPYING * self.cells(kept)
        return made

    def differentiate(self, result: int, seed: int, wanted: Collection[int]) -> dict[int, int]:
        """For each wanted table, the product of all the others, summed down to its variables.

        The result's own variables are kept throughout, and `seed` is a table of ones over them.
        This is the backward pass of Darwiche's differential approach.
        """
        start = len(self.scopes) - len(self.merges)
        forward, needed = list(enumerate(self.merges, start)), set(wanted)
        for made, merge in forward:
            if merge.first in needed or merge.second in needed:
                needed.add(made)
        around = {result: seed}
        for made, (first, second, _) in reversed(forward):
            for own, other in ((first, second), (second, first)):
                if own in needed:
                    kept = {*self.scopes[own], *self.scopes[result]}
                    around[own] = self.merge(around[made], other, kept)
        return around


def best_schedule(
    scopes: Sequence[Scope],
    sizes: Mapping[str, int],
    keep: Scope,
    varying: Collection[int],
    most_work: int,
) -> tuple[Schedule, int]:
    """With its result's number. No greedy rule is always good, so a dear one is tried again."""
    found, refusal, is_long = [], None, len(varying) > LONG
    for balance in BALANCES:
        schedule = Schedule(scopes, sizes, most_work)
        try:
            steps = _greedy(scopes, sizes, keep, balance)
            order = _halved(steps, schedule) if is_long else (name for name, _ in steps)
            result = schedule.eliminate(order, keep, varying)
        except Tangled as error:
            refusal = refusal or error
            continue
        found.append((schedule.repeated + schedule.work / 8, balance, schedule, result))
        if min(found)[0] < WORTH_ANOTHER_TRY * (len(varying) / 8 if is_long else 1):
            break
    if refusal and not found:
        raise refusal
    return min(found)[2:]


def _greedy(
    scopes: Sequence[Scope], sizes: Mapping[str, int], keep: Scope, balance: float
) -> Iterator[tuple[str, set[str]]]:
    """Each time, the variable whose neighbours lack the fewest links, weighted by their states.

    Those neighbours come with it.
    """
    near: dict[str, set[str]] = {name: set() for scope in scopes for name in scope}
    for scope in scopes:
        for name in scope:
            near[name].update(scope)
    size = sizes.__getitem__

    def score(name: str) -> tuple[float, int, str]:
        around = near[name]
        if len(around) > 2 * MAX_AXES:
            return math.inf, len(around), name
        cells = math.prod(map(size, around))
        if balance == math.inf:
            return cells, 0, name
        fill = sum(size(other) * sum(map(size, around - near[other])) for other in around)
        return fill + balance * cells, cells, name

    scores = {name: score(name) for name in near if name not in keep}
    waiting = sorted(scores.values())
    while waiting:
        best = heapq.heappop(waiting)
        if scores.get(name := best[-1]) != best:
            continue
        del scores[name]
        around = near.pop(name) - {name}
        yield name, around
        changed = set(around)
        for other in around:
            for added in around - near[other]:
                changed |= near[other] & near[added]
        for other in around:
            near[other] |= around
            near[other].discard(name)
        for other in changed & scores.keys():
            if (fresh := score(other)) != scores[other]:
                scores[other] = fresh
                heapq.heappush(waiting, fresh)


def _halved(steps: Iterator[tuple[str, set[str]]], schedule: Schedule) -> Iterator[str]:
    """The same variables, so ordered that each input passes through few steps (nested dissection).

    A variable's table goes on to the first of its neighbours, which makes runs. A run is cut at
    every second link, then at every fourth, and so on.
    """
    links = {}
    for name, around in steps:
        links[name] = around
        if len(around) > MAX_AXES:  # The schedule will refuse this, so the rest is not sought.
            break
    places = {name: at for at, name in enumerate(links)}
    arriving: dict[str, list[str]] = {}
    runs = []
    for name, around in links.items():
        run = arriving.pop(name, [])
        run.append(name)
        following = min(around & places.keys(), key=places.__getitem__, default="")
        ended, arriving[following] = sorted([arriving.get(following, []), run], key=len)
        runs.append(ended)
    for run in (*runs, *arriving.values()):
        rounds = dict.fromkeys(run, 0)
        for at, name in enumerate(run, 1):
            if schedule.cells(links[name]) <= SMALL_LINK:
                for other in links[name] & rounds.keys():
                    rounds[other] = max(rounds[other], at & -at)
        yield from sorted(run, key=rounds.__getitem__)
