"""Audits of a model, on populations that have changed in known ways."""

import math
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from deciban import DecibanError, ScorecardClassifier, audit, audit_weights, fit_scorecard

pytestmark = pytest.mark.filterwarnings("ignore::deciban.learn.UnseenWarning")


def people(rows, seed, base_rate=0.2, effect=1.0):
    rng = np.random.default_rng(seed)
    ill = rng.random(rows) < base_rate
    return pl.DataFrame({
        "fever": rng.normal(1.5 * ill),
        "pulse": rng.normal(effect * (ill - 0.2)),
        "cough": np.where(rng.random(rows) < 0.2 + 0.4 * ill, "dry", "none"),
        "town": [f"t{code}" for code in rng.zipf(1.3, rows) % 3000],
        "ill": np.where(ill, "yes", "no"),
    })  # fmt: skip


@pytest.fixture(scope="module")
def card():
    return fit_scorecard(people(8_000, 0), "ill", pairs=0, holdout=False)


def drift_of(result, column):
    return next(own for own in result.drift if own.column == column)


def test_a_model_is_audited_as_its_scored_weights_are(card):
    table = people(3_000, 1)
    direct = audit(card, table, temper=0.5).to_dict()
    scored = audit_weights(card.score(table), truth="ill", db="weight_db", temper=0.5).to_dict()
    for name in ("cllr", "cllr_min", "auc", "temper", "expected_db", "offset_db"):
        assert direct[name] == pytest.approx(scored[name])
    assert direct["temper"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("rows", [40, 300, 3_000])
def test_an_unchanged_population_seldom_seems_to_drift(card, rows):
    assert sum(bool(audit(card, people(rows, seed)).drifted) for seed in range(1, 61)) <= 2


def test_psi_is_the_textbook_sum():
    then = {"x": ["a", "b", "c"] * 2, "y": [0] * 3 + [1] * 3, "n": [500, 300, 200] * 2}
    model = fit_scorecard(then, "y", count="n")
    (found,) = audit(model, then | {"n": [200, 400, 400] * 2}, count="n").drift
    psi = 0.3 * math.log(5 / 2) + 0.1 * math.log(4 / 3) + 0.2 * math.log(2)
    assert (found.psi, found.psi_within_class) == pytest.approx((psi, psi))
    assert (found.drifted, found.most_changed) == (True, "a")
    assert (found.share_then, found.share_now) == pytest.approx((0.5, 0.2))


@pytest.mark.parametrize(
    ("change", "column", "where"),
    [
        (pl.col("fever") + 0.7, "fever", "and over"),
        (pl.when(pl.col("fever") < 1).then("pulse").alias("pulse"), "pulse", "(blank)"),
        (pl.col("cough").replace("dry", "hacking"), "cough", ("new levels", "dry")),
    ],
)
def test_the_column_that_changed_is_named(card, change, column, where):
    table = people(2_000, 1).with_columns(change)
    for result in (audit(card, table), audit(card, table.drop("ill"), drift_only=True)):
        assert result.drifted == [column]
        assert result.drift[0].most_changed.endswith(where)
        assert f"drifted since the fit: {column}." in result.describe().sentence


def test_a_column_whose_meaning_reversed_drifts_only_within_classes(card):
    result = audit(card, people(4_000, 1, effect=-1))
    pulse = drift_of(result, "pulse")
    assert result.drifted == ["pulse"]
    assert pulse.psi < 0.05 < 1 < pulse.psi_within_class
    assert result.temper < 0.7


def test_a_new_base_rate_leaves_the_weights_good_and_asks_for_a_prior(card):
    table = people(6_000, 1, base_rate=0.5)
    result, expected = audit(card, table), card.score(table)["p_yes"].mean()
    assert result.cllr == pytest.approx(audit(card, people(6_000, 2)).cllr, abs=0.04)
    assert max(own.psi_within_class for own in result.drift) < 0.05
    assert result.base_rates["yes"] == pytest.approx((0.2, expected, 0.5), abs=0.01)
    prior = re.search(r"prior='(\d+%)'", str(result))[1]
    assert card.score(table, prior=prior)["p_yes"].mean() == pytest.approx(0.5, abs=0.01)
    assert "prior=" not in audit(card, people(6_000, 2)).to_markdown()


def test_a_riskier_population_whose_chances_still_hold_needs_no_new_prior_or_temper(card):
    result = audit(card, people(30_000, 1).filter(pl.col("fever") > 0.5))
    prior, expected, observed = result.base_rates["yes"]
    assert observed > 1.8 * prior and expected == pytest.approx(observed, abs=0.02)
    assert result.drifted == ["fever"]
    advice = result.to_markdown()
    assert "The prior can stay" in advice and "temper=" not in advice


def test_large_survey_weights_do_not_turn_chance_into_drift(card):
    table = people(40, 1).with_columns(n=1000)
    assert audit(card, table, count="n", independent=True).drifted
    assert not audit(card, table, count="n").drifted
    assert not audit(card, table, weight="n").drifted


def test_three_classes_with_one_absent():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 12_000, p=[0.5, 0.2, 0.3])
    table = pl.DataFrame({"x": rng.normal(truth), "y": np.array(["a", "b", "c"])[truth]})
    model = fit_scorecard(table[:6_000], "y", holdout=False)
    result = audit(model, table[6_000:])
    aucs = {own.name + own.rival: own.auc.value for own in result.comparisons}
    # Normal scores d apart have an AUC of Φ(d/√2).
    assert aucs == pytest.approx({"ba": 0.760, "bc": 0.760, "ac": 0.921}, abs=0.02)
    assert result.temper == pytest.approx(1, abs=0.07)
    assert "3 classes" in result.describe().sentence
    partial = audit(model, table[6_000:].filter(pl.col("y") != "b"))
    assert partial.auc == aucs["ac"]
    assert "No case is b." in partial.to_markdown()


def test_the_truth_may_be_spelt_otherwise_or_given_beside(card):
    table = people(500, 1)
    wanted = audit(card, table).cllr
    assert audit(card, table.with_columns(pl.col("ill") == "yes")).cllr == wanted
    assert audit(card, table.rename({"ill": "outcome"}), truth="Outcome").cllr == wanted
    assert audit(card.to_bytes(), table.drop("ill"), truth=table["ill"].to_list()).cllr == wanted


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t.drop("ill"), "drift_only"),
        (lambda t: t.drop("fever"), "needs the column fever"),
        (lambda t: t.filter(ill="no"), "every case is 'no'"),
        (lambda t: t.with_columns(ill=pl.lit("perhaps")), "row 1, ill: 'perhaps' is not one of"),
    ],
)
def test_a_table_that_cannot_be_audited_is_refused(card, change, words):
    with pytest.raises(DecibanError, match=words):
        audit(card, change(people(50, 1)))


def test_a_fitted_estimator_is_a_model_and_a_table_is_not():
    table = people(500, 1)
    estimator = ScorecardClassifier().fit(table.drop("ill"), table["ill"])
    assert audit(estimator, table, truth="ill").auc > 0.8
    with pytest.raises(DecibanError, match="a DataFrame is not a fitted model"):
        audit(table, estimator)


def test_the_command_and_its_figures(card, cli):
    card.save("m.json")
    people(500, 1).write_csv("t.csv")
    found = cli("audit m.json t.csv --json --report r.html --plot d.svg --figure drift").json()
    assert found["cllr"] == pytest.approx(audit(card, people(500, 1)).cllr)
    assert "ROC curve" in Path("r.html").read_text("utf-8")
    assert "fever" in Path("d.svg").read_text("utf-8")
    assert cli("audit m.json t.csv --drift-only --json").json()["cllr"] is None
    for line in ("audit t.csv", "audit m.json t.csv --db fever", "audit t.csv m.json"):
        assert cli(line).code == 2


def test_the_fitted_cases_are_no_validation(ward_card, past_cases, draw_cases):
    again, other = audit(ward_card, past_cases.reverse()), audit(ward_card, draw_cases(3000, 1))
    assert "validate nothing" in again.describe().sentence
    assert "not been validated" in again.model_report().describe().sentence
    assert not other.to_dict()["is_of_fitted_cases"]
