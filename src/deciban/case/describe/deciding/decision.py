"""A decision in words: each action's expected loss, and what would change the choice."""

from collections.abc import Iterator

from deciban.case.decide.conclusions import best_strategy
from deciban.case.decide.decisions import best_between, decisive_findings, expected_losses, flips
from deciban.case.describe.deciding import strategy as told
from deciban.case.model.balance import CaseBalance
from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.report import Block, Note, TextTable


def blocks(weighing: CaseBalance, *, advises: bool = True) -> Iterator[Block]:
    """Unless it `advises`, the advice has been given above."""
    if (strategy := best_strategy(weighing)) is None:
        return
    spans = {
        name: fmt.span(*map(fmt.percent, ends)) for name, ends in best_between(weighing).items()
    }
    rows = [
        [action, fmt.number(loss), spans.get(action, "never")]
        for action, loss in sorted(expected_losses(weighing).items(), key=lambda pair: pair[1])
    ]
    columns = ["Action", "Expected loss", f"Least at a chance of {weighing.hypotheses[0]} of"]
    if advises:
        gain = f" That brings the expected loss down to {fmt.number(strategy.expected_loss)}."
        text = told.sentence(weighing, strategy) + (gain if strategy.test else "")
        yield Note(text, "What to do", "advice")
    note = ""
    if len(weighing.hypotheses) > 2:
        note = "The other hypotheses keep their present proportions."
    title = "What each action would lose" + (", with no more tests" if weighing.open else "")
    yield TextTable(title, columns, rows, note)


def flip_words(weighing: CaseBalance) -> str:
    what = "action of least loss" if weighing.losses else "likeliest hypothesis"
    first = weighing.named(0)
    sentences = [
        f"The {what} becomes {fmt.named(flip.to)} when the chance of {first} passes "
        f"{fmt.percent(flip.probability)}: that takes {fmt.decibans(flip.more_db)}, "
        f"or a prior of {fmt.percent(flip.prior)}."
        for flip in flips(weighing)
    ]
    if dropped := decisive_findings(weighing):
        changes = (f"{fmt.named(to)} without {fmt.named(name)}" for name, to in dropped.items())
        sentences.append(f"It would be {list_names(changes, 6)}.")
    elif weighing.entries:
        sentences.append(f"Dropping any one finding leaves the {what} as it is.")
    return " ".join(sentences)
