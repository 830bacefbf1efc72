import math
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deciban import DecibanError
from deciban.core import notation
from deciban.core.scale import DB_PER_NAT


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.01", 0.01), ("1%", 0.01), ("0,5 %", 0.005), ("1e-5", 1e-5), ("1E-5", 1e-5),
        ("1/100", 0.01), ("1 in 100,000", 1e-5), ("1 IN 1 Million", 1e-6), ("1:99", 0.01),
        ("one in a million", 1e-6), ("1 in 1.5 billion", 1 / 1.5e9), ("1 in 100 000", 1e-5),
        ("1 in 1.000.000", 1e-6), ("5 per 100,000", 5e-5), ("-20 db", 1 / 101), ("−20 dB", 1 / 101),
        ("18 of 20", 0.9), ("1,800 out of 2,000", 0.9), ("90% (84% to 94%)", 0.9),
        ("12,500%", 0.125), ("90 percent", 0.9), (0.25, 0.25), (1, 1), ("0", 0), (".5", 0.5),
    ],
)  # fmt: skip
def test_probabilities(text, value):
    assert notation.parse_probability(text) == pytest.approx(value, rel=1e-14)


@pytest.mark.parametrize(
    ("text", "db"),
    [
        ("10", 10), ("100:1", 20), ("1/10", -10), ("0,1", -10), ("1,000,000", 60), ("1.000", 0),
        ("13 db", 13), ("1.3 ban", 13), ("2 bits", 20 * math.log10(2)), ("3 nats", 3 * DB_PER_NAT),
        ("1e5000", 50_000), ("0", -math.inf), ("infinity", math.inf), ("1:0", math.inf),
    ],
)  # fmt: skip
def test_ratios(text, db):
    assert notation.parse_ratio(text).log * DB_PER_NAT == pytest.approx(db, abs=1e-9)


@pytest.mark.parametrize(
    "text", ["90% (84% to 94%)", "90% (84 to 94)", "90% (95% CI 84%–94%)", "0.9 [0.84-0.94]"]
)
def test_intervals_are_log_odds(text):
    interval = notation.parse_chance(text).interval
    assert interval == pytest.approx((math.log(84 / 16), math.log(94 / 6)))


@pytest.mark.parametrize(
    ("parse", "text", "words"),
    [
        (notation.parse_chance, "90", ["90%"]),
        (notation.parse_prior, "1", ["1%"]),
        (notation.parse_prior, 5, ["5%"]),
        (notation.parse_ratio, "1,000", ["1 or 1000"]),
        (notation.parse_ratio, "2,500", ["2.5 or 2500"]),
        (notation.parse_chance, "1 in 100.000", ["100 or 100000"]),
        (notation.parse_chance, "95% (90% to 100%)", ["counts"]),
        (notation.parse_chance, "95% (80% to 90%)", ["does not hold"]),
        (notation.parse_chance, "21 of 20", ["21 of 20"]),
        (notation.parse_chance, "-1 of 20", ["count"]),
        (notation.parse_chance, "101%", ["0% to 100%"]),
        (notation.parse_chance, "nan", ["not a probability"]),
        (notation.parse_ratio, "-3", ["between 0 and 1"]),
        (notation.parse_ratio, "0:0", ["above 0"]),
        (notation.parse_weight, "13", ["unit"]),
        (notation.parse_count, "2.5", ["whole"]),
        (notation.parse_number, "1e99999999999", ["limit"]),
        (notation.parse_number, "1" * 5000, ["limit"]),
    ],
)
def test_refusals(parse, text, words):
    with pytest.raises(DecibanError) as refusal:
        parse(text)
    assert all(word in str(refusal.value) for word in words)


def test_a_probability_near_one_keeps_its_complement():
    chance = notation.parse_chance("99.999999999999999999%")
    assert chance.log_complement == pytest.approx(math.log(1e-20), rel=1e-14)


PIECES = [*"0159.,:/%()-+e ", "in", "of", "to", "db", "million", "inf", "e400", "e-400", "٣", "²"]
PARSERS = [getattr(notation, name) for name in dir(notation) if name.startswith("parse_")]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=12))
def test_any_text_gives_a_number_or_a_refusal(text):
    for parse in PARSERS:
        with suppress(DecibanError):
            assert "nan" not in repr(parse(text))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("50/50", 0.5),
        ("30/70", 0.3),
        ("0.2/0.8", 0.2),
        ("1/1", 0.5),
        ("70 / 30", 0.7),
        ("0.5/0.5", 0.5),
        ("1/100", 0.01),
        ("3/7", 3 / 7),
    ],
)
def test_a_prior_with_a_slash(text, value):
    assert notation.parse_prior(text).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("150%", 1.5),
        ("3 per 1000", 0.003),
        ("5/2", 2.5),
        ("-2,5", -2.5),
        (0.5, 0.5),
        ("1/3", 1 / 3),
    ],
)
def test_amounts(text, value):
    assert notation.parse_amount(text) == pytest.approx(value, rel=1e-15)


@pytest.mark.parametrize(
    ("text", "value"),
    [("+ve", True), ("−VE", False), (" Pos ", True), ("0.0", False), ("ve", None)],
)
def test_results(text, value):
    assert notation.read_binary(text) is value


def test_odds_over_many_hypotheses_may_be_longer_than_one_value():
    logs = notation.parse_odds(":".join(map(str, range(1, 201))))
    assert [math.exp(log) for log in logs] == pytest.approx(list(range(1, 201)))
