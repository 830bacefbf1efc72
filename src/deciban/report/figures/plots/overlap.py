"""The joint weight of two tests against the correlation of their results."""

from collections.abc import Mapping

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.scale import Floats
from deciban.report import charts
from deciban.report.palette import INK, MUTED


def draw(
    curves: Mapping[str, tuple[Floats, Floats]], independent_db: float, stated_db: float | None
) -> str:
    layers = [charts.line(x, y, label) for label, (x, y) in curves.items()]
    right = max(float(x.max()) for x, _ in curves.values())
    layers += [
        charts.points(0, independent_db, colour=INK, size=90),
        charts.labels(0, independent_db, f"independent: {fmt.decibans(independent_db)}", dy=-12),
    ]
    if stated_db is not None and np.isfinite(stated_db):
        text = f"as stated: {fmt.decibans(stated_db)}"
        layers += [
            charts.rule(y=stated_db),
            charts.labels(right, stated_db, text, align="right", colour=MUTED),
        ]
    x = charts.Axis("Correlation of the two results")
    return charts.svg(charts.plot(layers, x, charts.Axis("Joint weight (db)")))
