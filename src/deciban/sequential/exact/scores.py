"""Stops of a walk whose steps take a few unrelated values, as with categories.

Every weight that the walk can reach is followed. Weights closer than a thousandth of the distance
between the barriers are merged at their mean, which keeps the work bounded.
"""

import itertools
import math

import numpy as np

from deciban.scale import Floats
from deciban.sequential.barriers import Barriers, Stops

BINS = 1024
SPECTRUM = 2**16


def seconds(horizon: int, kinds: int) -> float:
    """A rough cost of `stops`."""
    return horizon * (2e-5 + 6e-9 * BINS * kinds)


def stops(barriers: Barriers, steps: Floats, chances: Floats) -> Stops:
    places, mass, rows = np.zeros(1), np.ones(1), []
    for n in itertools.count(1):
        places = np.add.outer(steps, places).ravel()
        mass = np.multiply.outer(chances, mass).ravel()
        low, high = barriers.lower + barriers.rise * n, barriers.upper - barriers.fall * n
        if n == barriers.max_n or low >= high:
            rows.append((mass[places > barriers.cut].sum(), mass[places <= barriers.cut].sum()))
            break
        bins = ((places - low) * (BINS / (high - low)) + 1).clip(0, BINS + 1).astype(np.intp)
        moments = np.bincount(bins, mass * places, BINS + 2)[1:-1]
        mass = np.bincount(bins, mass, BINS + 2).astype(float, copy=False)
        rows.append((mass[-1], mass[0]))
        held = np.flatnonzero(mass[1:-1] > 1e-200)
        mass = mass[held + 1]
        places = moments[held] / mass
        if mass.sum() < 1e-8:
            break
    return Stops.each(np.array(rows))


def sum_distribution(steps: Floats, chances: Floats, n: int) -> tuple[Floats, Floats]:
    """The totals of `n` steps on a fine grid, and their chances, by Fourier transform."""
    mean = float(chances @ steps)
    reach = 9 * math.sqrt(n * (chances @ (steps - mean) ** 2)) + 4 * float(np.ptp(steps))
    pitch = 2 * reach / SPECTRUM
    cells = np.round(steps / pitch).astype(int)
    one = np.bincount(cells % SPECTRUM, chances, SPECTRUM)
    total = np.fft.irfft(np.fft.rfft(one) ** n)
    centre = n * float(chances @ cells)
    near = round(centre) + np.arange(-SPECTRUM // 2, SPECTRUM // 2)
    return n * mean + (near - centre) * pitch, total[near % SPECTRUM]
