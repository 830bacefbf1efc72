"""Reading the figures of events, and of the findings that stand on them, into a network."""

from collections.abc import Mapping, Sequence

import numpy as np

from deciban.case.dependence.declared import Draft
from deciban.case.dependence.links import Links
from deciban.case.network.graph import HYPOTHESIS, Factor, Node, Row, noisy_max
from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.core.notation import parse_chance
from deciban.evidence import conditional
from deciban.evidence.conditional import Parents, check_two
from deciban.evidence.cursor import Field, Unreadable, attempt, read_each
from deciban.evidence.kinds import FIGURE_KEYS, kinds_with
from deciban.evidence.likelihoods import Chances, Discrete, Tabulated
from deciban.evidence.proportions import Proportions, point_table

_FORMS = ("chance", "table", "causes")


class Events:
    """The `nodes` that something depends on or that are asked of, and a draft of each finding."""

    def __init__(
        self, declared: Mapping[str, Draft], links: Links, hypotheses: Sequence[str]
    ) -> None:
        self._links = links
        self._needed = {links.question, *(p for each in links.parents.values() for p in each)}
        self._states = {HYPOTHESIS: hypotheses} if links.has_hypotheses else {}
        self.nodes: dict[str, Node] = {}
        found = {name: attempt(self._read, declared[name]) for name in links.parents}
        self.drafts = {
            name: found[name] or each._replace(is_broken=True)
            for name, each in declared.items()
            if name != links.question
        }
        if links.has_hypotheses and links.question != HYPOTHESIS:
            own = Draft(HYPOTHESIS, Field(None, "hypotheses", None, []), {}, {"is_event": True})
            self.drafts = {HYPOTHESIS: _as_variable(own, hypotheses), **self.drafts}

    def _read(self, each: Draft) -> Draft:
        if any(name not in self._states for name in self._links.parents[each.name]):
            raise Unreadable
        parents = {name: self._states[name] for name in self._links.parents[each.name]}
        is_cause = each.options.get("is_event") or each.name in self._needed
        form = _form(each)
        if not (is_cause or parents or "given" in each.keys):
            raise each.field.report(
                "this depends on nothing and nothing depends on it, so it could never be evidence",
                "name what it speaks of with given, or give a chance under each hypothesis",
            )
        if form == "causes":
            return self._as_node(each, _noisy_or(each, parents))
        draft = _conditional(each, form, parents) if form else _usual(each, parents)
        if is_cause or not parents:
            return self._as_node(each, _node(draft, parents))
        if list(parents) == [self._links.question]:
            return draft
        _refuse_discounts(each)
        return draft._replace(options={**draft.options, "given": tuple(parents)})

    def _as_node(self, each: Draft, node: Node) -> Draft:
        self._states[node.name], self.nodes[node.name] = node.states, node
        if each.name == self._links.question:
            _refuse_result(each)
        else:
            _refuse_discounts(each)
        if each.options.get("repeats"):
            what = "this has one state, which others depend on, so it cannot have repeats"
            raise each.keys["repeats"].report(what, "put the repeats in a finding given it")
        return _as_variable(each, node.states)


def _as_variable(each: Draft, states: Sequence[str]) -> Draft:
    """Its result says which of its own states is so."""
    return each.having(Chances.of_states(states), states, given=(each.name,))


def _form(each: Draft) -> str | None:
    """The key that holds its chances, unless it is a finding of one of the usual kinds."""
    forms = [key for key in each.keys if key in _FORMS]
    if "otherwise" in each.keys and "causes" not in forms:
        raise each.keys["otherwise"].report("otherwise goes with causes", "add them, or remove it")
    if forms and len(figures := forms + [key for key in each.keys if key in FIGURE_KEYS]) > 1:
        what = f"{list_names(figures)} describe this more than once"
        raise each.field.report(what, "keep one description")
    if not forms and (each.options.get("is_event") or "states" in each.keys):
        raise each.place.report("this has no chances", "give it chance, table or causes")
    return forms[0] if forms else None


def _conditional(each: Draft, form: str, parents: Parents) -> Draft:
    if form == "table":
        evidence = conditional.read_table(each.keys[form], each.states, parents)
    else:
        evidence = conditional.read_chance(each.keys[form], each.name, each.states, parents)
    return each.having(evidence, evidence.labels)


def _usual(each: Draft, parents: Parents) -> Draft:
    if len(parents) != 1:
        what = "these figures speak of one event's states"
        raise each.keys.get("given", each.field).report(what, "for several, write a table")
    ((parent, states),) = parents.items()
    kinds = kinds_with(each.keys)
    if parent != HYPOTHESIS and kinds and kinds[0].needs_two_hypotheses:
        check_two(each.field, parent, states)
    return each.read(states)


def _node(draft: Draft, parents: Parents) -> Node:
    evidence = draft.evidence
    if draft.is_broken:
        raise Unreadable
    if not (isinstance(evidence, Discrete) and evidence.takes_result and evidence.is_absolute):
        raise draft.field.report(
            "this is asked of, or depended on, so it needs a chance for each of its outcomes",
            "write it with chance, table or outcomes",
        )
    rows = {}
    if isinstance(evidence, Tabulated):
        rows = dict(enumerate(map(Row, evidence.labels, evidence.columns)))
    elif not evidence.is_exact:
        what = "intervals on ratios cannot be carried to what depends on this"
        raise draft.field.report(what, "give the counts behind them")
    logs = evidence.table.T.reshape(*map(len, parents.values()), -1)
    factor = Factor((*parents, draft.name), logs, _uncertain(rows))
    return Node(draft.name, tuple(evidence.outcomes), tuple(parents), [factor])


def _noisy_or(each: Draft, parents: Parents) -> Node:
    field, states = each.keys["causes"], each.states
    if "otherwise" not in each.keys:
        what = "the chance of this with none of its causes is missing"
        raise each.place.report(what, "add otherwise; it may be 0")
    for name, its_states in {each.name: states, **parents}.items():
        check_two(field, name, its_states)
    cells = [each.keys["otherwise"], *field.entries("").values()]
    shares = [*map(Proportions.of_chance, read_each(cells, parse_chance))]
    leak, *alone = (np.exp(point_table([share])[0][:, 0]) for share in shares)
    causes = {name: np.array([row, [0, 1]]) for name, row in zip(parents, alone, strict=True)}
    # A cause's own chance stands where it is present and nothing before it has had the effect.
    rows = [{0: Row("chance with no cause", shares[0])}]
    rows += [{2: Row(f"chance from {n}", s)} for n, s in zip(parents, shares[1:], strict=True)]
    factors = [
        factor._replace(uncertain=_uncertain(row))
        for factor, row in zip(noisy_max(each.name, leak, causes), rows, strict=True)
    ]
    return Node(each.name, states, tuple(parents), factors)


def _uncertain(rows: Mapping[int, Row]) -> dict[int, Row]:
    return {at: row for at, row in rows.items() if not row.shares.is_exact}


def _refuse_discounts(each: Draft) -> None:
    name = fmt.named(each.name)
    if "origin" in each.options:
        raise each.keys["shares"].report(
            f"shares has no meaning in a chain, and {name} is in one",
            "write the origin as an event, and make each finding given it",
        )
    if each.options["temper"] != 1:
        raise each.keys.get("temper", each.field).report(
            f"temper has no meaning in a chain, and {name} is in one",
            "write the doubt into the chances, or temper only findings outside the chain",
        )


def _refuse_result(each: Draft) -> None:
    if "result" in each.keys and not each.keys["result"].is_blank:
        raise each.keys["result"].report(
            f"{fmt.named(each.name)} is the question, so it cannot have a result",
            "remove its result, or ask of something else",
        )
