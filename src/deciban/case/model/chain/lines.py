"""A chain with its results: each line of the ledger, and what is then believed of each event."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from deciban.case.model.chain.linked import Chain
from deciban.case.model.items import Item, Seen
from deciban.case.model.sources import EvidenceSource
from deciban.case.network.graph import Factor, Node, Scope, ancestry
from deciban.case.network.ordering import Tangled
from deciban.case.network.variants import Variants
from deciban.core.arrays import Floats, Integers
from deciban.core.scale import log

WORK_OF_A_MARGIN, MOST_WORK_AT_ONCE = 2**27, 2**32
"""Past these it is cheaper to ask of fewer variables, leaving out what does not bear on them."""
MANY_LINES = 100
"""From these many, each input is held as runs of cases, so that the work is not their square."""


class ChainLine(NamedTuple):
    """Log-likelihoods of one link's results."""

    given_above: Floats
    alone: Floats
    """The sum of its findings, each as if it were the only one."""
    given_others: Floats
    others: Floats
    """Of all the rest of the chain."""


class ChainLines:
    def __init__(self, chain: Chain, seen: Seen) -> None:
        self.chain, self.seen, self._inference = chain, seen, chain.inference
        self.links = [link for link in chain.links if link.observed(seen)]
        self._margins: dict[Scope, Floats | None] = {}
        self._too_dear: set[tuple[Scope, ...]] = set()

    @cached_property
    def lines(self) -> dict[EvidenceSource, ChainLine]:
        """One batch has a case for each line so far, each line left out and each finding alone."""
        count = len(self.links)
        starts = np.cumsum([0, *(len(link.observed(self.seen)) for link in self.links)])
        places: dict[Scope, list[int]] = {}
        for at, link in enumerate(self.links):
            places.setdefault(link.scope, []).append(at)
        batches = {scope: self._batch(places[scope], starts) for scope in sorted(places)}
        self._inference.plan(list(batches)).check_work(list(batches.values()))
        cases = self._inference.weigh(batches)
        so_far, others, alone = np.split(cases, [count, 2 * count])
        above = np.vstack([np.zeros(cases.shape[1]), so_far[:-1]])
        summed = np.add.reduceat(alone, starts[:-1])
        lines = step(above, so_far), summed, step(others, so_far[-1:]), others
        return dict(zip(self.links, map(ChainLine, *lines), strict=True))

    def _batch(self, places: Sequence[int], starts: Integers) -> Variants:
        """For the links at these places, which share a scope. `starts` numbers the findings."""
        links, count = [self.links[at] for at in places], len(self.links)
        logs = np.array([link.log_likelihood(self.seen) for link in links])
        nothing = np.zeros_like(logs[:1])
        so_far = np.vstack([nothing, logs]).cumsum(axis=0)
        later = np.vstack([nothing, logs[:0:-1]]).cumsum(axis=0)[::-1]
        alone = [i.log_likelihood(self.seen) for link in links for i in link.observed(self.seen)]
        own, size = np.array(places), len(places)
        findings = np.concatenate([np.arange(starts[at], starts[at + 1]) for at in places])
        runs = [
            (np.arange(size + 1), np.append(own, count)),
            _runs(size, size + 1, count + own, 2 * count),
            _runs(0, 2 * size + 1, 2 * count + findings, 2 * count + starts[-1]),
        ]
        table = np.vstack([so_far, so_far[:-1] + later, alone]).T
        batch = Variants(table, *map(np.concatenate, zip(*runs, strict=True)))
        return batch.without_runs() if count < MANY_LINES else batch

    @cached_property
    def uncertain_tables(self) -> list[tuple[Node, Factor]]:
        """Those that bear on the results."""
        factors = self._inference.factors([link.scope for link in self.links])
        return [(node, factor) for node, factor in factors if factor.uncertain]

    def margin(self, scope: Scope) -> Floats | None:
        """The chance of each combination of states under each hypothesis; None if too tangled."""
        if scope not in self._margins:
            self._margins[scope] = None
            with suppress(Tangled):
                self._margins |= self._margins_beside(scope)
        return self._margins[scope]

    def _margins_beside(self, scope: Scope) -> dict[Scope, Floats]:
        """With as many others as one pass can afford."""
        group = self._scopes if scope in self._scopes else (scope,)
        while len(group) > 1:
            if group not in self._too_dear:
                most_work = min(WORK_OF_A_MARGIN * len(group), MOST_WORK_AT_ONCE)
                with suppress(Tangled):
                    return self._inference.margins(self._likelihoods, group, most_work)
                self._too_dear.add(group)
            half = len(group) // 2
            group = group[:half] if scope in group[:half] else group[half:]
        return {scope: self._inference.margin(self._likelihoods, scope)}

    @cached_property
    def _likelihoods(self) -> dict[Scope, Floats]:
        return self.chain.likelihoods(self.seen)

    @cached_property
    def _scopes(self) -> tuple[Scope, ...]:
        """Those that the results depend on come first, since they add nothing to the tangle."""
        bearing = ancestry(self._inference.parents, (n for s in self._likelihoods for n in s))
        scopes = {link.scope for link in self.chain.links}
        return tuple(sorted(scopes, key=lambda scope: (not bearing.issuperset(scope), scope)))

    def chances(self, item: Item) -> Floats | None:
        """The log-probability of each of a finding's results, under each hypothesis."""
        link = self.chain.link_of[item.name]
        logs, margin = link.possibilities(item, self.seen), self.margin(link.scope)
        if logs is None or margin is None:
            return None
        top = np.maximum(logs.max(axis=1, keepdims=True), -1e300)
        chances: Floats = log(np.exp(logs - top) @ margin) + top
        return chances


def _runs(usual: int, first: int, cases: Integers, end: int) -> tuple[Integers, Integers]:
    """Codes and ends: the `usual` variant, but for these cases, which count up from `first`."""
    codes = np.full(2 * len(cases) + 1, usual)
    codes[1::2] = np.arange(first, first + len(cases))
    return codes, np.append(np.add.outer(cases, (0, 1)), end)


def step(before: Floats, after: Floats) -> Floats:
    """Row by row, what was added. Of a hypothesis already ruled out, a line says nothing."""
    is_out = np.isneginf(before)
    added = after - np.where(is_out, 0, before)
    return np.where(is_out, added.max(axis=1, keepdims=True), added)
