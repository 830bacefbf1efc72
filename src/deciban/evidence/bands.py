"""Outcomes that are ranges of a number, so that a measured value can pick its own."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from deciban.core.errors import DecibanError
from deciban.core.names import fold, list_names
from deciban.core.notation import parse_number
from deciban.core.notation.censored import parse_limit

_NUMBER = r"-?[0-9]*\.?[0-9]+(?:e[+-]?[0-9]+)?"
_SHAPES = (
    rf"(?:under|below|<)(?P<under>{_NUMBER})",
    rf"(?:over|above|>)(?P<over>{_NUMBER})",
    rf"(?:atmost|<=|≤)(?P<most>{_NUMBER})",
    rf"(?:atleast|>=|≥)(?P<least>{_NUMBER})",
    rf"(?P<most>{_NUMBER})orless",
    rf"(?P<least>{_NUMBER})ormore",
    rf"(?P<least>{_NUMBER})tounder(?P<under>{_NUMBER})",
    rf"(?P<least>{_NUMBER})to(?P<most>{_NUMBER})",
)


class OutcomeBand(NamedTuple):
    """Both ends belong to it."""

    name: str
    low: float
    high: float


def read_bands(outcomes: Sequence[str]) -> list[OutcomeBand]:
    """A band for each outcome, or none if any outcome is not a range."""
    bands = []
    for name in outcomes:
        found = next(filter(None, (re.fullmatch(shape, fold(name)) for shape in _SHAPES)), None)
        if found is None:
            return []
        ends = {word: float(number) for word, number in found.groupdict().items()}
        low = math.nextafter(ends["over"], math.inf) if "over" in ends else -math.inf
        high = math.nextafter(ends["under"], -math.inf) if "under" in ends else math.inf
        bands.append(OutcomeBand(name, ends.get("least", low), ends.get("most", high)))
    return bands


def pick_band(result: object, bands: Sequence[OutcomeBand]) -> str:
    try:
        limit = parse_limit(result)
        low, high = (limit.low, limit.high) if limit else (parse_number(result),) * 2
    except DecibanError as error:
        hint = f"give a number, or one of {list_names((band.name for band in bands), word='or')}"
        raise DecibanError(error.what, hint=hint) from None
    holding = [band.name for band in bands if band.low <= high and low <= band.high]
    is_within = any(band.low <= low and high <= band.high for band in bands)
    if len(holding) == 1 and not is_within:
        what = f"{result} may lie outside every band"
        raise DecibanError(what, hint=f"give the value itself, or name {holding[0]}")
    if len(holding) != 1:
        raise DecibanError(
            f"{result} lies in {'more than one' if holding else 'none'} of the bands",
            hint=f"name one: {list_names(holding or [band.name for band in bands], word='or')}",
        )
    return holding[0]
