"""So that one formula serves arrays and, much faster than NumPy would, single numbers."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy  # which loads `special` on first use: that takes longer than most tests do

from deciban.core.scale import Floats


class Maths(NamedTuple):
    maximum: Callable[[Any, Any], Any]
    sqrt: Callable[[Any], Any]
    exp: Callable[[Any], Any]
    log: Callable[[Any], Any]
    log1p: Callable[[Any], Any]
    log_gamma: Callable[[Any], Any]
    log_ndtr: Callable[[Any], Any]


ARRAYS = Maths(
    *(np.maximum, np.sqrt, np.exp, np.log, np.log1p),
    lambda x: scipy.special.gammaln(x),
    lambda z: scipy.special.log_ndtr(z),
)
SCALARS = Maths(
    lambda x, y: x if x > y else y,
    *(math.sqrt, math.exp, math.log, math.log1p, math.lgamma),
    lambda z: math.log(math.erfc(-z / math.sqrt(2)) / 2 + 1e-300),
)


def newton(excess: Callable[[Floats], tuple[Floats, Floats]], place: Floats) -> Floats:
    """The root of a concave function, on the same side of its peak as `place`."""
    for _ in range(50):
        value, slope = excess(place)
        place = place - (move := value / slope)
        if np.abs(move).max() < 1e-7:
            break
    return place
