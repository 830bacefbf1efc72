from bisect import bisect_right

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deciban.learn import fit_scorecard, load_scorecard
from deciban.learn.model.bins import LevelBins, NumberBins
from deciban.stats.logistic.ranges import quantile_edges
from deciban.tables import Categories, level_text

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def edges_of(values, most):
    return quantile_edges(np.sort(values), np.arange(1.0, len(values) + 1), most)


@given(st.lists(FINITE, min_size=1, max_size=80), st.integers(2, 32))
def test_edges_rise_strictly_and_leave_no_bin_empty(values, most):
    edges = edges_of(values, most)
    assert edges == sorted(set(edges))
    assert len(edges) < most
    assert {bisect_right(edges, value) for value in values} == set(range(len(edges) + 1))


def test_edges_are_short_numbers_between_the_values():
    assert edges_of([0.07, 0.07, 0.07, 0.91], 12) == [0.5]
    assert edges_of([1.0, 2.0, 1000.0], 12) == [1.5, 500]


def test_bins_are_narrower_in_the_tails():
    edges = edges_of(np.linspace(0, 1, 100_001), 32)
    assert edges == pytest.approx((1 - np.cos(np.pi * np.arange(1, 32) / 32)) / 2, abs=2e-5)


@pytest.mark.parametrize("repeats", [1, 3000])
@given(st.sets(FINITE, max_size=12), st.lists(st.floats(), min_size=1, max_size=12))
def test_codes_are_those_of_a_binary_search(repeats, edges, values):
    bins, values = NumberBins(tuple(sorted(edges)), (0.0,)), [*values, *edges]
    expected = [
        bins.size - 1 if np.isnan(x) else bins.ranges if x == 0 else bisect_right(bins.edges, x)
        for x in values
    ]
    assert (bins.codes(np.tile(values, repeats)) == np.tile(expected, repeats)).all()


@pytest.mark.parametrize("manual", [None, {"x": [0.1 + 0.2]}])
def test_neighbouring_floats_have_one_bin_in_fit_score_and_reload(manual):
    x = np.repeat([0.3, 0.1 + 0.2, np.nextafter(0.1 + 0.2, 1), 0.7], 50)
    card = fit_scorecard({"x": x}, (np.arange(200) % 7 < x * 9) * 1, bins=manual)
    for model in (card, load_scorecard(card.to_bytes())):
        _, rows = np.unique(model.score({"x": x})["db"], return_counts=True)
        assert sorted(rows) == sorted(model.columns[0].counts.sum(axis=1)[:-1]) == [50, 150]
    assert card.columns[0].bins.labels[0] == ("up to 0.3 inclusive" if manual else "under 0.5")


def test_a_new_spelling_is_a_level_only_if_it_matches_just_one():
    bins = LevelBins((("AA",), ("Aa",), ("New York",)))
    levels = ["AA", "Aa", "aa", "newyork", None, "York"]
    assert bins.codes(Categories(levels, np.arange(6))).tolist() == [0, 1, 4, 2, 3, 4]


def test_a_level_is_known_in_any_case_width_or_spacing(respelt):
    for levels, meant in respelt.values():
        bins = LevelBins(tuple((level,) for level in levels))
        codes = bins.codes(Categories([*map(level_text, meant)], np.arange(len(meant))))
        assert dict(zip(meant, np.array([*levels, "", None])[codes], strict=True)) == meant


def test_spellings_that_share_a_bin_are_one_level():
    bins = LevelBins((("Rent", "RENT", "boat"), ("AA", "aa"), ("Aa",)))
    assert bins.codes(Categories(["rent", "aA"], np.arange(2))).tolist() == [0, 4]
    assert bins.labels[:2] == ("Rent, boat", "AA, aa")


def test_percentages_are_shown_as_they_were_written():
    table = {"used": ["7%", "29%"] * 2, "y": [1, 1, 0, 0], "n": [100, 300, 300, 100]}
    card = fit_scorecard(table, "y", count="n", bins={"used": [0.145]})
    for model in (card, load_scorecard(card.to_bytes())):
        assert model.columns[0].bins.labels[:2] == ("under 14.5%", "14.5% and over")
        assert "used: 29%" in str(model.explain({"used": "29%"}))
