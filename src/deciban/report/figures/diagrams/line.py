"""Weights as arrows, end to end, between a deciban axis and a probability axis."""

import math
from collections.abc import Sequence
from itertools import accumulate

from deciban.core import formatting as fmt
from deciban.report.figures import Interval, Stride, Walk
from deciban.report.figures.axes import Ruler, deciban_axis, label_room, weight_arrow, weight_colour
from deciban.report.palette import GREY, INK, MUTED
from deciban.report.room import fitted, is_narrow
from deciban.report.sketch import Sketch, wrap

WIDTH, MOST_STEPS = 780, 20


def draw(walks: Sequence[Walk]) -> str:
    names = [step.name for walk in walks for step in walk.shortened(MOST_STEPS)]
    sketch, y = Sketch(fitted(WIDTH)), 0.0
    left, right = (16, 16) if is_narrow() else (label_room(["Answer", *names], 220) + 10, 118)
    ruler = Ruler.around([db for walk in walks for db in _reach(walk)], left, sketch.width - right)
    for walk in walks:
        y = _panel(sketch, walk, ruler, y) + 22
    legend = []
    if any(walk.end_interval_db for walk in walks):
        legend.append("Thin bars are 95% intervals.")
    if any(step.alone_db is not None for walk in walks for step in walk.steps):
        legend.append("A dashed line shows what would be claimed if overlap were ignored.")
    lines = wrap(" ".join(legend), sketch.width - left, 11, most=3)
    sketch.text(left, y - 15 + 7 * len(lines), lines, size=11, fill=MUTED)
    return sketch.finish(y - 14 + 14 * len(lines) if legend else y - 22)


def _pitch() -> float:
    """With little room, a row's words stand above its arrow."""
    return 44 if is_narrow() else 32


def _caption(
    sketch: Sketch, ruler: Ruler, y: float, name: str, value: str, colour: str, bold: bool = False
) -> None:
    lines = wrap(name, ruler.start - 26)
    if is_narrow():
        y, lines = y - 17, wrap(name, sketch.width - 110, most=1)
    sketch.text(0, y, lines, bold=bold)
    sketch.text(sketch.width, y, value, anchor="end", fill=colour, bold=bold)


def _legs(walk: Walk) -> tuple[list[tuple[float, Stride]], float]:
    """Each step with where it starts, and the end."""
    steps = walk.shortened(MOST_STEPS)
    *starts, end = accumulate((step.db for step in steps), initial=walk.start_db or 0.0)
    return list(zip(starts, steps, strict=True)), end


def _reach(walk: Walk) -> list[float]:
    legs, end = _legs(walk)
    reach = [end, *(walk.start_interval_db or ()), *(walk.end_interval_db or ())]
    for start, step in legs:
        reach += [start + db for db in (0, *(step.interval_db or ()), step.alone_db or 0)]
    return reach


def _panel(sketch: Sketch, walk: Walk, ruler: Ruler, top: float) -> float:
    legs, end = _legs(walk)
    first = top + 48 + _pitch() / 2
    last = first + _pitch() * (len(legs) + 1)
    _axes(sketch, walk, ruler, top, last + _pitch() / 2)
    for row, (start, step) in enumerate(legs, 1):
        _arrow(sketch, ruler, first + row * _pitch(), start, step)
    sketch.line(*_down(ruler, end, last), stroke=GREY)
    opening, closing = ("Start", "Total") if walk.start_db is None else ("Prior", "Answer")
    _stop(sketch, walk, ruler, first, opening, walk.start_db or 0, walk.start_interval_db)
    _stop(sketch, walk, ruler, last, closing, end, walk.end_interval_db)
    return last + _pitch() / 2 + 42


def _down(ruler: Ruler, db: float, y: float) -> list[tuple[float, float]]:
    return [(ruler.place(db), y - _pitch()), (ruler.place(db), y)]


def _axes(sketch: Sketch, walk: Walk, ruler: Ruler, top: float, bottom: float) -> None:
    deciban_axis(sketch, ruler, top, bottom, walk.favoured, walk.against)
    if walk.start_db is None:
        ticks, title = ruler.ratio_ticks(fmt.ratio), "likelihood ratio"
    elif walk.exhaustive:
        ticks, title = ruler.probability_ticks(56), f"chance of {walk.favoured}"
    else:
        ticks, title = ruler.ratio_ticks(fmt.odds), "odds"
    title = wrap(title, ruler.end - ruler.start, most=1)[0]
    sketch.line((ruler.start, bottom), (ruler.end, bottom), stroke=GREY)
    for db, label in ticks.items():
        sketch.line((ruler.place(db), bottom), (ruler.place(db), bottom + 5), stroke=GREY)
        sketch.text(ruler.place(db), bottom + 15, label, anchor="middle", size=11)
    sketch.text((ruler.start + ruler.end) / 2, bottom + 34, title, fill=MUTED, anchor="middle")


def _stop(
    sketch: Sketch,
    walk: Walk,
    ruler: Ruler,
    y: float,
    name: str,
    db: float,
    interval: Interval | None,
) -> None:
    _whisker(sketch, ruler, y, interval)
    sketch.circle(ruler.place(db), y, 5.5, fill=INK)
    show = fmt.percent_of_db if walk.exhaustive else fmt.odds
    value = fmt.decibans(db) if walk.start_db is None else show(db)
    _caption(sketch, ruler, y, name, value, INK, bold=True)


def _arrow(sketch: Sketch, ruler: Ruler, y: float, start: float, step: Stride) -> None:
    colour = weight_colour(step.db)
    x = ruler.place(start)
    sketch.line(*_down(ruler, start, y), stroke=GREY)
    if step.alone_db is not None and not math.isnan(start + step.alone_db):
        end = ruler.place(start + step.alone_db)
        sketch.line((x, y - 8), (end, y - 8), stroke=MUTED, stroke_dasharray="4 3")
    if step.interval_db:
        _whisker(sketch, ruler, y + 9, (start + step.interval_db[0], start + step.interval_db[1]))
    weight_arrow(sketch, ruler, y, start, step.db)
    _caption(sketch, ruler, y, step.name, fmt.decibans(step.db), colour)


def _whisker(sketch: Sketch, ruler: Ruler, y: float, interval: Interval | None) -> None:
    if interval:
        low, high = map(ruler.place, interval)
        sketch.line((low, y), (high, y), stroke=MUTED)
        for x in (low, high):
            sketch.line((x, y - 3), (x, y + 3), stroke=MUTED)
