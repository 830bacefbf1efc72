"""Reading what each event and finding depends on, and which of them is the question."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from deciban.case.dependence.declared import Draft
from deciban.case.network.graph import HYPOTHESIS, Scope, parents_first
from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError
from deciban.core.names import fold, match_name
from deciban.core.notation.shares import parse_share, share_logs
from deciban.evidence.conditional import names_just, read_names
from deciban.evidence.cursor import Field, every, is_collection


class Links(NamedTuple):
    parents: Mapping[str, Scope]
    """Of each event and finding, causes first."""
    question: str
    own_question: str
    """What the file itself asks, and so what its losses and its claim speak of."""
    has_hypotheses: bool
    """Whether anything depends on the case's own hypotheses, or they are asked of."""


def read_links(
    declared: Mapping[str, Draft],
    keys: Mapping[str, Field],
    hypotheses: Sequence[str],
    ask: Field | None,
) -> Links:
    """`ask` overrules the case's own."""
    known = {**dict.fromkeys(declared), HYPOTHESIS: None}
    written, asked = (
        field.check(match_name, field.text(), known, "event") if field else ""
        for field in (keys.get("ask"), ask)
    )
    # A case that asks of an event needs no hypotheses: that event's states stand for them.
    default, states = HYPOTHESIS, hypotheses
    uses_own = any(
        names_just(each.keys.get("chance"), hypotheses) and not _speaks_of_another(each)
        for each in declared.values()
    )
    if written in declared and "hypotheses" not in keys and not uses_own:
        default, states = written, declared[written].states
    elif HYPOTHESIS in declared:
        raise declared[HYPOTHESIS].field.report(
            f"in a chain, {HYPOTHESIS} stands for the case's hypotheses", "give this another name"
        )
    meant = {HYPOTHESIS: default, **{name: name for name in declared}}
    found = every(lambda each: _parents(each, meant, default, states), declared.values())
    parents = dict(zip(declared, found, strict=True))
    try:
        order = parents_first(parents)
    except DecibanError as circle:
        raise declared[str(circle.field)].field.report(circle.what, circle.hint) from None
    is_used = HYPOTHESIS not in declared and HYPOTHESIS in order
    question = meant[asked or written or HYPOTHESIS]
    own = written or (HYPOTHESIS if is_used else question)
    ordered = {name: parents[name] for name in order if name in parents}
    return Links(ordered, question, own, is_used or question not in declared)


def _parents(
    each: Draft, meant: Mapping[str, str], default: str, default_states: Sequence[str]
) -> Scope:
    def name_of(text: str, field: Field) -> str:
        return meant[field.check(match_name, text, meant, "event")]

    given = each.keys.get("given")
    if "causes" in each.keys:
        field = each.keys["causes"]
        if given:
            raise given.report("its causes already say what it depends on", "remove given")
        causes = field.entries("{heart failure: 80%, pneumonia: 60%}")
        names = every(lambda cause: name_of(*cause), causes.items())
    elif given and not given.is_blank:
        field = given
        names = every(lambda cell: name_of(cell.text(), cell), read_names(given, "[first, second]"))
    else:
        return () if _stands_alone(each, default, default_states) else (default,)
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise field.report(f"{fmt.named(twice)} is named twice", "remove one")
    return tuple(names)


def _stands_alone(each: Draft, default: str, default_states: Sequence[str]) -> bool:
    """With no `given`, the shape of its figures says whether it depends on the hypothesis."""
    chance, table = each.keys.get("chance"), each.keys.get("table")
    if each.name == default:
        return True
    if chance is None and table is None:
        return False
    if chance is None:
        rows = table.items("a row for each combination") if table else []
        first = rows[0].value if rows else None
        return first is None or not is_collection(first) or len(first) != len(each.states) + 1
    if not names_just(chance, default_states):
        return not isinstance(chance.value, Mapping) or names_just(chance, each.states)
    if not (_has_shares(each) and each.options.get("is_event")):
        return False
    if len(default_states) == 2:
        raise chance.report(
            f"these could be the shares of its own states, or its chance under each state of "
            f"{fmt.named(default)}",
            f"if it depends on nothing, write one figure; otherwise add given: {default}",
        )
    return True


def _speaks_of_another(each: Draft) -> bool:
    """Whether its chance is by the states of an event, even ones named as the hypotheses are."""
    given = each.keys.get("given")
    if given is None or given.is_blank:
        return _has_shares(each)
    return all(fold(cell.text()) != HYPOTHESIS for cell in read_names(given, "[first, second]"))


def _has_shares(each: Draft) -> bool:
    """Whether its chance can be read as a share for each of its own states."""
    chance = each.keys.get("chance")
    if chance is None or not names_just(chance, each.states):
        return False
    try:
        share_logs([*map(parse_share, chance.value.values())])
    except DecibanError:
        return False
    return True
