"""What the figure of a chain shows."""

from collections import deque
from collections.abc import Mapping, Sequence

from deciban.case.describe import chains
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item
from deciban.case.network.graph import Scope, ancestry
from deciban.core import formatting as fmt
from deciban.core.scale import Floats, softmax
from deciban.report import Figure
from deciban.report.figures import Vertex, draw

MOST_DRAWN = 120


def figures(weighing: CaseBalance) -> list[Figure]:
    model = weighing.model
    if not (model.chain or model.asked):
        return []
    count = len(model.items) + 1
    words = (
        "Each arrow runs from a cause to what depends on it. Filled boxes were observed, and give "
        f"their weight for {weighing.sides()}."
    )
    sides = " under each of those two" if weighing.log_prior is None else ""
    words += f" The others give a chance{sides}, in the light of all the findings."
    if count > MOST_DRAWN:
        words += f" Of {count:,} variables, the {MOST_DRAWN} nearest the question are drawn."
    title = "What depends on what"
    return [Figure("network", title, words, lambda: draw("diagrams.network", _vertices(weighing)))]


def _vertices(weighing: CaseBalance) -> list[Vertex]:
    model = weighing.model
    question = model.chain.inference.question if model.chain else model.asked
    parents = {name: item.given or (question,) for name, item in model.items.items()}
    parents |= {question: ()} | (model.chain.inference.parents if model.chain else {})
    shown = _nearest(parents, question, [item.name for item in weighing.observed])
    lines = zip(weighing.sources.values(), weighing.lines, strict=True)
    weights = {item.name: line.db for items, line in lines for item in items}
    vertices = []
    for name in filter(shown.__contains__, parents):
        causes = [parent for parent in parents[name] if parent in shown]
        if name == question:
            vertices.append(_question(weighing, question, causes))
        else:
            vertices.append(_other(weighing, model.items[name], causes, weights))
    return vertices


def _nearest(parents: Mapping[str, Scope], question: str, observed: list[str]) -> set[str]:
    """Where there are too many, those that bear on the results come first."""
    near: dict[str, list[str]] = {name: list(causes) for name, causes in parents.items()}
    for name, causes in parents.items():
        for cause in causes:
            near[cause].append(name)
    reached, waiting = {question: None}, deque([question])
    while waiting:
        fresh = dict.fromkeys(name for name in near[waiting.popleft()] if name not in reached)
        reached |= fresh
        waiting += fresh
    bearing = ancestry(parents, [question, *observed])
    ranked = sorted(reached | dict.fromkeys(parents), key=lambda name: name not in bearing)
    return set(ranked[:MOST_DRAWN])


def _question(weighing: CaseBalance, name: str, causes: list[str]) -> Vertex:
    model = weighing.model
    if weighing.log_prior is None:
        title = " vs ".join(weighing.hypotheses[at] for at in (0, weighing.reference))
        return Vertex(name, causes, "question", title, "ratio", fmt.ratio(weighing.weight_db))
    return _believed(name, causes, "question", model.hypotheses, softmax(weighing.log_posterior))


def _other(
    weighing: CaseBalance, item: Item, causes: list[str], weights: Mapping[str, float]
) -> Vertex:
    name = item.name
    if weighing.seen[name]:
        result, db = item.result(weighing.seen) or "seen", weights[name]
        return Vertex(name, causes, "observed", name, result, fmt.decibans(db), db=db)
    role = "event" if item.is_event else "open"
    table = None if item.omitted or not item.evidence.outcomes else chains.states(weighing, item)
    if table is None:
        return Vertex(name, causes, role, name, "left out" if item.omitted else "not done")
    if weighing.log_prior is None:
        at = _leading(table[:, 0])
        figure = " vs ".join(fmt.percent(table[at, side]) for side in (0, weighing.reference))
        return Vertex(name, causes, role, name, item.evidence.outcomes[at], figure)
    return _believed(name, causes, role, item.evidence.outcomes, table[:, 0])


def _believed(
    name: str, causes: list[str], role: str, names: Sequence[str], chances: Floats
) -> Vertex:
    chance = float(chances[at := _leading(chances)])
    return Vertex(name, causes, role, name, names[at], fmt.percent(chance), chance)


def _leading(chances: Floats) -> int:
    """Of two states the first, and of more the likeliest."""
    return 0 if len(chances) == 2 else int(chances.argmax())
