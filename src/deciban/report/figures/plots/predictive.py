"""Predictive values against prevalence."""

from collections.abc import Mapping, Sequence

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.scale import Floats
from deciban.report import charts
from deciban.report.figures.plots.chances import chart, marker


def draw(
    prevalences_db: Floats,
    curves: Mapping[str, Sequence[float | None]],
    prevalence_db: float,
    ppv: float | None,
) -> str:
    layers = [charts.line(prevalences_db, np.array(y, float), label) for label, y in curves.items()]
    if ppv is not None:
        layers += marker(prevalence_db, ppv, f"{fmt.percent(ppv)} here")
    return chart(layers, prevalences_db[0], prevalences_db[-1], "Prevalence", "Predictive value")
