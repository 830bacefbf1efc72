"""A case from the network file of another program, and a case as such a file."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from deciban.case.dependence.chaining import as_findings, chained, prior_of
from deciban.case.inputs import ASK, NETWORK_FORMATS, PRIOR
from deciban.case.model.checked import CaseModel
from deciban.case.model.items import Item, from_best
from deciban.case.model.sources import EvidenceSource
from deciban.case.network.formats import format_of, read_network, write_network
from deciban.case.network.formats.writing import rows_of
from deciban.case.network.graph import HYPOTHESIS, Factor, Node, Scope
from deciban.case.network.inference import Inference, conditional
from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError, located
from deciban.core.files import decode
from deciban.core.names import list_names, match_name
from deciban.core.scale import Floats, log


def network_as(data: bytes, name: str | None, to: str) -> str | None:
    """A network file in another format, or None if the file is a case."""
    nodes = network_nodes(data, name)
    return write_network(nodes, _format(to)) if nodes else None


def network_nodes(data: bytes, name: str | None = None) -> dict[str, Node]:
    """The variables of a network file. Empty if the file is a case."""
    with located(file=name):
        kind = format_of(text := decode(data), name)
        return read_network(text, kind) if kind else {}


def network_model(text: str, kind: str, ask: str | None) -> CaseModel:
    """Every variable but the one asked of is an open finding."""
    nodes = read_network(text, kind)
    inference = Inference(nodes, question := _question(nodes, ask))
    model = CaseModel(
        nodes[question].states,
        prior=prior_of(inference),
        sources=as_findings(nodes, question),
        lines=dict.fromkeys(name for name in nodes if name != question),
        write=partial(network_case, nodes, question),
        asked=question,
    )
    return chained(model, inference)


def _question(nodes: Mapping[str, Node], ask: str | None) -> str:
    if not ask:
        raise DecibanError(
            "a network does not say which variable is the question",
            hint="name one with " + ASK.mention() + f": {list_names(nodes, word='or')}",
        )
    with located(field=ASK.mention()):
        question = match_name(ask, nodes, "variable")
    if len(nodes[question].states) < 2:
        raise ASK.error(f"{fmt.named(question)} has only one state", "ask of another variable")
    return question


def network_case(nodes: Mapping[str, Node], question: str) -> dict[str, Any]:
    """A network as the keys of a case."""

    def keys(node: Node) -> dict[str, Any]:
        combinations = product(*(nodes[parent].states for parent in node.parents))
        table = [[*states, *row] for states, row in zip(combinations, rows_of(node), strict=True)]
        return {"given": list(node.parents), "states": list(node.states), "table": table}

    findings = {name: keys(node) for name, node in nodes.items()}
    return {"ask": question, "events": {question: findings.pop(question)}, "findings": findings}


def network_text(model: CaseModel, to: str) -> str:
    """The case's point values. These formats hold no results, intervals or losses."""
    kind, question = _format(to), model.asked or HYPOTHESIS
    nodes = dict(model.chain.inference.nodes) if model.chain else {}
    with located(file=model.file):
        if model.prior is None:
            even = ":".join("1" * len(model.hypotheses))
            hint = "give one; with " + PRIOR.mention(even) + ", its odds are the likelihood ratio"
            raise DecibanError("a network needs a prior, and the case has none", hint=hint)
        if question not in nodes or not nodes[question].parents:
            nodes[question] = _node(question, model.hypotheses, (), model.prior.logs)
        elif not model.prior.is_derived:
            raise PRIOR.error("the question's causes already fix its prior", "leave this out")
        if question in model.items:
            raise DecibanError("the network needs this name for the question", field=question)
        for source in model.line_sources:
            if source.members[0].name not in nodes:
                nodes |= {each.name: each for each in _as_nodes(model, source, question, nodes)}
        return write_network(nodes, kind)


def _format(to: str) -> str:
    return match_name(to, NETWORK_FORMATS, "format for a case")


def _as_nodes(
    model: CaseModel, source: EvidenceSource, question: str, nodes: Mapping[str, Node]
) -> Iterator[Node]:
    """In a group, each finding depends on those before it."""
    items = [item for item in source.members if not item.omitted]
    scope = source.scope or (question,)
    sizes = [len(nodes[name].states) for name in scope]
    for at, item in enumerate(items):
        with located(line=model.lines[item.name], field=f"findings.{item.name}"):
            states, joint = _outcomes(source, items[: at + 1])
        table = np.moveaxis(conditional(np.moveaxis(joint, -2, 0)), (0, -1), (-1, 0))
        parents = (*scope, *(earlier.name for earlier in items[:at]))
        yield _node(item.name, states, parents, table.reshape(*sizes, *table.shape[1:]))


def _outcomes(source: EvidenceSource, items: list[Item]) -> tuple[tuple[str, ...], Floats]:
    """The last finding's states, and the joint log-probabilities of them all."""
    item, evidence = items[-1], items[-1].evidence
    if item.temper != 1:
        raise DecibanError("a network has nothing like temper", hint="remove it")
    is_test = evidence.outcomes and evidence.is_absolute and evidence.has_chances
    has_table = len(items) == 1 or source.has_table
    if is_test and has_table and (joint := source.joint_possibilities(items, {})) is not None:
        return tuple(evidence.outcomes), joint
    if len(items) > 1:
        hint = "give joint counts, or make each finding given an event that they share"
        raise DecibanError("a network cannot hold this group", hint=hint)
    if not item.observation:
        hint = "give it a result, write it with outcomes, or omit it"
        raise DecibanError("its figures give no chance for each of a few outcomes", hint=hint)
    seen = from_best(item.log_likelihood({item.name: item.observation}))
    return ("seen", "not seen"), np.array([seen, log(-np.expm1(seen))])


def _node(name: str, states: tuple[str, ...], parents: Scope, logs: Floats) -> Node:
    return Node(name, states, parents, [Factor((*parents, name), logs)])
