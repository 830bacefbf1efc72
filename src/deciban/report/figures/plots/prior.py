"""The posterior against the prior, for evidence of a fixed weight."""

import math

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.scale import db_to_probability
from deciban.report import charts
from deciban.report.figures.axes import Ruler
from deciban.report.figures.plots.chances import chart, marker
from deciban.report.palette import GREY

WIDEST_DB = 75


def draw(weight_db: float, prior_db: float | None) -> str:
    turning = min(max(-weight_db, -WIDEST_DB), WIDEST_DB) if math.isfinite(weight_db) else 0
    ruler = Ruler.around([-20, 20, turning - 15, turning + 15, prior_db or 0], 0, 1)
    priors = np.linspace(ruler.low, ruler.high, 200)
    after = [db_to_probability(db + weight_db) for db in priors]
    layers = [
        charts.line(priors, after, "with this evidence"),
        charts.line(priors, [*map(db_to_probability, priors)], "with none", colour=GREY),
    ]
    if prior_db is not None:
        posterior = db_to_probability(prior_db + weight_db)
        text = f"{fmt.percent_of_db(prior_db)} becomes {fmt.percent_of_db(prior_db + weight_db)}"
        layers += marker(prior_db, posterior, text)
    return chart(layers, ruler.low, ruler.high, "Chance before", "Chance after")
