"""Predictive values against prevalence."""

from collections.abc import Mapping, Sequence

import numpy as np

from deciban import formatting as fmt
from deciban.report import charts
from deciban.report.figures.axes import Ruler
from deciban.report.palette import INK
from deciban.scale import Floats

WIDTH = 560


def draw(
    prevalences_db: Floats,
    curves: Mapping[str, Sequence[float | None]],
    prevalence_db: float,
    ppv: float | None,
) -> str:
    ruler = Ruler(prevalences_db[0], prevalences_db[-1], 10, 0, WIDTH)
    layers = [charts.line(prevalences_db, np.array(y, float), label) for label, y in curves.items()]
    if ppv is not None:
        text = f"{fmt.percent(ppv)} here"
        layers += [
            charts.points(prevalence_db, ppv, colour=INK, size=90),
            charts.labels(prevalence_db, ppv, text, dx=10, dy=14 if ppv > 0.06 else -14),
        ]
    x = charts.Axis("Prevalence", (ruler.low, ruler.high), ticks=ruler.probability_ticks(62))
    y = charts.Axis("Predictive value", (-0.01, 1.01), percent=True)
    return charts.svg(charts.plot(layers, x, y, width=WIDTH))
