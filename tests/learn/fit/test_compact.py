"""Compact cards keep their limits, and lose little by them."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import log_loss

from deciban import DecibanError
from deciban.learn import ScorecardClassifier, fit_scorecard, load_scorecard
from deciban.learn.fit.compact.stepping import WORTH_A_BIN, Curve, best_steps
from deciban.learn.fit.prepare import census

pytestmark = pytest.mark.filterwarnings("error", "ignore::deciban.learn.UnseenWarning")


def applications(rows, seed=0):
    """`rise` and `fall` are monotone, `bowl` turns, and `echo` weighs against its own sign."""
    rng = np.random.default_rng(seed)
    rise, fall, bowl, *idle = rng.normal(size=(11, rows))
    echo, job = rise + 0.6 * rng.normal(size=rows), rng.integers(0, 30, rows)
    risk = 2 * rise - 0.7 * echo - 0.7 * fall + 0.5 * bowl**2 + np.sin(job) - 1.5
    fall[rng.random(rows) < 0.02] = np.nan
    named = {"rise": rise, "fall": fall, "bowl": bowl, "echo": echo, "job": [f"j{n}" for n in job]}
    noise = {f"idle{at}": own for at, own in enumerate(idle)}
    return pl.DataFrame({**named, **noise, "bad": (rng.logistic(size=rows) < risk) * 1})


@pytest.fixture(scope="module")
def table():
    return applications(5000)


@pytest.fixture(scope="module")
def loss():
    new = applications(20_000, seed=1)
    return lambda card: log_loss(new["bad"], card.score(new)["p_1"])


def shares(term):
    cases = term.counts.sum(axis=1)
    return cases[:-1] / cases.sum()


@pytest.mark.parametrize("in_passes", [False, True])
def test_a_compact_card_keeps_every_limit(table, loss, in_passes, monkeypatch):
    smooth = fit_scorecard(table, "bad", ignore="echo", holdout=False)
    if in_passes:
        monkeypatch.setattr(census, "WHOLE_ROWS", 2000)
        monkeypatch.setattr(census, "SAMPLE_ROWS", 2000)
    card = load_scorecard(fit_scorecard(table, "bad", compact=True).to_bytes())
    terms = {term.name: term for term in card.columns}
    assert len(terms) <= 8 and not card.pairs and "echo" not in terms
    assert [terms[name].direction for name in ("rise", "fall", "bowl")] == [1, -1, 0]
    for term in card.columns:
        assert term.counts.sum() == 5000
        assert len(shares(term)) <= 6 and shares(term).min() >= 0.05
        assert (term.direction * np.diff(term.db[:-1, 1]) >= 0).all()
        assert card.worth_db(term, term.db) >= 0
    assert terms["fall"].counts[-1].sum() == table["fall"].is_nan().sum()
    assert {own.column for own in card.findings.excluded} == set(table.columns[:-1]) - set(terms)
    assert loss(card) < 1.045 * loss(smooth)
    assert card.findings.held_out.log_loss == pytest.approx(loss(card), rel=0.08)


def test_each_limit_works_alone(table):
    def fit(**limit):
        card = fit_scorecard(table, "bad", holdout=False, **limit)
        return {term.name: term for term in card.columns}

    assert set(fit(max_columns=4)) == {"rise", "fall", "bowl", "job"}
    assert fit(max_columns=4)["rise"].bins.ranges == 32
    few = fit(max_levels=3)
    assert (few["job"].bins.size, few["rise"].bins.ranges) == (4, 32)
    assert min(shares(term).min() for term in fit(min_bin_share="10%").values()) >= 0.1
    assert fit(trends="auto")["fall"].direction == -1
    assert "echo" not in fit(signs="same")


def test_each_limit_of_a_compact_card_can_be_changed(table):
    options = {"max_bins": 3, "signs": "any", "trends": "free", "bins": {"bowl": [-1, 0, 1, 2]}}
    model = ScorecardClassifier(compact=True, max_columns=5, **options)
    card = model.fit(table.drop("bad"), table["bad"]).scorecard_
    assert [(term.name, term.bins.ranges) for term in card.columns[:4]] == [
        ("rise", 3), ("fall", 3), ("bowl", 5), ("echo", 3),
    ]  # fmt: skip
    assert not any(term.direction for term in card.columns)


def test_a_reversed_weight_is_pointed_out(table):
    card = fit_scorecard(table, "bad", holdout=False)
    assert card.findings.reversed == ["echo"]
    assert "echo: beside the other columns" in str(card)


def test_merging_the_levels_of_noise_does_not_make_evidence():
    rng = np.random.default_rng(0)
    table = {"area": np.char.add("a", rng.integers(0, 80, 1500).astype(str))}
    card = fit_scorecard(table, rng.integers(0, 2, 1500), compact=True, holdout=False)
    assert np.abs(card.columns[0].db).max() < 1


def test_pairs_and_several_classes_can_be_compact(loans):
    card = fit_scorecard(loans(4000), "grade", ignore="bad", special=[-999], compact=True, pairs=1)
    assert max(term.bins.ranges for term in card.columns) <= 6
    assert [pair.name for pair in card.pairs] == ["debt & home"]


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"max_columns": 0}, "from 1"),
        ({"min_bin_share": "60%"}, "no two"),
        ({"trends": "up"}, "auto"),
    ],
)
def test_refusals(table, limit, message):
    with pytest.raises(DecibanError, match=message):
        fit_scorecard(table, "bad", **limit)


@given(st.lists(st.tuples(st.floats(-3, 3), st.integers(1, 9)), min_size=1, max_size=7))
def test_the_steps_are_the_best_of_all(bins):
    weights, sizes = np.array(bins).T
    curve = Curve(weights[:, None], sizes, sizes / sizes.sum())

    def worth(group):
        merged = curve.grouped(group)
        return merged.gain() - WORTH_A_BIN * group.max() if merged.share.min() > 0.199 else -np.inf

    cuts = [own for count in range(3) for own in combinations(range(1, len(bins)), count)]
    best = max(worth(np.searchsorted(own, range(len(bins)), "right")) for own in cuts)
    assert worth(best_steps(curve, 3, 0.199)) == pytest.approx(best, abs=1e-9)


ODD_ROW = st.tuples(
    st.sampled_from([0.0, 1.0, 2.5, 1e300, -999.0, np.nan]),
    st.sampled_from(["a", "b", "c", None]),
    st.sampled_from("pq"),
    st.sampled_from([0, 0.5, 1, 40, 1e12]),
)


@given(st.lists(ODD_ROW, max_size=20))
def test_any_small_table_gives_a_compact_card_that_reloads(rows):
    rows = [*rows, (np.nan, None, "p", 1), (np.nan, None, "q", 1)]
    table = dict(zip("uwyn", map(list, zip(*rows, strict=True)), strict=True))
    card = fit_scorecard(table, "y", count="n", special=[-999], compact=True, totals="keep")
    assert np.isfinite(load_scorecard(card.to_bytes()).score(table)["db"]).all()
