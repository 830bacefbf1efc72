"""The unit square: a column for each hypothesis, as wide as its prior, filled to its likelihood."""

from deciban.core import formatting as fmt
from deciban.report.figures import Frequencies
from deciban.report.palette import MUTED, PAPER, series_colour
from deciban.report.sketch import Sketch, wrap

WIDTH, SIDE, LEFT, THINNEST = 780, 380, 410, 2.0


def draw(people: Frequencies) -> str:
    groups, sketch = people.groups, Sketch(WIDTH)
    everyone, seen = sum(g.size for g in groups), sum(g.seen for g in groups)
    widths = [_visible(group.size / everyone) for group in groups]
    is_widened = any(
        0 < g.size / everyone * SIDE < THINNEST or 0 < g.seen * SIDE < THINNEST * g.size
        for g in groups
    )
    x, y = 0.0, 44.0
    sketch.text(LEFT, 14, wrap(f"Solid areas show {people.seen}", WIDTH - LEFT), fill=MUTED)
    for at, (group, width) in enumerate(zip(groups, widths, strict=True)):
        colour, width = series_colour(at), width * SIDE / sum(widths)
        rate = group.seen / group.size if group.size else 0.0
        sketch.rect(x, 0, width, SIDE, fill=colour, opacity=0.18)
        sketch.rect(x, SIDE - _visible(rate), width, _visible(rate), fill=colour)
        if at and width > 8:
            sketch.line((x, 0), (x, SIDE), stroke=PAPER, stroke_width=0.6)
        x += width
        sketch.rect(LEFT, y, 12, 12, fill=colour)
        name = wrap(f"{at + 1}. {group.name}", WIDTH - LEFT - 44, 13, most=1)
        sketch.text(LEFT + 20, y + 6, name, size=13, bold=True, fill=colour)
        lines = [
            f"{fmt.percent(group.size / everyone)} of the width, {fmt.percent(rate)} of it solid",
            f"{fmt.percent(group.seen / seen if seen else None)} of all the solid area",
        ]
        sketch.text(LEFT + 20, y + 32, lines)
        y += 72
    note = "Columns run from left to right."
    if is_widened:
        note += " Slivers are widened to be seen."
    sketch.text(LEFT, SIDE - 8, note, size=11, fill=MUTED)
    return sketch.finish(SIDE)


def _visible(share: float) -> float:
    return max(share * SIDE, THINNEST) if share else 0.0
