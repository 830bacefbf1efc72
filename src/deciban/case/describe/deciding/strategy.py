"""A strategy in words, tables, data and a flow chart."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from deciban.case.decide.planning.rivals import Option, follow, options
from deciban.case.decide.planning.steps import Step
from deciban.case.decide.planning.strategy import Strategy
from deciban.case.describe.deciding.flow import branches, flow
from deciban.case.model.balance import CaseBalance
from deciban.case.model.items import Item
from deciban.case.model.prospects import prospects
from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError
from deciban.core.names import list_names
from deciban.core.scale import softmax
from deciban.report import Block, Figure, Note, TextTable
from deciban.report.figures import Flow, draw

MOST_NAMED, MOST_RESULTS = 4, 12


def sentence(weighing: CaseBalance, strategy: Strategy) -> str:
    """What to do. It names an action only if no test should come first."""
    if strategy.test:
        text = f"Do {fmt.named(strategy.test)} next.{_then(strategy.first)}"
    elif not strategy.exact:
        action = fmt.named(strategy.action or "")
        rest = ", but not all could be tried" if strategy.unsearched else ""
        text = f"No tests that were tried improve on {action}{rest}."
    elif strategy.usable:
        worth = "No test is worth its cost, alone or with others"
        text = f"{worth}, so the best action is {fmt.named(strategy.action or '')}."
    else:
        text = f"The best action is {fmt.named(strategy.action or '')}."
    if telling := _could_change(weighing, strategy):
        return f"Consider {_names(telling)} first: the result could change what to do. " + (
            f"Otherwise, {text[0].lower()}{text[1:]}"
        )
    return text


def _then(step: Step) -> str:
    ways = [
        f"if {result}, {'do ' if then.test else ''}{fmt.named(then.test or then.action or '')}"
        for result, (then, *_) in branches(step).items()
    ]
    return f" Then, {'; '.join(ways)}." if len(ways) <= 3 else ""


def _could_change(weighing: CaseBalance, strategy: Strategy) -> list[Item]:
    """Findings that no strategy can use, yet whose result might alter its first step."""
    found = []
    for item in strategy.left_out[:MOST_RESULTS]:
        after = [each.log_posterior for each in prospects(weighing, item)[:MOST_RESULTS]]
        steps = strategy.first_steps(softmax(np.array(after).T)) if after else [None]
        if any(step != strategy.first_step for step in steps):
            found.append(item)
    return found


def _names(items: list[Item]) -> str:
    return list_names((fmt.named(item.name) for item in items), MOST_NAMED)


def blocks(weighing: CaseBalance, strategy: Strategy) -> Iterator[Block]:
    if strategy.test:
        yield _route_table(weighing, strategy)
    if strategy.usable or weighing.model.aim.pathway:
        yield _comparison(weighing, strategy)
    if limits := " ".join(_limits(strategy)):
        yield Note(limits, "What was left out")


def _route_table(weighing: CaseBalance, strategy: Strategy) -> TextTable:
    def routes(step: Flow, route: list[str]) -> Iterator[tuple[str, Flow]]:
        yield ", ".join(route) or "now", step
        for result, then in step.results.items():
            yield from routes(then, [*route, f"{step.name} {result}"])

    found = dict(routes(flow(weighing, strategy.first), []))
    steps, is_two = found.values(), len(weighing.hypotheses) == 2
    columns = {
        "After": list(found),
        "Share of people": [fmt.percent(step.share) for step in steps],
        "Likeliest": [step.hypothesis for step in steps if not is_two],
        f"Chance of {weighing.hypotheses[0]}" if is_two else "Chance": [s.chance for s in steps],
        "Then": [f"do {step.name}" if step.is_test else step.name for step in steps],
        "Steps not shown": [fmt.count(step.hidden) if step.hidden else "" for step in steps],
    }
    note = "Give a result, and ask again, to see further." if any(s.hidden for s in steps) else ""
    return TextTable.of("The best strategy", columns, note)


def rivals(weighing: CaseBalance, strategy: Strategy) -> tuple[list[Option], str]:
    """The options, and why the case's pathway is not among them if it cannot be judged."""
    found, pathway = options(strategy), weighing.model.aim.pathway
    try:
        return [*found, follow(strategy, pathway)] if pathway else found, ""
    except DecibanError as error:
        return found, f"Your pathway cannot be judged: {error.what}."


def _comparison(weighing: CaseBalance, strategy: Strategy) -> TextTable:
    found, problem = rivals(weighing, strategy)
    scale = max(abs(option.expected_loss) for option in found)
    extras = [option.expected_loss - strategy.expected_loss for option in found]
    columns = {
        "Strategy": [option.name for option in found],
        "Expected loss": [fmt.number(option.expected_loss) for option in found],
        "Of which, tests": [fmt.number(option.expected_cost) for option in found],
        "More than the best": [fmt.number(x) if abs(x) > 1e-9 * scale else "" for x in extras],
    }
    note = " ".join(filter(None, [_range(weighing, strategy), problem]))
    return TextTable.of("Beside other strategies", columns, note)


def _range(weighing: CaseBalance, strategy: Strategy) -> str:
    if (ends := strategy.prior_range) is None:
        return ""
    digits = next((n for n in (2, 3) if len({fmt.percent(end, n) for end in ends}) > 1), 4)
    span = fmt.span(*(fmt.percent(end, digits) for end in ends))
    rest = ", if the others keep their proportions" if len(weighing.hypotheses) > 2 else ""
    return f"This strategy stays best for a prior of {weighing.named(0)} from " + (f"{span}{rest}.")


def _limits(strategy: Strategy) -> Iterator[str]:
    for item in strategy.left_out[:MOST_NAMED]:
        yield f"{fmt.named(item.name)} is in no strategy, since {why_unknown(item)}."
    origins = [origin for origin in strategy.lattice.origins if origin]
    if len(set(origins)) < len(origins):
        yield "Of tests that share an origin, a strategy uses only one."
    tried = list({trial.item.name: trial.item for trial in strategy.lattice.trials}.values())
    if softened := [item for item in tried if item.temper != 1]:
        yield f"The discount on {_names(softened)} is taken to mean a weaker test."
    if strategy.exact:
        return
    if strategy.unsearched:
        yield (
            f"There are too many tests to try every strategy. This is the best that uses the "
            f"{len(tried)} most promising of the {len(strategy.usable):,}, so a better may exist."
        )
    for item in [item for item in tried if item.repeats or not item.evidence.outcomes][:MOST_NAMED]:
        copies = [trial for trial in strategy.lattice.trials if trial.item is item]
        if item.repeats:
            yield f"{fmt.named(item.name)} was tried up to {fmt.count(len(copies), 'time')}."
        if not item.evidence.outcomes:
            yield f"{fmt.named(item.name)} was cut into {copies[0].results} bands."


def why_unknown(item: Item) -> str:
    if item.evidence.has_chances:
        return "it shares an origin with a finding already seen"
    return "its ratios do not say how often each result occurs"


def figure(weighing: CaseBalance, strategy: Strategy) -> Figure:
    words = (
        f"{sentence(weighing, strategy)} Tests are outlined, and actions filled. Each step shows "
        "the share of people who reach it, and the chance there."
    )
    return Figure(
        "strategy",
        "The best strategy",
        words,
        lambda: draw("diagrams.strategy", flow(weighing, strategy.first)),
        in_report=strategy.test is not None,
    )


def data(weighing: CaseBalance, strategy: Strategy) -> dict[str, Any]:
    def step_data(step: Step) -> dict[str, Any]:
        share = step.share
        found = {
            "expected_loss": step.loss / share,
            "exact": strategy.exact,
            "share": share,
            "probability": weighing.by_name(step.people / share),
        }
        if step.test is None:
            return found | {"action": step.action}
        results = {result: step_data(then) for result, then in step.results.items()}
        return found | {"test": step.test, "results": results}

    return step_data(strategy.first) | {
        "expected_cost": strategy.expected_cost,
        "prior_range": strategy.prior_range,
        "beside": [option._asdict() for option in rivals(weighing, strategy)[0]],
        "left_out": [item.name for item in strategy.left_out],
        "unsearched": [item.name for item in strategy.unsearched],
    }


def records(weighing: CaseBalance, strategy: Strategy) -> list[dict[str, Any]]:
    return [
        {
            "after": ", ".join(f"{test} {result}" for test, result in path),
            "test": step.test,
            "action": step.action,
            "share": step.share,
            "probability": weighing.by_name(step.people / step.share),
            "expected_loss": step.expected_loss,
        }
        for path, step in strategy.first.walk()
    ]
