"""Advice in words: what to do, what to test, and what would change that."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from deciban.case.decide.candidates import OpenTest
from deciban.case.decide.decisions import (
    best_between,
    decisive_findings,
    entropy_bits,
    expected_losses,
    flips,
)
from deciban.case.decide.recommendation import Advice
from deciban.case.describe import answer, independence, pictures
from deciban.case.describe.deciding import decision, strategy
from deciban.case.describe.deciding.measure import Measure
from deciban.case.describe.record import with_record
from deciban.case.model.balance import CaseBalance
from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.core.scale import db_to_probability
from deciban.ledger import describe as ledger
from deciban.report import Block, Document, Figure, Note, TextTable
from deciban.report.frames import Records

MOST_TESTS_SHOWN = 50


def data(weighing: CaseBalance, advice: Advice) -> dict[str, Any]:
    losses = weighing.losses
    spans = best_between(weighing) if losses else {}
    return {
        "hypotheses": list(weighing.hypotheses),
        "probability": weighing.probability,
        "action": advice.action,
        "strategy": advice.strategy and strategy.data(weighing, advice.strategy),
        "expected_loss": expected_losses(weighing) if losses else None,
        "actions": [{"name": name, "best_between": list(ends)} for name, ends in spans.items()],
        "tests": [_test_data(advice, test) for test in advice.tests],
        "target": {
            "claim": advice.claim,
            "probability": db_to_probability(advice.target_db),
            "needed_db": advice.needed_db,
        },
        "flips": [flip._asdict() for flip in flips(weighing)],
        "flips_if_dropped": decisive_findings(weighing),
        "fits_no_hypothesis": [item.name for item in weighing.misfits],
    }


def records(weighing: CaseBalance, advice: Advice) -> dict[str, Records]:
    found, best = data(weighing, advice), advice.strategy
    tests = [
        {key.replace("thresholds", "worthwhile_interval"): value for key, value in test.items()}
        for test in found["tests"]
    ]
    spans = {action["name"]: action["best_between"] for action in found["actions"]}
    actions = [
        {"action": name, "expected_loss": loss, "best_interval": spans.get(name)}
        for name, loss in (found["expected_loss"] or {}).items()
    ]
    return {
        "tests": tests,
        "actions": actions,
        "flips": found["flips"],
        "strategy": strategy.records(weighing, best) if best else [],
        "strategies": found["strategy"]["beside"] if best else [],
    }


def _test_data(advice: Advice, test: OpenTest) -> dict[str, Any]:
    return {
        "name": test.name,
        "bits": test.bits,
        "expected_db": test.expected_db,
        "expected_db_by_hypothesis": test.expected_db_by_hypothesis,
        "value": test.value,
        "cost": test.item.cost,
        "thresholds": test.thresholds,
        "repeats_needed": test.repeats_needed(advice.target_db),
    }


def sentence(weighing: CaseBalance, advice: Advice) -> str:
    return answer.misfit_warning(weighing) + _recommendation(weighing, advice)


def _recommendation(weighing: CaseBalance, advice: Advice) -> str:
    if advice.strategy:
        return strategy.sentence(weighing, advice.strategy)
    if not advice.tests:
        return "No finding is open."
    unknown = [fmt.named(test.name) for test in advice.tests if test.bits is None]
    aside = f" What {list_names(unknown, 4)} would add cannot be worked out." if unknown else ""
    if (advice.tests[0].bits or 0) > 1e-12:
        return f"{fmt.named(advice.tests[0].name)} would tell you most.{aside}"
    return aside.strip() or "No open finding would tell you anything."


def document(weighing: CaseBalance, advice: Advice) -> Document:
    parts = [
        Note(answer.sentence(weighing), "Where the case stands"),
        *_test_blocks(weighing, advice),
        *decision.blocks(weighing, advises=False),
        _changes(weighing, advice),
        independence.account(weighing),
    ]
    figures = [
        *_figures(weighing, advice),
        *pictures.worth(weighing, [test.item for test in advice.tests]),
        Measure(weighing, of_loss=advice.strategy is not None).tornado(),
        *(figure._replace(in_report=False) for figure in ledger.figures(weighing)),
    ]
    title = weighing.model.question or "What to do next"
    return with_record(Document(title, sentence(weighing, advice), parts, figures), weighing)


def beside_answer(weighing: CaseBalance, advice: Advice) -> Document:
    """Only what the weighing's own document does not say."""
    parts = [*_test_blocks(weighing, advice), _changes(weighing, advice)]
    headline = sentence(weighing, advice) if advice.tests or advice.action else ""
    return Document("", headline, parts, _figures(weighing, advice) if advice.tests else [])


def _figures(weighing: CaseBalance, advice: Advice) -> list[Figure]:
    return [strategy.figure(weighing, advice.strategy)] if advice.strategy else []


def _changes(weighing: CaseBalance, advice: Advice) -> Note:
    text = f"{_needed(weighing, advice)} {decision.flip_words(weighing)}"
    return Note(text, "What would change the answer")


def _spoken(weighing: CaseBalance, hypothesis: str) -> str:
    return weighing.hypotheses[weighing.model.hypotheses.index(hypothesis)]


def _needed(weighing: CaseBalance, advice: Advice) -> str:
    claim = fmt.named(_spoken(weighing, advice.claim))
    target = fmt.percent_of_db(advice.target_db, 3)
    if not advice.needed_db:
        return f"{claim} has already reached {target}."
    if math.isinf(advice.needed_db):
        return f"{claim} is ruled out, so no evidence can bring it to {target}."
    weight, ratio = fmt.decibans(advice.needed_db), fmt.ratio(advice.needed_db)
    return f"To reach {target}, {claim} needs {weight} more: a likelihood ratio of {ratio}."


def _test_blocks(weighing: CaseBalance, advice: Advice) -> Iterator[Block]:
    if advice.strategy:
        yield from strategy.blocks(weighing, advice.strategy)
    if ranked := [test for test in advice.tests if test.bits is not None]:
        yield _test_table(weighing, ranked)
    remarks = (_remark(weighing, advice, test) for test in advice.tests[:MOST_TESTS_SHOWN])
    yield from map(Note, filter(None, remarks))


def _test_table(weighing: CaseBalance, ranked: Sequence[OpenTest]) -> TextTable:
    shown, hypotheses = ranked[:MOST_TESTS_SHOWN], weighing.hypotheses
    columns = {"Finding": [test.name for test in shown]}
    if weighing.losses:
        columns["Value less cost"] = [fmt.number(test.value) for test in shown]
        columns[f"Worth doing at a chance of {hypotheses[0]} of"] = [*map(_range, shown)]
    doubt = entropy_bits(weighing.log_posterior)
    if doubt:
        columns["Doubt removed"] = [fmt.percent(round((t.bits or 0) / doubt, 9)) for t in shown]
    expected = [test.expected_db_by_hypothesis for test in shown]
    for name in weighing.model.hypotheses[:4]:
        columns[f"Expected if {_spoken(weighing, name)}"] = [
            fmt.decibans(e[name]) if e else "" for e in expected
        ]
    note = (
        f"Expected weights are for {weighing.sides()}. "
        "Each finding is judged here as if no other could follow it."
    )
    if len(ranked) > len(shown):
        note += f" {len(ranked) - len(shown):,} more rank below these."
    return TextTable.of("Each open finding by itself", columns, note)


def _remark(weighing: CaseBalance, advice: Advice, test: OpenTest) -> str:
    name = fmt.named(test.name)
    if test.bits is None:
        why = strategy.why_unknown(test.item)
        return "" if advice.strategy else f"{name} is not ranked, since {why}."
    needed = test.repeats_needed(advice.target_db)
    if not needed:
        return ""
    times = [
        f"{_repeats(count)} if {fmt.named(_spoken(weighing, hypothesis))} is true"
        for hypothesis, count in list(needed.items())[:4]
    ]
    target = fmt.percent_of_db(advice.target_db, 3)
    return f"Repeats of {name} to settle the question at {target}: {'; '.join(times)}."


def _repeats(count: float) -> str:
    if math.isinf(count):
        return "no number"
    return f"about {fmt.count(count)}" if count else "none"


def _range(test: OpenTest) -> str:
    if ends := test.thresholds:
        return fmt.span(*map(fmt.percent, ends))
    return "never"
