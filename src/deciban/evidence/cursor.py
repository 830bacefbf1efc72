"""A cursor over a case's data that knows its place, and gathers every mistake."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from deciban.core.errors import DecibanError, Problem, quoted
from deciban.core.names import list_names, match_name, nearest_name
from deciban.evidence.written import Keyed, Listed, Null

MAX_PROBLEMS = 100
MAX_TEXT = 2000

MISLEADING_KEYS = {
    "accuracy": "one figure for accuracy hides two: give sensitivity and specificity",
    "odds_ratio": "an odds ratio is not a likelihood ratio: give lr, or the test's error rates",
    "relative_risk": "a relative risk is not a likelihood ratio: give lr",
    "ppv": "a predictive value holds for one prevalence only: give sensitivity and specificity",
    "npv": "a predictive value holds for one prevalence only: give sensitivity and specificity",
    "p_value": "a p-value is not a likelihood: give the chance of the result under each hypothesis",
    "prevalence": "write it as prior, at the top of the case",
    "likelihood_ratio": "write it as lr",
}

T = TypeVar("T")
A = TypeVar("A")


class Unreadable(Exception):
    """A part of the case cannot be built, for reasons that are already recorded."""


class Field:
    """A value with its path and line. Mistakes go to the list that all fields of a case share."""

    __slots__ = ("line", "path", "problems", "value")

    def __init__(self, value: Any, path: str, line: int | None, problems: list[Problem]) -> None:
        self.value, self.path, self.line, self.problems = value, path, line, problems

    @property
    def is_blank(self) -> bool:
        return is_blank(self.value)

    def report(self, what: str, hint: str | None = None) -> Unreadable:
        """Record a mistake. Raise what this returns if reading cannot go on."""
        self.problems.append(Problem(what, hint, None, self.line, self.path or None))
        if len(self.problems) >= MAX_PROBLEMS:
            more = Problem(f"reading stopped after {MAX_PROBLEMS} mistakes")
            raise DecibanError.of([*self.problems, more])
        return Unreadable()

    def check(self, build: Callable[..., T], *arguments: Any) -> T:
        """Call something that may refuse, and give its refusal this place."""
        try:
            return build(*arguments)
        except DecibanError as error:
            if len(error.problems) > 1:
                raise
            raise self.report(error.what, error.hint) from None

    def read(self, parse: Callable[[Any], T]) -> T:
        """One value, through a parser of the notation."""
        if is_collection(self.value):
            raise self.report("this needs one value, not a list or a mapping")
        if self.value is None or self.value == "":
            raise self.report("this has no value", "fill it in, or remove the key")
        return self.check(parse, self.value)

    def text(self) -> str:
        text = self.read(str).strip()
        if not text or len(text) > MAX_TEXT:
            raise self.report(f"text must have from 1 to {MAX_TEXT:,} characters")
        return text

    def items(self, example: str) -> list["Field"]:
        if isinstance(self.value, Mapping) or not is_collection(self.value):
            raise self.report("this needs a list", f"write it like {example}")
        lines = self.value.lines if isinstance(self.value, Listed) else [None] * len(self.value)
        return [
            self.child(str(number), item, line)
            for number, (item, line) in enumerate(zip(self.value, lines, strict=True), 1)
        ]

    def entries(self, example: str) -> dict[str, "Field"]:
        """A mapping whose keys are the user's own names."""
        if not isinstance(self.value, Mapping):
            raise self.report("this needs a mapping of names to values", f"write it like {example}")
        lines = self.value.lines if isinstance(self.value, Keyed) else {}
        found = {}
        for key, value in self.value.items():
            name = str(key).strip()
            child = self.child(name[:MAX_TEXT], value, lines.get(key))
            if name in found or not 0 < len(name) <= MAX_TEXT:
                child.report(f"a name must be its own, and have 1 to {MAX_TEXT:,} characters")
            found[name] = child
        return found

    def keys(self, allowed: Collection[str], example: str) -> dict[str, "Field"]:
        """A mapping with fixed keys, in any letter case. Unknown keys are reported and dropped."""
        entries, found = self.entries(example), {}
        if all(map(allowed.__contains__, entries)):
            return entries
        for name, child in entries.items():
            key = name if name in allowed else usual_key(name)
            if key in found:
                child.report(f"{key} is given twice", "remove one")
            elif key in allowed:
                found[key] = child
            else:
                child.report(f"unknown key {quoted(name)}", _key_hint(key, allowed))
        return found

    def per(self, names: Sequence[str], noun: str = "hypothesis") -> list["Field"]:
        """A mapping with exactly one entry for each name, in the order of `names`."""
        example = "{" + ", ".join(f"{name}: ..." for name in names[:3]) + "}"
        known = dict.fromkeys(names)
        entries = self.entries(example)
        if entries.keys() != known.keys():
            matched = every(
                lambda name: entries[name].check(match_name, name, known, noun), entries
            )
            if len(set(matched)) < len(matched):
                raise self.report(f"one {noun} is given twice", "remove one")
            entries = dict(zip(matched, entries.values(), strict=True))
        if missing := [name for name in names if name not in entries]:
            raise self.report(f"there is no value for {list_names(missing)}", f"write {example}")
        return [entries[name] for name in names]

    def child(self, name: str, value: Any = None, line: int | None = None) -> "Field":
        path = f"{self.path}.{name}" if self.path else name
        return Field(value, path, line or self.line, self.problems)


Keys = Mapping[str, Field]


def usual_key(written: str) -> str:
    """`False positive rate` is `false_positive_rate`."""
    return re.sub(r"[\s-]+", "_", written.strip().lower())


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return isinstance(value, Null) or not value.strip()
    return value is None or (isinstance(value, float) and value != value)


def is_collection(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return not isinstance(value, str) and isinstance(value, Collection)


def plain(value: Any) -> Any:
    """A copy in dicts, lists and text, which reads as the original does."""
    if isinstance(value, str):
        return value if isinstance(value, Null) else str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if is_collection(value):
        return [plain(each) for each in value]
    return None if is_blank(value) else str(value)


def attempt(read: Callable[..., T], *arguments: Any) -> T | None:
    """The value, or None if it could not be read; so that later mistakes are found too."""
    try:
        return read(*arguments)
    except Unreadable:
        return None


def optional(keys: Keys, key: str, read: Callable[..., T], *arguments: Any) -> T | None:
    return attempt(read, keys[key], *arguments) if key in keys else None


def every(read: Callable[[A], T], sources: Iterable[A]) -> list[T]:
    """Read them all, and only then give up if any was wrong."""
    values, failed = [], False
    for source in sources:
        try:
            values.append(read(source))
        except Unreadable:
            failed = True
    if failed:
        raise Unreadable
    return values


def read_each(fields: Iterable[Field], parse: Callable[[Any], T]) -> list[T]:
    return every(lambda field: field.read(parse), fields)


def _key_hint(key: str, allowed: Collection[str]) -> str:
    if key in MISLEADING_KEYS:
        return MISLEADING_KEYS[key]
    if key.partition(":")[0] in allowed:
        return "put a space after the colon"
    near = nearest_name(key, allowed)
    return f"did you mean {near}?" if near else f"the keys here are {list_names(allowed, 30)}"
