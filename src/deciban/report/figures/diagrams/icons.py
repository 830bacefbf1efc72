"""A population as icons, grouped by result. Each hypothesis has its own shape and colour."""

import math
from collections.abc import Sequence

from deciban.core import formatting as fmt
from deciban.report.figures import Frequencies
from deciban.report.palette import MUTED, series_colour
from deciban.report.room import fitted
from deciban.report.sketch import Sketch, text_width, wrap

WIDTH, MOST_ICONS = 780, 1100


def draw(people: Frequencies) -> str:
    sketch, names = Sketch(fitted(WIDTH)), [group.name for group in people.groups]
    y = _panel(sketch, 0, people.seen, names, [group.seen for group in people.groups])
    y = _panel(sketch, y + 26, people.unseen, names, [group.unseen for group in people.groups])
    return sketch.finish(y)


def _panel(
    sketch: Sketch, y: float, title: str, names: Sequence[str], counts: Sequence[float]
) -> float:
    total, width = sum(counts), sketch.width
    each = 10 ** max(0, math.ceil(math.log10(max(total, 1) / MOST_ICONS)))
    sketch.text(
        0,
        y + 8,
        f"{wrap(title, width - 170, 14, most=1)[0]}: {fmt.count(total)}",
        size=14,
        bold=True,
    )
    sketch.text(width, y + 8, f"each icon is {fmt.count(each)}", anchor="end", fill=MUTED)
    x = 0.0
    for at, (name, count) in enumerate(zip(names, counts, strict=True)):
        number = fmt.count(count)
        room = width / len(names) - 40 - text_width(number)
        label = f"{wrap(name, room, most=1)[0]}: {number}"
        _icon(sketch, at, x + 6, y + 30, 5)
        sketch.text(x + 17, y + 30, label)
        x += text_width(label) + 36
    pitch = 13 if total / each > 300 else 19.5
    across, place = round(width / pitch), 0
    for at, count in enumerate(counts):
        # A group of less than one icon still shows, as a smaller one.
        icons = count / each
        for _ in range(max(round(icons), icons > 0)):
            row, column = divmod(place, across)
            radius = 0.38 * pitch * max(min(icons, 1) ** 0.5, 0.4)
            _icon(sketch, at, (column + 0.5) * pitch, y + 46 + (row + 0.5) * pitch, radius)
            place += 1
    return y + 46 + math.ceil(place / across) * pitch


def _icon(sketch: Sketch, kind: int, x: float, y: float, radius: float) -> None:
    colour = series_colour(kind)
    if kind == 0:
        sketch.circle(x, y, radius, fill=colour)
    elif kind == 1:
        sketch.circle(x, y, radius * 0.85, fill="none", stroke=colour, stroke_width=1.2)
    elif kind == 2:
        sketch.polygon(
            (x, y - radius), (x + radius, y + radius), (x - radius, y + radius), fill=colour
        )
    else:
        sketch.rect(x - 0.85 * radius, y - 0.85 * radius, 1.7 * radius, 1.7 * radius, fill=colour)
