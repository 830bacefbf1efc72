"""The audit of anyone's weights, in one column or in a column for each class."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import permutations
from operator import add
from typing import Any, TypeAlias

import numpy as np

from deciban.core.errors import DecibanError, located, quoted
from deciban.core.inputs import read_pairs
from deciban.core.names import find_name, list_names, match_name
from deciban.learn.audit.appraisal import Appraisal
from deciban.learn.audit.claims import Claim
from deciban.learn.audit.inputs import AGAINST, DB
from deciban.learn.audit.measures.spread import WeightSpread
from deciban.learn.audit.one_pass import (
    AuditPass,
    AuditSums,
    Rows,
    Sides,
    Summer,
    class_places,
    class_spreads,
    comparisons,
    left_out,
    most_cells,
    need_two,
)
from deciban.learn.audit.repeats import BatchScores
from deciban.learn.inputs import POSITIVE, Label
from deciban.learn.model.classes import check_class_count, find_classes
from deciban.learn.rows.outcomes import OutcomeReader
from deciban.learn.rows.source import NumberedBatch
from deciban.tables import level_text
from deciban.tables.labels import answer_of, class_names, find_class, match_class

WeightColumns: TypeAlias = str | Sequence[str] | Mapping[Any, str | None]
"""One column, or a column by class: as a mapping, or as texts `CLASS=COLUMN`."""

_Sides: TypeAlias = dict[str, list[str]]
"""A class and its rival, each with its labels in the table."""

ONLY = ""  # stands for the class of a column that is the only one


def weight_columns(db: WeightColumns, columns: Collection[str]) -> dict[str, str | None]:
    """The table's column for each class, or its one column under `ONLY`."""
    with located(field=DB.mention()):
        pairs = _class_pairs(db, columns)
        check_class_count(len(pairs))
        found = {
            level_text(label) or ONLY: None
            if own is None
            else match_name(str(own), columns, "column")
            for label, own in pairs
        }
        if len(found) < len(pairs) or (ONLY in found and len(found) > 1):
            hint = "write CLASS=COLUMN, once for each class"
            raise DecibanError("it is unclear which class each column is for", hint=hint)
    return found


def _class_pairs(db: WeightColumns, columns: Collection[str]) -> list[tuple[str, Any]]:
    if isinstance(db, Mapping):
        return read_pairs(db)
    texts: list[Any] = list(db) if isinstance(db, list | tuple) else [db]
    if not texts or not all(isinstance(own, str) for own in texts):
        hint = "put the weights in the table, and name their column"
        raise DecibanError("this is not the name of a column", hint=hint)
    if len(texts) == 1 and find_name(texts[0], columns):
        return [(ONLY, texts[0])]
    return read_pairs(texts, bare=ONLY)


def appraise_weights(rows: AuditPass, columns: dict[str, str | None], claim: Claim) -> Appraisal:
    sides: _Sides | None = None
    if name := columns.get(ONLY):
        sums = rows.run({name: "number"}, partial(_read_column, name, claim))
        sides, notes = _one_against(sums, claim.positive, claim.against)
        names = list(sides)
    else:
        columns, notes = _ordered(columns, claim.positive, claim.against), []
        claim.check_several(columns)
        names, needed = list(columns), [own for own in columns.values() if own is not None]
        sums = rows.run(dict.fromkeys(needed, "number"), partial(_read_columns, columns, claim))
        need_two({true for true, _ in sums.spreads})
        name = list_names(needed)

    def as_read(own: AuditSums) -> Appraisal:
        spreads = _paired(own.spreads, sides) if sides else own.spreads
        cases = {true: spread.total for (true, _), spread in spreads.items()}
        cases = {name: cases[name] for name in names if name in cases}
        found = comparisons(spreads, names, own.sampling)
        return Appraisal(
            name, "weights", own.rows, own.left_out, found, cases, own.sampling, claim.temper
        )

    weigh = claim.weigher(whole := as_read(sums))
    groups = {label: weigh(as_read(own)) for label, own in sums.segments.items()}
    return replace(weigh(whole), notes=rows.source.notes + notes, groups=groups)


def _read_column(
    column: str, claim: Claim, part: NumberedBatch, truth: OutcomeReader
) -> tuple[Summer, BatchScores]:
    """Spreads go by label, since the classes are known only when every row has been seen."""
    (levels, all_codes), all_counts = outcomes = truth(part)
    all_db = claim.read(part.batch, column)

    def summed(rows: Rows) -> AuditSums:
        db, codes, most = all_db[rows], all_codes[rows], most_cells(rows)
        count, blank = None if all_counts is None else all_counts[rows], np.isnan(db)
        usable = ~blank if count is None else ~blank & (count > 0)
        spreads = {
            level: WeightSpread.of(db[own], None if count is None else count[own], most)
            for code, level in enumerate(levels)
            if level is not None and len(own := np.flatnonzero(usable & (codes == code)))
        }
        unlabelled = codes == (levels.index(None) if None in levels else -1)
        return AuditSums(len(db), left_out(truth=unlabelled, weight=blank & ~unlabelled), spreads)

    return summed, BatchScores(outcomes, {column: part.batch.numbers(column)}, all_db)


def _read_columns(
    columns: Mapping[str, str | None], claim: Claim, part: NumberedBatch, truth: OutcomeReader
) -> tuple[Summer, BatchScores]:
    """A column for each class. The class that has None is what the others are against."""
    batch, ranks = part.batch, {name: at for at, name in enumerate(columns)}
    classes, counts = outcomes = truth(part)
    labels = class_places(part, truth, classes, list(columns))
    read = partial(claim.read, batch, is_one_of_several=True)
    weights = np.array([read(own) if own else np.zeros(batch.rows) for own in columns.values()])

    def summed(rows: Rows) -> AuditSums:
        label, count = labels[rows], None if counts is None else counts[rows]
        unlabelled, blank = label == len(ranks), np.isnan(weights[:, rows]).any(axis=0)
        most = most_cells(rows, len(ranks))
        spreads = class_spreads(weights[:, rows], np.where(blank, -1, label), count, ranks, most)
        lacking = left_out(truth=unlabelled, weight=blank & ~unlabelled)
        return AuditSums(len(label), lacking, spreads)

    values = {own: batch.numbers(own) for own in columns.values() if own is not None}
    return summed, BatchScores(outcomes, values, weights[0] - weights[1:].max(axis=0))


def _paired(spreads: Mapping[str, WeightSpread], sides: _Sides) -> dict[Sides, WeightSpread]:
    """From spreads by label."""
    return {
        (name, other): reduce(add, found)
        for name, other in permutations(sides)
        if (found := [spreads[label] for label in sides[name] if label in spreads])
    }


def _ordered(
    columns: dict[str, str | None], positive: Label | None, against: Label | None
) -> dict[str, str | None]:
    """The positive class first, and then its rival, which needs no column of its own."""
    with located(field=POSITIVE.mention()):
        ends = [next(iter(columns), "") if positive is None else match_class(positive, columns)]
    if against is not None:
        ends.append(find_class(against, columns) or level_text(against) or "")
    ordered = dict.fromkeys(ends) | columns
    if len(ordered) < 2:
        hint = "name the other with " + AGAINST.mention()
        raise DecibanError("only one class has a column", hint=hint)
    return ordered


def _one_against(
    sums: AuditSums, positive: Label | None, against: Label | None
) -> tuple[_Sides, list[str]]:
    """One column of weights sets one class against one other, or against all the rest."""
    totals = {label: own.total for label, own in sums.spreads.items()}
    class_of = class_names(totals)
    need_two(names := list(dict.fromkeys(class_of.values())))
    with located(field=AGAINST.mention()):
        rival = None if against is None else match_class(against, names)
    if rival and positive is None and len(names) == 2:
        positive = next(name for name in names if name != rival)
    classes = find_classes(totals, positive)
    name = classes.names[classes.positive]
    if rival == name:
        raise DecibanError(f"weights cannot be both for and against {quoted(name)}")
    others = [rival] if rival else [other for other in names if other != name]
    true, false = (
        [label for label in totals if class_of[label] in side] for side in ([name], others)
    )
    notes = []
    if rival and len(names) > 2:
        notes.append(f"Cases that are neither {name} nor {rival} were left out.")
    if positive is None and not answer_of(name):
        taken = f"The weights were taken to be for {name}, the rarest class"
        notes.append(f"{taken} (" + POSITIVE.mention() + ").")
    if len(others) > 1:
        taken = "The weights were taken to be against all other classes together"
        notes.append(f"{taken} (" + AGAINST.mention() + ").")
    rival = others[0] if len(others) == 1 else f"not {name}"
    return {name: true, rival: false}, notes
