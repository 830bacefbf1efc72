"""Two binary tests that are not independent. Arguments are chances of a positive, or arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deciban.case.model.items import Item, binary
from deciban.core.scale import Floats

ROUNDING = 1e-9
"""A chance this small beside the independent one is what rounding left of zero."""


def covariance_limits(first: Any, second: Any) -> tuple[Any, Any]:
    """The least and greatest covariance that two results can have (Fréchet's bounds)."""
    return (
        -np.minimum(first * second, (1 - first) * (1 - second)),
        np.minimum(first * (1 - second), (1 - first) * second),
    )


def covariance_unit(first: Any, second: Any) -> Any:
    """The covariance at a correlation of 1."""
    return np.sqrt(first * (1 - first) * second * (1 - second))


def joint_chance(rates: Sequence[Any], covariance: Any, positive: tuple[bool, bool]) -> Any:
    """The chance of one pair of results (Vacek 1985)."""
    first, second = rates
    apart = (first if positive[0] else 1 - first) * (second if positive[1] else 1 - second)
    chance = apart + (covariance if positive[0] == positive[1] else -covariance)
    return np.where(chance > ROUNDING * apart, chance, 0.0)


def positive_rate(item: Item) -> Floats:
    """A binary test's chance of a positive, under each hypothesis."""
    rate: Floats = np.exp(binary(item).table[binary(item).positive])
    return rate


def positives(items: Sequence[Item], cell: Sequence[int]) -> tuple[bool, bool]:
    return cell[0] == binary(items[0]).positive, cell[1] == binary(items[1]).positive
