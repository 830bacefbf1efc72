"""A case's likelihoods as one table, so that weighing is a look-up and a sum."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import count
from operator import getitem
from typing import Any

import numpy as np

from deciban.case.model.items import Seen, tempered
from deciban.case.model.sources import EvidenceSource
from deciban.core.arrays import Integers
from deciban.core.scale import Floats
from deciban.evidence.likelihoods import Discrete


class Compiled:
    """A row for each source as written, and for each outcome of a finding that stands alone.

    Each source has a slot in the sum.
    """

    def __init__(self, sources: Iterable[EvidenceSource], seen: Seen, hypotheses: int) -> None:
        self.sources = sorted(sources, key=lambda source: source.first_name)
        self._slots = {source: slot for slot, source in enumerate(self.sources)}
        self._nothing = np.zeros(hypotheses)
        lines = [self.line(source, seen) for source in self.sources]
        self._written = np.array(lines).reshape(-1, hypotheses)
        self.has_certainty = True
        """Whether a total that is looked up might rule out every hypothesis."""

    @cached_property
    def _tabulated(self) -> tuple[Floats, Integers, dict[str, dict[str | None, int]]]:
        """The rows, each one's slot, and the row of each result. Slots start as written."""
        blocks, slots, rows = [self._written], list(range(len(self.sources))), {}
        for slot, source in enumerate(self.sources):
            if (block := variants(source)) is not None:
                (item,) = source.members
                rows[item.name] = dict(zip([None, *item.evidence.outcomes], count(len(slots))))
                blocks.append(block)
                slots += [slot] * len(block)
        table = np.concatenate(blocks)
        self.has_certainty = bool(np.isneginf(table).any())
        return table, np.array(slots, np.intp), rows

    def line(self, source: EvidenceSource, seen: Seen) -> Floats:
        """A source's log-likelihood, which is 0 if nothing was seen there."""
        return source.log_likelihood(seen) if source.observed(seen) else self._nothing

    def look_up(self, results: Mapping[str, Any]) -> Floats | None:
        """The total, if every result is tabulated and spelt exactly; else None."""
        table, slots, rows_by_result = self._tabulated
        found = map(getitem, map(rows_by_result.__getitem__, results), results.values())
        try:
            picked = np.fromiter(found, np.intp, len(results))
        except (KeyError, TypeError):
            return None
        rows = slots[: len(self.sources)].copy()
        rows.put(slots.take(picked), picked)
        total: Floats = np.add.reduce(table.take(rows, 0))
        return total

    def work_out(self, changed: Iterable[EvidenceSource], seen: Seen) -> Floats:
        """The total, with the lines of these sources computed afresh."""
        lines = self._written.copy()
        for source in changed:
            lines[self._slots[source]] = self.line(source, seen)
        total: Floats = np.add.reduce(lines)
        return total


def variants(source: EvidenceSource) -> Floats | None:
    """Of a lone finding with named outcomes: its line when not done, then for each outcome."""
    item = source.members[0]
    evidence = item.evidence
    if len(source.members) > 1 or item.omitted or source.scope != item.given:
        return None
    if not (isinstance(evidence, Discrete) and evidence.takes_result):
        return None
    table = np.zeros((len(evidence.table) + 1, evidence.table.shape[1]))
    table[1:] = tempered(evidence.table, item.temper)
    return table
