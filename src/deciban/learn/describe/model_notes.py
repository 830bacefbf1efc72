"""What a fit made of its table, in sentences."""

from collections.abc import Iterator

from deciban.core import formatting as fmt
from deciban.core.names import list_names
from deciban.core.words import Words
from deciban.learn.fit.compact.inputs import SIGNS
from deciban.learn.fit.inputs import IGNORE, INDEPENDENT
from deciban.learn.model.card import Card
from deciban.learn.model.findings import Reason, Subjects
from deciban.report import Note
from deciban.tables.inputs import KINDS

_LEFT_OUT: dict[Reason, str] = {
    "weak": "Left out, as adding least to the other columns",
    "reversed": "Left out, as their weights would be reversed",
}


def warnings(card: Card) -> Iterator[Note]:
    found = card.findings
    if found.leaks:
        text: str = (
            f"{list_names(found.leaks)}: this alone all but gives {card.target} away. If it is "
            "recorded only once the answer is known, learn again with " + IGNORE.mention() + "."
        )
        yield Note(text, "A likely leak")
    if found.subjects:
        yield Note(_subjects(card, found.subjects), "Several rows for one subject")
    if found.counts_as_weights:
        text = (
            "The counts, or the copies of rows, cannot all be separate cases, so they were read as "
            "survey weights. If they are separate cases, add " + INDEPENDENT.mention() + "."
        )
        yield Note(text, "Counts that are weights")
    subjects = found.subjects.columns if found.subjects else []
    if ids := [name for name in found.ids if name not in subjects]:
        text = (
            f"{list_names(ids)}: the values hardly repeat, like those of an id, so they carry no "
            "weight. To use such a column anyway, declare its kind with "
        )
        yield Note(text + KINDS.mention("COLUMN=KIND") + ".", "A likely id")
    if found.reversed:
        text = (
            f"{list_names(found.reversed)}: beside the other columns, this weighs against the way "
            "it points alone. That can be right, but it needs a reason. To leave out such "
            "columns, add " + SIGNS.mention("same") + "."
        )
        yield Note(text, "A reversed weight")
    if found.temper < 1:
        cut = (
            "The held-out cases showed the weights to be too strong, so each was multiplied by "
            f"{found.temper:g}. The held-out figures are from before that."
        )
        yield Note(cut, "Weights were cut")


def _subjects(card: Card, subjects: Subjects) -> str:
    held = card.findings.held_out
    sentences = [
        f"Rows with the same {list_names(subjects.columns)} were taken for one subject.",
        f"The outcomes of a subject's rows correlate at {subjects.correlation:.2f}, beyond what "
        "the columns explain, and each row counts for that much less.",
    ]
    if held and held.split_by:
        sentences.append("Subjects were held out whole.")
    sentences.append("If every row is a separate case, add " + INDEPENDENT.mention() + ".")
    return Words.joined(" ", sentences)


def data_read(card: Card) -> Note:
    found, total = card.findings, card.class_counts.sum()
    shares = (
        f"{fmt.named(name)} {fmt.count(count)} ({fmt.percent(count / total)})"
        for name, count in zip(card.classes, card.class_counts.tolist(), strict=True)
    )
    worth = f", which weigh as much as {fmt.count(total, 'separate case')}"
    sentences = [
        f"Read {fmt.count(found.rows, 'row')}{worth if found.weighted_rows else ''}.",
        f"Cases by {card.target}: {list_names(shares)}.",
        f"The positive class is {fmt.named(card.positive)}.",
    ]
    if found.unlabelled_rows:
        sentences.append(f"Left out {fmt.count(found.unlabelled_rows, 'row')} with a blank target.")
    for reason, opening in _LEFT_OUT.items():
        if names := [own.column for own in found.excluded if own.reason == reason]:
            sentences.append(f"{opening}: {list_names(names)}.")
    return Note(Words.joined(" ", [*sentences, *found.notes]))
