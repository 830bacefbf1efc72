"""Hypotheses as streams: the evidence lets part of each through, and the pool is the posterior."""

from collections.abc import Sequence

import numpy as np

from deciban.core import formatting as fmt
from deciban.core.scale import DB_PER_NAT, Floats, log_odds, log_sum, softmax
from deciban.report.palette import MUTED, series_colour
from deciban.report.sketch import Sketch, wrap

WIDTH, LEFT, GAP, THINNEST, MOST_STREAMS = 760, 130, 14, 1.5, 4
SOURCE, SIEVE, NECK, POOL, END = 52, 122, 200, 290, 332


def draw(names: Sequence[str], log_prior: Floats, log_likelihood: Floats) -> str:
    names, before, after = _fewer(names, log_prior, log_prior + log_likelihood)
    with np.errstate(invalid="ignore"):
        passing = np.nan_to_num(after - before, nan=-np.inf, neginf=-np.inf)
    passing -= passing.max()
    room = WIDTH - LEFT - GAP * (len(names) - 1)
    tops, pools = _widths(before, room), _widths(after, room)
    necks = np.where(passing > -np.inf, np.maximum(tops * np.exp(passing), THINNEST), 0)
    sketch = Sketch(WIDTH)
    for y, text in ((SOURCE + 30, "Before"), (SIEVE + 36, "The evidence lets part through"),
                    (POOL + 18, "What arrives, widened to 100%")):  # fmt: skip
        sketch.text(0, y, wrap(text, LEFT - 20, most=3), fill=MUTED)
    top_x = pool_x = float(LEFT)
    for at, name in enumerate(names):
        colour, top, neck, pool = series_colour(at), tops[at], necks[at], pools[at]
        neck_x = top_x + (top - neck) / 2
        sketch.rect(top_x, SOURCE, top, SIEVE - SOURCE, fill=colour)
        sketch.rect(neck_x, SIEVE, neck, NECK - SIEVE, fill=colour)
        spread = (neck_x, NECK), (neck_x + neck, NECK), (pool_x + pool, POOL), (pool_x, POOL)
        sketch.polygon(*spread, fill=colour, opacity=0.3)
        sketch.rect(pool_x, POOL, pool, END - POOL, fill=colour)
        share = fmt.number(np.exp(passing[at]), 2)
        if passing[at] < -4:
            share = fmt.ratio(passing[at] * DB_PER_NAT)
        _label(sketch, at, len(names), 20, name, f"{_chance(before, at)}, then × {share}")
        _label(sketch, at, len(names), END + 26, name, _chance(after, at))
        top_x, pool_x = top_x + top + GAP, pool_x + pool + GAP
    sketch.line((LEFT - 6, SIEVE), (WIDTH, SIEVE), stroke=MUTED, stroke_dasharray="5 4")
    return sketch.finish(END + 48)


def _chance(logs: Floats, at: int) -> str:
    return fmt.percent_of_db(log_odds(logs)[at] * DB_PER_NAT)


def _widths(logs: Floats, room: float) -> Floats:
    widths = np.where(logs > -np.inf, np.maximum(softmax(logs) * room, THINNEST), 0)
    scaled: Floats = widths * room / widths.sum()
    return scaled


def _label(sketch: Sketch, at: int, streams: int, y: float, name: str, figure: str) -> None:
    """Labels stand evenly spaced in the streams' order, since a stream may be a hair wide."""
    room = WIDTH - LEFT
    anchor = "start" if at == 0 else "end" if at == streams - 1 else "middle"
    x = LEFT + room * (at + {"start": 0, "middle": 0.5, "end": 1}[anchor]) / streams
    colour = series_colour(at)
    fitted = wrap(name, room / streams - 16, 13, most=1)
    sketch.text(x, y - 8, fitted, anchor=anchor, fill=colour, bold=True)
    sketch.text(x, y + 10, figure, anchor=anchor)


def _fewer(
    names: Sequence[str], before: Floats, after: Floats
) -> tuple[Sequence[str], Floats, Floats]:
    if len(names) <= MOST_STREAMS:
        return names, before, after
    order = np.argsort(-after, kind="stable")
    kept, rest = np.sort(order[: MOST_STREAMS - 1]), order[MOST_STREAMS - 1 :]
    before, after = (np.append(logs[kept], log_sum(logs[rest])) for logs in (before, after))
    return [*(names[at] for at in kept), f"{len(rest)} others"], before, after
