"""Numbers that are codes: a column that names stores, or a -999 that stands for "unknown"."""

import re

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.notation.censored import limit_of
from deciban.learn.fit.prepare.drawn import Distinct
from deciban.tables.ids import words_of

MOST_SENTINELS = 3  # at either end
FEWEST_CASES = 5  # of a sentinel; a lone outlier is a value like any other
FEWEST_VALUES = 20
FAR, FAR_FOR_NINES = 5.0, 0.5  # the gap to the other values, in spans of those

_PLACES = "store|shop|outlet|branch|site|cent(er|re)|region|district|county|department|dept"
_THINGS = f"{_PLACES}|office|clinic|hospital|ward|school|plant|agent|dealer|vendor|product|postal"
_CODE = re.compile(
    rf"(.* )?(id|(?<!of )code|cd|zip(code)?|postcode|fips|sku|mcc|naics)|{_PLACES}"
    rf"|(.* )?({_THINGS}) ?(id|code|no|nr|nbr|num|number)|(id|code) ?({_THINGS})"
)
_NINES = re.compile(r"-?9+[6-9](\.9+|\.0)|-9\.0")


def holds_codes(heading: str, column: Distinct) -> bool:
    """Whether a column of numbers only names things, so that 17 does not lie between 16 and 18."""
    words = " ".join(words_of(heading))
    if not _CODE.fullmatch(words):
        return False
    # `ID` may be an inner diameter, but a diagnosis code has decimals.
    return column.is_whole or words.endswith("code")


def sentinels(column: Distinct, cases: Floats) -> tuple[float, ...]:
    """Spikes of cases far beyond all the other values. Each row is `cases` cases."""
    values = np.asarray(column.values)
    ordered = values[values.searchsorted(-np.inf, "right") : values.searchsorted(np.inf)]
    found: list[float] = []
    outer = min(MOST_SENTINELS, (len(ordered) - 2) // 3)  # the other end may have some too
    for way in (1, -1):
        for taken in range(min(MOST_SENTINELS, len(ordered) - 4), 0, -1):
            *spikes, nearest = ordered[::way][: taken + 1].tolist()
            is_nines = all(_NINES.fullmatch(str(own)) for own in spikes)
            far = FAR_FOR_NINES if is_nines else FAR if len(ordered) >= FEWEST_VALUES else np.inf
            span = abs(float(ordered[::way][-1 - outer]) - nearest)
            sizes = (cases @ (column.codes == values.searchsorted(own)) for own in spikes)
            if abs(spikes[-1] - nearest) > far * span and min(sizes) >= FEWEST_CASES:
                found += spikes
                break
    return tuple(sorted(own for own in found if not limit_of(own)))  # >1000 is no code
