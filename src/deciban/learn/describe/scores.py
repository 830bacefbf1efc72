"""A scored table's totals as data, in words and as a figure."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.arrays import Floats
from deciban.core.names import list_names
from deciban.learn.describe.wording import outcome
from deciban.learn.score.whole_table import WIDEST_DB, ScoreTotals
from deciban.report import Block, Document, Figure, Note, Records, TextTable, charts


def unseen_sentence(unseen: Mapping[str, int]) -> str:
    listed = list_names(f"{name} ({fmt.count(rows, 'row')})" for name, rows in unseen.items())
    return f"Values that the model never saw weigh nothing: {listed}."


def warnings(totals: ScoreTotals) -> list[str]:
    return [*totals.notes, unseen_sentence(totals.unseen)] if totals.unseen else totals.notes


def data(totals: ScoreTotals) -> dict[str, Any]:
    card = totals.scorer.card
    return {
        "rows": totals.rows,
        "positive": card.positive,
        "reference": card.reference,
        "prior_db": float(card.prior_db[card.positive_index]),
        "expected": dict(zip(card.classes, totals.expected.tolist(), strict=True)),
        "unseen": totals.unseen,
        "notes": totals.notes,
    } | ({} if totals.listed is None else {"scores": totals.listed})


def records(totals: ScoreTotals) -> dict[str, Records]:
    expected = [
        {"class": name, "cases": cases, "share": cases / max(totals.rows, 1)}
        for name, cases in zip(totals.scorer.card.classes, totals.expected.tolist(), strict=True)
    ]
    return {"expected": expected}


def describe(totals: ScoreTotals) -> Document:
    card = totals.scorer.card
    positive = fmt.named(outcome(card.target, card.positive))
    expected = totals.expected[card.positive_index]
    sentence = (
        f"Scored {fmt.count(totals.rows, 'row')}: expect about {fmt.count(expected)} "
        f"to be {positive}."
    )
    rows = [
        [own["class"], fmt.count(own["cases"]), fmt.percent(own["share"])]
        for own in records(totals)["expected"]
    ]
    table = TextTable("Expected cases", [card.target, "Cases", "Share"], rows)
    blocks: list[Block] = [*map(Note, warnings(totals)), table]
    words = f"The rows by their odds of {positive} against {fmt.named(card.reference)}."
    figure = Figure("scores", "The spread of scores", words, partial(_draw, totals.histogram))
    return Document(f"Scores for {card.target}", sentence, blocks, [figure])


def _draw(histogram: Floats) -> str:
    filled = np.flatnonzero(histogram)
    bars = charts.columns(filled - WIDEST_DB, filled - WIDEST_DB + 1, histogram[filled])
    axes = charts.Axis("Posterior (db)"), charts.Axis("Rows")
    return charts.svg(charts.plot([bars, charts.rule(x=0)], *axes))
