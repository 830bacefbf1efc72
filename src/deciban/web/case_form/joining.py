"""Adding a study's findings to a case, once the user has seen which hypothesis is which.

While that waits, `study` holds the study as a case, and `study.turned` the same with its
hypotheses in the other order.
"""

from collections.abc import Iterator, Mapping
from secrets import token_hex
from typing import Any, NamedTuple

from deciban.case.loading import DEFAULT_HYPOTHESES
from deciban.core.errors import DecibanError
from deciban.core.names import find_name
from deciban.web.case_form import actions, shape
from deciban.web.case_form.collecting import figures_by_finding
from deciban.web.case_form.filling import read_form
from deciban.web.fields import Fields

_TEXTS = ("study", "study.turned")


class Offer(NamedTuple):
    findings: list[str]
    condition: str
    """The study's name for it, if it has one."""
    repeated: list[str]
    """The case's findings that already hold these figures."""
    namesakes: list[str]


def receive(fields: Fields) -> str:
    """Match the hypotheses by name, and never by their order."""
    ours = {fields[f"{key}.name"].strip(): key for key in shape.starting_states(fields)}
    theirs = [find_name(name, ours) for name in read_form(fields["study"]).names("hypotheses")]
    others = [name for name in ours if name != theirs[1]] if theirs[1] else []
    fields["study.condition"] = ours.get(theirs[0] or next(iter(others), ""), "")
    return "study.condition"


def offer(fields: Fields) -> Offer | None:
    if not fields["study"]:
        return None
    study, turned = (read_form(fields[name]) for name in _TEXTS)
    offered = [[*_leaves(f)] for form in (study, turned) for f in figures_by_finding(form).values()]
    held = figures_by_finding(fields)
    repeated = [fields[f"{key}.name"] for key in held if [*_leaves(held[key])] in offered]
    names, groups = [*study.names("findings")], tuple(study.names("hypotheses"))
    namesakes = [name for name in names if find_name(name, fields.names("findings"))]
    return Offer(names, "" if groups == DEFAULT_HYPOTHESES else groups[0], repeated, namesakes)


def join(fields: Fields, *, replaces: bool) -> str:
    """With `replaces`, a finding of the same name makes way. Gives the first result to ask for."""
    ours = shape.starting_states(fields)
    if len(ours) != 2 or fields["study.condition"] not in ours:
        raise DecibanError("first say which of the two possibilities the study's condition is")
    study = read_form(fields[_TEXTS[ours.index(fields["study.condition"])]], prefix=token_hex(3))
    for name, key in study.names("findings").items():
        held = fields.names("findings")
        if replaces and (old := find_name(name, held)):
            study[f"{key}.result"] = fields[f"{held[old]}.result"]
            actions.remove_item(fields, "findings", held[old])
        study |= {f"{key}.name": fields.unused(name, "findings"), f"{key}.asks": "yes"}
        fields.add("findings", {"name": study[f"{key}.name"]}, key)
    fields["together"] = f"{fields['together']} {study['together']}".strip()
    same = dict(zip(study.listed("hypotheses"), ours, strict=True))
    for name, value in study.items():
        head, *rest = name.split(".")
        if rest and head not in (*same, "prior"):
            fields[".".join([head, *(same.get(part, part) for part in rest)])] = value
    decline(fields)
    return f"{study.listed('findings')[0]}.result"


def decline(fields: Fields) -> None:
    for name in (*_TEXTS, "study.condition"):
        fields.pop(name, None)


def _leaves(data: Any) -> Iterator[object]:
    if isinstance(data, Mapping | list):
        for item in data.values() if isinstance(data, Mapping) else data:
            yield from _leaves(item)
    else:
        yield data
