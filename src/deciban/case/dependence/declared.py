"""A finding or an event as it is written, and what has been read of it so far."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from deciban.case.inputs import parse_cost
from deciban.case.model.items import Item, read_observation
from deciban.case.network.graph import MAX_STATES
from deciban.core.errors import DecibanError
from deciban.core.names import fold
from deciban.core.notation import parse_binary, parse_chance
from deciban.evidence.conditional import YES_NO
from deciban.evidence.cursor import Field, Unreadable, attempt, every, is_blank, is_collection
from deciban.evidence.kinds import FIGURE_KEYS, read_evidence
from deciban.evidence.likelihoods import ONCE, Evidence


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


def _has_blank(value: Any) -> bool:
    if not is_collection(value):
        return is_blank(value)
    return any(map(_has_blank, value.values() if isinstance(value, Mapping) else value))


def read_temper(field: Field) -> float:
    try:
        return parse_chance(field.read(str)).value
    except DecibanError:
        raise field.report("temper must be from 0 to 1", "0.5 halves the weight") from None


def read_repeats(field: Field) -> bool:
    if fold(field.text()) != "independent":
        raise field.report("repeats can only be independent", "list dependent repeats separately")
    return True


def _origin(field: Field) -> str:
    if isinstance(field.value, list | tuple):
        raise field.report("a finding can be in only one group", "name one origin for them all")
    return field.text()


_OPTIONS: dict[str, tuple[str, Callable[[Field], Any]]] = {
    "temper": ("temper", read_temper),
    "repeats": ("repeats", read_repeats),
    "omit": ("omitted", lambda field: field.read(parse_binary)),
    "cost": ("cost", lambda field: field.read(parse_cost)),
    "shares": ("origin", _origin),
    "cite": ("cite", Field.text),
    "studied_in": ("studied_in", Field.text),
}
