"""Findings and events as they are written, and sorting them into independent sources."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from deciban.case.dependence.shared import Shared
from deciban.case.inputs import parse_cost
from deciban.case.model.checked import CaseModel
from deciban.case.model.items import Item, read_observation
from deciban.case.model.sources import EvidenceSource, in_order
from deciban.case.network.graph import MAX_STATES, joined
from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError
from deciban.core.names import fold
from deciban.core.notation import parse_binary, parse_chance
from deciban.evidence.conditional import YES_NO
from deciban.evidence.cursor import Field, Keys, Unreadable, attempt, every, is_blank, is_collection
from deciban.evidence.kinds import FIGURE_KEYS, read_evidence
from deciban.evidence.likelihoods import ONCE, Evidence

MAX_UNCERTAIN_INPUTS = 40_000


class Draft(NamedTuple):
    """A finding or an event being read. Its figures come last, and a group may give them."""

    name: str
    field: Field
    keys: Mapping[str, Field]
    options: Mapping[str, Any]
    is_broken: bool = False
    """Whether a mistake, which is already reported, explains why it has no figures."""
    evidence: Evidence | None = None
    hypotheses: Sequence[str] = ()
    """What its figures are for: the case's own, or the states of what it is given."""

    @property
    def place(self) -> Field:
        """A misspelt key explains why figures are missing, so that is not reported again."""
        field = self.field
        return Field(None, field.path, field.line, []) if self.is_broken else field

    @property
    def is_set_aside(self) -> bool:
        """Whether it is omitted, and some of its figures are not filled in yet."""
        figures = (field.value for key, field in self.keys.items() if key in FIGURE_KEYS)
        return bool(self.options.get("omitted")) and any(map(_has_blank, figures))

    @property
    def states(self) -> tuple[str, ...]:
        if (field := self.keys.get("states")) is None:
            return YES_NO
        states = tuple(every(Field.text, field.items("[none, few, many]")))
        if not 2 <= len(set(states)) == len(states) <= MAX_STATES:
            raise field.report(
                f"there must be from 2 to {MAX_STATES:,} states, each with its own name"
            )
        return states

    def read(self, hypotheses: Sequence[str]) -> "Draft":
        """As a finding of one of the usual kinds."""
        before = len(self.field.problems)
        evidence = attempt(read_evidence, self.place, self.keys, hypotheses)
        is_broken = not evidence and (self.is_broken or len(self.field.problems) > before)
        return Draft(
            self.name, self.field, self.keys, self.options, is_broken, evidence, hypotheses
        )

    def having(self, evidence: Evidence, hypotheses: Sequence[str], **options: Any) -> "Draft":
        options = {**self.options, **options}
        return Draft(self.name, self.field, self.keys, options, False, evidence, hypotheses)

    def item(self, evidence: Evidence | None = None) -> Item:
        evidence, result = evidence or self.evidence, self.keys.get("result")
        if self.is_broken:
            raise Unreadable
        if evidence is None:
            hint = "give it lr, or sensitivity and specificity, or another kind of figure"
            raise self.field.report("this finding has no figures", hint)
        seen = () if evidence.takes_result else ONCE
        if result and (evidence.takes_result or not result.is_blank):
            seen = result.check(read_observation, evidence, result.value, "repeats" in self.options)
        return Item(
            self.name, evidence, () if self.options.get("omitted") else seen, **self.options
        )


def declare(
    name: str, field: Field, allowed: Collection[str], example: str, temper: float, **options: Any
) -> Draft:
    before = len(field.problems)
    keys = {} if field.is_blank else attempt(field.keys, allowed, example) or {}
    has_unknown_key = len(field.problems) > before
    for key, option in keys.items():
        if key in _OPTIONS and not option.is_blank:
            part, read = _OPTIONS[key]
            if (value := attempt(read, option)) is not None:
                options[part] = value
    options["temper"] = options.get("temper", 1.0) * temper
    return Draft(name, field, keys, options, has_unknown_key)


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


def _has_blank(value: Any) -> bool:
    if not is_collection(value):
        return is_blank(value)
    return any(map(_has_blank, value.values() if isinstance(value, Mapping) else value))


def read_temper(field: Field) -> float:
    try:
        return parse_chance(field.read(str)).value
    except DecibanError:
        raise field.report("temper must be from 0 to 1", "0.5 halves the weight") from None


def _repeats(field: Field) -> bool:
    if fold(field.text()) != "independent":
        raise field.report("repeats can only be independent", "list dependent repeats separately")
    return True


def _origin(field: Field) -> str:
    if isinstance(field.value, list | tuple):
        raise field.report("a finding can be in only one group", "name one origin for them all")
    return field.text()


_OPTIONS: dict[str, tuple[str, Callable[[Field], Any]]] = {
    "temper": ("temper", read_temper),
    "repeats": ("repeats", _repeats),
    "omit": ("omitted", lambda field: field.read(parse_binary)),
    "cost": ("cost", lambda field: field.read(parse_cost)),
    "shares": ("origin", _origin),
    "cite": ("cite", Field.text),
    "studied_in": ("studied_in", Field.text),
}
