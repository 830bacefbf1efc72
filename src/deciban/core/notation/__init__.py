"""The one parser for values as people write them: `1%`, `1 in 1,000`, `18 of 20`, `13 db`."""

from deciban.core.notation.chances import (
    Chance,
    Weight,
    parse_chance,
    parse_db,
    parse_odds,
    parse_prior,
    parse_probability,
    parse_ratio,
    parse_weight,
)
from deciban.core.notation.numbers import (
    MAX_COUNT,
    Written,
    parse_amount,
    parse_count,
    parse_expected_count,
    parse_number,
)
from deciban.core.notation.results import NO, YES, parse_binary, read_binary

__all__ = [
    "MAX_COUNT",
    "NO",
    "YES",
    "Chance",
    "Weight",
    "Written",
    "parse_amount",
    "parse_binary",
    "parse_chance",
    "parse_count",
    "parse_db",
    "parse_expected_count",
    "parse_number",
    "parse_odds",
    "parse_prior",
    "parse_probability",
    "parse_ratio",
    "parse_weight",
    "read_binary",
]
