"""A chart of chances against a starting chance, which lies along the deciban scale."""

from collections.abc import Sequence

from deciban.report import charts
from deciban.report.figures.axes import Ruler
from deciban.report.palette import INK
from deciban.report.room import fitted

WIDTH = 560


def marker(db: float, chance: float, text: str) -> list[charts.Layer]:
    """A labelled point on a rising curve. The label stays clear of the curve and the axis."""
    return [
        charts.points(db, chance, colour=INK, size=90),
        charts.labels(db, chance, text, dx=10, dy=10 if chance > 0.06 else -12),
    ]


def chart(layers: Sequence[charts.Layer], low_db: float, high_db: float, x: str, y: str) -> str:
    ticks = Ruler(low_db, high_db, 10, 0, fitted(WIDTH)).probability_ticks(62)
    across = charts.Axis(x, (low_db, high_db), ticks=ticks)
    up = charts.Axis(y, (-0.01, 1.01), percent=True)
    return charts.svg(charts.plot(layers, across, up, width=WIDTH))
