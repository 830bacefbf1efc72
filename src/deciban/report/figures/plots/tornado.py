"""How far each input moves an answer: a bar to either side of it, the widest on top."""

import math
from collections.abc import Sequence

import numpy as np

from deciban.core.scale import Floats
from deciban.report import charts
from deciban.report.figures import Bar
from deciban.report.palette import BLUE, INK, MUTED, ORANGE
from deciban.report.sketch import Sketch

MARGIN = 0.17


def draw(bars: Sequence[Bar], now: float, now_shown: str, title: str, kind: str) -> str:
    """`kind` is `chance`, `amount` or, for a log scale, `ratio`."""
    is_log = kind == "ratio"
    answers = np.array([bar.answers for bar in bars]).reshape(-1, 2)
    usable = [x for x in [now, *answers.ravel()] if math.isfinite(x) and (x > 0 or not is_log)]
    if len(set(usable)) < 2:
        sketch = Sketch(400)
        sketch.text(0, 12, "No input moves the answer.", fill=MUTED)
        return sketch.finish(24)
    domain = _padded(min(usable), max(usable), is_log=is_log)
    answers, now = answers.clip(*domain), float(np.clip(now, *domain))
    rows, layers = np.arange(len(bars)), []
    for side, (label, colour) in enumerate([("input lower", BLUE), ("input higher", ORANGE)]):
        data = {"x": answers[:, side], "x2": now, "y": rows - 0.33, "y2": rows + 0.33}
        layers.append(charts.Layer({"type": "rect", "opacity": 0.9}, data, label, colour))
    layers += [*_values(bars, answers, now), charts.rule(x=now, colour=INK)]
    layers.append(charts.labels(now, -0.5, f"now {now_shown}", align="center", dx=0, dy=-7))
    axis = charts.Axis(title, domain, log=is_log, percent=kind == "chance")
    if kind == "chance":
        axis = axis._replace(ticks=_chance_ticks(*domain))
    return charts.svg(charts.rows([bar.name for bar in bars], layers, axis, width=480, pitch=26))


def _padded(low: float, high: float, *, is_log: bool) -> tuple[float, float]:
    """With room for a label beyond the longest bars."""
    if is_log:
        factor = (high / low) ** MARGIN
        return low / factor, high * factor
    return low - MARGIN * (high - low), high + MARGIN * (high - low)


def _chance_ticks(low: float, high: float) -> dict[float, str]:
    """Round chances, and none in the margins beyond 0% and 100%."""
    power = 10 ** math.floor(math.log10((high - low) / 7))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= (high - low) / 7)
    places = np.arange(math.ceil(max(low, 0) / step), math.floor(min(high, 1) / step + 1e-9) + 1)
    return {float(at * step): f"{100 * at * step:.10g}%" for at in places}


def _values(bars: Sequence[Bar], answers: Floats, now: float) -> list[charts.Layer]:
    """The input's own value, at each end of its bar."""
    rows, left = np.arange(len(bars)), answers.argmin(axis=1)
    ends = np.minimum(answers.min(axis=1), now), np.maximum(answers.max(axis=1), now)
    texts = [[bar.values[at ^ side] for bar, at in zip(bars, left, strict=True)] for side in (0, 1)]
    return [
        charts.labels(ends[0], rows, texts[0], align="right", dx=-5, dy=0, colour=MUTED),
        charts.labels(ends[1], rows, texts[1], dx=5, dy=0, colour=MUTED),
    ]
