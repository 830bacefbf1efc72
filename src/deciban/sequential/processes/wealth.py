"""The mean wealth of gamblers who each stake a fixed amount on every payoff."""

import itertools
import math

import numpy as np

from deciban.core.scale import Floats

BLOCK = 16
"""So many factors can be multiplied without overflow, which spares a logarithm for each."""
LONG_BLOCK, STRETCH = 64, 64 * 520
"""Not a power of two, at which the rows of a table would fight over the same lines of the cache."""
NEGLIGIBLE = 16.0
"""In nats: a gambler this far behind adds nothing to the mean."""


def grow(
    payoffs: Floats, stakes: Floats, shares: Floats, logs: Floats, out: Floats
) -> tuple[Floats, Floats]:
    """From the log wealths `logs`: each gambler's log wealth at the start of each block, and the
    growth within blocks, by place, stake and block. The log of the mean after each payoff goes
    `out`, a row for each block."""
    block = out.shape[1]
    padded = np.pad(payoffs, (0, out.size - len(payoffs))) if out.size > len(payoffs) else payoffs
    terms = np.ones((block, 2, len(padded) // block))
    terms[:, 0] = padded.reshape(-1, block).T
    growth = np.column_stack([stakes, np.ones(len(stakes))]) @ terms
    for before, now in itertools.pairwise(growth):
        now *= before
    starts = np.hstack([logs[:, None], np.log(growth[-1, :, :-1])]).cumsum(axis=1)
    top = starts.max(axis=0)
    means = np.einsum("psb,sb->pb", growth, np.exp(starts - top) * shares[:, None])
    np.add(np.log(means, out=means).T, top[:, None], out=out)
    return starts, growth


def log_wealth_path(values: Floats, centre: float, stakes: Floats, shares: Floats) -> Floats:
    """As `grow` from nothing on the payoffs `values` − `centre`.

    Most gamblers are soon ruined, and are dropped. Bounds from the payoffs' sum and squares show
    when one may have come back, and only then is that gambler's wealth brought up to date.
    """
    path, known_to = np.empty(len(values) + -len(values) % LONG_BLOCK), np.zeros(len(stakes), int)
    known, ceilings = np.zeros(len(stakes)), np.zeros(len(stakes))
    gains = np.outer(stakes, [values.min() - centre, values.max() - centre])
    # For u between these gains, log(1 + u) lies between u − bend·u² at either end's bend.
    ends = np.array([np.minimum(gains.min(axis=1), -1e-3), np.maximum(gains.max(axis=1), 1e-3)])
    sharpest, gentlest = (ends - np.log1p(ends)) / ends**2 * stakes**2
    for start in range(0, len(values), STRETCH):
        part = values[start : start + STRETCH] - centre
        blocks = np.arange(0, len(part), LONG_BLOCK)
        sums, squares = np.add.reduceat(part, blocks).cumsum(), np.add.reduceat(part * part, blocks)
        swing = np.abs(stakes) * (np.abs(sums).max() + math.sqrt(LONG_BLOCK * squares.max()))
        floor = (known - swing - sharpest * squares.sum())[known_to == start].max()
        live = ceilings + swing > floor - NEGLIGIBLE
        for at in np.flatnonzero(live & (known_to < start)):
            known[at] += np.log1p(stakes[at] * (values[known_to[at] : start] - centre)).sum()
            known_to[at], ceilings[at] = start, known[at]
        block = LONG_BLOCK if ends[1, live].max() < 100 else BLOCK
        out = path[start : start + STRETCH].reshape(-1, block)
        starts, growth = grow(part, stakes[live], shares[live], known[live], out)
        ceilings += stakes * sums[-1] - gentlest * squares.sum()
        known[live] = ceilings[live] = starts[:, -1] + np.log(growth[-1, :, -1])
        known_to[live] = start + STRETCH
        del growth  # so that the next takes its place, which is in the cache
    return path[: len(values)]
