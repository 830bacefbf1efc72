"""What the form's fields say of its shape: the kinds of its parts, their states, links and size."""

import math
from functools import cache
from itertools import product

from deciban.case.network.graph import HYPOTHESIS
from deciban.core.errors import DecibanError
from deciban.core.notation import read_binary
from deciban.evidence.conditional import FORMS
from deciban.evidence.declaration import FindingKind
from deciban.evidence.kinds import KINDS
from deciban.evidence.likelihoods import BINARY
from deciban.web import limits
from deciban.web.fields import Fields

OPTIONS = ("temper", "cost", "cite", "studied_in")

CONDITIONAL = {
    keys[0].name: FindingKind(keys[0].name, label, keys, None, "outcome")
    for label, keys in FORMS.items()
}
"""The kinds that list their own `states`, and may have several `parents`."""
_KINDS = KINDS | CONDITIONAL

FIXED_NAMES = {f"{key}.name": key for key in (HYPOTHESIS, *BINARY)}
"""Of what can be referred to, but is in no list. Each is its own key."""


def kind_of(fields: Fields, item: str) -> FindingKind:
    return _KINDS.get(fields[f"{item}.kind"], KINDS["test"])


def is_conditional(fields: Fields, item: str) -> bool:
    return fields[f"{item}.kind"] in CONDITIONAL


def menu(fields: Fields, item: str) -> list[tuple[str, str]]:
    """The kinds that suit a finding or an event, and the one that it has."""
    kinds = [*CONDITIONAL.values()]
    if item not in fields["events"].split():
        has_two = len(spoken_of(fields, item)) == 2
        usual = [kind for kind in KINDS.values() if has_two or not kind.needs_two_hypotheses]
        kinds = usual + kinds if fields["events"] else usual
    return list({kind.name: kind.label for kind in (*kinds, kind_of(fields, item))}.items())


def is_blank(fields: Fields, finding: str) -> bool:
    """Whether none of its figures is filled in."""
    places = tuple(f"{finding}.{name}" for name in kind_of(fields, finding).key_names)
    return not any(text for name, text in fields.items() if name.startswith(places))


def items(fields: Fields) -> list[str]:
    return [*fields.listed("events"), *fields.listed("findings")]


def tests(fields: Fields) -> list[str]:
    """The findings that take a result."""
    return [key for key in fields.listed("findings") if kind_of(fields, key).result]


def outcomes_of(fields: Fields, item: str) -> str:
    """The list that names its outcomes, for a kind that has one."""
    is_own = is_conditional(fields, item)
    return f"{item}.states" if is_own else f"{item}.{kind_of(fields, item).keys[0].name}"


def states(fields: Fields, item: str) -> list[str]:
    """The keys of what a variable can be. A finding with no fixed outcomes has none."""
    if item == HYPOTHESIS:
        return fields.listed("hypotheses")
    if not fields[f"{item}.kind"]:
        return []
    if (result := kind_of(fields, item).result) == "outcome":
        return fields.listed(outcomes_of(fields, item))
    return [*BINARY] if result == "binary" else []


def variables(fields: Fields) -> list[str]:
    """All that another part can depend on, or that can be asked of."""
    return [item for item in (HYPOTHESIS, *items(fields)) if states(fields, item)]


def question(fields: Fields) -> str:
    return fields["ask"] or HYPOTHESIS


def default_parent(fields: Fields) -> str:
    """A case that asks of an event needs no hypotheses, and that event then stands for them."""
    return HYPOTHESIS if fields["hypotheses"] else question(fields)


def starting_states(fields: Fields) -> list[str]:
    """What the prior speaks of, and a finding unless it says otherwise."""
    return states(fields, default_parent(fields))


def asked_states(fields: Fields) -> list[str]:
    """What the answer and the losses speak of."""
    return states(fields, question(fields))


def parents(fields: Fields, item: str) -> list[str]:
    if is_conditional(fields, item):
        return [fields[f"{link}.node"] for link in fields.listed(f"{item}.parents")]
    return [fields[f"{item}.given"] or default_parent(fields)]


def spoken_of(fields: Fields, item: str) -> list[str]:
    """The states of the one thing that its figures speak of."""
    return states(fields, next(iter(parents(fields, item)), default_parent(fields)))


def group_states(fields: Fields, group: str) -> list[str]:
    first = next(iter(fields.listed(f"{group}.members")), "")
    return spoken_of(fields, fields[f"{first}.finding"])


def combinations(fields: Fields, item: str) -> list[tuple[str, ...]]:
    """The rows of its table, in the order of its file: each is a state of each parent."""
    place = {row: at for at, row in enumerate(fields.listed(f"{item}.order"))}
    every = product(*(states(fields, parent) for parent in parents(fields, item)))
    return sorted(every, key=lambda each: place.get(table_row(item, each), len(place)))


def table_row(item: str, combination: tuple[str, ...]) -> str:
    return ".".join((item, "table", *combination))


def chance_states(fields: Fields, item: str) -> list[str]:
    """Those that its `chance` has a figure for: a parent's, its own, or none if one will do."""
    if parents(fields, item):
        return spoken_of(fields, item)
    own = states(fields, item)
    return own if len(own) > 2 or fields[f"{item}.chance.each"] else []


def binary_results(fields: Fields, finding: str) -> list[tuple[str, str]] | None:
    """Values and labels, keeping a file's own spelling. None if the result is not yes or no."""
    result, kind = fields[f"{finding}.result"], kind_of(fields, finding)
    counted = [
        fields[f"{row}.{member}"]
        for group in fields.listed("together")
        if not kind.keys
        for member in fields.listed(f"{group}.members")
        if fields[f"{member}.finding"] == finding
        for row in fields.listed(f"{group}.rows")
    ]
    is_binary = kind.result == "binary" or counted
    if not is_binary or any(read_binary(text) is None for text in [*counted, result] if text):
        return None
    answer = read_binary(result)
    return [
        (result if answer is True else "positive", "Positive"),
        (result if answer is False else "negative", "Negative"),
        ("", "Not done"),
    ]


def check_size(fields: Fields) -> None:
    """Refuse a case that is larger than the page takes."""
    _check(len(fields.listed("hypotheses")), limits.MAX_HYPOTHESES, "hypotheses")
    _check(len(every := items(fields)), limits.MAX_FINDINGS, "findings and events")
    size = cache(lambda item: len(states(fields, item)))
    across = size(question(fields))
    values = across * len(fields.listed("losses")) + len(fields.listed("verbal_scale"))
    for item in every:
        sizes = map(size, parents(fields, item))
        rows = sum(sizes) if fields[f"{item}.kind"] == "causes" else math.prod(sizes)
        values += rows * max(size(item), 1) + len(fields.listed(f"{item}.results"))
    for key in fields.listed("together"):
        members, rows = (len(fields.listed(f"{key}.{name}")) for name in ("members", "rows"))
        values += (rows + 1) * (members + across)
    _check(values, limits.MAX_CASE_VALUES, "figures")


def _check(size: int, limit: int, noun: str) -> None:
    if size > limit:
        what = f"the case is over this page's limit of {limit:,} {noun}"
        raise DecibanError(what, hint=limits.TOO_LARGE_HINT)
