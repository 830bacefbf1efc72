"""The same weights in several orders: different paths, one end."""

from itertools import accumulate

from deciban.core import formatting as fmt
from deciban.report import charts
from deciban.report.figures import Walk
from deciban.report.figures.axes import Ruler
from deciban.report.palette import INK
from deciban.report.sketch import wrap


def draw(walk: Walk) -> str:
    weights = [step.db for step in walk.shortened(200)]
    orders = {
        "as listed": weights,
        "for, then against": sorted(weights, reverse=True),
        "against, then for": sorted(weights),
        "in reverse": weights[::-1],
    }
    paths: dict[tuple[float, ...], str] = {}
    for label, order in orders.items():
        path = accumulate(order, initial=walk.start_db or 0.0)
        paths.setdefault(tuple(round(db, 9) for db in path), label)
    ruler = Ruler.around([db for path in paths for db in path], 0, 1)
    counts, end = range(len(weights) + 1), next(iter(paths))[-1]

    def shown(db: float) -> float:
        return min(max(db, ruler.low), ruler.high)

    answer = fmt.decibans(end)
    if walk.exhaustive and walk.start_db is not None:
        answer += f", or {fmt.percent_of_db(end)}"
    layers = [
        *(charts.line(counts, [*map(shown, path)], label) for path, label in paths.items()),
        charts.points(counts[-1], shown(end), colour=INK, size=90),
        charts.labels(counts[-1], shown(end), answer, dx=10, dy=0),
    ]
    ticks = {float(count): str(count) for count in counts[:: 1 + len(counts) // 20]}
    favoured, against = (wrap(name, 100, most=1)[0] for name in (walk.favoured, walk.against))
    y = charts.Axis(f"Decibans, {favoured} against {against}", (ruler.low, ruler.high))
    return charts.svg(charts.plot(layers, charts.Axis("Findings weighed", ticks=ticks), y))
