"""What the form's buttons do: add, remove and move its parts."""

from collections.abc import Callable
from itertools import product

from deciban.core.errors import DecibanError
from deciban.core.formatting import named
from deciban.core.names import list_names
from deciban.evidence.conditional import YES_NO
from deciban.evidence.likelihoods import BINARY
from deciban.web.case_form import origins, shape
from deciban.web.fields import Fields

EMPTY_CASE = "hypotheses: [present, absent]\n"


def act(fields: Fields, verb: str, where: str, key: str = "") -> str | None:
    """Change the list named `where`. Gives the field that should then have the focus."""
    match verb, where.rpartition(".")[2]:
        case "add", noun:
            return _ADDERS.get(noun, _add_row)(fields, where)
        case "remove", ("findings" | "events"):
            remove_item(fields, where, key)
        case "remove", "origin":
            fields.pop(where, None)
        case "remove", _:
            fields.remove(where, key)
        case (("up" | "down"), _):
            fields.move(where, key, -1 if verb == "up" else 1)
        case "changed", "given":
            _suit(fields, where.removesuffix(".given"))
        case "changed", "do":
            _branch(fields, where.removesuffix(".do"))
    return None


def remove_item(fields: Fields, where: str, key: str) -> None:
    items = shape.items(fields)
    children = [fields[f"{item}.name"] for item in items if key in shape.parents(fields, item)]
    if children or key == fields["ask"]:
        why = f"{list_names(map(named, children))} would have nothing to depend on"
        raise DecibanError(why if children else "it is the question", hint="change that first")
    origins.outlive(fields, key)
    fields.remove(where, key)


def complete(fields: Fields) -> None:
    """Give a part that was just chosen its first rows, so that there is something to fill in."""
    origins.drop_unused(fields)
    if len(fields.listed("hypotheses")) > 2 and not fields["prior"]:
        fields["prior.each"] = "yes"
    for key in shape.items(fields):
        if shape.kind_of(fields, key).result == "outcome" and not shape.states(fields, key):
            for name in YES_NO if shape.is_conditional(fields, key) else ("high", "low"):
                fields.add(shape.outcomes_of(fields, key), {"name": name})
        _move_results(fields, key)
    for key in fields.listed("together"):
        members = fields.listed(f"{key}.members")
        if fields[f"{key}.kind"] == "counts" and not fields[f"{key}.rows"]:
            for results in product(BINARY, repeat=min(len(members), 4)):
                fields.add(f"{key}.rows", dict(zip(members, results, strict=False)))
    shape.check_size(fields)


def _move_results(fields: Fields, key: str) -> None:
    """A result stands alone or in the list of repeats, never in both. Several stay in the list."""
    rows = fields.listed(f"{key}.results")
    if fields[f"{key}.repeats"]:
        if result := fields.pop(f"{key}.result", ""):
            fields.add(f"{key}.results", {"name": result, "value": "1"})
    elif len(rows) == 1 and fields[f"{rows[0]}.value"] == "1":
        fields[f"{key}.result"] = fields[f"{rows[0]}.name"]
        fields.remove(f"{key}.results", rows[0])


def _branch(fields: Fields, step: str) -> None:
    """A step of the pathway that does a test leads on by each of its results."""
    test, where = fields[f"{step}.do"], f"{step}.then"
    names = [fields[f"{state}.name"] for state in shape.states(fields, test)]
    if names != [*fields.names(where)]:
        fields[where] = ""
        for name in names:
            fields.add(where, {"name": name})


def _add_row(fields: Fields, where: str) -> str:
    noun = where.rpartition(".")[2]
    key = fields.add(where, {"value": "1"} if noun == "results" else {})
    return f"{key}.{_FIRST_FIELDS.get(noun, 'name')}"


def _add_hypothesis(fields: Fields, where: str) -> str:
    keys = fields.listed(where)
    key = fields.add(where, {"name": fields.unused("hypothesis", where, start=len(keys) + 1)})
    if len(keys) == 2 and not fields["prior.each"]:
        fields["prior.each"] = "yes"
        if prior := fields.pop("prior", ""):
            fields.update({f"prior.{keys[0]}": prior, f"prior.{keys[1]}": "rest"})
    for finding in fields.listed("findings"):
        _suit(fields, finding)
    return f"{key}.name"


def _suit(fields: Fields, finding: str) -> None:
    """A finding that is still blank takes a kind that suits what it speaks of."""
    needs_two = shape.kind_of(fields, finding).needs_two_hypotheses
    if needs_two and len(shape.spoken_of(fields, finding)) > 2 and shape.is_blank(fields, finding):
        fields[f"{finding}.kind"] = "likelihood"


def _add_finding(fields: Fields, where: str) -> str:
    name = fields.unused("finding", where, start=len(fields.listed(where)) + 1)
    key = fields.add(where, {"name": name, "kind": "test", "on": "yes"})
    _suit(fields, key)
    return f"{key}.name"


def _add_event(fields: Fields, where: str) -> str:
    name = fields.unused("event", where, "findings", start=len(fields.listed(where)) + 1)
    key = fields.add(where, {"name": name, "kind": "chance"})
    fields.add(f"{key}.parents", {"node": shape.default_parent(fields)})
    return f"{key}.name"


def _add_group(fields: Fields, where: str) -> str:
    key = fields.add(where, {"kind": "correlation"})
    for finding in [*fields.listed("findings"), "", ""][:2]:
        fields.add(f"{key}.members", {"finding": finding})
    return f"{key}.kind"


def _add_action(fields: Fields, where: str) -> str:
    """A choice needs two actions, so the first two come together."""
    if fields[where]:
        return _add_row(fields, where)
    first = fields.add(where, {"name": "act"})
    fields.add(where, {"name": "wait"})
    return f"{first}.name"


_FIRST_FIELDS = {"parents": "node", "members": "finding"}
_ADDERS: dict[str, Callable[[Fields, str], str]] = {
    "hypotheses": _add_hypothesis,
    "findings": _add_finding,
    "events": _add_event,
    "together": _add_group,
    "losses": _add_action,
}
