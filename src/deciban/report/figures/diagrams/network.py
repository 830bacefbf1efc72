"""A network from causes on the left to effects on the right."""

from collections.abc import Sequence
from itertools import pairwise

from deciban.report.figures import Vertex
from deciban.report.figures.diagrams.layers import Place, lay_out
from deciban.report.palette import BLUE, GREY, GRID, INK, MUTED, ORANGE, PAPER
from deciban.report.sketch import Point, Sketch, text_width, wrap

GAP, LANE, MARGIN, PAD, HEAD = 12, 7, 4, 8, 7
MOST_ROOMY = 14
_BEND = [(t / 10, (3 - 2 * t / 10) * (t / 10) ** 2) for t in range(11)]


def draw(vertices: Sequence[Vertex]) -> str:
    is_roomy = len(vertices) <= MOST_ROOMY
    size, widest, between = (13, 260, 50) if is_roomy else (11, 136, 46)
    wanted = (max(text_width(v.title, size) * 1.1, _detail_width(v, size)) for v in vertices)
    width = min(max(wanted) + 2 * PAD + 2, widest)
    titles = [wrap(v.title, (width - 2 * PAD) / 1.1, size, 1 + is_roomy) for v in vertices]
    height = size * 1.25 * (max(map(len, titles)) + 1) + (20 if is_roomy else 12)
    layout = lay_out({each.name: each.parents for each in vertices}, height + GAP, LANE)

    def left(place: Place) -> Point:
        return MARGIN + place[0] * (width + between), MARGIN + place[1]

    sketch = Sketch(max(left(place)[0] for place in layout.places.values()) + width + MARGIN)
    for route in layout.routes:
        _link(sketch, [*map(left, route)], width)
    for vertex, title in zip(vertices, titles, strict=True):
        x, y = left(layout.places[vertex.name])
        _box(sketch, vertex, title, (x, y - height / 2, width, height), size)
    lowest = max(place[1] for route in [layout.places.values(), *layout.routes] for place in route)
    return sketch.finish(lowest + height / 2 + 2 * MARGIN)


def _detail_width(vertex: Vertex, size: float) -> float:
    return text_width(f"{vertex.state}    {vertex.figure}", size) * 1.05


def _link(sketch: Sketch, lefts: Sequence[Point], width: float) -> None:
    """Straight through each layer that it passes, and bending between them."""
    points: list[Point] = []
    for (x, y), (next_x, next_y) in pairwise(lefts):
        run = next_x - HEAD - x - width
        points += [(x + width + run * across, y + (next_y - y) * down) for across, down in _BEND]
    sketch.line(*points, stroke=GREY, stroke_width=1.3)
    x, y = lefts[-1]
    sketch.polygon((x, y), (x - HEAD, y - 3.5), (x - HEAD, y + 3.5), fill=MUTED)


def _box(
    sketch: Sketch, vertex: Vertex, title: list[str], area: tuple[float, ...], size: float
) -> None:
    x, y, width, height = area
    fill, ink, quiet = PAPER, INK, MUTED
    edge: dict[str, str | float] = {"stroke": MUTED, "stroke_width": 1.2}
    if vertex.role == "observed":
        fill = BLUE if vertex.db > 0.05 else ORANGE if vertex.db < -0.05 else MUTED
        ink = quiet = PAPER
        edge["stroke"] = fill
    elif vertex.role == "question":
        edge = {"stroke": INK, "stroke_width": 2.6}
    elif vertex.role == "open":
        edge["stroke_dasharray"] = "4 3"
    sketch.rect(x, y, width, height, rx=6, fill=fill, **edge)
    inner, detail = width - 2 * PAD, y + height - size * 1.15
    sketch.text(x + PAD, (y + detail - size * 0.4) / 2 + 1, title, size=size, fill=ink, bold=True)
    state = wrap(vertex.state, inner - 1.1 * text_width(vertex.figure, size) - 4, size, 1)
    sketch.text(x + PAD, detail, state, size=size, fill=quiet)
    sketch.text(
        x + width - PAD, detail, vertex.figure, size=size, fill=ink, anchor="end", bold=True
    )
    if vertex.chance is not None:
        sketch.rect(x + PAD, y + height - 6, inner, 2.5, fill=GRID)
        sketch.rect(x + PAD, y + height - 6, inner * vertex.chance, 2.5, fill=INK)
