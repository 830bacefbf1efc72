"""Reading a table of subjects: who has the condition, and what each test said."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from deciban.core.arrays import Flags
from deciban.core.errors import located, quoted
from deciban.core.formatting import named
from deciban.core.names import list_names
from deciban.core.notation import MAX_COUNT, read_binary
from deciban.core.notation.results import NOT_KNOWN, letters_of
from deciban.core.scale import Floats
from deciban.study.accuracy.sample import Codes
from deciban.study.inputs import POSITIVE
from deciban.tables import Batch, level_text
from deciban.tables.labels import (
    answer_of,
    class_names,
    find_class,
    match_class,
    merge_classes,
    natural_order,
)

MAX_OUTCOMES = 100
MOST_GRADES = 10  # a number with no more values than this is a rating: each has its own weight


class Truth(NamedTuple):
    """The reference standard: per row 1 for the condition, 0 for its absence, -1 if missing."""

    column: str
    positive: str
    negatives: list[str]
    codes: Codes


class Labels(NamedTuple):
    """A column's classes in natural order, and per row an index into them or -1 if missing."""

    names: list[str]
    codes: Codes


def read_counts(batch: Batch, column: str, is_nobody: Flags | bool = False) -> Floats:
    """Rows that `is_nobody` marks count as 0."""
    counts = np.where(is_nobody, 0, batch.counts(column))
    wrong = ~((counts >= 0) & (counts <= MAX_COUNT) & (counts == np.floor(counts)))
    if wrong.any():
        row = int(wrong.argmax())
        value = counts[row]
        what = "the count is missing" if np.isnan(value) else f"{value:g} is not a count"
        raise batch.error(row, column, what, f"give a whole number from 0 to {MAX_COUNT:.0e}")
    return counts


def read_labels(
    batch: Batch, column: str, weights: Floats | None, blanks: Collection[str] = ()
) -> Labels:
    """`blanks` are words that mean no label here, in letters alone."""
    found = batch.categories(column)
    kept = [None if not x or letters_of(x) in blanks else x for x in found.levels]
    found = found._replace(levels=kept)
    classes = class_names(dict.fromkeys(filter(None, found.levels), 1))
    if len(set(classes.values())) < len(classes):  # only then is it worth counting the spellings
        found = merge_classes(found, weights)
    names = sorted(filter(None, found.levels), key=natural_order)
    if len(names) > MAX_OUTCOMES:
        what = f"there are {len(names):,} different labels, and the limit is {MAX_OUTCOMES}"
        raise batch.error(0, column, what, "name another column, or group its labels")
    places = np.array([names.index(level) if level else -1 for level in found.levels], np.int8)
    return Labels(list(map(_plain, names)), places.take(found.codes))


def _plain(label: str) -> str:
    """A yes or no that only a table would know, such as `neg.`, as a case would know it."""
    if (answer := answer_of(label)) is None or read_binary(label) is not None:
        return label
    return "positive" if answer else "negative"


def read_truth(batch: Batch, column: str, positive: object, weights: Floats | None) -> Truth:
    wanted = level_text(positive) or "yes"
    names, codes = read_labels(batch, column, weights, NOT_KNOWN - {letters_of(wanted)})
    strays = [name for name in names if answer_of(name) is None]
    # Beside yes and no, a third label is an unknown; beside 1 and 0, it may be a diagnosis.
    has_words = {True, False} <= {answer_of(name) for name in names if not name.isdigit()}
    if strays and (positive is None or (has_words and answer_of(wanted) is not None)):
        row = int(np.argmax(codes == names.index(strays[0])))
        if has_words:
            what = f"{quoted(strays[0])} is neither yes nor no"
            raise batch.error(row, column, what, "correct it, or leave it blank if it is not known")
        what = f"cannot tell which of {list_names(map(quoted, names))} means the condition"
        raise batch.error(row, column, what, "name it with " + POSITIVE.mention())
    if strays or answer_of(wanted) is None:
        with located(field=POSITIVE.mention()):
            match_class(wanted, names)
    ill = find_class(wanted, names) or wanted
    at = names.index(ill) if ill in names else len(names)
    sides = (codes == at).view(np.int8) - (codes < 0)
    return Truth(column, ill, [name for name in names if name != ill], sides)


def positive_result(names: Sequence[str], asked: Sequence[str], truth: Truth) -> str | None:
    """The outcome that counts as positive, if the labels say. It may be one that never occurs."""
    for label in asked:
        if found := find_class(label, names):
            return found
    answers = {answer_of(name): name for name in names}
    if len(names) > 2:
        return None
    if set(names) <= {truth.positive, *truth.negatives} and not set(answers) <= {True, False}:
        return truth.positive if truth.positive in names or len(names) == 1 else None
    if None in answers and any(name.isdigit() for name in names):
        return None  # coded 1 and 2, either might be the positive
    if True in answers:
        return answers[True]
    return answers.get(None, "positive") if False in answers else None


def truth_note(truth: Truth) -> str:
    absent = list_names(map(named, truth.negatives), word="or")
    rest = f", and {absent} means its absence" if absent else ""
    return f"In {truth.column}, {named(truth.positive)} means the condition{rest}."
