"""Each hypothesis' probability before and after, as a pair of bars."""

from collections.abc import Sequence

from deciban.core import formatting as fmt
from deciban.core.scale import db_to_probability
from deciban.report.figures.axes import label_room
from deciban.report.palette import BLUE, GREY, GRID, INK, MUTED
from deciban.report.room import fitted
from deciban.report.sketch import Sketch, text_width, wrap

WIDTH, TOP, PITCH = 780, 30, 44


def draw(beliefs: Sequence[tuple[str, float, float]]) -> str:
    """Each is a name, with its odds in decibans before and after."""
    sketch = Sketch(fitted(WIDTH))
    left = label_room([name for name, *_ in beliefs], sketch.width / 5)
    reach, bottom = sketch.width - left - 70, TOP + PITCH * len(beliefs)
    for share in (0, 0.25, 0.5, 0.75, 1):
        sketch.line((left + reach * share, TOP), (left + reach * share, bottom), stroke=GRID)
        sketch.text(left + reach * share, bottom + 12, f"{share:.0%}", anchor="middle", fill=MUTED)
    for x, word, colour in ((left, "Before", GREY), (left + 80, "After", BLUE)):
        sketch.rect(x, 7, 12, 12, fill=colour)
        sketch.text(x + 18, 13, word)
    for at, (name, before, after) in enumerate(beliefs):
        y = TOP + PITCH * at
        sketch.text(0, y + PITCH / 2, wrap(name, left - 12), bold=True)
        for db, top, height, colour, ink in (
            (before, 6, 10, GREY, MUTED),
            (after, 19, 18, BLUE, INK),
        ):
            length, words = reach * db_to_probability(db), fmt.percent_of_db(db)
            sketch.rect(left, y + top, length, height, fill=colour)
            x = min(left + length + 6, sketch.width - 1.1 * text_width(words))
            sketch.text(x, y + top + height / 2, words, fill=ink, bold=ink == INK)
    return sketch.finish(bottom + 24)
