"""Joining a network and the findings that stand on it into one source of evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from deciban.case.dependence.declared import Draft
from deciban.case.dependence.events import Events
from deciban.case.dependence.links import Links, read_links
from deciban.case.dependence.shared import Shared
from deciban.case.dependence.sorting import with_findings
from deciban.case.inputs import ASK
from deciban.case.model.chain.linked import Chain
from deciban.case.model.checked import CaseModel
from deciban.case.model.items import Item
from deciban.case.model.prior import Prior, read_prior
from deciban.case.model.sources import EvidenceSource
from deciban.case.network.graph import HYPOTHESIS, Factor, Node, Row
from deciban.case.network.inference import Inference
from deciban.core import formatting as fmt
from deciban.evidence.cursor import Field, Keys, Unreadable, optional, plain
from deciban.evidence.likelihoods import Chances
from deciban.evidence.proportions import Proportions

MAX_UNCERTAIN_IN_CHAIN = 10_000
_OF_THE_QUESTION = ("question", "losses", "pathway", "claim", "target")


def read_chain(
    model: CaseModel, keys: Keys, declared: Mapping[str, Draft], ask: Field | None
) -> tuple[CaseModel, Keys]:
    """The model with its findings and prior, and the keys of a case that itself asks `ask`."""
    links = read_links(declared, keys, model.hypotheses, ask)
    if links.question != links.own_question:
        keys = _asking_another(keys, declared, links, model.hypotheses)
    elif ask:
        keys = {**keys, "ask": ask}
    return _with_network(model, keys, declared, links), keys


def chained(model: CaseModel, inference: Inference) -> CaseModel:
    """Sources that speak of the question itself stay as they are."""
    links = [source for source in model.sources if source.scope]
    apart = [source for source in model.sources if not source.scope]
    chain = Chain(inference, links) if links else None
    return replace(model, sources=[chain, *apart] if chain else apart, chain=chain)


def prior_of(inference: Inference) -> Prior:
    """Of the question, as the network gives it."""
    node = inference.nodes[inference.question]
    if node.parents:
        return Prior(Proportions(inference.log_prior.tolist()), inference.log_prior, {}, True)
    (factor,) = node.factors
    return Prior.of(factor.uncertain[0].shares) if factor.uncertain else Prior.exact(factor.logs)


def _with_network(
    model: CaseModel, keys: Keys, declared: Mapping[str, Draft], links: Links
) -> CaseModel:
    events = Events(declared, links, model.hypotheses)
    model, nodes = with_findings(model, keys, events.drafts), events.nodes
    place = keys.get("events") or keys.get("findings") or keys.get("ask") or Field(0, "", None, [])
    prior = optional(keys, "prior", read_prior, model.hypotheses) if links.has_hypotheses else None
    if place.problems:
        raise Unreadable
    if links.has_hypotheses:
        _check_hypotheses(place, keys, links)
        nodes = {HYPOTHESIS: _own_node(model.hypotheses, prior), **nodes}
    inference = Inference(nodes, links.question)
    _check_uncertain(place, model.sources, nodes)
    model = replace(chained(model, inference), prior=prior)
    if links.question not in declared:
        return model
    states, prior = nodes[links.question].states, place.check(prior_of, inference)
    if not links.has_hypotheses:
        prior = optional(keys, "prior", read_prior, states) or prior
    return replace(model, hypotheses=states, prior=prior, asked=links.question)


def _check_hypotheses(place: Field, keys: Keys, links: Links) -> None:
    if links.question != HYPOTHESIS and "prior" not in keys:
        raise place.report(
            f"the chance of {fmt.named(links.question)} depends on the prior, and there is none",
            "add prior: to the case, for its own hypotheses",
        )
    is_used = any(HYPOTHESIS in parents for parents in links.parents.values())
    if links.parents and not is_used and keys.keys().isdisjoint(("hypotheses", "prior")):
        raise place.report(
            "nothing depends on the hypotheses, so there is no question",
            "name the event in question with ask: in the case, or with " + ASK.mention(),
        )


def _own_node(hypotheses: tuple[str, ...], prior: Prior | None) -> Node:
    if prior is None:
        return Node(HYPOTHESIS, hypotheses, (), [])
    uncertain = {} if prior.shares.is_exact else {0: Row("prior", prior.shares)}
    return Node(HYPOTHESIS, hypotheses, (), [Factor((HYPOTHESIS,), prior.logs, uncertain)])


def _check_uncertain(
    place: Field, sources: Sequence[EvidenceSource], nodes: Mapping[str, Node]
) -> None:
    cells = sum(f.logs.size for node in nodes.values() for f in node.factors if f.uncertain)
    cells += sum(2 * len(s.members) for s in sources if s.scope and not s.is_exact)
    if cells > MAX_UNCERTAIN_IN_CHAIN:
        what = f"the chain is over the limit of {MAX_UNCERTAIN_IN_CHAIN:,} uncertain chances"
        raise place.report(what, "give the best-studied ones as plain figures")


def _asking_another(
    keys: Keys, declared: Mapping[str, Draft], links: Links, hypotheses: Sequence[str]
) -> dict[str, Field]:
    """The keys of a case that asks this question itself, with nothing left to the old default."""
    if "prior" in keys and not links.has_hypotheses:
        raise keys["prior"].report(
            f"this is the prior of {fmt.named(links.own_question)}, which is not the question now",
            "write it as that event's chance",
        )
    kept = {key: field for key, field in keys.items() if key not in _OF_THE_QUESTION}
    for key in kept.keys() & ("events", "findings"):
        entries = plain(kept[key].value)
        for name, each in entries.items():
            if isinstance(each, dict) and "causes" not in declared[name.strip()].keys:
                others = {k: value for k, value in each.items() if k.lower() != "given"}
                entries[name] = {**others, "given": list(links.parents[name.strip()])}
        kept[key] = Field(entries, key, kept[key].line, kept[key].problems)
    listed = {"hypotheses": list(hypotheses)} if links.has_hypotheses else {}
    added = {**listed, "ask": links.question}
    return kept | {key: Field(value, key, None, []) for key, value in added.items()}


def as_findings(nodes: Mapping[str, Node], question: str) -> list[EvidenceSource]:
    """Every variable but the question, as a finding that is still open."""
    needed = {parent for node in nodes.values() for parent in node.parents}

    def item(node: Node) -> Item:
        if node.name in needed or not node.parents or len(node.factors) > 1:
            return Item(node.name, Chances.of_states(node.states), given=(node.name,))
        chances = Chances(node.states, node.factors[0].logs.reshape(-1, len(node.states)).T)
        return Item(node.name, chances, given=() if node.parents == (question,) else node.parents)

    return [Shared([item(node)]) for node in nodes.values() if node.name != question]
