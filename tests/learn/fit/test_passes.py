"""Tables larger than their sample, from every local feeder."""

import pickle
from functools import reduce
from operator import add

import duckdb
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss

from deciban.learn import fit_scorecard
from deciban.learn.fit.prepare import census, decoder, levels
from deciban.learn.rows import local

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(census, "WHOLE_ROWS", 4000)
    monkeypatch.setattr(census, "SAMPLE_ROWS", 3000)
    monkeypatch.setattr(local, "CELLS_AT_ONCE", 1)


@pytest.fixture(scope="module")
def large(draw_cases):
    return draw_cases(30_000)


@pytest.fixture(scope="module")
def loss(draw_cases):
    new = draw_cases(50_000, seed=1)
    return lambda card: log_loss(new["ill"], card.score(new)["p_1"])


@pytest.fixture(scope="module")
def whole(large):
    return fit_scorecard(large, "ill", special=[-999])


def scores(card, table):
    return card.score(table)["db"].to_numpy()


@pytest.mark.parametrize("order", [[], ["ill"], ["age"], ["ward", "ill"]])
def test_a_sample_and_passes_do_as_well_as_the_whole_in_any_order(
    large, whole, loss, order, small_sample
):
    card = fit_scorecard(large.sort(order) if order else large, "ill", special=[-999])
    assert loss(card) == pytest.approx(loss(whole), rel=0.001)
    assert card.class_counts.tolist() == whole.class_counts.tolist()
    assert card.findings.held_out.cases == pytest.approx(6000, rel=0.1)
    assert card.findings.held_out.log_loss == pytest.approx(loss(whole), rel=0.04)
    assert card.columns[2].error_db == pytest.approx(whole.columns[2].error_db, rel=0.25)


@pytest.mark.parametrize("size", [3000, 30_000])
@pytest.mark.parametrize("feeder", ["csv", "folder", "lazy", "duckdb", "pandas", "spilt"])
def test_every_feeder_gives_the_same_model(
    large, size, feeder, small_sample, tmp_path, monkeypatch
):
    source = table = large.head(size)
    expected = fit_scorecard(table, "ill")
    if feeder == "csv":
        table.write_csv(source := tmp_path / "cases.csv")
    elif feeder == "folder":
        for number, part in enumerate(table.iter_slices(size // 7)):
            part.write_parquet(tmp_path / f"{number}.parquet")
        source = tmp_path
    elif feeder == "spilt":
        monkeypatch.setattr(local, "KEPT_BYTES", 100_000)
    else:
        convert = {"lazy": pl.DataFrame.lazy, "pandas": pl.DataFrame.to_pandas}
        source = convert.get(feeder, lambda own: duckdb.from_arrow(own.to_arrow()))(table)
    card = fit_scorecard(source, "ill")
    assert scores(card, table) == pytest.approx(scores(expected, table), abs=1e-6)
    assert card.findings.held_out.log_loss == pytest.approx(expected.findings.held_out.log_loss)


class Shipped:
    """A feeder that sends functions and results through pickle, and adds in reverse."""

    def __init__(self, batches):
        self.batches = batches

    def map(self, function, *, keep=False):
        return Shipped([pickle.loads(pickle.dumps(function))(batch) for batch in self.batches])

    def total(self, function):
        return reduce(add, pickle.loads(pickle.dumps(self.map(function).batches))[::-1])


def test_the_fit_needs_only_sums_of_picklable_functions(large, small_sample, monkeypatch):
    expected = fit_scorecard(large, "ill")

    def parts(self, names):
        return Shipped(
            [local.NumberedBatch(b.start, b) for b in self.table.batches(names, rows=777)]
        )

    monkeypatch.setattr(local.LocalSource, "parts", parts)
    assert scores(fit_scorecard(large, "ill"), large) == pytest.approx(
        scores(expected, large), abs=1e-6
    )


def test_what_the_sample_misses_still_gets_its_weight(small_sample):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 60_000)
    level, flag, x = np.full(60_000, "usual"), np.zeros(60_000), rng.normal(size=60_000)
    level[:12], flag[12:24], x[24:36], y[:36] = "rare", 1, np.nan, 1
    table = {"level": level, "flag": flag, "x": x}
    card = fit_scorecard(table, y, seed=3)
    assert [term.counts[code, 1] for term, code in zip(card.columns, (0, 1, -1), strict=True)] == [
        12
    ] * 3
    assert card.score(table)["weight_db"][:36].min() > 0.5


@pytest.mark.parametrize("seed", range(3))
def test_a_pair_that_the_sample_leaves_in_doubt_is_judged_on_all_rows(small_sample, seed):
    rng = np.random.default_rng(0)
    a, b, c = rng.choice([-1.0, 1.0], (3, 100_000))
    y = (rng.logistic(size=100_000) < a / 2 + b / 2 + c / 2 + 0.13 * a * b) * 1
    card = fit_scorecard({"a": a, "b": b, "c": c}, y, seed=seed)
    assert [pair.name for pair in card.pairs] == ["a & b"]
    corners = card.score({"a": [1, -1, 1, -1], "b": [1, -1, -1, 1], "c": [1] * 4})["db"]
    assert corners @ [1, 1, -1, -1] / 4 == pytest.approx(0.13 * 4.343, abs=0.1)


def test_a_rare_class_is_learnt_and_keeps_its_base_rate(small_sample):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200_000)
    y = (rng.logistic(size=200_000) < 1.5 * x - 8) * 1
    card = fit_scorecard({"x": x}, y)
    assert card.score({"x": x})["p_1"].sum() == pytest.approx(y.sum(), rel=0.02)
    low, high = card.score({"x": [0.0, 2.0]})["db"]
    assert high - low == pytest.approx(3 * 4.343, abs=2.5)


@pytest.mark.parametrize("role", ["count", "weight"])
def test_uneven_counts_survive_sampling(large, role, monkeypatch, loss):
    amount = np.random.default_rng(0).choice([0, 1, 1, 1, 2, 10], len(large))
    table = large.with_columns(n=amount)
    expected = fit_scorecard(table, "ill", **{role: "n"}, pairs=1)
    monkeypatch.setattr(census, "WHOLE_ROWS", 4000)
    monkeypatch.setattr(census, "SAMPLE_ROWS", 3000)
    card = fit_scorecard(table, "ill", **{role: "n"}, pairs=1)
    assert card.class_counts == pytest.approx(
        expected.class_counts, rel=0.05 * (role == "count") + 1e-9
    )
    assert loss(card) == pytest.approx(loss(expected), rel=0.003)


def test_groups_and_monotone_columns_work_in_passes(large, small_sample):
    table = large.with_row_index("site").with_columns(pl.col("site") // 1500)
    card = fit_scorecard(table, "ill", split_by="site", monotone={"age": "increasing"})
    assert card.findings.held_out.cases == pytest.approx(6000)
    assert (np.diff(card.columns[0].db[:-1, 1]) >= 0).all()


def test_levels_are_bounded_and_ids_are_dropped_early(large, small_sample, monkeypatch):
    for module in (census, decoder, levels):
        monkeypatch.setattr(module, "MOST_LEVELS", 100)
    shop = np.random.default_rng(0).zipf(1.5, len(large))
    table = large.with_columns(shop=pl.format("s{}", pl.Series(shop)))
    table = table.with_columns(receipt=pl.format("r{}", pl.int_range(len(large))))
    card = fit_scorecard(table, "ill")
    assert card.findings.ids == ["receipt"]
    assert card.columns[-1].bins.size == 101
    assert card.columns[-1].counts[0].sum() == (shop == 1).sum()


def test_progress_only_rises(large, small_sample):
    heard = []
    fit_scorecard(large, "ill", progress=lambda done, label: heard.append(done))
    assert heard == sorted(heard)
    assert 0.8 < heard[-1] <= 1
