"""The limits of a compact card. Each can also be asked for alone."""

from functools import partial
from typing import Any

from msgspec.structs import replace

from deciban.core.errors import DecibanError
from deciban.core.inputs import Input
from deciban.core.names import match_name
from deciban.core.notation import parse_probability
from deciban.learn.fit.inputs import whole_number
from deciban.learn.model.findings import Limits
from deciban.learn.model.limits import MOST_BINS, MOST_COLUMNS

COMPACT_LIMITS = Limits(
    max_columns=8, max_bins=6, max_levels=6, min_bin_share=0.05, trends=True, same_sign=True
)
TREND_CHOICES = ("auto", "free")
SIGN_CHOICES = ("same", "any")


def _least_share(value: object) -> float:
    if (share := parse_probability(value)) > 0.5:
        raise DecibanError(f"no two bins can each have {value} of the cases", hint="try 5%")
    return share


def _is_first(value: object, choices: tuple[str, str]) -> bool:
    if isinstance(value, bool):
        return value
    return match_name(str(value), choices, "choice") == choices[0]


COMPACT = Input(
    "compact",
    "A compact card",
    "At most 8 columns of 6 bins, each with 5% of the cases, with steady trends, no pairs and no "
    "reversed sign.",
    bool,
)
MAX_COLUMNS = Input(
    "max_columns",
    "Most columns",
    "Keep only this many columns: those that do best together.",
    partial(whole_number, low=1, high=MOST_COLUMNS),
    "N",
)
MAX_LEVELS = Input(
    "max_levels",
    "Most bins of a category",
    "Merge a category's levels into this many bins.",
    partial(whole_number, low=2, high=MOST_BINS),
    "N",
)
MIN_BIN_SHARE = Input(
    "min_bin_share",
    "Smallest bin",
    "Merge bins until each has this share of the cases, such as 5%.",
    _least_share,
    "SHARE",
)
TRENDS = Input(
    "trends",
    "Trends",
    "With auto, a number's weight only rises or only falls, unless the cases clearly turn.",
    partial(_is_first, choices=TREND_CHOICES),
    "|".join(TREND_CHOICES),
)
SIGNS = Input(
    "signs",
    "Signs",
    "With same, leave out a column that would weigh against the way it points alone.",
    partial(_is_first, choices=SIGN_CHOICES),
    "|".join(SIGN_CHOICES),
)
LIMITS: tuple[Input[Any], ...] = (MAX_COLUMNS, MAX_LEVELS, MIN_BIN_SHARE, TRENDS, SIGNS)


def read_limits(compact: bool, given: dict[Input[Any], object]) -> Limits | None:
    """`given` holds `LIMITS` and `MAX_BINS`, each of which overrides that of a compact card."""
    asked = {
        "same_sign" if limit is SIGNS else limit.name: limit.read(value)
        for limit, value in given.items()
        if value is not None
    }
    limits = replace(COMPACT_LIMITS if compact else Limits(), **asked)
    # Alone, the most bins is simply the number of quantiles that a number is cut at.
    return limits if compact or limits != Limits(max_bins=limits.max_bins) else None
