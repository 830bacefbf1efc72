"""How a kind of finding is declared. Reading, the JSON Schema and the page's form follow it."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from deciban.evidence.cursor import Field, read_each
from deciban.evidence.likelihoods import Evidence

Shape = Literal[
    "value", "by_hypothesis", "by_alternative", "by_outcome", "per_outcome", "parts",
    "names", "rows", "by_event",
]  # fmt: skip


class Key(NamedTuple):
    name: str
    meaning: str
    shape: Shape = "value"
    label: str = ""
    """What a form calls it."""
    help: str = ""
    """For a form. {first} and {second} are hypotheses; {positive} and {negative} stand out."""
    example: str = ""
    parse: Callable[[object], object] | None = None
    """Checks its value even when the kind's other keys are missing."""
    parts: "tuple[Key, ...]" = ()
    is_optional: bool = False
    scale: Literal["chance", "profile", "ratio", "amount", "tally"] | None = None
    """What its numbers are, for sensitivity analysis to vary them."""
    said: str = ""
    """What a sentence calls one of them."""


Reader = Callable[[Sequence[Field], Sequence[str]], Evidence]
"""From a field for each of a kind's keys, and the hypotheses."""


def of_values(build: Callable[..., Evidence], parse: Callable[[object], object]) -> Reader:
    """The reader of a kind whose keys hold one value each."""
    return lambda fields, _: build(*read_each(fields, parse))


class FindingKind(NamedTuple):
    name: str
    label: str
    keys: tuple[Key, ...]
    read: Reader | None
    """None where a group gives the figures."""
    result: Literal["binary", "outcome", "text"] | None = None
    """How its result is given, if it takes one."""
    needs_two_hypotheses: bool = False

    @property
    def key_names(self) -> list[str]:
        return [key.name for key in self.keys]
