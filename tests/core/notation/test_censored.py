import math

import pytest

from deciban.core.notation.censored import Limit, limit_of, parse_limit


@pytest.mark.parametrize(
    ("text", "limit", "low", "high"),
    [
        ("<0.1", Limit(0.1, -1), -math.inf, math.nextafter(0.1, 0)),
        (" <= 0,5", Limit(0.5, -1, True), -math.inf, 0.5),
        (">1000", Limit(1000, 1), math.nextafter(1000, 2000), math.inf),
        ("≥-3", Limit(-3, 1, True), -3, math.inf),
    ],
)
def test_a_limit_and_the_values_that_it_allows(text, limit, low, high):
    assert parse_limit(text) == parse_limit(str(limit)) == limit
    assert (limit.low, limit.high) == (low, high)


@pytest.mark.parametrize("value", ["0.1", 5, None, "<", "positive"])
def test_other_values_are_no_limits(value):
    assert parse_limit(value) is None


@pytest.mark.parametrize("text", ["<0.1", ">1000", "<0", ">0", "<-2.5", ">1e-05"])
def test_a_rank_names_its_limit(text):
    limit = parse_limit(text)
    assert str(limit_of(limit.rank)) == text
    assert limit_of(limit.value) is None
