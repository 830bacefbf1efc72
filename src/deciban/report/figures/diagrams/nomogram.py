"""Fagan's nomogram (1975): a straight line from the prior through the ratio to the posterior."""

import math

from deciban.core import formatting as fmt
from deciban.report.figures.axes import Ruler
from deciban.report.palette import BLUE, GREY, MUTED
from deciban.report.sketch import Sketch

WIDTH, TOP, BOTTOM = 620, 58, 478
LEFT, MIDDLE, RIGHT = 120, 310, 500


def draw(prior_db: float, weight_db: float) -> str:
    posterior_db = prior_db + weight_db
    finite = [abs(db) for db in (prior_db, posterior_db) if math.isfinite(db)]
    reach = 10 * math.ceil(max([28, *finite]) / 10 + 0.2)
    before = Ruler(-reach, reach, 10, TOP, BOTTOM)
    after = before._replace(start=BOTTOM, end=TOP)
    # Halfway between the outer scales, a ratio moves the line half as far.
    ratio = Ruler(-2 * reach, 2 * reach, 10 * math.ceil(reach / 50), BOTTOM, TOP)
    ratio_ticks = {db: fmt.ratio(db) for db in ratio.ticks() if abs(db) < 1.7 * reach}
    sketch = Sketch(WIDTH)
    scales = (
        (LEFT, before, before.probability_ticks(17), "Chance before", fmt.percent_of_db(prior_db)),
        (MIDDLE, ratio, ratio_ticks, "Likelihood ratio", fmt.ratio(weight_db)),
        (
            RIGHT,
            after,
            after.probability_ticks(17),
            "Chance after",
            fmt.percent_of_db(posterior_db),
        ),
    )
    for x, ruler, ticks, title, value in scales:
        side, anchor = (-1, "end") if x == LEFT else (1, "start")
        sketch.text(x, 10, title, anchor="middle", fill=MUTED)
        sketch.text(x, 31, value, anchor="middle", size=15, bold=True, fill=BLUE)
        sketch.line((x, TOP), (x, BOTTOM), stroke=GREY, stroke_width=1.5)
        for db, label in ticks.items():
            sketch.line((x, ruler.place(db)), (x + 5 * side, ruler.place(db)), stroke=GREY)
            sketch.text(x + 9 * side, ruler.place(db), label, anchor=anchor, size=11)
    start, end = before.place(prior_db), after.place(posterior_db)
    sketch.line((LEFT, start), (RIGHT, end), stroke=BLUE, stroke_width=2.5)
    for point in ((LEFT, start), (MIDDLE, (start + end) / 2), (RIGHT, end)):
        sketch.circle(*point, 4.5, fill=BLUE)
    return sketch.finish(BOTTOM + 12)
