"""Every result of each test as an arrow from zero, so that lopsided tests stand out."""

import math
from collections.abc import Mapping, Sequence

from deciban.core import formatting as fmt
from deciban.report.figures import Stride
from deciban.report.figures.axes import Ruler, deciban_axis, label_room, weight_arrow, weight_colour
from deciban.report.palette import GRID
from deciban.report.room import fitted
from deciban.report.sketch import Sketch, wrap

WIDTH, NARROWEST, TOP, PITCH, GAP = 780, 440, 48, 19, 12


def draw(tests: Mapping[str, Sequence[Stride]], favoured: str, against: str) -> str:
    tests = {name: [s for s in steps if not math.isnan(s.db)] for name, steps in tests.items()}
    every = [step for steps in tests.values() for step in steps]
    width = max(fitted(WIDTH), NARROWEST)
    middle = label_room(tests, width / 4 - 35)
    left = middle + label_room([step.name for step in every], width / 6 - 15)
    ruler = Ruler.around([step.db for step in every], left, width - 70)
    heights = [PITCH * max(len(steps), 1.5) + GAP for steps in tests.values()]
    sketch, y = Sketch(width), float(TOP)
    deciban_axis(sketch, ruler, 0, TOP + sum(heights), favoured, against)
    for (name, steps), height in zip(tests.items(), heights, strict=True):
        sketch.text(0, y + height / 2, wrap(name, middle - 24), bold=True)
        for at, step in enumerate(steps):
            row, colour = (
                y + height / 2 + PITCH * (at - (len(steps) - 1) / 2),
                weight_colour(step.db),
            )
            sketch.text(middle, row, wrap(step.name, left - middle - 16, most=1))
            weight_arrow(sketch, ruler, row, 0, step.db)
            sketch.text(width, row, fmt.decibans(step.db), anchor="end", fill=colour)
        y += height
        sketch.line((0, y), (width, y), stroke=GRID)
    return sketch.finish(y + 2)
