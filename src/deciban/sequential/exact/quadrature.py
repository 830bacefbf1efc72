"""Stops of a walk with normal steps, by Gauss-Legendre quadrature (Nyström's method)."""

import math
from functools import cache

import numpy as np
import scipy

from deciban.core.scale import Floats
from deciban.sequential.exact.barriers import Barriers, Stops
from deciban.sequential.exact.powers import repeat

OVERSHOOT = 0.5825971579390107
"""The mean excess over a barrier, in standard deviations of a step (Siegmund 1985)."""
WIDEST_PARALLEL, WIDEST_CLOSING = 64, 24
"""In standard deviations of a step. Beyond these, steps are taken in groups."""


def group_size(barriers: Barriers, variance: float) -> float:
    """How many observations one step of the quadrature stands for."""
    widest = WIDEST_PARALLEL if barriers.parallel else WIDEST_CLOSING
    size = max((barriers.width / widest) ** 2 / variance, 1)
    return barriers.max_n / math.ceil(barriers.max_n / size) if barriers.max_n else size


def stops(barriers: Barriers, mean: float, variance: float) -> Stops:
    size = group_size(barriers, variance)
    if size == 1:
        return Stops.each(_exits(barriers, mean, math.sqrt(variance)))
    # Longer steps overshoot further. Barriers moved in by as much give the same walk.
    shift = OVERSHOOT * math.sqrt(variance) * (math.sqrt(size) - 1)
    grouped = Barriers(
        barriers.upper - shift,
        barriers.lower + shift,
        barriers.fall * size,
        barriers.rise * size,
        barriers.max_n and round(barriers.max_n / size),
        barriers.cut,
    )
    groups = Stops.each(_exits(grouped, mean * size, math.sqrt(variance * size)))
    centres = groups.n * size - (size - 1) / 4  # the overshoot's variance delays a group's stop
    found = groups._replace(n=np.floor(centres + size / 2), centre=centres)
    if len(centres) != grouped.max_n:
        return found
    # The last group is the cut, which falls on one observation.
    table, end = np.array(found), float(barriers.max_n or 0)
    last = [[end - 1, end], [0, found.h1[-1]], [0, found.h0[-1]], [end, end]]
    return Stops(*np.hstack([table[:, :-1], last]))


def _exits(barriers: Barriers, mean: float, sd: float) -> Floats:
    """The chances of leaving above and below, for each step."""
    places, mass, n = np.zeros(1), np.ones(1), 1
    last = barriers.max_n or math.inf
    rows = []
    while True:
        high, low = barriers.upper - barriers.fall * n, barriers.lower + barriers.rise * n
        if n >= last or low >= high:
            rows.append(mass @ _leaving(places + mean, barriers.cut, barriers.cut, sd))
            break
        nodes, widths = nodes_of(low, high, sd)
        leaving = _leaving(places + mean, low, high, sd)
        step = np.exp(-0.5 * (nodes / sd - (places[:, None] + mean) / sd) ** 2)
        step *= widths / (sd * math.sqrt(2 * math.pi))
        if barriers.parallel and n > 1:
            left, mass = repeat(mass, step, leaving, last - n, barriers.horizon(mean, sd * sd))
            rows.append(left)
            n += len(left)
        else:
            rows.append(mass @ leaving)
            places, mass, n = nodes, mass @ step, n + 1
        if mass.sum() <= 1e-13:
            break
    return np.vstack(rows)


def _leaving(centres: Floats, low: float, high: float, sd: float) -> Floats:
    chances: Floats = scipy.special.ndtr(np.array([centres - high, low - centres]).T / sd)
    return chances


def nodes_of(low: float, high: float, sd: float) -> tuple[Floats, Floats]:
    places, widths = _panels(math.ceil((high - low) / (6 * sd)))
    return low + (high - low) * places, (high - low) * widths


@cache
def _panels(count: int) -> tuple[Floats, Floats]:
    """Nodes and weights on the unit interval."""
    if count == 1:
        places, widths = np.polynomial.legendre.leggauss(16)
        return (places + 1) / 2, widths / 2
    places, widths = _panels(1)
    return (np.arange(count)[:, None] + places).ravel() / count, np.tile(widths, count) / count
