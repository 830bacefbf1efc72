"""Rows that are not separate cases, against fits to the cases that they really are."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from deciban.learn import ScorecardClassifier, fit_scorecard
from deciban.learn.fit.prepare import census
from deciban.learn.fit.repeats import sizes
from deciban.learn.fit.repeats.grouping import likeness
from deciban.learn.rows import local

pytestmark = pytest.mark.filterwarnings("error", "ignore::deciban.learn.UnseenWarning")


def book(people, rows=1, seed=0, base=-1.0, own=None):
    """Statements of accounts. With `own`, the spread of a hidden risk, each has its own outcome."""
    rng = np.random.default_rng(seed)
    who = rng.permutation(np.repeat(np.arange(people), rows))
    traits, spent = rng.normal(size=(3, people)), rng.normal(size=len(who))
    risk = (base + traits[0] - traits[1] / 2)[who]
    if own is None:
        risk += rng.logistic(size=people)[who]
    else:
        risk += own * rng.normal(size=people)[who] + spent + rng.logistic(size=len(who))
    return pd.DataFrame({
        "account_no": 5000 + 13 * who,
        "debt": traits[0, who].round(3),
        "age": (40 + 10 * traits[1, who]).round(),
        "limit": traits[2, who].round(2),
        "spent": spent,
        "bad": (risk > 0) * 1,
    })  # fmt: skip


def loss(card, new):
    return log_loss(new["bad"], card.score(new)["p_1"])


def coded(table):
    return table.assign(k=table["account_no"].map("K{}".format)).drop(columns="account_no")


@pytest.fixture(scope="module")
def new():
    return book(8000, seed=1).assign(k="K5000")


@pytest.mark.parametrize(
    ("change", "options", "found"),
    [
        (lambda table: table, {}, ["account_no"]),
        (lambda table: table, {"ignore": "account_no"}, ["account_no"]),
        (coded, {}, ["k"]),
        (coded, {"split_by": "k"}, ["k"]),
        (lambda table: table.drop(columns="account_no"), {}, ["debt", "age", "limit"]),
    ],
)
def test_many_rows_of_a_subject_are_worth_one(change, options, found, new):
    table = book(400, np.arange(400) % 12 + 1)
    card = fit_scorecard(change(table), "bad", **options)
    once = fit_scorecard(table.drop_duplicates("account_no"), "bad", ignore="account_no")
    subjects = card.findings.subjects
    assert (subjects.columns, subjects.count) == (found, 400)
    assert subjects.correlation > 0.98
    assert card.class_counts == pytest.approx(once.class_counts, rel=0.02)
    assert loss(card, new) == pytest.approx(loss(once, new), rel=0.01)
    assert card.columns[0].error_db == pytest.approx(once.columns[0].error_db, rel=0.25)
    real = roc_auc_score(new["bad"], card.score(new)["p_1"])
    assert card.findings.held_out.auc == pytest.approx(real, abs=0.07)
    assert f"from {len(table):,} rows of 400 subjects" in card.describe().sentence


@pytest.mark.parametrize("gaps", [["account_no"], ["debt", "limit"]])
def test_blanks_do_not_hide_subjects(gaps):
    table = book(400, 8)
    table.loc[table["account_no"] % 4 == 0, gaps[0]] = np.nan
    table.loc[table["account_no"] % 5 == 0, gaps[-1]] = np.nan
    card = fit_scorecard(table if len(gaps) == 1 else table.drop(columns="account_no"), "bad")
    assert card.class_counts.sum() == pytest.approx(400, rel=0.05)


@pytest.mark.parametrize("ignore", [(), "k"])
def test_an_id_by_any_name_is_found_where_no_column_repeats(ignore):
    table = coded(book(300, 8))
    table[["debt", "age", "limit"]] += np.random.default_rng(0).normal(0, 0.05, (len(table), 3))
    assert fit_scorecard(table, "bad", ignore=ignore).findings.subjects.columns == ["k"]


def test_outcomes_that_vary_within_a_subject_all_count():
    table = book(300, 10, own=0)
    card, plain = fit_scorecard(table, "bad"), fit_scorecard(table.iloc[:, 1:], "bad")
    assert (card.findings.subjects.correlation, plain.findings.subjects) == (0, None)
    assert card.columns[-1].db == pytest.approx(plain.columns[-1].db)


def test_intervals_hold_for_columns_that_do_and_do_not_vary_within_a_subject():
    slopes, errors = [], []
    for seed in range(25):
        table = book(120, 10, seed, own=2)[["account_no", "debt", "spent", "bad"]]
        card = fit_scorecard(table, "bad", bins={"debt": 0, "spent": 0}, holdout=False, pairs=0)
        slopes.append([term.db[1, 1] - term.db[0, 1] for term in card.columns])
        errors.append([term.error_db[:2, 1].sum() for term in card.columns])
    assert np.mean(errors, axis=0) == pytest.approx(np.std(slopes, axis=0), rel=0.3)
    assert np.mean(errors, axis=0)[1] < 0.65 * np.mean(errors, axis=0)[0]


@pytest.mark.parametrize("spread", [1, 3])
@pytest.mark.parametrize("name", ["branch_id", "postcode"])
def test_a_category_of_many_levels_is_no_id(spread, name):
    rng = np.random.default_rng(0)
    level, x = rng.integers(0, 300, 3000), rng.normal(size=3000)
    bad = rng.logistic(size=3000) < x + spread * rng.normal(size=300)[level]
    card = fit_scorecard({name: np.char.add("b", level.astype(str)), "x": x}, bad * 1)
    assert (card.findings.subjects, card.findings.ids) == (None, [])


def test_a_number_that_decides_and_its_multiple_are_no_subjects():
    rng = np.random.default_rng(0)
    minutes = rng.integers(0, 400, 3000)
    table = {"minutes": minutes, "fee": minutes * 0.17, "x": rng.normal(size=3000)}
    for noise in (1, 60):
        bad = minutes + noise * rng.logistic(size=3000) > 200
        assert fit_scorecard(table, bad * 1).findings.subjects is None


@pytest.mark.parametrize("counters", [22, 12])
def test_a_streamed_file_counts_subjects_as_a_whole_one_does(counters, new, tmp_path, monkeypatch):
    table = book(2000, np.arange(2000) % 12 + 1).drop(columns="account_no")
    whole = fit_scorecard(table, "bad")
    table.to_csv(path := tmp_path / "book.csv", index=False)
    monkeypatch.setattr(census, "WHOLE_ROWS", 4000)
    monkeypatch.setattr(census, "SAMPLE_ROWS", 3000)
    monkeypatch.setattr(local, "CELLS_AT_ONCE", 1)
    monkeypatch.setattr(sizes, "MOST_BITS", counters)
    card = fit_scorecard(path, "bad")
    assert card.findings.subjects.count == pytest.approx(2000, rel=0.12)
    assert card.class_counts == pytest.approx(whole.class_counts, rel=0.12)
    assert loss(card, new) == pytest.approx(loss(whole, new), rel=0.006)
    assert card.findings.held_out.split_by == "debt and age and limit"


@pytest.fixture(scope="module")
def thinned():
    """Every bad account, and one good one in 20."""
    table = book(6000, base=-3.5).drop(columns="account_no")
    table = table[(table["bad"] == 1) | (np.arange(6000) % 20 == 0)]
    return table, np.where(table["bad"], 1, 20)


@pytest.mark.parametrize("given", ["counts", "copies", "shares", "sample_weight"])
def test_counts_that_cannot_be_counts_are_survey_weights(thinned, given):
    table, weight = thinned
    expected = fit_scorecard(table, "bad", weight=weight)
    card = {
        "counts": lambda: fit_scorecard(table, "bad", count=weight),
        "copies": lambda: fit_scorecard(table.iloc[np.arange(len(table)).repeat(weight)], "bad"),
        "shares": lambda: fit_scorecard(table, "bad", count=weight / weight.sum()),
        "sample_weight": lambda: (
            ScorecardClassifier().fit(table.iloc[:, :-1], table["bad"], weight).scorecard_
        ),
    }[given]()
    assert card.columns[0].db == pytest.approx(expected.columns[0].db, abs=1e-6)
    assert "read as survey weights" in " ".join(str(card).split())
    assert not expected.findings.counts_as_weights
    assert f"from {len(table)} rows" in expected.describe().sentence


def test_thinning_is_seen_in_coarse_columns_too(thinned):
    table, weight = thinned
    card = fit_scorecard(table[["age", "bad"]], "bad", count=weight)
    assert card.class_counts.sum() == pytest.approx(weight.sum() ** 2 / (weight**2).sum())
    trusted = fit_scorecard(table, "bad", count=weight, independent=True)
    assert trusted.class_counts.sum() == weight.sum()


def test_real_counts_stay_counts():
    rng = np.random.default_rng(0)
    dose, n = rng.normal(size=200), rng.integers(5, 60, 200)
    bad = rng.binomial(n, 1 / (1 + np.exp(1 - dose)))
    by_dose = {"dose": [*dose, *dose], "y": [1] * 200 + [0] * 200, "n": [*bad, *(n - bad)]}
    assert fit_scorecard(by_dose, "y", count="n").class_counts.sum() == n.sum()
    party = rng.integers(0, 2, 2000)
    votes = party[:, None] ^ (rng.random((2000, 12)) < 0.1)
    assert fit_scorecard(votes, party).class_counts.sum() == 2000
    idle = book(1000).drop(columns="account_no")
    idle.iloc[:400] = 0
    assert fit_scorecard(idle, "bad").class_counts.sum() == 1000


def test_likeness_is_the_correlation_within_groups():
    rng = np.random.default_rng(0)
    group = rng.integers(0, 3000, 15_000)
    values = 0.3**0.5 * rng.normal(size=3000)[group] + 0.7**0.5 * rng.normal(size=15_000)
    assert likeness(group, values[:, None], np.ones(15_000)).correlation == pytest.approx(0.3, 0.1)
    by_chance = [likeness(group, rng.normal(size=(15_000, 1)), np.ones(15_000)) for _ in range(80)]
    assert np.std([own.deviates for own in by_chance]) == pytest.approx(1, abs=0.25)
