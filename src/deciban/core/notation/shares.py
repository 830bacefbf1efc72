"""Shares of a whole, as people write them: a prior, a test's outcomes or a plan's categories."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from deciban.core import formatting as fmt
from deciban.core.errors import DecibanError, quoted
from deciban.core.inputs import split_pair
from deciban.core.names import fold, list_names, match_name
from deciban.core.notation.chances import Chance, parse_chance, parse_odds

SUM_TOLERANCE = 0.02

Share = Chance | None
"""None stands for `rest`."""


def parse_share(value: object, parse: Callable[[object], Chance] = parse_chance) -> Share:
    return None if fold(str(value)) == "rest" else parse(value)


def share_logs(shares: Sequence[Share]) -> list[float]:
    """Natural logs that sum to 1, of shares that do so but for rounding."""
    given = [share for share in shares if share]
    total = math.fsum(share.value for share in given)
    has_rest = len(given) < len(shares)
    if len(given) < len(shares) - 1:
        raise DecibanError("only one share can be the rest", hint="give the others a value")
    if total > 1 + SUM_TOLERANCE + 1e-12 or (total < 1 - SUM_TOLERANCE - 1e-12 and not has_rest):
        raise DecibanError(
            f"the shares sum to {fmt.number(100 * total)}%, not 100%",
            hint="correct them, or write rest for one",
        )
    if not has_rest:
        return [share.log - math.log(total) for share in given]
    if total > 1 + 1e-12:
        raise DecibanError("the shares leave nothing for the rest", hint="lower them")
    rest = math.log1p(-total) if total < 1 - 1e-15 else -math.inf
    return [share.log if share else rest for share in shares]


def parse_shares(
    value: object,
    names: Sequence[str] | None = None,
    noun: str = "category",
    parse: Callable[[object], Chance] = parse_chance,
) -> dict[str, float]:
    """From a mapping, a list, `a=50%, b=30%, c=rest`, `50%, 30%, 20%` or `5:3:2`.

    Shares without names are 1, 2, 3 and so on, or else `names`, whose order the result keeps.
    """
    labels, written = split_shares(value)
    if written is None:
        logs = list(parse_odds(str(value).strip(" {}[]")))
    else:
        logs = share_logs([parse_share(share, parse) for share in written])
    if labels is None:
        labels = list(names or map(str, range(1, len(logs) + 1)))
    elif names:
        labels = [match_name(label, names, noun) for label in labels]
    if len(set(labels)) != len(logs) or len(logs) != len(names or labels):
        listed = f" ({list_names(names)})" if names else ""
        raise DecibanError(f"give each {noun}{listed} exactly one share")
    parts = {label: math.exp(log - max(logs)) for label, log in zip(labels, logs, strict=True)}
    total = math.fsum(parts.values())
    return {label: parts[label] / total for label in names or labels}


def split_shares(value: object) -> tuple[list[str] | None, list[object] | None]:
    """The names, if there are any, and each share as written; None for odds."""
    if isinstance(value, Mapping):
        return [str(name).strip() for name in value], list(value.values())
    if isinstance(value, Iterable) and not isinstance(value, str):
        return None, list(value)
    text = str(value).strip(" {}[]")
    items = text.split(";" if ";" in text else ",")
    if len(items) == 1:
        if ":" not in text:
            hint = "write it like 50%,30%,20% or red=50%,green=30%,blue=20%"
            raise DecibanError(f"{quoted(text)} is not a list of shares", hint=hint)
        return None, None
    if "=" not in text:
        items = [re.sub(":", "=", item, count=1) for item in items] if ":" in text else items
    if not all("=" in item for item in items):
        return None, list(items)
    pairs = [split_pair(item) for item in items]
    return [name for name, _ in pairs], [share for _, share in pairs]
