"""Sorting a case's findings into independent sources, by `together` and `shares`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from deciban.case.dependence.declared import Draft
from deciban.case.dependence.shared import Shared
from deciban.case.model.checked import CaseModel
from deciban.case.model.items import Item
from deciban.case.model.sources import EvidenceSource, in_order
from deciban.case.network.graph import joined
from deciban.core import formatting as fmt
from deciban.core.names import fold
from deciban.evidence.cursor import Field, Keys, attempt

MAX_UNCERTAIN_INPUTS = 40_000


def with_findings(model: CaseModel, keys: Keys, drafts: Mapping[str, Draft]) -> CaseModel:
    sources = in_order(_read_sources(drafts, keys.get("together")), drafts)
    uncertain = [i for source in sources for i in source.members if not i.evidence.is_exact]
    if sum(len(drafts[item.name].hypotheses) for item in uncertain) > MAX_UNCERTAIN_INPUTS:
        what = f"uncertain findings times hypotheses is over the limit of {MAX_UNCERTAIN_INPUTS:,}"
        raise keys["findings"].report(what, "give the best-studied findings as plain figures")
    return replace(model, sources=sources, lines={n: d.field.line for n, d in drafts.items()})


def _read_sources(drafts: Mapping[str, Draft], together: Field | None) -> list[EvidenceSource]:
    grouped: set[str] = set()
    sources: list[EvidenceSource | None] = []
    if together:
        from deciban.case.dependence.together import read_groups

        sources = read_groups(together, drafts, grouped)
    # A group that could not be read may be what should have given a finding its figures.
    free = (d for d in drafts.values() if d.name not in grouped and (d.evidence or all(sources)))
    items = [item for draft in free if (item := attempt(draft.item))]
    taken = {fold(name) for name in grouped}
    linked = {fold(item.name) for item in items if item.given}
    for item in [item for item in items if item.origin]:
        if fold(item.origin) in linked:
            raise drafts[item.name].field.report(
                f"shares has no meaning in a chain, and {fmt.named(item.origin)} is in one",
                "make this finding given the event that they share",
            )
        if fold(item.origin) in taken:
            drafts[item.name].field.report(
                f"{item.origin} is already in a together group, and can be in only one group",
                "add this finding to that group's joint counts",
            )
    return [*filter(None, sources), *_by_origin(items)]


def _by_origin(items: Sequence[Item]) -> list[EvidenceSource]:
    """Group by origin. An origin that names a finding takes that finding in too."""
    origins = {fold(item.origin) for item in items if item.origin}
    named = (item for item in items if item.origin and fold(item.name) in origins)
    root = joined((fold(item.name), fold(item.origin)) for item in named)
    alone: list[EvidenceSource] = []
    members: dict[str, list[Item]] = {}
    for item in items:
        if origins and (key := fold(item.origin or item.name)) in origins:
            members.setdefault(root(key), []).append(item)
        else:
            alone.append(Shared([item]))
    return alone + [
        Shared(group, next(item.origin for item in group if item.origin))
        for group in members.values()
    ]
