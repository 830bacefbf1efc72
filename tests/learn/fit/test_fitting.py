"""How a table and the options are understood."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deciban import DecibanError
from deciban.learn import fit_scorecard, load_scorecard


def test_a_count_is_that_many_copies(draw_cases):
    counts = np.random.default_rng(0).choice([0, 1, 2, 300], 400, p=[0.1, 0.5, 0.39, 0.01])
    table = draw_cases(400)
    counted = fit_scorecard(table.with_columns(n=counts), "ill", count="n")
    copied = fit_scorecard(table[np.repeat(np.arange(400), counts)], "ill")
    assert [term.name for term in counted.terms] == [term.name for term in copied.terms]
    assert counted.columns[0].bins == copied.columns[0].bins
    assert counted.score(table)["db"].to_numpy() == pytest.approx(
        copied.score(table)["db"], abs=1e-6
    )


def test_the_order_of_rows_and_the_seed_leave_a_small_tables_weights(past_cases, ward_card):
    other = fit_scorecard(past_cases.sort("ill", "age"), "ill", special=[-999], seed=5)
    expected = ward_card.score(past_cases)["db"].to_numpy()
    assert other.score(past_cases)["db"].to_numpy() == pytest.approx(expected, abs=1e-6)


def test_survey_weights_count_for_their_effective_size(past_cases):
    weight = np.random.default_rng(0).choice([1000.0, 3000.0], len(past_cases))
    card = fit_scorecard(past_cases, "ill", weight=weight)
    effective = weight.sum() ** 2 / (weight**2).sum()
    assert card.class_counts.sum() == pytest.approx(effective)
    as_counts = fit_scorecard(past_cases, "ill", count=weight * effective / weight.sum())
    assert card.columns[0].db == pytest.approx(as_counts.columns[0].db, abs=1e-6)


def test_split_by_keeps_groups_together():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(300), 10)
    table = {
        "person": person,
        "badge": np.char.add("b", person.astype(str)),
        "y": rng.integers(0, 2, 300)[person],
    }
    by_row = fit_scorecard(table, "y", ignore="person", independent=True).findings.held_out
    by_person = fit_scorecard(table, "y", split_by="person")
    assert by_row.auc > 0.99
    assert by_person.findings.held_out.auc == pytest.approx(0.5, abs=0.07)
    assert by_person.findings.held_out.cases == pytest.approx(300)
    assert [term.name for term in by_person.columns] == ["badge"]


def test_a_fifth_is_held_out_also_of_counted_rows(ward_card):
    assert ward_card.findings.held_out.cases == pytest.approx(600, abs=1)
    table = {"x": [*"aabb"], "y": [0, 1, 0, 1], "n": [3000, 1000, 1000, 3000]}
    held = fit_scorecard(table, "y", count="n").findings.held_out
    assert held.cases == pytest.approx(1600, abs=150)
    assert held.auc == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize(
    ("labels", "classes", "positive", "reference"),
    [
        ([1, 1, 1, 0], ("0", "1"), "1", "0"),
        ([True, True, True, False], ("false", "true"), "true", "false"),
        (["Yes", "yes", "Yes", "no"], ("Yes", "no"), "Yes", "no"),
        (["ok", "ok", "bad", "ok"], ("bad", "ok"), "bad", "ok"),
        (["AA", "Aa", "aa", "aa", "AA", "aa"], ("AA", "Aa", "aa"), "Aa", "aa"),
        ([10, 2, 2, 9, 9, 9, None], ("2", "9", "10"), "10", "9"),
    ],
)
def test_classes(labels, classes, positive, reference):
    card = fit_scorecard({"x": ["a"] * len(labels), "y": labels}, "y")
    assert (card.classes, card.positive, card.reference) == (classes, positive, reference)
    assert card.findings.unlabelled_rows == labels.count(None)


def test_labels_pair_by_position_unless_indexes_disagree(past_cases, ward_card):
    frame = past_cases.to_pandas()
    labels = frame.pop("ill").set_axis(np.random.default_rng(0).permutation(len(frame)))
    for table in (past_cases.drop("ill"), frame.set_axis(labels.index)):
        card = fit_scorecard(table, labels, special={"dose": -999})
        assert card.target == "ill"
        assert card.columns[0].db == pytest.approx(ward_card.columns[0].db)
    with pytest.raises(DecibanError, match="index differs"):
        fit_scorecard(frame, labels)


def test_a_special_code_has_its_own_bin_beside_blanks():
    table = {
        "x": [0, 0, None, None, -1, -1, 1, 1],
        "y": [0, 1] * 4,
        "n": [1000, 9000, 9000, 1000, 5000, 5000, 5000, 5000],
    }
    card = fit_scorecard(table, "y", count="n", special={"X": 0})
    assert card.columns[0].bins.labels == ("under 0", "0 and over", "code 0", "(blank)")
    chances = card.score({"x": [0, None, 0.001, -0.001]})["p_1"]
    assert chances == pytest.approx([0.9, 0.1, 0.5, 0.5], abs=0.01)


def test_manual_edges_are_sorted_and_include_their_lower_end(past_cases):
    age = fit_scorecard(past_cases, "ill", bins={"age": [50, np.inf, 30, 10, 200]}).columns[0]
    assert age.bins.edges == (10, 30, 50, 200)
    assert age.counts[2].sum() == past_cases["age"].is_between(30, 50, "left").sum()
    assert age.seen[4]


def test_levels_can_share_a_bin(past_cases):
    ward = fit_scorecard(past_cases, "ill", bins={"ward": [["north", "East"]]}).columns[2]
    assert ward.bins.labels == ("north, east", "south", "west", "(blank)")
    assert ward.counts[0].sum() == past_cases["ward"].is_in(["north", "east"]).sum()


def test_spellings_of_a_level_share_a_bin():
    rng = np.random.default_rng(0)
    home = rng.choice(["Rent", "RENT", "rent.", "Own", "own", "Other"], 900, p=[0.3] + [0.14] * 5)
    table = {"home": home, "y": (rng.random(900) < 0.3) * 1}
    bins = fit_scorecard(table, "y").columns[0].bins
    assert [sorted(own) for own in bins.levels] == [
        ["Other"],
        ["Own", "own"],
        ["RENT", "Rent", "rent."],
    ]
    assert bins.labels[2] == "Rent"
    grouped = fit_scorecard(table, "y", bins={"home": "Other+Rent"}).columns[0].bins
    assert sorted(grouped.levels[0]) == ["Other", "RENT", "Rent", "rent."]


def test_spellings_stay_apart_if_they_are_all_there_is_or_clearly_end_differently():
    table = {"gene": ["AA", "Aa", "aa"] * 2, "y": [0, 0, 0, 1, 1, 1]}
    assert fit_scorecard(table, "y").columns[0].bins.labels == ("AA", "Aa", "aa", "(blank)")
    assert fit_scorecard(table, "y", bins={"gene": "AA+Aa+aa"}).columns[0].bins.size == 2
    table = {"gene": ["AA", "aa", "untyped"] * 2, "y": table["y"], "n": [90, 60, 9, 10, 40, 3]}
    labels = fit_scorecard(table, "y", count="n").columns[0].bins.labels
    assert labels == ("AA", "aa", "untyped", "(blank)")


def test_genotypes_stay_apart_beside_another_level_however_alike_they_end():
    table = {"gene": ["AA", "Aa", "aa", "untyped"] * 2, "y": [0] * 4 + [1] * 4}
    labels = fit_scorecard(table, "y").columns[0].bins.labels
    assert labels == ("AA", "Aa", "aa", "untyped", "(blank)")


@pytest.mark.parametrize("heading", ["store_id", "branch code", "StoreNo", "zip", "client_id"])
def test_numbers_that_are_codes_are_levels(heading, tmp_path):
    rng = np.random.default_rng(0)
    store = rng.integers(1, 13, 3000)
    table = pl.DataFrame({heading: store, "y": (rng.random(3000) < 0.2 + 0.5 * (store % 2)) * 1})
    table.write_csv(path := tmp_path / "sales.csv")
    card = fit_scorecard(path, "y")
    assert card.columns[0].bins.labels == (*map(str, range(1, 13)), "(blank)")
    assert "read as a category" in card.findings.notes[0]
    chances = load_scorecard(card.to_bytes()).score({heading: [5.0, 6.0]})["p_1"]
    assert chances == pytest.approx([0.7, 0.2], abs=0.07)
    for options in ({"kinds": {heading: "number"}}, {"monotone": {heading: "up"}}):
        assert fit_scorecard(table, "y", **options).columns[0].bins.kind == "number"


def test_amounts_under_headings_like_those_of_codes_stay_numbers():
    rng = np.random.default_rng(0)
    names = ["lines of code", "time on site", "visit number", "stores", "paid"]
    table = {name: rng.integers(1, 30, 300) for name in names} | {"ID": rng.random(300).round(1)}
    card = fit_scorecard(table, rng.integers(0, 2, 300))
    assert [term.bins.kind for term in card.columns] == ["number"] * 6


@pytest.mark.parametrize(
    ("usual", "spikes", "times", "special"),
    [
        (range(300, 850), [-999], 60, (-999,)),
        (range(1, 6), [98, 99], 20, (98, 99)),
        (range(-9000, 0, 7), [365_243], 90, (365_243,)),
        (range(18, 90), [-99, 999], 9, (-99, 999)),
        (range(300, 850), [0], 60, ()),
        (range(300, 850), [50_000], 1, ()),
        ([1, 2, 5, 10, 100], [1000], 90, ()),
    ],
)
def test_a_far_spike_is_a_special_code(usual, spikes, times, special):
    rng = np.random.default_rng(0)
    x = np.append(rng.choice(usual, 900), np.repeat(spikes, times))
    table = {"x": x, "y": rng.integers(0, 2, len(x))}
    (term,) = fit_scorecard(table, "y", holdout=False).columns
    assert term.bins.special == special
    assert term.counts[term.bins.ranges : -1].sum() == times * len(special)
    assert not fit_scorecard(table, "y", holdout=False, bins={"x": [5]}).columns[0].bins.special


def test_spellings_of_yes_and_no_share_a_bin():
    table = {"x": ["positive", "Positive", "positive", "neg.", "negative"], "y": [1, 1, 0, 0, 1]}
    labels = fit_scorecard(table, "y").columns[0].bins.labels
    assert labels == ("positive", "neg., negative", "(blank)")


def test_dates_count_as_numbers():
    days = [dt.date(2024, 1, 1) + dt.timedelta(day) for day in range(200)]
    table = pl.DataFrame({"seen": days, "x": [1, 2] * 100, "y": [0] * 60 + [1] * 140})
    card = fit_scorecard(table, "y", bins={"seen": ["2024-03-01"]})
    assert card.columns[0].bins.labels[:2] == ("before 2024-03-01", "2024-03-01 or later")
    before, after = card.score({"seen": ["2024-02-29", "2024-03-01"], "x": [1, 1]})["db"]
    assert before < -10 < 10 < after


def test_a_pandas_category_of_numbers_has_unordered_levels():
    frame = pd.DataFrame({"x": pd.Categorical([1, 2, 10] * 2), "y": [0] * 3 + [1] * 3})
    card = fit_scorecard(frame, "y", count=[900, 100, 900, 100, 900, 100])
    assert card.columns[0].bins.labels == ("1", "2", "10", "(blank)")
    with pytest.warns(UserWarning, match=r"x \(1 row\)"):
        scored = card.score(pd.DataFrame({"x": [2, 5]}))
    assert scored["weight_db"].tolist() == [pytest.approx(11.9, abs=0.1), 0]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("serial", lambda n: np.arange(n) + 1000),
        ("customer_id", lambda n: np.arange(n) * 7919),
        ("CustomerID", lambda n: np.arange(n) * 7919),
        ("name", lambda n: [f"case {i}" for i in range(n)]),
    ],
)
def test_an_id_is_named_and_carries_no_weight(past_cases, ward_card, name, make):
    table = past_cases.sort("ill").with_columns(pl.Series(name, make(len(past_cases))))
    card = fit_scorecard(table, "ill", special=[-999])
    assert card.findings.ids == [name]
    assert f"{name}: the values hardly repeat" in str(card)
    assert card.score(past_cases)["db"].to_numpy() == pytest.approx(
        ward_card.score(past_cases)["db"]
    )


def test_a_measurement_that_never_repeats_is_no_id(past_cases):
    income = np.random.default_rng(0).choice(10**6, len(past_cases), replace=False)
    table = past_cases.with_columns(paid=income).with_row_index("day")
    assert fit_scorecard(table, "ill", kinds={"day": "number"}, holdout=False).findings.ids == []


def test_a_leak_is_named(past_cases, ward_card):
    table = past_cases.with_columns(cause=pl.when(pl.col("ill") == 1).then(pl.col("ward")))
    card = fit_scorecard(table, "ill")
    assert (card.findings.leaks, ward_card.findings.leaks) == (["cause"], [])
    assert "cause for a leak" in card.describe().sentence


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "il"}, "did you mean 'ill'"),
        ({"target": "dose"}, "more than 50 different values"),
        ({"target": [0, 1]}, "not as many"),
        ({"target": [0, 1] * 2000}, "not as many"),
        ({"target": None}, "not the name of a column"),
        ({"positive": "2"}, "unknown class"),
        ({"count": "dose"}, "cannot be a row's count"),
        ({"count": "ill"}, "cannot be both"),
        ({"count": "age", "weight": "dose"}, "only one"),
        ({"ignore": ["age", "dose", "ward", "smoker"]}, "no column is left"),
        ({"bins": {"age": [1, float("nan")]}}, "bins of age"),
        ({"bins": {"age": range(500)}}, "500 edges"),
        ({"bins": {"ward": [["north", "up"]]}}, "unknown level"),
        ({"bins": {"ward": [["north"], ["North", "east"]]}}, "twice"),
        ({"monotone": {"ward": "up"}}, "no order"),
        ({"monotone": {"age": "sideways"}}, "unknown direction"),
        ({"target": "ward", "monotone": {"age": "up"}}, "two classes"),
        ({"special": {"agee": [1]}}, "did you mean 'age'"),
        ({"pairs": -1}, "pairs: .* not a count"),
        ({"max_bins": 1.5}, "max_bins: .* not a count"),
        ({"prior": "5"}, "prior"),
    ],
)
def test_refusals(past_cases, options, message):
    with pytest.raises(DecibanError, match=message):
        fit_scorecard(past_cases, **{"target": "ill"} | options)


@pytest.mark.parametrize(("labels", "message"), [([], "no rows"), ([1, 1], "only one class")])
def test_too_little_to_learn_from(labels, message):
    with pytest.raises(DecibanError, match=message):
        fit_scorecard({"x": labels, "y": labels}, "y")


ODD_ROW = st.tuples(
    st.floats() | st.sampled_from([0.0, 1.0, -999.0, np.nan]),
    st.sampled_from([0.0, 5e-324, 1.0, np.nan, -999.0]),
    st.sampled_from(["a", "A", "b", "", None]),
    st.sampled_from("pqr"),
    st.sampled_from([0, 1e-9, 0.5, 1, 1, 40, 1e12]),
)


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::deciban.learn.UnseenWarning")
@given(st.lists(ODD_ROW, max_size=30), st.sampled_from(["count", "weight"]))
def test_any_small_table_gives_a_finite_model_that_reloads(rows, role):
    rows = [*rows, (np.nan, np.nan, None, "p", 1), (np.nan, np.nan, None, "q", 1)]
    table = dict(zip("uvwyn", map(list, zip(*rows, strict=True)), strict=True))
    card = fit_scorecard(table, "y", special=[-999], totals="keep", **{role: "n"})
    again = load_scorecard(card.to_bytes())
    assert np.isfinite(card.score(table)["db"]).all()
    assert (again.score(table)["db"] == card.score(table)["db"]).all()
    assert again.to_markdown() == card.to_markdown()
