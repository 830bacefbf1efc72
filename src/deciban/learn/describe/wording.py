"""Words and number formats that the descriptions of a model and of its audit share."""

import math

from deciban.core import formatting as fmt


def outcome(column: str | None, label: str) -> str:
    """A class such as 1 or yes means nothing without its column: `bad = 1`."""
    is_bare = label.isdigit() or label.lower() in ("yes", "no", "true", "false", "y", "n")
    return f"{column} = {label}" if column and is_bare else label


def fixed(value: float | None, decimals: int = 3) -> str:
    if value is None:
        return fmt.UNDEFINED
    return f"{value:,.{decimals}f}" if abs(value) < 1e6 else fmt.number(value)


def fixed_span(ends: tuple[float, float] | None, decimals: int = 3) -> str:
    if ends is None or math.isnan(ends[0]):
        return ""
    return fmt.span(*(fixed(end, decimals) for end in ends))


def rate(share: float) -> str:
    """A percentage for a column of rates, where neighbours differ in the third digit."""
    if math.isnan(share):
        return ""
    return f"{share:.1%}" if 0.01 <= share <= 0.999 else fmt.percent(share)
