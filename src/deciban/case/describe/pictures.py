"""Which figures a case has, and the plain data that each is drawn from."""

from collections.abc import Sequence

import numpy as np

from deciban.case.dependence import overlap
from deciban.case.dependence.covariance import covariance_limits, covariance_unit
from deciban.case.describe import frequencies, network
from deciban.case.describe.independence import pair_words
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item, binary, is_binary
from deciban.case.model.prospects import prospects
from deciban.core import formatting as fmt
from deciban.core.scale import Floats, softmax
from deciban.evidence.kinds.match import Match
from deciban.ledger import describe as ledger
from deciban.ledger.balance import Entry
from deciban.report import Figure
from deciban.report.figures import Stride, draw

MOST_TESTS = 20
MOST_OUTCOMES = 8


def figures(weighing: CaseBalance) -> list[Figure]:
    people = _people(weighing)
    tests = worth(weighing, list(weighing.model.items.values()))
    own = [*people, *tests, *_overlap(weighing)]
    common = ledger.figures(weighing)
    graph = network.figures(weighing)
    if weighing.entries or not (own or graph):
        return [*common[:1], *graph, *common[1:], *own]
    # With nothing yet seen, the ledger has no arrows, so the tests' own figures lead.
    return [*graph, *own, *(figure._replace(in_report=False) for figure in common)]


def worth(weighing: CaseBalance, items: Sequence[Item]) -> list[Figure]:
    """An open finding weighs what it would add; an observed one, what it weighs alone."""
    usable = (i for i in items if i.evidence.outcomes and not (i.omitted or i.is_event))
    # A result in a chain has no one weight, and the ledger gives those that it has.
    chosen = [i for i in usable if not (i.given and weighing.seen[i.name])][:MOST_TESTS]
    if not chosen:
        return []

    def steps(item: Item) -> list[Stride]:
        if not weighing.seen[item.name]:
            return [Stride(p.outcome, weighing.in_db(p.weight)) for p in prospects(weighing, item)]
        names = item.evidence.outcomes[: MOST_OUTCOMES if item.evidence.takes_result else 1]
        lines = (item.log_likelihood({item.name: ((at, 1),)}) for at in range(len(names)))
        return [Stride(name, weighing.in_db(line)) for name, line in zip(names, lines, strict=True)]

    def picture() -> str:
        tests = {item.name: steps(item)[:MOST_OUTCOMES] for item in chosen}
        return draw(
            "diagrams.worth", tests, weighing.hypotheses[0], weighing.hypotheses[weighing.reference]
        )

    words = f"The weight of each result that a finding can have, for {weighing.sides()}."
    is_open = any(not weighing.seen[item.name] for item in chosen)
    return [Figure("worth", "What each result is worth", words, picture, in_report=is_open)]


def _focus(weighing: CaseBalance) -> tuple[Floats, Floats, tuple[str, str]] | None:
    """The last line with real chances, or else the first open test; and the belief without it."""
    rests = reversed(weighing.without_each_line())
    for (source, entry), rest in zip(reversed(weighing.by_source.items()), rests, strict=False):
        log_chance = source.log_chance(weighing.seen)
        if source.scope and log_chance is not None:
            log_chance = entry.log_likelihood if entry.last is None else entry.last
        if log_chance is not None and log_chance.max() > -30:
            return rest, log_chance, _result_words(weighing, weighing.sources[source], entry)
    for item in weighing.open:
        if is_binary(item) and item.temper == 1 and (logs := weighing.chances(item)) is not None:
            positive = binary(item).positive or 0
            seen, unseen = (item.evidence.outcomes[at] for at in (positive, 1 - positive))
            return weighing.log_posterior, logs[positive], _sides(item.name, seen, unseen)
    return None


def _result_words(weighing: CaseBalance, items: Sequence[Item], entry: Entry) -> tuple[str, str]:
    name, result = entry.name, entry.result
    item, observation = items[0], weighing.seen[items[0].name]
    if isinstance(item.evidence, Match):
        return _sides(name, "match", "no match")
    if len(items) == 1 and is_binary(item) and sum(times for _, times in observation) == 1:
        return _sides(name, result, item.evidence.outcomes[1 - observation[0][0]])
    return _sides(name, result, "any other result") if result else _sides(name, "seen", "not seen")


def _sides(name: str, seen: str, unseen: str) -> tuple[str, str]:
    """The result comes first, since a long name may be cut short."""
    return f"{seen} ({name})", f"{unseen} ({name})"


def _people(weighing: CaseBalance) -> list[Figure]:
    focus = None if weighing.log_prior is None else _focus(weighing)
    if focus is None:
        return []
    rest, log_chance, words = focus
    subject = weighing.subject()
    order = [subject, *(at for at in range(len(rest)) if at != subject)]
    names = [weighing.hypotheses[at] for at in order]
    people = frequencies.split(names, softmax(rest)[order], log_chance[order], words)
    is_whole = np.array_equal(rest, weighing.start)
    if not is_whole:
        people = people._replace(everyone="with all the other findings")
    return frequencies.frequency_figures(people, ["tree"] if is_whole else [])


def _overlap(weighing: CaseBalance) -> list[Figure]:
    found = overlap.pairs_in_doubt(weighing)
    if not found:
        return []
    pair, given = found[0], found[0].correlation
    first, reference = (weighing.hypotheses[at] for at in (0, weighing.reference))

    def picture() -> str:
        unit = covariance_unit(*pair.rates)
        low, high = np.array(covariance_limits(*pair.rates)) / np.maximum(unit, 1e-300)
        curves = {}
        for label, among in ((reference, [0, 1]), (first, [1, 0]), (None, [1, 1])):
            moving = np.array(among, bool)
            correlation = np.linspace(low[moving].max(), high[moving].min(), 201)
            weights = pair.weight_db(correlation[:, None] * unit * moving)
            curves["under both" if label is None else f"under {label} only"] = correlation, weights
        stated = None if given is None else float(pair.weight_db(given * unit))
        return draw("plots.overlap", curves, pair.independent_db, stated)

    title = f"What {fmt.named(pair.names[0])} and {fmt.named(pair.names[1])} weigh if they overlap"
    return [Figure("overlap", title, pair_words(pair), picture, in_report=given is not None)]
