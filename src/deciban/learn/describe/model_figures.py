"""A scorecard's figures."""

from functools import partial
from typing import Any

import numpy as np

from deciban.core import formatting as fmt
from deciban.learn.describe.wording import outcome
from deciban.learn.model.bins import Bins, PairGrid
from deciban.learn.model.card import Card
from deciban.learn.model.findings import HeldOut
from deciban.learn.model.terms import Term
from deciban.report import Figure, charts, palette
from deciban.report.charts import Axis

MOST_ROWS = 40
MOST_IN_REPORT = 40
MOST_PANELS = 4
_OWN_KINDS = ("columns", "weights", "overlap", "calibration")


def shown_bins(term: Term[Bins], most: int) -> list[int]:
    """The bins that weigh, in order; of too many levels, the commonest."""
    seen = np.flatnonzero(term.seen)
    if len(seen) > most and not term.bins.ranges:
        seen = np.sort(seen[np.argsort(-term.counts[seen].sum(axis=1), kind="stable")[:most]])
    return list(seen.tolist())


def figures(card: Card) -> list[Figure]:
    ranked, found = card.ranked_columns(), card.findings
    drawn = [
        Figure(
            "columns",
            "What each column weighs, alone and kept",
            f"{ranked[0].name} keeps the most weight. A column that keeps less than it weighs "
            "alone shares its evidence with others.",
            partial(_columns, card, ranked[:MOST_ROWS]),
        ),
        Figure(
            "weights",
            "The weights of the strongest columns",
            "For each bin, the weight alone and the weight kept, with its 95% interval.",
            lambda: charts.svg(
                *(_weights(card, t, t.name) for t in ranked[:MOST_PANELS]), across=2
            ),
            in_report=False,
        ),
    ]
    if found.overlaps:
        closest = found.overlaps[0]
        words = f"{' and '.join(closest.columns)} are closest, at {closest.correlation:.2f}."
        title = "Columns that repeat each other"
        drawn.append(Figure("overlap", title, words, partial(_overlaps, card)))
    if found.held_out:
        words = (
            f"The share of {fmt.named(card.positive)} against its predicted chance, in tenths of "
            "the held-out cases. Calibrated chances lie on the diagonal."
        )
        draw = partial(_calibration, card, found.held_out)
        drawn.append(Figure("calibration", "Calibration on held-out cases", words, draw))
    drawn += [_term_figure(card, term, at < MOST_IN_REPORT) for at, term in enumerate(ranked)]
    return drawn + [_term_figure(card, term, True) for term in card.pairs]


def _term_figure(card: Card, term: Term[Any], in_report: bool) -> Figure:
    weights = term.db[:, card.positive_index]
    words = (
        f"The weights kept for {fmt.named(card.positive)} run from {fmt.decibans(weights.min())} "
        f"to {fmt.decibans(weights.max())}."
    )

    def draw() -> str:
        return charts.svg((_pair if isinstance(term.bins, PairGrid) else _weights)(card, term))

    kind = f"column {term.name}" if term.name in _OWN_KINDS else term.name
    return Figure(kind, f"Weights of {term.name}", words, draw, in_report)


def _columns(card: Card, terms: list[Term[Bins]]) -> str:
    series = {
        "Kept": [card.worth_db(term, term.db) for term in terms],
        "Alone": [card.worth_db(term, term.alone_db) for term in terms],
    }
    axis = Axis("How much it tells, on average (db)")
    return charts.svg(charts.bars([term.name for term in terms], series, axis))


def _weights(card: Card, term: Term[Bins], title: str = "") -> charts.Spec:
    at, shown = card.positive_index, shown_bins(term, MOST_ROWS)
    place, (low, high) = np.arange(len(shown)), term.interval_db(at)
    layers = [
        charts.rule(x=0),
        charts.segments(low[shown], place, high[shown], place),
        charts.points(term.db[shown, at], place, "Kept"),
    ]
    if term.alone_db is not None:
        alone = term.alone_db[shown, at]
        layers.append(charts.points(alone, place, "Alone (hollow)", shape="diamond", filled=False))
    axis = Axis(f"Weight for {outcome(card.target, card.positive)}, against {card.reference} (db)")
    names = [term.bins.labels[code] for code in shown]
    return charts.rows(names, layers, axis, title=title, width=360, pitch=17)


def _pair(card: Card, term: Term[PairGrid]) -> charts.Spec:
    """A triangle in each cell, pointing the way of its weight, with area in proportion."""
    first, second = (card.columns[at].name for at in term.bins.columns)
    down, across = card.grid_labels(term.bins)
    weights = term.db[:, card.positive_index]
    row, column = np.divmod(np.arange(len(weights)), len(across))
    area = 380 * np.abs(weights) / max(np.abs(weights).max(), 1e-9)
    layers = [
        charts.points(column[own], row[own], size=area[own], shape=shape, colour=colour)
        for own, shape, colour in (
            (weights >= 0, "triangle-up", palette.BLUE),
            (weights < 0, "triangle-down", palette.ORANGE),
        )
    ]
    axis = Axis(second, (-0.5, len(across) - 0.5), ticks=dict(enumerate(across)))
    largest = fmt.number(np.abs(weights).max(), 2)
    title = f"By {first}: up is for {card.positive}, down against, at most {largest} db"
    spec = charts.rows(down, layers, axis, title=title, width=max(200, 30 * len(across)), pitch=26)
    for layer in spec["layer"][: len(layers)]:
        layer["encoding"]["x"]["axis"] |= {"labelAngle": -45, "labelOverlap": False}
    return spec


def _overlaps(card: Card) -> str:
    overlaps = card.findings.overlaps[:MOST_ROWS]
    names = [" and ".join(overlap.columns) for overlap in overlaps]
    values = [overlap.correlation for overlap in overlaps]
    axis = Axis("How closely they repeat each other (1 is fully)", (min(0, *values), 1))
    return charts.svg(charts.bars(names, {"Correlation": values}, axis))


def _calibration(card: Card, held: HeldOut) -> str:
    top = min(1, 1.1 * max(1e-6, *held.predicted, *held.observed))
    layers = [
        charts.line([0, top], [0, top], colour=palette.MUTED, dashed=True),
        charts.points(held.predicted, held.observed),
    ]
    x = Axis(f"Predicted chance of {outcome(card.target, card.positive)}", (0, top), percent=True)
    y = Axis("Observed share", (0, top), percent=True)
    return charts.svg(charts.plot(layers, x, y, width=340, height=340))
