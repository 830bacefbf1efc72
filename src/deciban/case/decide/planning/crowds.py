"""The first step for each of many people who have the same tests open."""

import numpy as np

from deciban.case.decide.planning.result_lattice import Indices, Lattice
from deciban.core.scale import Floats

MOST_AT_ONCE = 100_000
"""States times beliefs, which fit in the cache."""


def first_moves(lattice: Lattice, beliefs: Floats) -> Indices:
    """The first choice at each column of probabilities."""
    choices, is_open = lattice.plain_actions(beliefs)
    if is_open.any():
        choices[is_open] = _searched(lattice, beliefs[:, is_open])
    return choices


def _searched(lattice: Lattice, beliefs: Floats) -> Indices:
    if len(beliefs) > 2 or lattice.size < 27 or beliefs.shape[1] * lattice.size <= MOST_AT_ONCE:
        return _solved(lattice, beliefs)[0]
    _, first, which = np.unique(beliefs[0], return_index=True, return_inverse=True)
    return _by_halving(lattice, beliefs[:, first])[which]


def _solved(lattice: Lattice, beliefs: Floats) -> tuple[Indices, Floats]:
    step = max(1, MOST_AT_ONCE // lattice.size)
    starts = range(0, beliefs.shape[1], step)
    choices, losses = zip(
        *(lattice.first_moves(beliefs[:, at : at + step]) for at in starts), strict=True
    )
    return np.concatenate(choices), np.concatenate(losses)


def _by_halving(lattice: Lattice, beliefs: Floats) -> Indices:
    """For two hypotheses, and rising chances of the first.

    The least loss is concave. So if it is straight from one chance to another, the strategy that is
    best at some point between them is best at all such points.
    """
    chance = beliefs[0]
    choices, loss = np.zeros(len(chance), np.intp), np.zeros(len(chance))
    low, high = np.array([[0], [len(chance) - 1]])
    ends = np.append(low, high)
    choices[ends], loss[ends] = _solved(lattice, beliefs[:, ends])
    while (is_wide := high - low > 1).any():
        low, high = low[is_wide], high[is_wide]
        middle = (low + high) // 2
        choices[middle], loss[middle] = _solved(lattice, beliefs[:, middle])
        along = (chance[middle] - chance[low]) / (chance[high] - chance[low])
        chord = (1 - along) * loss[low] + along * loss[high]
        is_straight = loss[middle] - chord <= 1e-12 * loss[middle] * np.minimum(along, 1 - along)
        for start, at, end in np.column_stack([low, middle, high])[is_straight].tolist():
            choices[start + 1 : end] = choices[at]
        bent = ~is_straight
        low, high = np.append(low[bent], middle[bent]), np.append(middle[bent], high[bent])
    return choices
