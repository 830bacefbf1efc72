"""Decision curves: net benefit against the chance at which one would act."""

from collections.abc import Mapping

from deciban.core.scale import Floats
from deciban.report import charts
from deciban.report.palette import GREY, INK
from deciban.stats.benefit import net_benefit


def draw(thresholds: Floats, curves: Mapping[str, Floats], prevalence: float) -> str:
    """`curves` holds the net benefit of each test or model at these thresholds."""
    everyone = net_benefit(1, 1, prevalence, thresholds)
    layers = [charts.line(thresholds, 100 * benefit, name) for name, benefit in curves.items()]
    layers += [
        charts.line(thresholds, 100 * everyone, "Act on everyone", colour=GREY),
        charts.line([0, thresholds[-1]], [0, 0], "Act on no one", colour=INK),
    ]
    x = charts.Axis("Chance at which you would act", (0, thresholds[-1]), percent=True)
    y = charts.Axis("Net true positives in 100 cases", (-20 * prevalence, 105 * prevalence))
    return charts.svg(charts.plot(layers, x, y))
