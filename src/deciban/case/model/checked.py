"""A case once it is checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from deciban.case.model.aim import Aim, Losses
from deciban.case.model.compiled import Compiled
from deciban.case.model.items import Item, Seen
from deciban.case.model.prior import Prior
from deciban.case.model.sources import EvidenceSource, in_order
from deciban.case.model.verbal import FORENSIC_SCALE, Scale
from deciban.case.network.graph import HYPOTHESIS
from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError, located
from deciban.core.names import find_name, match_name
from deciban.evidence.cursor import plain
from deciban.evidence.likelihoods import Observation

if TYPE_CHECKING:
    from deciban.case.model.chain.linked import Chain


@dataclass(frozen=True, eq=False)
class CaseModel:
    hypotheses: tuple[str, ...]
    question: str = ""
    prior: Prior | None = None
    sources: Sequence[EvidenceSource] = ()
    """Independent of each other, given the hypothesis. A whole chain is one."""
    lines: Mapping[str, int | None] = field(default_factory=dict)
    """The line of each finding, in the order written."""
    losses: Losses | None = None
    verbal_scale: Scale = FORENSIC_SCALE
    file: str | None = None
    write: Callable[[], Mapping[str, Any]] = dict
    """Makes `written`, which for a large network takes longer than weighing it."""
    aim: Aim = field(default_factory=Aim)
    asked: str = ""
    """The event whose states are the hypotheses, if one is."""
    chain: "Chain | None" = None
    """One of the sources."""

    @cached_property
    def written(self) -> Mapping[str, Any]:
        """The case as it was given, for reports to list and for sensitivity analysis to edit."""
        return self.write()

    def changed(self, keys: Mapping[str, object], **parts: Any) -> "CaseModel":
        """With these `keys` of its written form, and the `parts` that they read as."""
        written = {**self.written, **plain(keys)}
        kept = {key: value for key, value in written.items() if value is not None}
        return replace(self, write=kept.copy, **parts)

    @property
    def own_hypotheses(self) -> Sequence[str]:
        """The case's own, where it asks of an event and they are only a part of the chain."""
        item = self.items.get(HYPOTHESIS)
        return item.evidence.outcomes if item and item.is_event else ()

    @cached_property
    def line_sources(self) -> Sequence[EvidenceSource]:
        """What can be a line of the ledger, in the order written: each link of a chain is one."""
        if self.chain is None:
            return self.sources
        apart = [source for source in self.sources if source is not self.chain]
        return in_order([*self.chain.links, *apart], self.lines)

    @cached_property
    def items(self) -> dict[str, Item]:
        by_name = {item.name: item for source in self.sources for item in source.members}
        return {name: by_name[name] for name in self.lines}

    @cached_property
    def source_of(self) -> dict[str, EvidenceSource]:
        return {item.name: source for source in self.sources for item in source.members}

    @cached_property
    def seen(self) -> Seen:
        """The results that the case itself gives."""
        return {name: item.observation for name, item in self.items.items()}

    @cached_property
    def compiled(self) -> Compiled:
        if self.chain:
            from deciban.case.model.chain.lookup import CompiledChain

            with located(file=self.file):
                return CompiledChain(self.sources, self.chain, self.seen)
        return Compiled(self.sources, self.seen, len(self.hypotheses))

    def read_results(self, results: Mapping[str, object]) -> dict[str, Observation]:
        seen = {}
        for given, result in results.items():
            if self.asked and given not in self.items and find_name(str(given), [self.asked]):
                what = f"{fmt.named(self.asked)} is the question, so it cannot have a result"
                raise DecibanError(what, hint="leave it out, or ask of something else")
            item = self.items[match_name(str(given), self.items, "finding")]
            with located(field=item.name):
                if item.name in seen:
                    raise DecibanError("this finding is given two results", hint="keep one")
                seen[item.name] = item.read(result)
        return seen
