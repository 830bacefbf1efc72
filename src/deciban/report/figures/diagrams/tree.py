"""A population split by hypothesis, then by result, then gathered by result."""

from deciban.core import formatting as fmt
from deciban.report.figures import Frequencies
from deciban.report.palette import GREY, INK, MUTED, PAPER, series_colour
from deciban.report.room import fitted
from deciban.report.sketch import Sketch, wrap

WIDTH, HEIGHT, STEP, NARROWEST_COLUMN = 780, 60, 102, 160


def draw(people: Frequencies) -> str:
    groups = people.groups
    sketch = Sketch(min(WIDTH, max(fitted(WIDTH), NARROWEST_COLUMN * len(groups))))
    middle, column = sketch.width / 2, sketch.width / len(groups)
    leaf = min(column / 2 - 6, 170)
    seen = sum(group.seen for group in groups)
    for at, group in enumerate(groups):
        x, colour = (at + 0.5) * column, series_colour(at)
        left, right = x - column / 4, x + column / 4
        _branch(sketch, middle, x, 0, GREY)
        _branch(sketch, x, left, 1, GREY)
        _branch(sketch, x, right, 1, GREY)
        _branch(sketch, left, middle, 2, colour)
        _box(sketch, x, 1, min(column - 16, 230), group.size, group.name, colour)
        _box(sketch, left, 2, leaf, group.seen, people.seen, colour, filled=True)
        _box(sketch, right, 2, leaf, group.unseen, people.unseen, colour)
    _box(sketch, middle, 0, 190, sum(group.size for group in groups), people.everyone, MUTED)
    _box(sketch, middle, 3, 260, seen, people.seen, INK)
    if seen:
        name, share = (
            wrap(groups[0].name, middle - 20, 14, most=1)[0],
            fmt.percent(groups[0].seen / seen),
        )
        text = f"{name}: {fmt.count(groups[0].seen)} out of {fmt.count(seen)}, or {share}"
        sketch.text(middle, 3 * STEP + HEIGHT + 22, text, size=14, anchor="middle", bold=True)
    return sketch.finish(3 * STEP + HEIGHT + 36)


def _branch(sketch: Sketch, start: float, end: float, level: int, colour: str) -> None:
    sketch.line(
        (start, level * STEP + HEIGHT), (end, (level + 1) * STEP), stroke=colour, stroke_width=1.5
    )


def _box(
    sketch: Sketch, x: float, level: int, width: float, count: float, label: str, colour: str,
    filled: bool = False,
) -> None:  # fmt: skip
    y, number = level * STEP + 1, fmt.count(count)
    sketch.rect(
        x - width / 2,
        y,
        width,
        HEIGHT,
        rx=6,
        fill=colour if filled else PAPER,
        stroke=colour,
        stroke_width=1.5,
    )
    ink = PAPER if filled else INK
    size = min(16, (width - 8) / (0.55 * len(number)))
    sketch.text(x, y + 16, number, size=size, anchor="middle", bold=True, fill=ink)
    sketch.text(x, y + 41, wrap(label, width - 8, 11), size=11, anchor="middle", fill=ink)
