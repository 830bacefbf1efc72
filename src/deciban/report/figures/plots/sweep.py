"""An answer against one input."""

from collections.abc import Sequence

from deciban.report import charts
from deciban.report.palette import INK


def draw(
    values: Sequence[float],
    answers: Sequence[float],
    across: tuple[str, str, bool],
    up: tuple[str, str],
    now: tuple[float, float],
    changes: Sequence[float],
) -> str:
    """Each axis has a title and a kind: `chance`, `ratio` or `amount`. `across` may be a log."""
    x = charts.Axis(across[0], (values[0], values[-1]), across[2], across[1] == "chance")
    y = charts.Axis(up[0], log=up[1] == "ratio", percent=up[1] == "chance")
    shown = [answer if answer > 0 or not y.log else float("nan") for answer in answers]
    layers = [charts.line(values, shown), *(charts.rule(x=value) for value in changes)]
    if values[0] <= now[0] <= values[-1] and (now[1] > 0 or not y.log):
        layers.append(charts.points(*now, colour=INK, size=90))
    return charts.svg(charts.plot(layers, x, y))
