"""Stated weights against the weights that pooling adjacent violators gives them."""

import numpy as np

from deciban.core.scale import DB_PER_NAT
from deciban.report import charts
from deciban.report.palette import MUTED
from deciban.stats.ranking import Ranking
from deciban.stats.validation import recalibrated


def draw(weights: Ranking) -> str:
    """`weights` are in nats, with both classes present. Infinite ones lie on the plot's edge."""
    after = recalibrated(weights)
    turns = after[1:] != after[:-1]
    corners = np.append(True, turns) | np.append(turns, True)
    both = DB_PER_NAT * np.array([weights.scores[corners], after[corners]])
    finite = np.append(both[np.isfinite(both)], 0)
    margin = 0.08 * np.ptp(finite) or 1
    low, high = float(finite.min() - margin), float(finite.max() + margin)
    x, y = np.clip(both, low, high)
    is_pure = np.isinf(both[1])
    layers = [
        charts.line([low, high], [low, high], colour=MUTED, dashed=True),
        charts.line(x[~is_pure], y[~is_pure], "Both classes"),
    ]
    for edge in (low, high):
        if (on_edge := is_pure & (y == edge)).any():
            layers.append(charts.line(x[on_edge], y[on_edge], "One class only"))
            layers.append(charts.points(x[on_edge], y[on_edge], "One class only", size=30))
    domain = low - margin / 3, high + margin / 3
    axes = (charts.Axis(f"{which} weight (db)", domain) for which in ("Stated", "Recalibrated"))
    return charts.svg(charts.plot(layers, *axes, width=340, height=340))
