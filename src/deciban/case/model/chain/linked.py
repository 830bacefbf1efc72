"""Findings that reach the question through events, and so must be weighed as one."""

from collections.abc import Mapping, Sequence

import numpy as np

from deciban.case.model.items import Item, Seen
from deciban.case.model.sources import Columns, EvidenceSource
from deciban.case.network.graph import Factor, Scope
from deciban.case.network.inference import Inference
from deciban.case.network.variants import Variants
from deciban.core.scale import Floats


class Chain(EvidenceSource):
    """Each link is a source whose figures are for the states of what it is `given`.

    An event, or a finding that others depend on, is a link that is given itself. No uncertain input
    acts apart from the others, so `draw_chain` carries them all together.
    """

    def __init__(self, inference: Inference, links: Sequence[EvidenceSource]) -> None:
        self.inference, self.links = inference, links
        self.members = [item for link in links for item in link.members]
        self.link_of = {item.name: link for link in links for item in link.members}
        self._by_name = sorted(links, key=lambda link: link.first_name)

    @property
    def scope(self) -> Scope:
        return ()

    def likelihoods(self, seen: Seen) -> dict[Scope, Floats]:
        """What was seen, summed over the links that speak of the same things."""
        found: dict[Scope, Floats] = {}
        for link in self._by_name:
            if link.observed(seen):
                found[link.scope] = found.get(link.scope, 0) + link.log_likelihood(seen)
        return found

    def log_likelihood(self, seen: Seen) -> Floats:
        inputs = {scope: Variants(logs[:, None]) for scope, logs in self.likelihoods(seen).items()}
        logs: Floats = self.inference.weigh(inputs)[0]
        return logs

    def joint(self, items: Sequence[Item], seen: Seen) -> Floats:
        return self.log_likelihood({item.name: seen[item.name] for item in items})

    def possibilities(self, item: Item, seen: Seen) -> Floats | None:
        return self.joint_possibilities([item], seen)

    def joint_possibilities(self, items: Sequence[Item], seen: Seen) -> Floats | None:
        # A line break keeps a result apart from the variable of the same name.
        results = {item.name: f"{item.name}\nresult" for item in items}
        added = []
        for link in dict.fromkeys(self.link_of[name] for name in results):
            own = [item for item in items if self.link_of[item.name] is link]
            if (logs := link.joint_possibilities(own, seen)) is None:
                return None
            shape = [*logs.shape[:-1], *map(self.inference.sizes.__getitem__, link.scope)]
            scope = (*(results[item.name] for item in own), *link.scope)
            added.append(Factor(scope, logs.reshape(shape)))
        return self.inference.joint(self.likelihoods(seen), added, tuple(results.values()))

    def lines(self, columns: Columns, rows: int) -> Floats:
        inputs: dict[Scope, Variants] = {}
        for link in self._by_name:
            if any(item.observation or item.name in columns for item in link.members):
                table, codes = link.distinct_lines(columns, rows)
                batch = Variants(table.T, codes.astype(np.intp))
                if link.scope in inputs:
                    batch = Variants(inputs[link.scope].spread() + batch.spread())
                inputs[link.scope] = batch
        logs = self.inference.weigh(inputs)
        return np.broadcast_to(logs, (rows, logs.shape[1]))

    def clash(self, seen: Seen, ruled_out: Floats) -> list[Item]:
        """Results that cannot all occur, none of which can be spared. Empty if there are none.

        `ruled_out` is −∞ for each hypothesis that is excluded for other reasons.
        """

        def is_impossible(links: Mapping[EvidenceSource, None]) -> bool:
            items = [item for link in links for item in link.observed(seen)]
            return bool(np.isneginf(self.joint(items, seen) + ruled_out).all())

        observed = (link for link in self.links if link.observed(seen))
        kept = dict.fromkeys(k for k in observed if np.isneginf(k.log_likelihood(seen)).any())
        if not is_impossible(kept):
            return []
        size = len(kept)
        while size := (size + 1) // 2 if size > 1 else 0:
            links = list(kept)
            for start in range(0, len(links), size):
                spared = set(links[start : start + size])
                if is_impossible(fewer := dict.fromkeys(k for k in kept if k not in spared)):
                    kept = fewer
        return [item for link in kept for item in link.observed(seen)]
