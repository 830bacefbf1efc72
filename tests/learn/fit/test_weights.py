"""What the fitted weights mean, against counting and seeded simulation."""

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from deciban.learn import fit_scorecard
from deciban.learn.fit.performance import held_out_figures, try_held_out
from deciban.stats.logistic.kernel import Cases

pytestmark = pytest.mark.filterwarnings("error")


def in_db(ratio):
    return 10 * np.log10(ratio)


def independent_table(likelihoods, totals):
    """Exact expected counts for two columns that are independent within each class."""
    first, second = likelihoods
    rows = [
        (f"a{i}", float(j), f"k{k}", total * first[k][i] * second[k][j])
        for k, total in enumerate(totals)
        for i in range(len(first[k]))
        for j in range(len(second[k]))
    ]
    return pl.DataFrame(rows, ["a", "b", "y", "n"], orient="row")


@pytest.mark.parametrize("classes", [2, 3])
def test_independent_columns_get_the_textbook_weights_and_no_overlap(classes):
    rng = np.random.default_rng(classes)
    likelihoods = [rng.dirichlet(np.full(size, 5), classes) for size in (3, 25)]
    card = fit_scorecard(independent_table(likelihoods, [9e7, 1e7, 2e7][:classes]), "y", count="n")
    assert (card.positive, card.reference) == ("k1", "k0")
    assert card.prior_db[1] == pytest.approx(in_db(1 / 9))
    for term, own in zip(card.columns, likelihoods, strict=True):
        assert term.db[:-1] == pytest.approx(in_db(own / own[0]).T, abs=0.01)
        assert term.alone_db[:-1] == pytest.approx(in_db(own / own[0]).T, abs=0.01)
    assert card.overlap_db == pytest.approx(0, abs=0.01)
    assert not card.pairs
    assert not card.findings.overlaps


def test_weights_are_likelihood_ratios(ward_card):
    for term in ward_card.terms:
        negative = term.counts[:, 0] / term.counts[:, 0].sum()
        assert negative @ 10 ** (term.db[:, 1] / 10) == pytest.approx(1)


def test_the_stored_counts_are_the_tables(ward_card, past_cases):
    ward = ward_card.columns[2]
    for label, counts in zip(ward.bins.labels[:-1], ward.counts[:-1], strict=True):
        ill = past_cases.filter(ward=label)["ill"]
        assert counts.tolist() == [len(ill) - ill.sum(), ill.sum()]


def test_five_copies_of_a_column_change_next_to_nothing(draw_cases):
    def with_copies(table, copies):
        return table.with_columns(**{f"age{i}": pl.col("age") * (i + 2) for i in range(copies)})

    cards = [fit_scorecard(with_copies(draw_cases(1500), copies), "ill") for copies in (0, 5)]
    new = with_copies(draw_cases(5000, seed=1), 5)
    plain, copied = (log_loss(new["ill"], card.score(new)["p_1"]) for card in cards)
    assert copied == pytest.approx(plain, rel=0.001)
    overlaps = cards[1].findings.overlaps
    assert [o.correlation for o in overlaps] == pytest.approx([1] * 15)
    assert all(name.startswith("age") for overlap in overlaps for name in overlap.columns)


def test_overlap_is_correlation_within_a_class_not_through_it():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 20_000)
    a, b, c = rng.normal(size=(3, len(y)))
    table = {"a": a + 2 * y, "b": 0.8 * a + 0.6 * b + 2 * y, "c": c + 2 * y}
    (overlap,) = fit_scorecard(table, y, holdout=False).findings.overlaps
    assert overlap.columns == ("a", "b")
    assert overlap.correlation == pytest.approx(0.8, abs=0.03)


def test_a_pair_is_found_and_can_be_switched_off():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(0, 2, (3, 2000))
    y = (a ^ b) ^ (rng.random(2000) < 0.1)
    table = {"a": a, "b": b.astype(str).astype(object) + "x", "c": c}
    card = fit_scorecard(table, y)
    assert [pair.name for pair in card.pairs] == ["a & b"]
    assert card.score(table)["p_1"] == pytest.approx(np.where(a ^ b, 0.9, 0.1), abs=0.04)
    assert not fit_scorecard(table, y, pairs=0).pairs


def test_noise_earns_no_pair_and_little_weight():
    rng = np.random.default_rng(0)
    table = {f"x{i}": rng.normal(size=2000) for i in range(10)}
    table["zip"] = np.char.add("z", rng.integers(0, 600, 2000).astype(str))
    card = fit_scorecard(table, rng.integers(0, 2, 2000))
    assert not card.pairs
    assert card.score(table)["weight_db"].std() < 1.5
    assert card.findings.held_out.auc == pytest.approx(0.5, abs=0.07)


def test_intervals_cover_the_true_weights():
    rng, covered = np.random.default_rng(0), []
    given = np.array([[0.5, 0.3, 0.15, 0.05], [0.1, 0.2, 0.3, 0.4]])
    for _ in range(100):
        counts = [rng.multinomial(n, p) for n, p in zip((900, 300), given, strict=True)]
        table = {"x": [*"abcd"] * 2, "y": [0] * 4 + [1] * 4, "n": np.concatenate(counts)}
        bins = fit_scorecard(table, "y", count="n", holdout=False).to_dict()["columns"][0]["bins"]
        low, high = np.transpose([own["interval_db"] for own in bins[:4]])
        truth = in_db(given[1] / given[0])
        covered.append((low < truth) & (truth < high))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.035)


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize(("way", "sign"), [("increasing", 1), ("decreasing", -1)])
def test_a_monotone_column_is_monotone_in_the_score(way, sign, positive):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 3000))
    y = rng.logistic(size=3000) < x**2 - 1 + x * z
    card = fit_scorecard({"x": x, "z": z}, y * 1, monotone={"x": way}, positive=positive)
    for level in (-2, 0, 2):
        db = card.score({"x": np.linspace(-4, 4, 200), "z": np.full(200, level)})["db"]
        assert (sign * np.diff(db) >= 0).all()
        assert sign * (db[-1] - db[0]) > 2


def test_parted_classes_and_huge_counts_stay_finite():
    table = {"a": [1, 2, 3, 4], "b": [1, 2, 3, 4], "y": [0, 0, 1, 1], "n": [1e14] * 4}
    card = fit_scorecard(table, "y", count="n")
    db = card.score(table)["db"]
    assert np.isfinite(db).all()
    assert db[1] < -30 < 30 < db[2]
    assert card.findings.leaks == ["a", "b"]


def test_a_flag_seen_twice_is_not_taken_for_strong_evidence():
    rng = np.random.default_rng(0)
    x, flag = rng.normal(size=20_000), np.arange(20_000) < 2
    y = (rng.logistic(size=20_000) < x) | flag
    card = fit_scorecard({"x": x, "flag": flag * 1}, y * 1, holdout=False)
    assert 0 < card.columns[1].db[1, 1] < 10


def test_a_wide_table_is_calibrated():
    def draw(rows, rng):
        x = rng.normal(size=(rows, 150)) + rng.normal(size=(rows, 1))
        return x, (rng.logistic(size=rows) < x[:, 0] - x[:, 75] + np.sin(2 * x[:, 149])) * 1

    rng = np.random.default_rng(0)
    card, (x, y) = fit_scorecard(*draw(3000, rng), holdout=False), draw(10_000, rng)
    best = log_loss(y, 1 / (1 + np.exp(x[:, 75] - x[:, 0] - np.sin(2 * x[:, 149]))))
    assert log_loss(y, card.score(x)["p_1"]) < 1.08 * best


def test_intervals_cover_in_a_wide_table_whose_copies_stand_far_apart():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 70))
    x, slopes = np.hstack([x, x + 0.3 * rng.normal(size=x.shape)]), rng.normal(0, 0.12, 140)
    card = fit_scorecard(x, (rng.logistic(size=2000) < x @ slopes) * 1, holdout=False, pairs=0)
    covered = []
    for term, values, slope in zip(card.columns, x.T, slopes, strict=True):
        codes = term.bins.codes(values)
        ratios = np.exp(slope * np.bincount(codes, values) / np.bincount(codes))
        truth = in_db(ratios / np.average(ratios, weights=term.counts[:-1, 0]))
        covered.append(np.abs(term.db[:-1, 1] - truth) < 1.96 * term.error_db[:-1, 1])
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("levels", [2000, 13_000])
def test_thousands_of_thin_levels_are_calibrated(levels):
    rng = np.random.default_rng(0)
    effect = rng.normal(0, 1.5, levels)

    def draw(rows):
        level, x = rng.integers(0, levels, rows), rng.normal(size=rows)
        table = {"zip": np.char.add("z", level.astype(str)), "x": x}
        return table, (rng.logistic(size=rows) < effect[level] + x) * 1

    card, (table, y) = fit_scorecard(*draw(4 * levels), holdout=False), draw(40_000)
    with pytest.warns(UserWarning, match="never saw"):
        nats = card.score(table)["db"] / in_db(np.e)
    assert LogisticRegression().fit(nats[:, None], y).coef_.item() == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("classes", [2, 4])
def test_thin_levels_get_their_whole_spread_and_intervals_that_cover(classes):
    rng = np.random.default_rng(0)
    effect, level = rng.normal(size=(2000, classes)), rng.integers(0, 2000, 6000 * (classes // 2))
    y = (effect[level] + rng.gumbel(size=(len(level), classes))).argmax(axis=1)
    card = fit_scorecard({"zip": level}, y, holdout=False, independent=True)
    (term,), reference = card.columns, card.classes.index(card.reference)
    given = softmax(effect, axis=1) / softmax(effect, axis=1).sum(axis=0)
    truth = in_db(given / given[:, [reference]])[np.unique(level)]
    found, truth, error = (np.delete(own, reference, 1) for own in (term.db, truth, term.error_db))
    assert (np.abs(found[:-1] - truth) < 1.96 * error[:-1]).mean() == pytest.approx(0.955, abs=0.02)
    assert (found[:-1] - truth).mean() == pytest.approx(0, abs=0.6)
    assert np.polyfit(found[:-1].ravel(), truth.ravel(), 1)[0] == pytest.approx(1, abs=0.13)


@pytest.mark.parametrize("apart", [5, 12])
def test_a_comparison_score_climbs_in_small_steps_to_what_its_cases_support(apart):
    same = np.arange(20_300) < 300
    score = np.random.default_rng(0).normal(apart * same)
    card = fit_scorecard({"score": score}, same * 1)
    db = card.score({"score": np.linspace(-9, 21, 3001)})["weight_db"]
    assert np.abs(np.diff(db)).max() < 7
    assert -in_db(301) <= db.min() < -15 < 30 < db.max() <= in_db(20_001)


def test_held_out_measures_match_scikit_learn():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 2, 40_000)
    y, held = (rng.logistic(size=40_000) < log_odds / 2) * 1, rng.integers(0, 3, 40_000) * 1.0
    cases = Cases(np.arange(40_000)[:, None], y, held, held)
    found = held_out_figures(try_held_out(cases, log_odds[:, None], 1), np.array([1, 1]), 1, None)
    chance = 1 / (1 + np.exp(-log_odds))
    assert found.log_loss == pytest.approx(log_loss(y, chance, sample_weight=held))
    assert found.auc == pytest.approx(roc_auc_score(y, chance, sample_weight=held), abs=1e-5)
    assert found.calibration_slope == pytest.approx(0.5, abs=0.02)
    assert found.base_rate_log_loss == pytest.approx(np.log(2))
