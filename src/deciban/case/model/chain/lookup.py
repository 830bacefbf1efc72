"""A case with a chain, made ready for one set of results after another."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from deciban.case.model.chain.linked import Chain
from deciban.case.model.compiled import Compiled, variants
from deciban.case.model.items import Seen, from_best
from deciban.case.model.sources import EvidenceSource
from deciban.case.network.elimination import Elimination
from deciban.case.network.graph import Factor
from deciban.case.network.ordering import Tangled
from deciban.case.network.shortcut import Shortcut
from deciban.core.scale import Floats

CHEAP_WORK = 2**18
MOST_DEARER = 8
"""A plan for every finding met so far is kept while it is cheap, or no dearer than this."""


class CompiledChain(Compiled):
    """A finding that is not done enters as all ones, so one plan serves every pattern of blanks."""

    def __init__(self, sources: Iterable[EvidenceSource], chain: Chain, seen: Seen) -> None:
        super().__init__(sources, seen, len(chain.inference.divisor))
        self._inference, self._seen = chain.inference, seen
        self._links = [*chain.links, *(source for source in self.sources if source is not chain)]
        self._choices: dict[str, dict[str | None, tuple[int, int]]] = {}
        self._shortcut: Shortcut | None = None

    def look_up(self, results: Mapping[str, Any]) -> Floats | None:
        if self._shortcut is None or not results.keys() <= self._choices.keys():
            return self.look_up(results) if self._prepare(results.keys()) else None
        chosen, choices = [0] * self._shortcut.size, self._choices
        try:
            for name, result in results.items():
                slot, offset = choices[name][result]
                chosen[slot] += offset
        except (KeyError, TypeError):
            return None
        logs = self._shortcut.run(chosen)
        return None if logs is None else logs + self._offset

    def _prepare(self, names: Collection[str]) -> bool:
        """Whether each of these findings can be looked up."""
        met = {*names, *self._choices}
        links = {k.members[0].name: k for k in self._links if k.members[0].name in met}
        tables = {name: table for name, k in links.items() if (table := variants(k)) is not None}
        if not all(name in tables for name in names):
            return False
        chosen, plan = sorted(met), None
        with suppress(Tangled):
            plan, offset = self._plan([links[name] for name in chosen])
        if plan is None or (plan.work > CHEAP_WORK and len(met) > len(names)):
            alone, its_offset = self._plan([links[name] for name in sorted(names)])
            if plan is None or plan.work > MOST_DEARER * alone.work:
                chosen, plan, offset = sorted(names), alone, its_offset
        self._shortcut = Shortcut(plan, [self._choose(links[n], tables[n]) for n in chosen])
        self._offset, self._choices = offset - self._inference.divisor, {}
        for number, name in enumerate(chosen):
            slot, stride = self._shortcut.places[number]
            results = enumerate([None, *links[name].members[0].evidence.outcomes])
            first = int(bool(self._seen[name]))
            self._choices[name] = {each: (slot, (first + at) * stride) for at, each in results}
        return True

    def _plan(self, varying: Sequence[EvidenceSource]) -> tuple[Elimination, float]:
        """With the case's other results folded in, and the log of what they were scaled by."""
        inference, skipped = self._inference, set(varying)
        fixed = [k for k in self._links if k not in skipped and k.observed(self._seen)]
        scopes = [link.scope or (inference.question,) for link in (*fixed, *varying)]
        factors, offset = [factor for _, factor in inference.factors(scopes)], 0.0
        for link, scope in zip(fixed, scopes, strict=False):
            logs = link.log_likelihood(self._seen)
            factors.append(Factor(scope, from_best(logs).reshape(self._shape(link))))
            offset += logs.max()
        return Elimination(
            factors, scopes[len(fixed) :], inference.sizes, (inference.question,)
        ), offset

    def _choose(self, link: EvidenceSource, table: Floats) -> Floats:
        """The first variant is the one that holds when no result is given."""
        written = [link.log_likelihood(self._seen)] if link.observed(self._seen) else []
        return np.vstack([*written, table]).T.reshape(*self._shape(link), -1)

    def _shape(self, link: EvidenceSource) -> list[int]:
        return [self._inference.sizes[name] for name in link.scope or (self._inference.question,)]
