"""A strategy as a flow chart, from left to right. A branch is as thick as its share of people."""

from collections.abc import Iterator
from itertools import count

from deciban.core import formatting as fmt
from deciban.report.figures import Flow
from deciban.report.palette import BLUE, GREY, INK, MUTED, PAPER, SERIES
from deciban.report.room import fitted
from deciban.report.sketch import Sketch, text_width, wrap

WIDTH, TOP, PITCH, HEIGHT, NARROWEST_LEVEL = 780, 6, 78, 64, 140


def draw(first: Flow) -> str:
    flows = list(_every(first, 0))
    levels = 1 + max(level for _, level in flows)
    width = min(WIDTH, max(fitted(WIDTH), NARROWEST_LEVEL * levels))
    box = min(150.0, 0.66 * width / levels)
    gap = min(150.0, (width - 2 - levels * box) / max(levels - 1, 1))
    actions = list(dict.fromkeys(flow.name for flow, _ in flows if not flow.is_test))
    sketch, rows = Sketch(width), count()

    def place(flow: Flow, x: float) -> float:
        places = [place(then, x + box + gap) for then in flow.results.values()]
        y = (places[0] + places[-1]) / 2 if places else TOP + PITCH * next(rows) + HEIGHT / 2
        for (result, then), end in zip(flow.results.items(), places, strict=True):
            _branch(sketch, (x + box, y), (x + box + gap, end), result, then.share)
        colour = BLUE if flow.is_test else SERIES[1 + actions.index(flow.name) % (len(SERIES) - 1)]
        _box(sketch, x, y, box, flow, colour)
        return y

    place(first, 1)
    return sketch.finish(TOP + PITCH * next(rows) + 4)


def _every(flow: Flow, level: int) -> Iterator[tuple[Flow, int]]:
    yield flow, level
    for then in flow.results.values():
        yield from _every(then, level + 1)


def _branch(
    sketch: Sketch, start: tuple[float, float], end: tuple[float, float], result: str, share: float
) -> None:
    bend, thickness = start[0] + 8, 1 + 7 * share
    corners = (bend, start[1]), (bend, end[1])
    sketch.line(start, *corners, end, stroke=GREY, stroke_width=thickness, stroke_linejoin="round")
    lines = wrap(result, end[0] - bend - 8, 11)
    sketch.text(bend + 6, end[1] - thickness / 2 - 2 - 6.6 * len(lines), lines, size=11)


def _box(sketch: Sketch, x: float, y: float, width: float, flow: Flow, colour: str) -> None:
    fill, ink = (PAPER, INK) if flow.is_test else (colour, PAPER)
    corner = 3 if flow.is_test else 12
    sketch.rect(
        x, y - HEIGHT / 2, width, HEIGHT, fill=fill, stroke=colour, stroke_width=1.5, rx=corner
    )
    middle, room = x + width / 2, width - 8
    name = wrap(flow.name, room / 1.07)
    subject = wrap(flow.hypothesis, room - text_width(f" {flow.chance}", 11), 11, most=1)[0]
    figures = [f"{fmt.percent(flow.share)} of people", f"{subject} {flow.chance}"]
    sketch.text(middle, y - 15, name, anchor="middle", bold=True, fill=ink)
    sketch.text(middle, y + 6 + 4 * len(name), figures, size=11, anchor="middle", fill=ink)
    if flow.hidden:
        more = f"+ {fmt.count(flow.hidden, 'step')}"
        sketch.text(x + width, y + HEIGHT / 2 + 6, more, size=10, anchor="end", fill=MUTED)
