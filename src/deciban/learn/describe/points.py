"""A card's whole points as data and as tables."""

import math
from typing import Any

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.arrays import Integers
from deciban.core.names import list_names
from deciban.core.scale import db_to_probability
from deciban.learn.describe.model_figures import shown_bins
from deciban.learn.describe.wording import outcome, rate
from deciban.learn.model.bins import Bins, PairGrid
from deciban.learn.model.card import Card
from deciban.learn.model.points import DOUBLING_DB, WholePoints, whole_points
from deciban.learn.model.terms import Term
from deciban.report import Block, Note, Records, TextTable

MOST_TOTALS = 30


def add_to_data(card: Card, data: dict[str, Any]) -> dict[str, Any]:
    """The card's `data`, with each bin's points and the meaning of their total."""
    if (points := whole_points(card)) is None:
        return data | {"points": None}
    for term, table in zip([*data["columns"], *data["pairs"]], points.by_code, strict=True):
        *own, term["unseen_points"] = table.tolist()
        for row, earned in zip(term["bins"], own, strict=True):
            row["points"] = earned
    scale = {"start": points.start, **points.line._asdict(), "totals": _totals(points)}
    return data | {"points": scale}


def records(card: Card) -> dict[str, Records]:
    if (points := whole_points(card)) is None:
        return {}
    rows = [
        {"column": term.name, "label": label, "points": earned}
        for term, table in zip(card.terms, points.by_code, strict=True)
        for label, earned in zip(card.code_labels(term.bins), table.tolist(), strict=True)
    ]
    return {"points": rows, "totals": _totals(points)}


def _totals(points: WholePoints) -> list[dict[str, float]]:
    """Every total within reach, or round ones if those are many."""
    least = points.start + sum(int(table.min()) for table in points.by_code)
    most = points.start + sum(int(table.max()) for table in points.by_code)
    steps = (own * 10**power for power in range(19) for own in (1, 2, 5))
    step = next(own for own in steps if most - least <= MOST_TOTALS * (own + 1) / 2)
    return [
        {"points": total, "db": (db := points.line.db(total)), "chance": db_to_probability(db)}
        for total in range(math.ceil(least / step) * step, most + 1, step)
    ]


def scale_sentence(card: Card, points: WholePoints) -> str:
    line, name = points.line, fmt.named(outcome(card.target, card.positive))
    step = fmt.count(abs(line.per_db) * DOUBLING_DB, "point").removeprefix("1 ")
    at = card.scale.points if card.scale and card.scale.points is not None else 0
    return (
        f"At {fmt.number(at, 7)} points the odds of {name} are {fmt.odds(line.db(at))}, and they "
        f"{'double' if line.direction > 0 else 'halve'} with every {step} more."
    )


def blocks(card: Card, in_full: bool = True) -> list[Block]:
    if (points := whole_points(card)) is None:
        return []
    if not in_full:
        return [Note(scale_sentence(card, points), "Points")]
    tables = dict(zip(card.terms, points.by_code, strict=True))
    rows = [["(start)", "everyone", "", "", str(points.start)]] if points.start else []
    for term in card.ranked_columns():
        own = _rows(card, term, tables[term].tolist())
        rows += [["" if at else term.name, *row] for at, row in enumerate(own)]
    positive = outcome(card.target, card.positive)
    note = "Add up the points of a case's values. " + scale_sentence(card, points)
    if any(term.bins.ranges > 2 for term in card.columns):
        note += " A range includes its lower end."
    totals = _totals(points)
    chances = {
        "Total": [f"{own['points']:,}" for own in totals],
        f"Chance of {positive}": [fmt.percent_of_db(own["db"]) for own in totals],
        "Odds": [fmt.odds(own["db"]) for own in totals],
    }
    return [
        TextTable(
            "Points", ["Column", "Value", "Cases", f"Share {positive}", "Points"], rows, note
        ),
        *(_pair_table(card, pair, tables[pair]) for pair in card.pairs),
        TextTable.of("What a total means", chances),
    ]


def _rows(card: Card, term: Term[Bins], points: list[int]) -> list[list[str]]:
    cases, labels = term.counts.sum(axis=1), term.bins.labels
    with np.errstate(invalid="ignore"):
        shares = term.counts[:, card.positive_index] / cases
    shown = shown_bins(term)
    rows = [[labels[at], fmt.count(cases[at]), rate(shares[at]), str(points[at])] for at in shown]
    if hidden := int(term.seen.sum()) - len(shown):
        rows.append([f"({hidden:,} rarer levels are in the JSON)", "", "", ""])
    unseen = [labels[at] for at in np.flatnonzero(~term.seen[:-1])]
    if others := list_names(unseen, word="or") if term.bins.ranges else "(anything else)":
        rows.append([others, "", "", str(points[-1])])
    return rows


def _pair_table(card: Card, pair: Term[PairGrid], points: Integers) -> TextTable:
    first, second = card.grid_names(pair.bins)
    down, across = card.grid_labels(pair.bins)
    cells = np.reshape(points[:-1], pair.bins.shape).tolist()
    rows = [[label, *map(str, row)] for label, row in zip(down, cells, strict=True)]
    note = f"Add these too: {first} down, {second} across. Any other case gets {points[-1]}."
    return TextTable(f"Points of {pair.name}", [first, *across], rows, note)
