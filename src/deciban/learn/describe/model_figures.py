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
from deciban.report.figures.axes import Ruler, deciban_axis, label_room
from deciban.report.room import fitted, is_narrow
from deciban.report.sketch import Point, Sketch, wrap

MOST_LEVELS_SHOWN = 250
MOST_ROWS = 40
MOST_IN_REPORT = 40
MOST_PANELS = 4
PANEL_WIDTH, PITCH, SQUARE = 520, 18, 340
_OWN_KINDS = ("columns", "weights", "overlap", "calibration")


def shown_bins(term: Term[Bins], most: int = MOST_LEVELS_SHOWN) -> list[int]:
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
            partial(_weights, card, ranked[:MOST_PANELS]),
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
    is_pair = isinstance(term.bins, PairGrid)
    draw = partial(_pair, card, term) if is_pair else partial(_weights, card, [term])
    kind = f"column {term.name}" if term.name in _OWN_KINDS else term.name
    return Figure(kind, f"Weights of {term.name}", words, draw, in_report)


def _columns(card: Card, terms: list[Term[Bins]]) -> str:
    series = {
        "Kept": [card.worth_db(term, term.db) for term in terms],
        "Alone": [card.worth_db(term, term.alone_db) for term in terms],
    }
    axis = Axis("How much it tells, on average (db)")
    return charts.svg(charts.bars([term.name for term in terms], series, axis))


def _weights(card: Card, terms: list[Term[Bins]]) -> str:
    """Two abreast. A report has one for each column, so they are drawn with no chart engine."""
    across, width = 1 if is_narrow() else min(len(terms), 2), fitted(PANEL_WIDTH)
    sketch, bottom = Sketch(across * width), 20.0
    for x, label, draw in ((8, "Kept", _kept), (70, "Alone", _alone)):
        draw(sketch, x, 8)
        sketch.text(x + 10, 8, label)
    subject = wrap(f"Weights for {outcome(card.target, card.positive)}", width - 140, most=1)
    sketch.text(135, 8, subject, fill=palette.MUTED)
    for at, term in enumerate(terms):
        if (left := at % across * width) == 0:
            top = bottom + (24 if len(terms) > 1 else 0)
        if len(terms) > 1:
            sketch.text(left, top - 8, wrap(term.name, width, 14, most=1), size=13, bold=True)
        bottom = max(bottom, _panel(sketch, card, term, (left, left + width), top))
    return sketch.finish(bottom)


def _panel(sketch: Sketch, card: Card, term: Term[Bins], sides: Point, top: float) -> float:
    """Draws a row for each bin, and gives the bottom of the last."""
    at, shown, (left, right) = card.positive_index, shown_bins(term, MOST_ROWS), sides
    alone = term.db if term.alone_db is None else term.alone_db
    weights = np.array([*term.interval_db(at), term.db[:, at], alone[:, at]]).T[shown]
    names = [wrap(term.bins.labels[code], 0.35 * (right - left), most=1)[0] for code in shown]
    ruler = Ruler.around(weights.ravel(), left + label_room(names, right - left), right - 20)
    bottom = top + 46 + PITCH * len(shown)
    deciban_axis(sketch, ruler, top, bottom, card.positive, card.reference)
    for row, (name, own) in enumerate(zip(names, weights.tolist(), strict=True)):
        y, (low, high, kept, by_itself) = top + 45 + PITCH * (row + 0.5), map(ruler.place, own)
        sketch.text(ruler.start - 10, y, name, anchor="end")
        sketch.line((low, y), (high, y), stroke=palette.BLUE, stroke_width=1.5)
        _kept(sketch, kept, y)
        _alone(sketch, by_itself, y)
    return bottom


def _kept(sketch: Sketch, x: float, y: float) -> None:
    sketch.circle(x, y, 4, fill=palette.BLUE)


def _alone(sketch: Sketch, x: float, y: float) -> None:
    corners = (x - 5, y), (x, y - 5), (x + 5, y), (x, y + 5)
    sketch.polygon(*corners, fill="none", stroke=palette.INK, stroke_width=1.2)


def _pair(card: Card, term: Term[PairGrid]) -> str:
    """A triangle in each cell, pointing the way of its weight, with area in proportion."""
    first, second = card.grid_names(term.bins)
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
    return charts.svg(spec)


def _overlaps(card: Card) -> str:
    overlaps = card.findings.overlaps[:MOST_ROWS]
    names = [" and ".join(overlap.columns) for overlap in overlaps]
    values = [overlap.correlation for overlap in overlaps]
    axis = Axis("How closely they repeat each other (1 is fully)", (min(0, *values), 1))
    return charts.svg(charts.bars(names, {"Correlation": values}, axis))


def _calibration(card: Card, held: HeldOut) -> str:
    ends = 0, min(1, 1.1 * max(1e-6, *held.predicted, *held.observed))
    titles = f"Predicted chance of {outcome(card.target, card.positive)}", "Observed share"
    return with_diagonal([charts.points(held.predicted, held.observed)], titles, ends)


def with_diagonal(
    layers: list[charts.Layer], titles: tuple[str, str], ends: Point, percent: bool = True
) -> str:
    """A square plot, whose two axes have the same ends."""
    diagonal = charts.line(ends, ends, colour=palette.MUTED, dashed=True)
    x, y = (Axis(title, ends, percent=percent) for title in titles)
    return charts.svg(charts.plot([diagonal, *layers], x, y, width=SQUARE, height=SQUARE))
