"""Empirical cross-entropy against the prior: the weights, their best recalibration, and none."""

import numpy as np

from deciban.core.scale import DB_PER_NAT
from deciban.report import charts
from deciban.report.palette import MUTED
from deciban.stats.ranking import Ranking
from deciban.stats.validation import coarsened, cross_entropy, recalibrated


def draw(weights: Ranking) -> str:
    """`weights` are in nats, with both classes present."""
    ranking, prior_db = coarsened(weights), np.linspace(-30, 30, 61)
    curves = [
        ("These weights", ranking.scores, ""),
        ("At best, recalibrated", recalibrated(ranking), ""),
        ("No evidence", np.zeros(len(ranking.scores)), MUTED),
    ]
    layers, highest = [], 1.0
    for label, nats, colour in curves:
        bits = cross_entropy(nats, ranking.shares, prior_db / DB_PER_NAT)
        # A weight that is infinite and wrong costs without limit: its curve leaves the plot.
        layers.append(charts.line(prior_db, np.minimum(bits, 10), label, colour=colour))
        highest = max(highest, min(float(bits.max()), 3))
    x = charts.Axis("Prior odds (db)", (-30, 30))
    y = charts.Axis("Uncertainty left (bits)", (0, 1.05 * highest))
    return charts.svg(charts.plot([*layers, charts.rule(x=0)], x, y))
